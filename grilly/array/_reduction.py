"""What every reduction shares: axes, empty input, and the choice of host or device."""

import functools
import math

import numpy as np

from grilly import _dtypes, _host, _native, _views
from grilly._dtypes import DType
from grilly._kernels import reduce as kernels
from grilly._kernels.operations import OPERATIONS, ROWS
from grilly._native import Array
from grilly.array._arguments import Axes, axes_of, axis_of
from grilly.array._conversion import cast
from grilly.array._order import restored


def _reduced_shape(
    shape: tuple[int, ...], axes: tuple[int, ...], keepdims: bool
) -> tuple[int, ...]:
    if keepdims:
        return tuple([1 if axis in axes else extent for axis, extent in enumerate(shape)])
    return tuple([extent for axis, extent in enumerate(shape) if axis not in axes])


def _axes_and_shape(
    name: str, shape: tuple[int, ...], axis: Axes, keepdims: bool
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    axes = axes_of(name, axis, len(shape))
    return axes, _reduced_shape(shape, axes, keepdims)


# For None and for one integer; a tuple's hash would not tell (1.0,) from (1,).
_known_axes_and_shape = functools.lru_cache(maxsize=1024)(_axes_and_shape)


def count_reduced(x: Array, axes: tuple[int, ...]) -> int:
    return math.prod([x.shape[axis] for axis in axes])


def _check_has_extremes(name: str, x: Array, axes: tuple[int, ...]) -> None:
    if x.size == 0 and count_reduced(x, axes) == 0:
        raise ValueError(f"{name}: cannot reduce an empty axis of shape {x.shape}")


def reduce(name: str, operation: str, x: Array, axis: Axes, keepdims: bool, dtype: DType) -> Array:
    """Joins elements with an elementwise operation, after a cast to `dtype`."""
    plan = _known_axes_and_shape if axis is None or type(axis) is int else _axes_and_shape
    axes, shape = plan(name, x.shape, axis, bool(keepdims))
    if x.size == 0:
        if operation in ("maximum", "minimum"):
            _check_has_extremes(name, x, axes)
        identity = kernels.identity_of(operation, dtype)
        return _native.as_scalar(_native.full(x.device._context, shape, dtype, identity))
    if len(shape) > 1 and (order := _native.memory_order(x)) is not None:
        turned = tuple(map(order.index, axes))
        result = reduce(name, operation, _views.permuted(x, order), turned, keepdims, dtype)
        return restored(result, order if keepdims else [it for it in order if it not in axes])
    if x.dtype is not dtype and (x.dtype.kind == "c" or _dtypes.computing_dtype(dtype) != dtype):
        x = cast(x, dtype)
    if not _host.takes(name, x, dtype=dtype):
        return _native.as_scalar(kernels.reduce(operation, x, axes, shape, dtype))
    ufunc = ROWS[operation].numpy
    assert isinstance(ufunc, np.ufunc)
    totals = _host.call(ufunc.reduce, x, axes, _dtypes.computing_dtype(dtype), keepdims=keepdims)
    return _native.as_scalar(cast(totals, dtype))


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
    if not kernels.is_scaled(operation, dtype):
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
    return _native.as_scalar(_find_extreme(name, operation, x, axis, keepdims))


def _find_extreme(name: str, operation: str, x: Array, axis: int | None, keepdims: bool) -> Array:
    axes = tuple(range(x.ndim)) if axis is None else (axis_of(name, axis, x.ndim),)
    shape = _reduced_shape(x.shape, axes, keepdims)
    _check_has_extremes(name, x, axes)
    if x.size == 0:
        return _views.allocate(x, shape, _dtypes.int64)
    if _host.takes(name, x):
        values = cast(x, _dtypes.computing_dtype(x.dtype))
        find = getattr(np, name)
        places = _host.call(
            lambda data: find(_host.unguarded(data), axis, keepdims=keepdims), values
        )
        return cast(places, _dtypes.int64)
    return kernels.reduce(operation, x, axes, shape, x.dtype, finds_position=True)
