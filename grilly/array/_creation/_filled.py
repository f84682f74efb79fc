"""New arrays of one value, or of none yet. A fill is pending: it takes no memory until it must."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops import creation
from grilly._runtime import _device, _dtypes
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, default_float
from grilly.array._common._arguments import (
    ArrayLike,
    DeviceLike,
    DTypeLike,
    ShapeLike,
    device_like,
    dtype_or,
    integers_of,
)
from grilly.array._common._conversion import as_array, asarray, is_number
from grilly.array._common._function import function
from grilly.array._common._order import as_fortran, axes_in, order_of, restored
from grilly.array._creation._planning import creating


def _new(
    name: str,
    make: Callable[[tuple[int, ...], DType, Device], Array],
    shape: ShapeLike,
    dtype: DTypeLike | None,
    order: str | None,
    device: DeviceLike | None,
    like: Any,
) -> Array:
    chosen = _device.resolve(device if like is None else device_like(device, like))
    extents = (shape,) if type(shape) is int else integers_of(shape)
    held = default_float() if dtype is None else _dtypes.as_dtype(dtype)
    if order != "C" and order_of(name, order, "CF") == "F":
        return as_fortran(make(extents[::-1], held, chosen))
    return make(extents, held, chosen)


def _unfilled(shape: tuple[int, ...], dtype: DType, device: Device) -> Array:
    return _native.empty(device._context, shape, dtype)


def _filled(value: Any, shape: tuple[int, ...], dtype: DType, device: Device) -> Array:
    if dtype.kind in "iu" and isinstance(value, float | np.floating | np.integer):
        # Unlike an assignment, a fill casts these whether or not they fit.
        with np.errstate(invalid="ignore"):
            value = np.asarray(value).astype(dtype)[()]
    return _native.full(device._context, shape, dtype, value)


_ones = functools.partial(_filled, 1)


@creating
def empty(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: Any = None,
) -> Array:
    """A new array whose elements are unspecified."""
    return _new("empty", _unfilled, shape, dtype, order, device, like)


@creating
def full(
    shape: ShapeLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: Any = None,
) -> Array:
    """A new array filled with `fill_value`, which gives the dtype unless one is named.

    >>> full((2,), 7).tolist()
    [7, 7]
    """
    if like is not None:
        device = device_like(device, like)
    if not is_number(fill_value):
        value = asarray(fill_value, dtype, device=device)
        result = empty(shape, value.dtype, order, device=value.device)
        result[...] = value
        return result
    if dtype is None and type(fill_value) is not float:
        dtype = asarray(fill_value, device=device).dtype
    return _new("full", functools.partial(_filled, fill_value), shape, dtype, order, device, None)


@creating
def zeros(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: Any = None,
) -> Array:
    """A new array of zeros."""
    return _new("zeros", creation.zeros, shape, dtype, order, device, like)


@creating
def ones(
    shape: ShapeLike,
    dtype: DTypeLike | None = None,
    order: str | None = "C",
    *,
    device: DeviceLike | None = None,
    like: Any = None,
) -> Array:
    """A new array of ones."""
    return _new("ones", _ones, shape, dtype, order, device, like)


def _like(
    name: str,
    make: Callable[..., Array],
    prototype: ArrayLike,
    dtype: DTypeLike | None,
    order: str | None,
    shape: ShapeLike | None,
    device: DeviceLike | None,
) -> Array:
    x = as_array(prototype)
    extents = x.shape if shape is None else integers_of(shape)
    options = {"dtype": dtype_or(dtype, x.dtype), "device": x.device if device is None else device}
    if (axes := axes_in(name, order, x, len(extents))) is None:
        return make(extents, **options)
    return restored(make([extents[axis] for axis in axes], **options), axes)


@function
def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`empty` with, by default, the shape, dtype, order and device of `prototype`."""
    return _like("empty_like", empty, prototype, dtype, order, shape, device)


@function
def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`full` with, by default, the shape, dtype, order and device of `a`."""
    if is_number(fill_value):
        make = functools.partial(full, fill_value=fill_value)
        return _like("full_like", make, a, dtype, order, shape, device)
    result = _like("full_like", empty, a, dtype, order, shape, device)
    result[...] = asarray(fill_value, result.dtype, device=result.device)
    return result


@function
def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`zeros` with, by default, the shape, dtype, order and device of `a`."""
    return full_like(a, 0, dtype, order, subok, shape, device=device)


@function
def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: str | None = "K",
    subok: bool = True,
    shape: ShapeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`ones` with, by default, the shape, dtype, order and device of `a`."""
    return full_like(a, 1, dtype, order, subok, shape, device=device)
