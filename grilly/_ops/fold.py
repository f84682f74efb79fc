"""Folds that are no tree over a whole axis: step by step, or over slices of any length."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.loops import Loop
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly._ops.indexing import gather
from grilly._ops.indexing.runs import Runs, fold_in_chunks, fold_in_order, key_dtype
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan
from grilly._ops.sorting.search import insertion_points
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of

# These give the same low bits whether integers wrap at each step or only at the end.
_WRAPPING = frozenset({"add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor"})
ASSOCIATIVE = _WRAPPING | {
    *("maximum", "minimum", "fmax", "fmin", "logical_and", "logical_or", "logical_xor"),
    *("gcd", "hypot", "logaddexp", "logaddexp2"),
}


def loop_for(operation: str, beside: Array, *dtypes: DType) -> Loop:
    return ROWS[operation].resolve(dtypes, beside.device._has_float64)


def _regrouped(operation: str, loop: Loop, target: Array) -> Loop | None:
    """The loop for a tree that stands for `loop` applied in order, if there is one."""
    if operation not in ASSOCIATIVE:
        return None
    dtype, kinds = loop.output, kind_of(loop.output) + kind_of(target.dtype)
    if operation in _WRAPPING and set(kinds) <= set("iu"):
        dtype = target.dtype
    elif dtype != target.dtype and kinds not in ("ff", "cc"):
        return None
    return loop_for(operation, target, *[_dtypes.computing_dtype(dtype)] * 2)


def fold(operation: str, loop: Loop, target: Array, runs: Runs, values: Array) -> None:
    """Folds rows of `values` into rows of the matrix `target`, as `runs` pairs them."""
    if operation == "subtract":
        operation, values = "add", -_native.convert(values, loop.output)
        loop = loop_for(operation, target, *loop.inputs)
    if (regrouped := _regrouped(operation, loop, target)) is not None:
        fold_in_chunks(operation, regrouped, target, runs, values)
    else:
        fold_in_order(loop, target, runs, values)


def with_axes_first(x: Array, axes: range) -> Array:
    return _views.permuted(x, [*axes, *(axis for axis in range(x.ndim) if axis not in axes)])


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
        loop = loop_for(operation, steps, steps.dtype, steps.dtype)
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
    listed = gather.positions(starts, (int(totals[-1]),), (1,))
    owners = insertion_points(totals, listed, True)
    return owners, listed + gather.take(ends - totals, owners, 0)


def _slices_on_device(operation: str, x: Array, starts: Array, axis: int) -> Array:
    x = with_axes_first(x, range(axis, axis + 1))
    result = gather.take(x, starts, 0)
    owners, rows = _later_rows(starts, len(x))
    if rows.size:
        loop = loop_for(operation, x, x.dtype, x.dtype)
        if loop.check is not None:
            loop.check(None, gather.take(x, rows, 0))
        target = _views.reshaped(result, (starts.size, math.prod(x.shape[1:])))
        runs = Runs(_native.convert(owners, key_dtype(starts.size)), rows)
        fold(operation, loop, target, runs, x)
    return with_first_axis_at(result, axis)


reduce_slices = primitive(
    "reduce_slices", _slices_rule, host=_slices_on_host, device=_slices_on_device
)
