"""Evenly spaced values. They are pending: they take no memory until they must."""

import cmath
import math
import operator
from typing import Any, Literal, overload

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting, progression
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _device, _dtypes, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, default_float, kind_of
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._arguments import (
    ArrayLike,
    DeviceLike,
    DTypeLike,
    Scalar,
    axis_of,
    device_like,
    dtype_or,
)
from grilly.array._common._conversion import PYTHON_NUMBERS, as_arrays, asarray, cast, is_number
from grilly.array._common._function import function
from grilly.array._creation._filled import full
from grilly.array._creation._planning import creating
from grilly.array._types._data_types import result_type

_where = OPERATIONS["where"]


def _as_number(value: Any) -> Any:
    return _native.read_host(value)[()] if type(value) is Array else value


def _range_dtype(*values: Any) -> DType:
    """As in NumPy, at least int64 or the default float."""
    integers = [value for value in values if isinstance(value, int)]
    if integers and not -(2**63) <= min(integers) <= max(integers) < 2**64:
        raise ValueError(f"arange: the integers in {values} do not fit 64 bits")
    if {int, float}.issuperset(map(type, values)) and max(integers, default=0) < 2**63:
        return _dtypes.int64 if len(integers) == len(values) else default_float()
    found = _dtypes.promote(
        [_dtypes.int64, *(_dtypes.as_dtype(np.asarray(v).dtype) for v in values)]
    )
    return _dtypes.defaulted(found)


def _count_steps(first: Any, end: Any, stride: Any) -> int:
    if stride == 0:
        raise ZeroDivisionError("arange: the step is zero")
    if isinstance(first, int) and isinstance(end, int) and isinstance(stride, int):
        return -((first - end) // stride)
    quotient = (end - first) / stride
    if not cmath.isfinite(quotient):
        raise ValueError(f"arange: cannot count the steps from {first} to {end} by {stride}")
    if isinstance(quotient, complex | np.complexfloating):
        if type(stride) is int and stride == 1:
            raise ValueError("arange: a step must be specified for complex bounds, such as 1.0")
        return min(math.ceil(quotient.real), math.ceil(quotient.imag))
    return math.ceil(quotient) if quotient else int((end - first) * math.copysign(1, stride) > 0)


@creating
def arange(
    start: Scalar | Array | None = None,
    stop: Scalar | Array | None = None,
    step: Scalar | Array | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    like: Any = None,
) -> Array:
    """Values from `start` up to but not including `stop`, `step` apart, with NumPy's roundings.

    >>> arange(2, 11, 3).tolist()
    [2, 5, 8]
    """
    if stop is None:
        start, stop = 0, start
    if stop is None:
        raise TypeError("arange: needs a stop")
    given: Any = (0 if start is None else start, stop, 1 if step is None else step)
    is_plain = PYTHON_NUMBERS.issuperset(map(type, given))
    given = given if is_plain else tuple(map(_as_number, given))
    chosen = _device.resolve(device if like is None else device_like(device, like))
    dtype = _range_dtype(*given) if dtype is None else _dtypes.as_dtype(dtype)
    first, end, stride = (
        given if is_plain else [v.item() if isinstance(v, np.integer) else v for v in given]
    )
    count = _count_steps(first, end, stride)
    if count <= 1:
        return full(max(count, 0), first if count == 1 else 0, dtype, device=chosen)
    if dtype == _dtypes.bool_:
        if count > 2:
            raise TypeError("arange: a boolean range has at most two elements")
        return asarray([first, first + stride], dtype, device=chosen)

    if is_plain and first == 0 and stride == 1 and dtype is _dtypes.int64:
        return counting(count, chosen)
    # NumPy rounds the first two values to the dtype, and continues by their difference.
    ends = np.array([first, first + stride], dtype).astype(_dtypes.computing_dtype(dtype))
    with np.errstate(all="ignore"):
        difference = ends[1] - ends[0]
    return cast(progression(count, ends[0], difference, None, chosen), dtype)


def _bounds(start: Any, stop: Any, device: DeviceLike | None) -> tuple[Any, Any, Device]:
    """The bounds, each a scalar or an array on the device, and that device."""
    bounds = start, stop
    if all(map(is_number, bounds)):
        return start, stop, _device.resolve(device)
    if device is None:
        device = as_arrays("linspace", *bounds)[0].device
    first, last = (
        bound if type(bound) in (int, float, complex) else asarray(bound, device=device)
        for bound in bounds
    )
    return first, last, Device(device)


def _spaced(first: Any, last: Any, count: int, endpoint: bool, device: Device) -> tuple[Array, Any]:
    """The values and their step, for bounds of one dtype."""
    intervals, reaches_last = max(count - endpoint, 1), endpoint and count > 1
    has_arrays = Array in (type(first), type(last))
    choose: Any = _where if has_arrays else np.where
    with np.errstate(all="ignore"):
        width = choose(first == last, 0, last - first)  # also between equal infinities
        step = width / intervals
    if not has_arrays and count and np.isinf(width):
        warn_as_numpy("linspace: invalid value, since the bounds are infinitely far apart")
    if not has_arrays and step != 0 and step.dtype == first.dtype:
        return progression(count, first, step, last if reaches_last else None, device), step
    counts = counting(count, device)[(..., *(None,) * width.ndim)]
    steps = cast(counts, first.dtype)
    # A step that underflows would lose the whole width. As in NumPy, one decides for all.
    values = _where((step == 0).any(), steps / intervals * width, steps * step) + first
    return _where(counts == count - 1, last, values) if reaches_last else values, step


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: Literal[False] = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any: ...
@creating
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """`num` evenly spaced values from `start` to `stop`, or to just before it. Does not wait.

    Array bounds broadcast, and the values run along `axis`. `retstep` adds the step to the result.

    >>> linspace(0, 1, 3).tolist()
    [0.0, 0.5, 1.0]
    """
    if (num := operator.index(num)) < 0:
        raise ValueError(f"linspace: the number of samples, {num}, is negative")
    first, last, chosen = _bounds(start, stop, device)
    natural = result_type(first, last, 1.0)
    given = [bound.dtype for bound in (first, last) if type(bound) is Array]
    result_dtype = dtype_or(dtype, _dtypes.defaulted(natural, given))
    computing = _dtypes.defaulted(natural, [*given, result_dtype])
    first, last = (
        cast(bound, computing) if type(bound) is Array else computing.type(bound)
        for bound in (first, last)
    )
    ndim = max(first.ndim, last.ndim)
    axis = axis_of("linspace", axis, ndim + 1)
    values, step = _spaced(first, last, num, bool(endpoint), chosen)
    values = cast(values // 1 if kind_of(result_dtype) in "iu" else values, result_dtype)
    if axis:
        values = _views.permuted(values, (*range(1, axis + 1), 0, *range(axis + 1, ndim + 1)))
    return (values, step if num > bool(endpoint) else math.nan) if retstep else values


@function
def meshgrid(
    *arrays: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """Coordinate arrays from coordinate vectors. "xy" swaps the first two axes; "ij" does not.

    With `sparse` each keeps extent one on the others' axes. Without `copy` they are views.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing is 'xy' or 'ij', not {indexing!r}")
    vectors = as_arrays("meshgrid", *arrays)
    places = list(range(len(vectors)))
    if indexing == "xy":
        places[:2] = places[1::-1]
    shape = [vectors[place].size for place in places]
    grids = [
        _views.reshaped(vector, [vector.size if at == place else 1 for at in range(len(shape))])
        for vector, place in zip(vectors, places, strict=True)
    ]
    if not sparse:
        grids = [_views.broadcast(grid, shape) for grid in grids]
    return tuple(_native.convert(grid, grid.dtype) if copy else grid for grid in grids)
