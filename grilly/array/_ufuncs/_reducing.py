"""`ufunc.reduce`, `accumulate` and `reduceat`."""

import math
from typing import Any

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing import gather
from grilly._ops.indexing.runs import Runs, key_dtype
from grilly._ops.reduce import identity_of
from grilly._ops.scan import scan
from grilly._ops.sorting.search import insertion_points
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common import _reduction
from grilly.array._common._arguments import axes_of, axis_of, broadcast_shape, reduced_axes
from grilly.array._common._conversion import as_arrays, asarray, cast
from grilly.array._common._out import deliver
from grilly.array._ufuncs._calling import as_operands, loop_dtypes, mask_of, outputs_of
from grilly.array._ufuncs._folding import (
    ASSOCIATIVE,
    Method,
    fold,
    fold_first_axis,
    loop_for,
    with_axes_first,
    with_first_axis_at,
)


def _prepare(method: Method, array: Any, dtype: Any, out: Any) -> tuple[Array, DType, Any]:
    """The operand, the dtype of the fold and the output."""
    (out,) = outputs_of(method.name, 1, (), out)
    x = asarray(as_operands(method.name, [array], [out])[0])
    held = None if out is None else _dtypes.as_dtype(out.dtype)
    signature = None if dtype is None else (dtype, None, None)
    left, right, result = loop_dtypes(
        method.ufunc, (held, x.dtype, None), signature, reduction=True, casting="unsafe"
    )
    if not left == right == result:
        raise TypeError(f"{method.name} is not defined for {x.dtype}")
    explicit = dtype is not None or _dtypes.needs_float64(x.dtype)
    return x, _dtypes.within_reach(result, explicit or x.device._has_float64), out


def _check_operands(method: Method, right_operands: Array) -> None:
    dtype = right_operands.dtype
    if (check := loop_for(method.operation, right_operands, dtype, dtype).check) is not None:
        check(None, right_operands)


def _reduce_on_host(ufunc: np.ufunc, steps: Any, start: Any, mask: Any) -> Any:
    options = {} if start is None else {"initial": start[()]}
    return ufunc.reduce(steps, dtype=steps.dtype, where=True if mask is None else mask, **options)


def _reduce_in_order(
    method: Method, x: Array, axes: tuple[int, ...], start: Array | None, mask: Array | None
) -> Array:
    if len(axes) > 1:
        raise ValueError(f"{method.name}: the order matters, so it takes at most one axis")

    def by_steps(operand: Array) -> Array:
        whole = _views.broadcast(operand, x.shape)
        return with_axes_first(whole, range(axes[0], axes[0] + 1)) if axes else whole[None]

    steps, mask = by_steps(x), None if mask is None else by_steps(mask)
    if _host.takes(method.name, *[it for it in (steps, start, mask) if it is not None]):
        result: Array = _host.call(_reduce_on_host, method.ufunc, steps, start, mask)
        return result
    if start is None:
        start, steps = steps[0, ...], steps[1:]
    _check_operands(method, steps if mask is None else steps * mask)
    return fold_first_axis(
        method.operation, _views.broadcast(start, steps.shape[1:]), steps, mask=mask
    )


def reduce(
    method: Method,
    array: Any,
    axis: Any,
    dtype: Any,
    out: Any,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Array:
    name, operation = method.name, method.operation
    x, dtype, out = _prepare(method, array, dtype, out)
    axes = axes_of(name, reduced_axes(axis, x.ndim), x.ndim)
    start = None if initial is None else asarray(initial, dtype, device=x.device)
    if start is not None and start.ndim:
        raise ValueError(f"{name}: initial must be a scalar, not of shape {start.shape}")
    mask = mask_of(name, where, x)
    needs_start = mask is not None or _reduction.count_reduced(x, axes) == 0
    if needs_start and start is None and method.ufunc.identity is None:
        raise ValueError(f"{name} has no identity, so where and empty axes need initial")
    if mask is not None and broadcast_shape(name, mask.shape, x.shape) != x.shape:
        raise ValueError(f"{name}: where has shape {mask.shape}, but the array {x.shape}")
    kept = [
        1 if at in axes else extent
        for at, extent in enumerate(x.shape)
        if keepdims or at not in axes
    ]

    if operation not in ASSOCIATIVE:
        result = _reduce_in_order(method, cast(x, dtype), axes, start, mask)
        result = _views.reshaped(result, kept)
    elif start is not None and x.size == 0:
        result = _native.convert(_views.broadcast(start, kept), dtype)
    else:
        if mask is not None:
            neutral = dtype.type(identity_of(operation, dtype))
            x = OPERATIONS["where"](mask, cast(x, dtype), neutral)
        if start is None:
            result = _reduction.reduce(name, operation, x, axes, bool(keepdims), dtype)
        else:
            result = _reduction.reduce_from(start, name, operation, x, axes, bool(keepdims))
    return deliver(name, _native.as_scalar(result), out, "unsafe")


def _only_axis(name: str, x: Array, axis: Any) -> int:
    if x.ndim == 0:
        raise TypeError(f"{name}: a 0-d array has no axis to go along")
    if axis is None or isinstance(axis, tuple):
        axes = axes_of(name, axis, x.ndim)
        if len(axes) != 1:
            raise ValueError(f"{name} takes exactly one axis, not {axis}")
        return axes[0]
    return axis_of(name, axis, x.ndim)


def _accumulate(method: Method, x: Array, axis: int) -> Array:
    if x.size == 0:
        return _views.allocate(x, x.shape, x.dtype)
    if _host.takes(method.name, x):
        wide = _dtypes.computing_dtype(x.dtype) if method.operation in ASSOCIATIVE else x.dtype
        return cast(_host.call(method.ufunc.accumulate, cast(x, wide), axis, wide), x.dtype)
    if method.operation in ASSOCIATIVE:
        return scan(method.operation, x, axis, x.dtype)
    steps = with_axes_first(x, range(axis, axis + 1))
    _check_operands(method, steps[1:])
    running = _native.convert(steps, x.dtype)
    fold_first_axis(method.operation, steps[0, ...], steps[1:], running=running[1:])
    return with_first_axis_at(running, axis)


def accumulate(method: Method, array: Any, axis: Any, dtype: Any, out: Any) -> Array:
    x, dtype, out = _prepare(method, array, dtype, out)
    result = _accumulate(method, cast(x, dtype), _only_axis(method.name, x, axis))
    return deliver(method.name, result, out, "unsafe")


def _fold_slices(method: Method, x: Array, starts: Array) -> Array:
    """Along the first axis. Slices may overlap, so each position of each is listed."""
    extent, slices = x.shape[0], starts.size
    ends = _native.full(x.device._context, (slices,), _dtypes.int64, extent)
    ends[:-1] = starts[1:]
    # The first element of each slice starts the result, and the others are folded in.
    lengths = OPERATIONS["maximum"](ends - starts - 1, 0)
    totals = scan("add", lengths, 0, _dtypes.int64)
    result = gather.take(x, starts, 0)
    if count := int(totals[-1]):
        listed = gather.positions(x, (count,), (1,))
        owners = insertion_points(totals, listed, right=True)
        rows = listed + gather.gather(ends - totals, owners)
        runs = Runs(cast(owners, key_dtype(slices)), rows)
        loop = loop_for(method.operation, x, x.dtype, x.dtype)
        if loop.check is not None:
            loop.check(None, gather.take(x, rows, 0))
        target = _views.reshaped(result, (slices, math.prod(x.shape[1:])))
        fold(method.operation, loop, target, runs, x)
    return result


def reduceat(method: Method, array: Any, indices: Any, axis: Any, dtype: Any, out: Any) -> Array:
    name = method.name
    x, dtype, out = _prepare(method, array, dtype, out)
    axis = _only_axis(name, x, axis)
    starts = as_arrays(name, x, indices)[1]
    if starts.size and starts.dtype.kind not in "biu":
        raise TypeError(f"{name}: indices must be integers, not {starts.dtype}")
    if starts.ndim != 1:
        raise ValueError(f"{name}: indices must have one axis, not shape {starts.shape}")
    x, starts = cast(x, dtype), cast(starts, _dtypes.int64)
    outside = (starts < 0) | (starts >= x.shape[axis])
    if _reduction.reduce(name, "logical_or", outside, None, False, _dtypes.bool_):
        index = int(starts[outside][0])
        raise IndexError(f"{name}: index {index} is out of bounds for size {x.shape[axis]}")
    if x.size == 0 or starts.size == 0:
        result = _views.allocate(x, (*x.shape[:axis], starts.size, *x.shape[axis + 1 :]), dtype)
    elif _host.takes(name, x, starts):
        wide = _dtypes.computing_dtype(dtype) if method.operation in ASSOCIATIVE else dtype
        result = cast(_host.call(method.ufunc.reduceat, cast(x, wide), starts, axis, wide), dtype)
    else:
        folded = _fold_slices(method, with_axes_first(x, range(axis, axis + 1)), starts)
        result = with_first_axis_at(folded, axis)
    return deliver(name, result, out, "unsafe")
