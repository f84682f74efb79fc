"""Folds that are no tree over a whole axis: step by step, or over slices of any length."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.runs import (
    ASSOCIATIVE,
    Runs,
    fold,
    fold_in_order,
    key_dtype,
    loop_for,
    with_axes_first,
)
from grilly._ops.indexing.scatter_with import scatter_with
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan
from grilly._ops.sorting.search import search
from grilly._runtime import _dtypes, _views


def with_first_axis_at(x: Array, axis: int) -> Array:
    """Undoes `with_axes_first` for one axis."""
    return _views.permuted(x, [*range(1, axis + 1), 0, *range(axis + 1, x.ndim)])


def _steps_rule(
    operation: str, steps: Array, start: Array | None, mask: Array | None, is_running: bool
) -> Outline:
    """Applies an operation along the first axis in order, from a 0-d `start` or the first step.

    `mask` has the shape of `steps` and leaves some out; it needs a `start`. With `is_running`,
    which takes neither, the result holds the value after each step.
    """
    return Outline(Result(steps.shape if is_running else steps.shape[1:], steps.dtype))


def _steps_on_host(
    operation: str, steps: NDArray[Any], start: Any, mask: Any, is_running: bool
) -> Any:
    ufunc = getattr(np, operation)
    if is_running:
        return ufunc.accumulate(steps, 0, steps.dtype)
    options = {} if start is None else {"initial": start[()]}
    return ufunc.reduce(steps, 0, steps.dtype, where=True if mask is None else mask, **options)


def _first_and_rest(steps: Array, start: Array | None) -> tuple[Array, Array]:
    if start is None:
        return steps[0, ...], steps[1:]
    return _views.broadcast(start, steps.shape[1:]), steps


def _steps_on_device(
    operation: str, steps: Array, start: Array | None, mask: Array | None, is_running: bool
) -> Array:
    first, rest = _first_and_rest(steps, start)
    held = _native.convert(first, steps.dtype)
    result = _native.convert(steps, steps.dtype) if is_running else held
    if rest.size:
        loop = loop_for(operation, steps.dtype, steps.dtype)
        if loop.check is not None:
            loop.check(None, rest if mask is None else rest * mask)
        runs = Runs(_native.full(steps.device._context, rest.shape[:1], _dtypes.uint8, 0), None)
        target = _views.reshaped(held, (1, held.size))
        fold_in_order(loop, target, runs, rest, result[1:] if is_running else None, mask)
    return result


def _steps_composed(
    operation: str, steps: Array, start: Array | None, mask: Array | None, is_running: bool
) -> Array:
    held, rest = _first_and_rest(steps, start)
    running = _native.convert(steps, steps.dtype) if is_running else None
    for turn in range(len(rest)):
        joined = OPERATIONS[operation](held, rest[turn, ...])
        held = joined if mask is None else OPERATIONS["where"](mask[turn, ...], joined, held)
        if running is not None:
            running[turn + 1] = held
    return held if running is None else running


fold_steps = primitive(
    "fold_steps",
    _steps_rule,
    host=_steps_on_host,
    device=_steps_on_device,
    composed=_steps_composed,
)


def _slices_rule(operation: str, x: Array, starts: Array, axis: int) -> Outline:
    """Folds `x` along an axis from each of the int64 `starts`, all in bounds, up to the next.

    Where the next is not greater, the result is the element at the start.
    """
    return Outline(Result((*x.shape[:axis], starts.size, *x.shape[axis + 1 :]), x.dtype))


def _slices_on_host(operation: str, data: NDArray[Any], starts: NDArray[Any], axis: int) -> Any:
    dtype = _dtypes.computing_dtype(data.dtype) if operation in ASSOCIATIVE else data.dtype
    return getattr(np, operation).reduceat(data, starts, axis, dtype)


def _later_rows(starts: Array, extent: int) -> tuple[Array, Array]:
    """For every row of a slice but its first: which slice that is, and which row. Waits.

    Slices may overlap, so a row may be listed several times.
    """
    ends = _native.full(starts.device._context, starts.shape, _dtypes.int64, extent)
    ends[:-1] = starts[1:]
    totals = scan("add", OPERATIONS["maximum"](ends - starts - 1, 0), 0, _dtypes.int64)
    listed = counting(int(totals[-1]), starts.device)
    owners = search(totals, listed, True)
    return owners, listed + gather(ends - totals, (owners,), 0)


def _slices_on_device(operation: str, x: Array, starts: Array, axis: int) -> Array:
    """The rows are listed slice by slice, which spares the sort of `scatter_with`."""
    x = with_axes_first(x, range(axis, axis + 1))
    result = gather(x, (starts,), 0)
    owners, rows = _later_rows(starts, len(x))
    if rows.size:
        loop = loop_for(operation, x.dtype, x.dtype)
        if loop.check is not None:
            loop.check(None, gather(x, (rows,), 0))
        target = _views.reshaped(result, (starts.size, math.prod(x.shape[1:])))
        runs = Runs(_native.convert(owners, key_dtype(starts.size)), rows)
        fold(operation, loop, target, runs, x)
    return with_first_axis_at(result, axis)


def _slices_composed(operation: str, x: Array, starts: Array, axis: int) -> Array:
    result = gather(x, (starts,), axis)
    owners, rows = _later_rows(starts, x.shape[axis])
    if rows.size:
        scatter_with(operation, result, (owners,), axis, gather(x, (rows,), axis))
    return result


reduce_slices = primitive(
    "reduce_slices",
    _slices_rule,
    host=_slices_on_host,
    device=_slices_on_device,
    composed=_slices_composed,
)
