"""Creation functions. Fills and ranges are pending: they take no memory until they must."""

import math
import operator
from typing import Any

import numpy as np

from grilly import _device, _dtypes, _host, _native, _views
from grilly._device import Device
from grilly._dtypes import DType, kind_of
from grilly._kernels.operations import OPERATIONS
from grilly._native import Array
from grilly.array._arguments import (
    ArrayLike,
    DeviceLike,
    DTypeLike,
    Scalar,
    ShapeLike,
    default_float,
    dtype_or,
    integers_of,
)
from grilly.array._conversion import as_array, as_arrays, asarray, cast

__all__ = [
    "arange",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]

_where = OPERATIONS["where"]


def empty(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """A new array whose elements are unspecified."""
    chosen = _device.resolve(device)
    return _native.empty(
        chosen._context, integers_of(shape), dtype_or(dtype, default_float(chosen))
    )


def full(
    shape: ShapeLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A new array filled with `fill_value`, which gives the dtype unless one is named.

    >>> full((2,), 7).tolist()
    [7, 7]
    """
    if not isinstance(fill_value, int | float | complex | np.generic):
        value = asarray(fill_value, dtype, device=device)
        result = empty(shape, value.dtype, device=value.device)
        result[...] = value
        return result
    chosen = _device.resolve(device)
    if dtype is None:
        dtype = asarray(fill_value, device=chosen).dtype
    return _native.full(chosen._context, integers_of(shape), _dtypes.as_dtype(dtype), fill_value)


def zeros(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """A new array of zeros."""
    return full(shape, 0.0, dtype, device=device)


def ones(
    shape: ShapeLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """A new array of ones."""
    return full(shape, 1.0, dtype, device=device)


def empty_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """`empty` with the shape of `x` and, by default, its dtype and device."""
    x = as_array(x)
    return empty(x.shape, dtype_or(dtype, x.dtype), device=x.device if device is None else device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`full` with the shape of `x` and, by default, its dtype and device."""
    x = as_array(x)
    chosen = x.device if device is None else device
    return full(x.shape, fill_value, dtype_or(dtype, x.dtype), device=chosen)


def zeros_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """`zeros` with the shape of `x` and, by default, its dtype and device."""
    return full_like(x, 0, dtype, device=device)


def ones_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """`ones` with the shape of `x` and, by default, its dtype and device."""
    return full_like(x, 1, dtype, device=device)


def _counting(count: int, device: Device) -> Array:
    """0, 1, ... as int64."""
    if _host.takes("arange", elements=count, device=device):
        result: Array = _host.call(np.arange, count, dtype=np.int64, on=device)
        return result
    return _native.positions(device._context, (count,), (1,))


def _as_number(value: Any) -> Any:
    return _native.read_host(value)[()] if isinstance(value, Array) else value


def _range_dtype(device: Device, *values: Any) -> DType:
    """As in NumPy, at least int64 or the default float."""
    if any(isinstance(value, int) and not -(2**63) <= value < 2**64 for value in values):
        raise ValueError(f"arange: the integers in {values} do not fit 64 bits")
    found = _dtypes.promote(
        [_dtypes.int64, *(_dtypes.as_dtype(np.asarray(v).dtype) for v in values)]
    )
    return _dtypes.within_reach(found, device._has_float64)


def arange(
    start: Scalar | Array,
    /,
    stop: Scalar | Array | None = None,
    step: Scalar | Array = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Values from `start` up to but not including `stop`, `step` apart, with NumPy's roundings.

    >>> arange(2, 11, 3).tolist()
    [2, 5, 8]
    """
    first, end, stride = map(_as_number, (0, start, step) if stop is None else (start, stop, step))
    chosen = _device.resolve(device)
    dtype = _range_dtype(chosen, first, end, stride) if dtype is None else _dtypes.as_dtype(dtype)
    first, end, stride = (
        v.item() if isinstance(v, np.integer) else v for v in (first, end, stride)
    )
    if stride == 0:
        raise ZeroDivisionError("arange: the step is zero")
    if all(isinstance(value, int) for value in (first, end, stride)):
        count = -((first - end) // stride)
    elif math.isfinite(quotient := (end - first) / stride):
        count = (
            math.ceil(quotient) if quotient else int((end - first) * math.copysign(1, stride) > 0)
        )
    else:
        raise ValueError(f"arange: cannot count the steps from {first} to {end} by {stride}")
    if count <= 1:
        return full(max(count, 0), first if count == 1 else 0, dtype, device=chosen)
    if dtype == _dtypes.bool_:
        if count > 2:
            raise TypeError("arange: a boolean range has at most two elements")
        return asarray([first, first + stride], dtype, device=chosen)

    # NumPy rounds the first two values to the dtype, and continues by their difference.
    computing = _dtypes.computing_dtype(dtype)
    ends = np.array([first, first + stride], dtype).astype(computing)
    with np.errstate(all="ignore"):
        difference = ends[1] - ends[0]
    return cast(cast(_counting(count, chosen), computing) * difference + ends[0], dtype)


def linspace(
    start: Scalar | Array,
    stop: Scalar | Array,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
) -> Array:
    """`num` evenly spaced values from `start` to `stop`, or to just before it.

    >>> linspace(0, 1, 3).tolist()
    [0.0, 0.5, 1.0]
    """
    if (num := operator.index(num)) < 0:
        raise ValueError(f"linspace: the number of samples, {num}, is negative")
    chosen = _device.resolve(device)
    first, last = _as_number(start), _as_number(stop)
    if np.ndim(first) or np.ndim(last):
        raise TypeError("linspace: start and stop must be scalars")
    natural = _dtypes.as_dtype(np.result_type(first, last, 1.0))
    result_dtype = dtype_or(dtype, _dtypes.within_reach(natural, chosen._has_float64))
    computing = _dtypes.within_reach(
        natural, chosen._has_float64 or _dtypes.needs_float64(result_dtype)
    )
    first, last = computing.type(first), computing.type(last)
    intervals = max(num - 1 if endpoint else num, 1)
    with np.errstate(all="ignore"):
        width = last - first
        step = width / intervals

    counts = _counting(num, chosen)
    # A step that underflows would lose the whole width.
    values = (
        cast(counts, computing) * step if step != 0 else cast(counts, computing) / intervals * width
    ) + first
    if endpoint and num > 1:
        values = _where(counts == num - 1, last, values)
    return cast(values // 1 if kind_of(result_dtype) in "iu" else values, result_dtype)


def _diagonal_numbers(rows: int, columns: int, device: Device) -> Array:
    """Each element's column less its row."""
    return _counting(columns, device) - _counting(rows, device)[:, None]


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on diagonal `k`, counted upward, and zeros elsewhere."""
    rows, columns = integers_of((n_rows, n_rows if n_cols is None else n_cols))
    if min(rows, columns) < 0:
        raise ValueError(f"eye: negative dimensions are not allowed: {(rows, columns)}")
    chosen = _device.resolve(device)
    on_diagonal = _diagonal_numbers(rows, columns, chosen) == operator.index(k)
    return cast(on_diagonal, dtype_or(dtype, default_float(chosen)))


def _triangle(name: str, x: Array, k: int, lower: bool) -> Array:
    if x.ndim == 0:
        raise ValueError(f"{name}: needs at least one dimension")
    rows, columns = x.shape[-2:] if x.ndim > 1 else x.shape * 2
    numbers = _diagonal_numbers(rows, columns, x.device)
    kept = numbers <= operator.index(k) if lower else numbers >= operator.index(k)
    return _where(kept, x, x.dtype.type(0))


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy of each matrix with zeros above diagonal `k`."""
    return _triangle("tril", as_array(x), k, lower=True)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy of each matrix with zeros below diagonal `k`."""
    return _triangle("triu", as_array(x), k, lower=False)


def meshgrid(*arrays: ArrayLike, indexing: str = "xy") -> tuple[Array, ...]:
    """Coordinate arrays from coordinate vectors. "xy" swaps the first two axes; "ij" does not."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = as_arrays("meshgrid", *arrays)
    places = list(range(len(vectors)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    shape = [vectors[place].size for place in places]
    lines = (
        _views.reshaped(vector, [vector.size] + [1] * (len(shape) - 1 - place))
        for vector, place in zip(vectors, places, strict=True)
    )
    return tuple(_native.convert(_views.broadcast(line, shape), line.dtype) for line in lines)
