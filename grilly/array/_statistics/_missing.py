"""Reductions that leave NaN out.

A slice of nothing but NaN gives NaN. NumPy's warning comes with it only if the host did the work.
"""

import math
from collections.abc import Callable
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._analysis import is_inexact, is_known_true
from grilly.array._common._arguments import ArrayLike, Axes, DTypeLike, dtype_or
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver
from grilly.array._logic import _truth
from grilly.array._manipulation._shapes import broadcast_to
from grilly.array._math import _extrema, _sums
from grilly.array._math._cumulative import cumprod, cumsum
from grilly.array._math._sums import prod
from grilly.array._sorting import _searching
from grilly.array._sorting._searching import argmax, argmin, count_nonzero
from grilly.array._statistics import _moments
from grilly.array._statistics._moments import var
from grilly.array._ufuncs._catalogue import isnan, logical_and, sqrt


def _filled(a: ArrayLike, value: float) -> Array:
    x = as_array(a)
    return _searching.where(isnan(x), value, x) if is_inexact(x) else x


def _given(**options: Any) -> dict[str, Any]:
    return {
        name: value for name, value in options.items() if value is not None and value is not True
    }


@function
def nansum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`sum`, with NaN as zero."""
    return _sums.sum(
        _filled(a, 0), axis, dtype, out, keepdims, **_given(initial=initial, where=where)
    )


@function
def nanprod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """`prod`, with NaN as one."""
    return prod(_filled(a, 1), axis, dtype, out, keepdims, **_given(initial=initial, where=where))


@function
def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumsum`, with NaN as zero."""
    return cumsum(_filled(a, 0), axis, dtype, out)


@function
def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumprod`, with NaN as one."""
    return cumprod(_filled(a, 1), axis, dtype, out)


def _extreme(
    reduce: Callable[..., Array],
    loser: float,
    x: Array,
    axis: Axes,
    keepdims: bool,
    options: dict[str, Any],
) -> Array:
    found = reduce(_filled(x, loser), axis, keepdims=keepdims, **options)
    if not is_inexact(x) or "initial" in options:
        return found
    is_missing = _truth.all(isnan(x), axis, keepdims=keepdims)
    if is_known_true(reduce.__name__, is_missing):
        warn_as_numpy("All-NaN slice encountered")
    return _searching.where(is_missing, math.nan, found)


@function
def nanmax(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The largest element that is not NaN."""
    options = _given(initial=initial, where=where)
    return deliver(
        "nanmax", _extreme(_extrema.max, -math.inf, as_array(a), axis, keepdims, options), out
    )


@function
def nanmin(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The smallest element that is not NaN."""
    options = _given(initial=initial, where=where)
    return deliver(
        "nanmin", _extreme(_extrema.min, math.inf, as_array(a), axis, keepdims, options), out
    )


def _searchable(name: str, x: Array, axis: int | None, loser: float) -> Array:
    if is_inexact(x) and x.size and _truth.any(_truth.all(isnan(x), axis)):
        raise ValueError(f"{name}: All-NaN slice encountered")
    return _filled(x, loser)


@function
def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax` among the elements that are not NaN. Waits, to refuse a slice that has none."""
    return argmax(
        _searchable("nanargmax", as_array(a), axis, -math.inf), axis, out, keepdims=keepdims
    )


@function
def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin` among the elements that are not NaN. Waits, to refuse a slice that has none."""
    return argmin(
        _searchable("nanargmin", as_array(a), axis, math.inf), axis, out, keepdims=keepdims
    )


def _counted(name: str, x: Array, dtype: DTypeLike | None, out: Any, where: ArrayLike) -> ArrayLike:
    """Which elements count."""
    if not is_inexact(x):
        return where
    if _dtypes.kind_of(dtype_or(dtype, x.dtype)) not in "fc":
        raise TypeError(f"{name}: the data is inexact, so dtype must be too, not {dtype}")
    if hasattr(out, "dtype") and not is_inexact(out):
        raise TypeError(f"{name}: the data is inexact, so out must be too, not {out.dtype}")
    return logical_and(~isnan(x), where)


@function
def nanmean(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean of the elements that are not NaN."""
    x = as_array(a)
    counted = _counted("nanmean", x, dtype, out, where)
    mean = _moments.mean(x, axis, dtype, out, keepdims, where=counted)
    may_lack = x.size and is_inexact(x) and is_known_true("nanmean", isnan(mean))
    if may_lack and is_known_true("nanmean", ~_truth.any(broadcast_to(counted, x.shape), axis)):
        warn_as_numpy("Mean of empty slice")
    return mean


@function
def nanvar(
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
    """The variance of the elements that are not NaN; NaN where there are at most `ddof`."""
    x = as_array(a)
    counted = _counted("nanvar", x, dtype, out, where)
    options = _given(mean=mean, correction=correction)
    variance = var(x, axis, dtype, None, ddof, keepdims, where=counted, **options)
    if is_inexact(x):
        count = count_nonzero(broadcast_to(counted, x.shape), axis, keepdims=keepdims)
        lost = correction or ddof
        # Slices that are too short even with their NaN have been warned of.
        if x.size > lost * count.size and is_known_true("nanvar", count <= lost):
            warn_as_numpy("Degrees of freedom <= 0 for slice")
        variance = _searching.where(count > lost, variance, math.nan)
    return deliver("nanvar", variance, out)


@function
def nanstd(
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
    """The square root of `nanvar`."""
    x = as_array(a)
    narrow = dtype_or(dtype, x.dtype)
    wide = _dtypes.computing_dtype(narrow)
    options: dict[str, Any] = {"where": where, "mean": mean, "correction": correction}
    spread = sqrt(
        nanvar(x, axis, dtype if wide == narrow else wide, None, ddof, keepdims, **options)
    )
    return deliver(
        "nanstd", _native.as_scalar(spread if wide == narrow else cast(spread, narrow)), out
    )
