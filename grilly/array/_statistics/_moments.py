"""Statistical functions. They absorb pending elementwise operands, and wait for nothing.

On a Vulkan device sums are trees of a fixed shape, so they repeat bit for bit.
"""

import builtins
from typing import Any

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    DTypeLike,
    axes_of,
    default_float,
    dtype_or,
)
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._masks import mask_for, masked
from grilly.array._common._out import deliver
from grilly.array._common._reduction import count_reduced, reduce


def _mean_dtype(x: Array, dtype: DTypeLike | None) -> DType:
    return dtype_or(dtype, x.dtype if kind_of(x.dtype) in "fc" else default_float(x.device))


def _average(
    name: str, x: Array, axis: Axes, keepdims: bool, dtype: DType, lost: float, where: Any = True
) -> Array:
    axes = axes_of(name, axis, x.ndim)
    computing = _dtypes.computing_dtype(dtype)
    total = reduce(name, "add", masked(name, x, where, 0), axes, keepdims, computing)
    if where is True:
        return total / float(builtins.max(count_reduced(x, axes) - lost, 0))
    counts = reduce(name, "add", mask_for(name, where, x), axes, keepdims, _dtypes.int64)
    divisors = cast(counts, _dtypes.real_dtype(computing)) - float(lost)
    return total / OPERATIONS["maximum"](divisors, 0)


def _finish(name: str, result: Array, dtype: DType, out: Array | None) -> Array:
    return deliver(name, _native.as_scalar(cast(result, dtype)), out, "unsafe")


@function
def mean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The arithmetic mean over these axes. Integers give the default float; no elements, NaN."""
    x = as_array(a)
    dtype = _mean_dtype(x, dtype)
    if x.size == 0 and count_reduced(x, axes_of("mean", axis, x.ndim)) == 0:
        warn_as_numpy("Mean of empty slice")
    return _finish("mean", _average("mean", x, axis, keepdims, dtype, 0, where), dtype, out)


def _squared_modulus(x: Array) -> Array:
    if x.dtype.kind != "c":
        return x * x
    return _views.complex_part(x, False) ** 2 + _views.complex_part(x, True) ** 2


def _lost_degrees(name: str, correction: float | None, ddof: float) -> float:
    if correction is not None and ddof:
        raise ValueError(f"{name}: give correction or ddof, not both")
    return correction or ddof


def _variance(
    name: str,
    x: Array,
    axis: Axes,
    dtype: DType,
    lost: float,
    keepdims: bool,
    where: Any,
    mean: Any,
) -> Array:
    """In two passes, since squares less the squared mean would cancel."""
    if count_reduced(x, axes_of(name, axis, x.ndim)) <= lost:
        warn_as_numpy("Degrees of freedom <= 0 for slice")
    centre = _average(name, x, axis, True, dtype, 0, where) if mean is None else mean
    squares = cast(x, _dtypes.computing_dtype(x.dtype)) - centre
    if _host.is_large(x.device, x.size) and squares.dtype.kind != "c":
        squares *= squares
    else:
        squares = _squared_modulus(squares)
    return _average(name, squares, axis, keepdims, _dtypes.real_dtype(dtype), lost, where)


@function
def var(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The variance over these axes, dividing by the count less `correction` (NumPy's `ddof`).

    `mean` is the mean with its axes kept, if that is known already.
    """
    x = as_array(a)
    dtype, lost = _mean_dtype(x, dtype), _lost_degrees("var", correction, ddof)
    variance = _variance("var", x, axis, dtype, lost, keepdims, where, mean)
    return _finish("var", variance, _dtypes.real_dtype(dtype), out)


@function
def std(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Array:
    """The standard deviation over these axes: the square root of `var`."""
    x = as_array(a)
    dtype, lost = _mean_dtype(x, dtype), _lost_degrees("std", correction, ddof)
    variance = _variance("std", x, axis, dtype, lost, keepdims, where, mean)
    return _finish("std", OPERATIONS["sqrt"](variance), _dtypes.real_dtype(dtype), out)
