"""Statistical functions. They absorb pending elementwise operands, and wait for nothing.

On a Vulkan device sums are trees of a fixed shape, so they repeat bit for bit.
"""

import builtins

from grilly import _dtypes, _views
from grilly._dtypes import DType, kind_of
from grilly._native import Array
from grilly.array._arguments import ArrayLike, Axes, DTypeLike, axes_of, default_float, dtype_or
from grilly.array._conversion import as_array, cast
from grilly.array._elementwise import sqrt
from grilly.array._reduction import count_reduced, reduce

__all__ = ["max", "mean", "min", "prod", "std", "sum", "var"]


def total_dtype(x: Array, dtype: DTypeLike | None) -> DType:
    """The dtype of sums and products: integers and booleans widen to 64 bits."""
    widened = {"b": _dtypes.int64, "i": _dtypes.int64, "u": _dtypes.uint64}
    return dtype_or(dtype, widened.get(x.dtype.kind, x.dtype))


def sum(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The sum over these axes; by default, all. Integers and booleans widen to 64 bits.

    >>> sum(asarray([[1, 2], [3, 4]]), axis=0).tolist()
    [4, 6]
    """
    x = as_array(x)
    return reduce("sum", "add", x, axis, keepdims, total_dtype(x, dtype))


def prod(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The product over these axes; by default, all. Integers and booleans widen to 64 bits."""
    x = as_array(x)
    return reduce("prod", "multiply", x, axis, keepdims, total_dtype(x, dtype))


def max(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The largest element over these axes, or NaN if there is one."""
    x = as_array(x)
    return reduce("max", "maximum", x, axis, keepdims, x.dtype)


def min(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The smallest element over these axes, or NaN if there is one."""
    x = as_array(x)
    return reduce("min", "minimum", x, axis, keepdims, x.dtype)


def _mean_dtype(x: Array, dtype: DTypeLike | None) -> DType:
    return dtype_or(dtype, x.dtype if kind_of(x.dtype) in "fc" else default_float(x.device))


def _average(name: str, x: Array, axis: Axes, keepdims: bool, dtype: DType, lost: float) -> Array:
    axes = axes_of(name, axis, x.ndim)
    total = reduce(name, "add", x, axes, keepdims, _dtypes.computing_dtype(dtype))
    return total / float(builtins.max(count_reduced(x, axes) - lost, 0))


def mean(
    x: ArrayLike, /, axis: Axes = None, dtype: DTypeLike | None = None, *, keepdims: bool = False
) -> Array:
    """The arithmetic mean over these axes. Integers give the default float; no elements, NaN."""
    x = as_array(x)
    dtype = _mean_dtype(x, dtype)
    return cast(_average("mean", x, axis, keepdims, dtype, 0), dtype)


def _squared_modulus(x: Array) -> Array:
    if x.dtype.kind != "c":
        return x * x
    return _views.complex_part(x, False) ** 2 + _views.complex_part(x, True) ** 2


def _variance(
    name: str, x: Array, axis: Axes, dtype: DType, correction: float, ddof: float, keepdims: bool
) -> Array:
    """In two passes, since squares less the squared mean would cancel."""
    if correction and ddof:
        raise ValueError(f"{name}: give correction or ddof, not both")
    centre = _average(name, x, axis, True, dtype, 0)
    squares = _squared_modulus(x - centre)
    return _average(name, squares, axis, keepdims, _dtypes.real_dtype(dtype), correction or ddof)


def var(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The variance over these axes, dividing by the count less `correction` (NumPy's `ddof`)."""
    x = as_array(x)
    dtype = _mean_dtype(x, dtype)
    variance = _variance("var", x, axis, dtype, correction, ddof, keepdims)
    return cast(variance, _dtypes.real_dtype(dtype))


def std(
    x: ArrayLike,
    /,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    keepdims: bool = False,
    ddof: float = 0,
) -> Array:
    """The standard deviation over these axes: the square root of `var`."""
    x = as_array(x)
    dtype = _mean_dtype(x, dtype)
    deviation = sqrt(_variance("std", x, axis, dtype, correction, ddof, keepdims))
    return cast(deviation, _dtypes.real_dtype(dtype))
