"""Reading through index arrays.

Negative indices count from the end. One out of bounds raises IndexError: at once on the host, and
on a device when the result is read. An empty result checks nothing.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._compiler.shader import ceiling_divide, shader, workgroups_for
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.indexing.keys import numpy_key, selected_shape
from grilly._ops.indexing.offsets import ITEMS, locate, moved_as, read_at
from grilly._ops.on_host import unguarded
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views


def _take(x: Array, index: Array, axis: int, shape: Sequence[int], *strides: list[int]) -> Array:
    """One launch. The `strides` lead from the result's axes through `x` and through `index`."""
    result = _views.allocate(x, shape, x.dtype)
    merged = _views.merged_axes(shape, *strides) or [(1, (0, 0))]
    kernel = shader(
        "index/take.comp", T=moved_as(x), FETCHED=_dtypes.int64, ITEMS=ITEMS, RANK=len(merged)
    )
    kernel.launch_fused(
        workgroups_for(ceiling_divide(result.size, ITEMS)),
        index,
        False,
        result=result,
        array=x,
        count=result.size,
        extent=x.shape[axis],
        stride=x._strides[axis],
        extents=[extent for extent, _ in merged],
        array_strides=[steps[0] for _, steps in merged],
        pick_strides=[steps[1] for _, steps in merged],
    )
    return result


def _gather_rule(x: Array, indices: tuple[Array, ...], axis: int) -> Outline:
    """`x[:, ..., :, *indices]`, where the integer arrays broadcast and the first is for `axis`."""
    shape = selected_shape(x, indices, axis)
    return Outline(Result(shape, x.dtype), math.prod(shape))


def _gather_on_host(data: NDArray[Any], indices: tuple[NDArray[Any], ...], axis: int) -> Any:
    # `take` is quicker, but would copy all of an array that has gaps.
    if len(indices) == 1 and data.flags.c_contiguous and indices[0].dtype != _dtypes.uint64:
        return data.take(unguarded(indices[0]), axis)
    return data[numpy_key(indices, axis)]


def _gather_on_device(x: Array, indices: tuple[Array, ...], axis: int) -> Array:
    if len(indices) > 1:
        offsets = locate(indices, x.shape[axis:], x._strides[axis:])
        return read_at(x, range(axis, axis + len(indices)), offsets)
    (index,), before, after = indices, x._strides[:axis], x._strides[axis + 1 :]
    through_x = [*before, *(0,) * index.ndim, *after]
    through_index = [*(0,) * axis, *_views.contiguous_strides(index.shape), *(0,) * len(after)]
    return _take(x, index, axis, selected_shape(x, indices, axis), through_x, through_index)


gather = primitive("gather", _gather_rule, host=_gather_on_host, device=_gather_on_device)


def _along_rule(x: Array, index: Array, axis: int) -> Outline:
    """What `index` picks from each line along `axis`. The two have the same other extents."""
    return Outline(Result(index.shape, x.dtype), index.size)


def _along_on_device(x: Array, index: Array, axis: int) -> Array:
    through_x = [*x._strides[:axis], 0, *x._strides[axis + 1 :]]
    return _take(x, index, axis, index.shape, through_x, _views.contiguous_strides(index.shape))


def indices_along(x: Array, index: Array, axis: int) -> tuple[Array, ...]:
    """An index array for each axis of `x`: `index` for `axis`, and every position of the others."""
    return tuple(
        index if at == axis else counting(extent, x.device)[(..., *(None,) * (x.ndim - 1 - at))]
        for at, extent in enumerate(x.shape)
    )


def _along_composed(x: Array, index: Array, axis: int) -> Array:
    return gather(x, indices_along(x, index, axis), 0)


gather_along = primitive(
    "gather_along",
    _along_rule,
    host=np.take_along_axis,
    device=_along_on_device,
    composed=_along_composed,
)
