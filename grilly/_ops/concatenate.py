"""Joining arrays along an axis. A few are each assigned, and stay pending; many share launches."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.indexing.offsets import moved_as
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _views
from grilly._runtime._dtypes import DType

# Among many parts, one of fewer elements than this is not worth a launch of its own.
_SHARED_BELOW = 2**17
# Of one launch, and of a result that stays pending; see native/graph/writes.cpp.
_MOST_PARTS = 8


def _rule(arrays: Sequence[Array], axis: int, dtype: DType) -> Outline:
    """Joins arrays whose shapes differ only along `axis`, after a cast to `dtype`."""
    shape = list(arrays[0].shape)
    shape[axis] = sum([x.shape[axis] for x in arrays])
    return Outline(Result(shape, dtype))


def _on_host(arrays: Sequence[NDArray[Any]], axis: int, dtype: DType) -> Any:
    return np.concatenate(arrays, axis, dtype=dtype, casting="unsafe")


def _join_in_one_launch(target: Array, parts: Sequence[Array], axis: int) -> None:
    arrays = [target, *parts]
    before = _views.merged_axes(target.shape[:axis], *[x._strides[:axis] for x in arrays])
    after = _views.merged_axes(target.shape[axis + 1 :], *[x._strides[axis + 1 :] for x in arrays])
    # The axis takes in the next one, if each array runs on from the one into the other.
    width, strides = 1, tuple([x._strides[axis] for x in arrays])
    if after and all(
        x.shape[axis] == 1 or x._strides[axis] == after[0][0] * inner
        for x, inner in zip(arrays, after[0][1], strict=True)
    ):
        width, strides = after.pop(0)
    axes = [*before, (target.shape[axis] * width, strides), *after]
    starts = list(itertools.accumulate([x.shape[axis] * width for x in parts], initial=0))
    slots = [min(slot, len(parts) - 1) for slot in range(_MOST_PARTS)]
    kernel = shader(
        "index/concatenate.comp",
        T=moved_as(target),
        PARTS=_MOST_PARTS,
        RANK=len(axes),
        AXIS=len(before),
        STRIDES=_MOST_PARTS * len(axes),
    )
    kernel.launch(
        workgroups_for(target.size),
        result=target,
        parts=[parts[slot] for slot in slots],
        count=target.size,
        extents=[extent for extent, _ in axes],
        result_strides=[steps[0] for _, steps in axes],
        starts=[starts[min(slot, len(parts))] for slot in range(_MOST_PARTS)],
        strides=[steps[1 + slot] for slot in slots for _, steps in axes],
    )


def _on_device(arrays: Sequence[Array], axis: int, dtype: DType) -> Array:
    outline: Any = _rule(arrays, axis, dtype).results
    result = _views.allocate(arrays[0], outline.shape, dtype)
    end, arrays = 0, [x for x in arrays if x.size]
    shared_below = _SHARED_BELOW if len(arrays) > _MOST_PARTS else 0
    for is_shared, run in itertools.groupby(
        arrays, lambda x: x.size < shared_below and x.dtype == dtype
    ):
        while parts := list(itertools.islice(run, _MOST_PARTS if is_shared else 1)):
            start, end = end, end + sum([x.shape[axis] for x in parts])
            target = result[(*(slice(None),) * axis, slice(start, end))]
            if len(parts) == 1:
                target[...] = parts[0]
            else:
                _native.evaluate(*parts)
                _join_in_one_launch(target, parts, axis)
    return result


concatenate = primitive("concatenate", _rule, host=_on_host, device=_on_device)
