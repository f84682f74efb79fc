"""Reductions that leave NaN out.

A slice of nothing but NaN gives NaN. NumPy's warning comes with it only if the host did the work.
"""

import math
from typing import Any

from grilly._native import Array
from grilly._ops.checks import warn_if
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, Axes, DTypeLike, dtype_or
from grilly.array._common._function import Operand, Reduced, UnsafeOut, function
from grilly.array._common._inexact import is_inexact
from grilly.array._common._masks import mask_for
from grilly.array._common._reduction import fold, reduce, total_dtype
from grilly.array._math._cumulative import cumprod, cumsum
from grilly.array._sorting._searching import argmax, argmin
from grilly.array._statistics._moments import lost_degrees, mean_over, spread_over
from grilly.array._ufuncs._catalogue import isnan


def _filled(x: Array, value: float) -> Array:
    return OPERATIONS["where"](isnan(x), value, x) if is_inexact(x) else x


@function
def nansum(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`sum`, with NaN as zero."""
    dtype = total_dtype(a, dtype, out)
    return fold("nansum", "add", _filled(a, 0), axis, dtype, keepdims, initial, where)


@function
def nanprod(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`prod`, with NaN as one."""
    dtype = total_dtype(a, dtype, out)
    return fold("nanprod", "multiply", _filled(a, 1), axis, dtype, keepdims, initial, where)


@function
def nancumsum(
    a: Operand, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumsum`, with NaN as zero."""
    return cumsum(_filled(a, 0), axis, dtype, out)


@function
def nancumprod(
    a: Operand, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumprod`, with NaN as one."""
    return cumprod(_filled(a, 1), axis, dtype, out)


def _extreme(
    name: str, operation: str, x: Array, axis: Axes, keepdims: bool, initial: Any, where: Any
) -> Array:
    found = fold(name, operation, x, axis, x.dtype, keepdims, initial, where)
    if is_inexact(x):
        warn_if(isnan(found), "All-NaN slice encountered")
    return found


@function
def nanmax(
    a: Operand,
    axis: Axes = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The largest element that is not NaN."""
    return _extreme("nanmax", "fmax", a, axis, keepdims, initial, where)


@function
def nanmin(
    a: Operand,
    axis: Axes = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The smallest element that is not NaN."""
    return _extreme("nanmin", "fmin", a, axis, keepdims, initial, where)


def _searchable(name: str, x: Array, axis: int | None, loser: float) -> Array:
    if is_inexact(x) and x.size and isnan(x).all(axis).any():
        raise ValueError(f"{name}: All-NaN slice encountered")
    return _filled(x, loser)


@function
def nanargmax(
    a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax` among the elements that are not NaN. Waits, to refuse a slice that has none."""
    return argmax(_searchable("nanargmax", a, axis, -math.inf), axis, out, keepdims=keepdims)


@function
def nanargmin(
    a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin` among the elements that are not NaN. Waits, to refuse a slice that has none."""
    return argmin(_searchable("nanargmin", a, axis, math.inf), axis, out, keepdims=keepdims)


def _counted(name: str, x: Array, dtype: DTypeLike | None, out: Any, where: Any) -> Any:
    """Which elements count, as a `where` argument."""
    if not is_inexact(x):
        return where
    if _dtypes.kind_of(dtype_or(dtype, x.dtype)) not in "fc":
        raise TypeError(f"{name}: the data is inexact, so dtype must be too, not {dtype}")
    if hasattr(out, "dtype") and not is_inexact(out):
        raise TypeError(f"{name}: the data is inexact, so out must be too, not {out.dtype}")
    return ~isnan(x) if where is True else ~isnan(x) & mask_for(name, where, x)


@function
def nanmean(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Reduced:
    """The mean of the elements that are not NaN."""
    counted = _counted("nanmean", a, dtype, out, where)
    return mean_over("nanmean", a, axis, keepdims, dtype, counted)


def _where_free(
    name: str, spread: Array, counted: Any, axis: Axes, keepdims: bool, lost: float
) -> Array:
    """`spread`, with NaN where no more than `lost` elements counted."""
    count = reduce(name, "add", counted, axis, keepdims, _dtypes.int64)
    return OPERATIONS["where"](count > lost, spread, math.nan)


@function
def nanvar(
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
    """The variance of the elements that are not NaN; NaN where there are at most `ddof`."""
    lost = lost_degrees("nanvar", correction, ddof)
    counted = _counted("nanvar", a, dtype, out, where)
    spread = spread_over("nanvar", a, axis, keepdims, dtype, lost, counted, mean)
    return _where_free("nanvar", spread, counted, axis, keepdims, lost) if is_inexact(a) else spread


@function
def nanstd(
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
    """The square root of `nanvar`."""
    lost = lost_degrees("nanstd", correction, ddof)
    counted = _counted("nanstd", a, dtype, out, where)
    spread = spread_over("nanstd", a, axis, keepdims, dtype, lost, counted, mean, root=True)
    return _where_free("nanstd", spread, counted, axis, keepdims, lost) if is_inexact(a) else spread
