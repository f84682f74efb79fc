"""Means and variances. They absorb pending elementwise operands, and wait for nothing.

On a Vulkan device sums are trees of a fixed shape, so they repeat bit for bit.
"""

from typing import Any

from grilly._native import Array
from grilly._ops.checks import warn_if
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.variance import variance
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, default_float, kind_of
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    DTypeLike,
    axes_of,
    dtype_or,
)
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, Reduced, UnsafeOut, function
from grilly.array._common._masks import mask_for, masked
from grilly.array._common._reduction import count_reduced, reduce, reduced_in_order


def _mean_dtype(x: Array, dtype: DTypeLike | None) -> DType:
    return dtype_or(dtype, x.dtype if kind_of(x.dtype) in "fc" else default_float())


def _freedom(
    name: str,
    x: Array,
    axes: tuple[int, ...],
    keepdims: bool,
    dtype: DType,
    lost: float,
    where: Any,
) -> Array | float:
    """The number of elements that count, less `lost`, and at least zero."""
    if where is True:
        return float(max(count_reduced(x, axes) - lost, 0))
    counts = reduce(name, "add", mask_for(name, where, x), axes, keepdims, _dtypes.int64)
    return OPERATIONS["maximum"](cast(counts, _dtypes.real_dtype(dtype)) - float(lost), 0)


def _warn_if_zero(divisor: Array | float, most: float, message: str) -> None:
    """`most` is the divisor if nothing is left out, which is known without reading anything."""
    if most <= 0:
        warn_as_numpy(message)
    elif isinstance(divisor, Array):
        warn_if(divisor == 0, message)


def mean_over(
    name: str, x: Array, axis: Axes, keepdims: bool, dtype: DTypeLike | None, where: Any
) -> Array:
    axes, dtype = axes_of(name, axis, x.ndim), _mean_dtype(x, dtype)
    computing = _dtypes.computing_dtype(dtype)
    count = _freedom(name, x, axes, keepdims, computing, 0, where)
    _warn_if_zero(count, count_reduced(x, axes), "Mean of empty slice")
    total = reduce(name, "add", masked(name, x, where, 0), axes, keepdims, computing)
    return cast(total / count, dtype)


@function
def mean(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Reduced:
    """The arithmetic mean over these axes. Integers give the default float; no elements, NaN."""
    return mean_over("mean", a, axis, keepdims, dtype, where)


def _squared_modulus(x: Array) -> Array:
    if x.dtype.kind != "c":
        return x * x
    return _views.complex_part(x, False) ** 2 + _views.complex_part(x, True) ** 2


def lost_degrees(name: str, correction: float | None, ddof: float) -> float:
    if correction is not None and ddof:
        raise ValueError(f"{name}: give correction or ddof, not both")
    return float(correction or ddof)


def spread_over(
    name: str,
    x: Array,
    axis: Axes,
    keepdims: bool,
    dtype: DTypeLike | None,
    lost: float,
    where: Any,
    mean: Any,
    root: bool = False,
) -> Array:
    """The variance, or its root. It takes two passes; see `grilly._ops.variance`."""
    axes, keepdims = axes_of(name, axis, x.ndim), bool(keepdims)
    computing = _dtypes.computing_dtype(_mean_dtype(x, dtype))
    dtype = dtype_or(dtype, _dtypes.real_dtype(_mean_dtype(x, None)))
    freedom = _freedom(name, x, axes, keepdims, computing, lost, where)
    _warn_if_zero(freedom, count_reduced(x, axes) - lost, "Degrees of freedom <= 0 for slice")
    is_real = computing.kind == "f" and _dtypes.promote([x.dtype, computing]) == computing
    is_whole = type(freedom) is float and freedom.is_integer() and freedom <= x.size
    if x.size and is_real and is_whole and mean is None:

        def compute(x: Array, axes: tuple[int, ...]) -> Array:
            return variance(x, axes, keepdims, computing, int(freedom), root)

        return cast(reduced_in_order(compute, x, axes, keepdims), dtype)
    if mean is None:
        total = reduce(name, "add", masked(name, x, where, 0), axes, True, computing)
        mean = total / _freedom(name, x, axes, True, computing, 0, where)
    # Masked before it is squared, so that a NaN which is left out spoils no gradient.
    deviations = masked(name, cast(x, _dtypes.computing_dtype(x.dtype)) - mean, where, 0)
    squares = _squared_modulus(deviations)
    result = reduce(name, "add", squares, axes, keepdims, _dtypes.real_dtype(computing)) / freedom
    return cast(OPERATIONS["sqrt"](result) if root else result, dtype)


@function
def var(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Reduced:
    """The variance over these axes, dividing by the count less `correction` (NumPy's `ddof`).

    `mean` is the mean with its axes kept, if that is known already.
    """
    lost = lost_degrees("var", correction, ddof)
    return spread_over("var", a, axis, keepdims, dtype, lost, where, mean)


@function
def std(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float | None = None,
) -> Reduced:
    """The standard deviation over these axes: the square root of `var`."""
    lost = lost_degrees("std", correction, ddof)
    return spread_over("std", a, axis, keepdims, dtype, lost, where, mean, root=True)
