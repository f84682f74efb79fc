"""What every reduction shares: axes, empty input, memory order and NumPy's options."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops import reduce as _reduce
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.reduce import identity_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import Axes, DTypeLike, axes_of, axis_of, reduced_axes
from grilly.array._common._conversion import asarray, cast
from grilly.array._common._masks import masked
from grilly.array._common._order import restored

_WIDENED = {"b": _dtypes.int64, "i": _dtypes.int64, "u": _dtypes.uint64}
_EXTREMES = ("maximum", "minimum", "fmax", "fmin")


def count_reduced(x: Array, axes: tuple[int, ...]) -> int:
    return math.prod([x.shape[axis] for axis in axes])


def _check_has_extremes(name: str, x: Array, axes: tuple[int, ...]) -> None:
    if x.size == 0 and count_reduced(x, axes) == 0:
        raise ValueError(f"{name}: cannot reduce an empty axis of shape {x.shape}")


def ready_for(x: Array, dtype: DType) -> Array:
    """`x`, cast if a primitive's own cast would not refuse complex numbers or round to 16 bits."""
    is_plain = x.dtype.kind != "c" and _dtypes.computing_dtype(dtype) == dtype
    return x if is_plain else cast(x, dtype)


def reduced_in_order(
    compute: Callable[[Array, tuple[int, ...]], Array],
    x: Array,
    axes: tuple[int, ...],
    keepdims: bool,
) -> Array:
    """`compute(x, axes)`, which gives C order, in the memory order of `x` instead."""
    if x.ndim - (0 if keepdims else len(axes)) < 2 or (order := _native.memory_order(x)) is None:
        return compute(x, axes)
    result = compute(_views.permuted(x, order), tuple(map(order.index, axes)))
    return restored(result, order if keepdims else [it for it in order if it not in axes])


def reduce(name: str, operation: str, x: Array, axis: Axes, keepdims: bool, dtype: DType) -> Array:
    """Joins elements with an elementwise operation, after a cast to `dtype`."""
    axes, keepdims = axes_of(name, axis, x.ndim), bool(keepdims)
    if x.size == 0:
        if operation in _EXTREMES:
            _check_has_extremes(name, x, axes)
        shape = _reduce.reduced_shape(x.shape, axes, keepdims)
        result = _native.full(x.device._context, shape, dtype, identity_of(operation, dtype))
        return _native.as_scalar(result)

    def compute(x: Array, axes: tuple[int, ...]) -> Array:
        return _reduce.reduce(operation, x, axes, keepdims, dtype)

    return _native.as_scalar(reduced_in_order(compute, ready_for(x, dtype), axes, keepdims))


def _is_negative_zero(x: Array) -> Array:
    if x.dtype.kind == "c":
        return _is_negative_zero(x.real) & _is_negative_zero(x.imag)
    return OPERATIONS["signbit"](x) & (x == 0)


def _reduce_from(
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


def total_dtype(x: Array, dtype: DTypeLike | None, out: Any = None) -> DType:
    """The dtype of sums and products: integers widen to 64 bits, and all to a wider `out`."""
    if dtype is not None:
        return _dtypes.as_dtype(dtype)
    own = _WIDENED.get(x.dtype.kind, x.dtype)
    return _dtypes.promote([own, _dtypes.as_dtype(out.dtype)]) if hasattr(out, "dtype") else own


def start_of(name: str, initial: Any, beside: Array, dtype: DType) -> Array:
    """NumPy's `initial`, as a 0-d array."""
    start = asarray(initial, dtype, device=beside.device)
    if start.ndim:
        raise ValueError(f"{name}: initial must be a scalar, not of shape {start.shape}")
    return start


def fold(
    name: str,
    operation: str,
    x: Array,
    axis: Axes,
    dtype: DType,
    keepdims: bool,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """`reduce` with NumPy's options."""
    axis = reduced_axes(axis, x.ndim)
    if where is not True:
        if initial is None and operation in _EXTREMES:
            raise ValueError(f"{name}: has no identity, so where needs initial too")
        x = masked(name, cast(x, dtype), where, identity_of(operation, dtype))
    if initial is None:
        return reduce(name, operation, x, axis, keepdims, dtype)
    start = start_of(name, initial, x, dtype)
    if x.size:
        return _native.as_scalar(_reduce_from(start, name, operation, x, axis, keepdims))
    shape = _reduce.reduced_shape(x.shape, axes_of(name, axis, x.ndim), keepdims)
    return _native.as_scalar(_native.convert(_views.broadcast(start, shape), dtype))


def tiny_fold(operation: str) -> Callable[..., Array | None]:
    """The shortcut of a function that is `fold`, for a tiny array on the host."""
    identity = getattr(np, operation).identity
    return functools.partial(_native.small_reduction, OPERATIONS[operation], identity)
