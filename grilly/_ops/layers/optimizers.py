"""Kernels that serve many arrays in one launch. The arrays are contiguous and of one real dtype."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array, Kernel
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, float32

_SLOTS = 32
_ITEMS = 4
_TILE_ELEMENTS = _ITEMS * WORKGROUP_SIZE
# A launch needs all its arrays on the device together, and a step has up to five for each value.
_SHARE_OF_MEMORY = 16


class _Batch(NamedTuple):
    """The arrays that one launch takes."""

    taken: slice
    workgroups: int
    kernel: Kernel  # with the parameters of slots.glsl preset


def _divide(sizes: Sequence[int], most_elements: int) -> Iterator[slice]:
    first = elements = 0
    for index, size in enumerate(sizes):
        if index - first == _SLOTS or (index > first and elements + size > most_elements):
            yield slice(first, index)
            first, elements = index, 0
        elements += size
    yield slice(first, len(sizes))


@functools.lru_cache(maxsize=256)
def _plan(
    name: str, dtype: DType, all_sizes: tuple[int, ...], limit_bytes: int, **choices: Any
) -> list[_Batch]:
    real = _dtypes.computing_dtype(dtype)
    path = f"optimizers/{name}.comp"
    kernel = shader(path, T=dtype, REAL=real, SLOTS=_SLOTS, ITEMS=_ITEMS, **choices)
    batches = []
    for taken in _divide(all_sizes, limit_bytes // _SHARE_OF_MEMORY // dtype.itemsize):
        sizes = list(all_sizes[taken])
        starts = [0, *itertools.accumulate([-(-size // _TILE_ELEMENTS) for size in sizes])]
        workgroups, spare = starts.pop(), _SLOTS - len(sizes)
        slotted = kernel.preset(starts=starts + [workgroups] * spare, sizes=sizes + [0] * spare)
        batches.append(_Batch(taken, workgroups, slotted))
    return batches


def _batches(name: str, values: Sequence[Array], **choices: Any) -> list[_Batch]:
    first, sizes = values[0], tuple([x.size for x in values])
    return _plan(name, first.dtype, sizes, first.device._context.limit_bytes, **choices)


def step(
    adam: bool,
    columns: Sequence[Sequence[Array]],
    counts: Sequence[Array],
    settings: Array,
    skip: Array | None,
    **flags: bool,
) -> None:
    """`columns` are the parameters, gradients, averages, squares and maxima, or empty."""
    values, gradients, averages, squares, maxima = columns
    batches = _batches("step", values, FLOAT=float32, ADAM=int(adam))
    factors: list[Array | None] = [None] * len(batches)
    # All counting comes first, so that one barrier serves every batch.
    for at, batch in enumerate(batches if counts else ()):
        factors[at] = _views.allocate(settings, (_SLOTS, 2), settings.dtype)
        shader(
            "optimizers/count.comp", T=settings.dtype, SLOTS=_SLOTS, FLOAT=float32, ADAM=int(adam)
        ).launch(1, counts=counts[batch.taken], settings=settings, skip=skip, factors=factors[at])
    for at, (taken, workgroups, kernel) in enumerate(batches):
        kernel.launch(
            max(workgroups, 1),
            values=values[taken],
            gradients=gradients[taken],
            averages=averages[taken],
            squares=squares[taken],
            maxima=maxima[taken],
            settings=settings,
            factors=factors[at],
            skip=skip,
            **flags,
        )


def scale(values: Sequence[Array], factor: Array, divide: bool, flag: Array | None) -> None:
    for taken, workgroups, kernel in _batches("scale", values, DIVIDES=divide):
        kernel.launch(max(workgroups, 1), values=values[taken], factor=factor, flag=flag)


def sums_of_squares(values: Sequence[Array]) -> Array:
    """Partial sums, which together cover the arrays."""
    batches = _batches("squares", values)
    total = sum(batch.workgroups for batch in batches)
    sums = _views.allocate(values[0], (total,), _dtypes.computing_dtype(values[0].dtype))
    done = 0
    for taken, workgroups, kernel in batches:
        if workgroups:
            part = sums[done : done + workgroups]
            kernel.launch(workgroups, values=values[taken], sums=part, sum_count=workgroups)
            done += workgroups
    return sums
