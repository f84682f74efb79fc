"""What every reduction shares: axes, empty input, memory order and NumPy's options."""

import math
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops import reduce as _reduce
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.reduce import identity_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import (
    Axes,
    DTypeLike,
    axes_of,
    axis_of,
    dtype_or,
    reduced_axes,
)
from grilly.array._common._conversion import asarray, cast
from grilly.array._common._masks import masked
from grilly.array._common._order import restored
from grilly.array._common._out import deliver


def count_reduced(x: Array, axes: tuple[int, ...]) -> int:
    return math.prod([x.shape[axis] for axis in axes])


def _check_has_extremes(name: str, x: Array, axes: tuple[int, ...]) -> None:
    if x.size == 0 and count_reduced(x, axes) == 0:
        raise ValueError(f"{name}: cannot reduce an empty axis of shape {x.shape}")


def reduce(name: str, operation: str, x: Array, axis: Axes, keepdims: bool, dtype: DType) -> Array:
    """Joins elements with an elementwise operation, after a cast to `dtype`."""
    axes, keepdims = axes_of(name, axis, x.ndim), bool(keepdims)
    shape = _reduce.reduced_shape(x.shape, axes, keepdims)
    if x.size == 0:
        if operation in ("maximum", "minimum"):
            _check_has_extremes(name, x, axes)
        identity = _reduce.identity_of(operation, dtype)
        return _native.as_scalar(_native.full(x.device._context, shape, dtype, identity))
    if len(shape) > 1 and (order := _native.memory_order(x)) is not None:
        turned = tuple(map(order.index, axes))
        result = reduce(name, operation, _views.permuted(x, order), turned, keepdims, dtype)
        return restored(result, order if keepdims else [it for it in order if it not in axes])
    if x.dtype is not dtype and (x.dtype.kind == "c" or _dtypes.computing_dtype(dtype) != dtype):
        x = cast(x, dtype)
    return _native.as_scalar(_reduce.reduce(operation, x, axes, keepdims, dtype))


def _is_negative_zero(x: Array) -> Array:
    if x.dtype.kind == "c":
        return _is_negative_zero(x.real) & _is_negative_zero(x.imag)
    return OPERATIONS["signbit"](x) & (x == 0)


def reduce_from(
    start: Array, name: str, operation: str, x: Array, axis: Axes, keepdims: bool
) -> Array:
    """`reduce` in the dtype of the 0-d `start`, which comes before the elements. `x` has some."""
    dtype, join = start.dtype, OPERATIONS[operation]
    computing = _dtypes.computing_dtype(dtype)
    start, x = cast(start, computing), cast(x, dtype)
    if not _reduce.is_scaled(operation, dtype):
        result = join(start, reduce(name, operation, x, axis, keepdims, computing))
        if operation == "add" and _dtypes.kind_of(dtype) in "fc":
            # The sum above began at a positive zero, which a `start` of -0.0 must not meet.
            is_idle = reduce(
                name, "logical_and", _is_negative_zero(x), axis, keepdims, _dtypes.bool_
            )
            result = OPERATIONS["where"](is_idle, start, result)
        return cast(result, dtype)
    # It joins the first factors, since the product without it may be out of range.
    axes, x = axes_of(name, axis, x.ndim), _native.convert(x, computing)
    first = (*[slice(1 if at in axes else None) for at in range(x.ndim)], ...)
    x[first] = join(start, x[first])
    return cast(reduce(name, operation, x, axes, keepdims, computing), dtype)


def find_extreme(name: str, operation: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    """The position of the first maximum or minimum along an axis, or in C order."""
    axis = None if axis is None else axis_of(name, axis, x.ndim)
    _check_has_extremes(name, x, tuple(range(x.ndim)) if axis is None else (axis,))
    return _native.as_scalar(_reduce.position(operation, x, axis, bool(keepdims)))


_WIDENED = {"b": _dtypes.int64, "i": _dtypes.int64, "u": _dtypes.uint64}


def total_dtype(x: Array, dtype: DTypeLike | None) -> DType:
    """The dtype of sums and products: integers and booleans widen to 64 bits."""
    return dtype_or(dtype, _WIDENED.get(x.dtype.kind, x.dtype))


def fold(
    name: str,
    operation: str,
    x: Array,
    axis: Axes,
    dtype: DType,
    out: Array | None,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Array:
    """`reduce` with NumPy's options."""
    if x.ndim == 0:
        axis = reduced_axes(axis, 0)
    if initial is None and where is True:
        result = reduce(name, operation, x, axis, keepdims, dtype)
        return result if out is None else deliver(name, result, out, "unsafe")
    has_identity = operation not in ("maximum", "minimum")
    if initial is None and not has_identity:
        raise ValueError(f"{name}: has no identity, so where needs initial too")
    x = masked(name, x, where, identity_of(operation, x.dtype))
    if initial is None:
        return deliver(name, reduce(name, operation, x, axis, keepdims, dtype), out, "unsafe")
    first = asarray(initial, dtype, device=x.device)
    if first.ndim:
        raise ValueError(f"{name}: initial must be a scalar, not of shape {first.shape}")
    if x.size:
        result = reduce_from(first, name, operation, x, axis, keepdims)
    else:
        # An empty array has no extremes, but its sum has their shape.
        result = OPERATIONS["where"](True, first, reduce(name, "add", x, axis, keepdims, dtype))
    return deliver(name, _native.as_scalar(result), out, "unsafe")
