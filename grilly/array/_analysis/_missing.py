"""Reductions that leave NaN out.

A slice of nothing but NaN gives NaN. NumPy's warning comes with it only if the host did the work.
"""

import math
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly import _dtypes, _native
from grilly._native import Array
from grilly._warnings import warn_as_numpy
from grilly.array._analysis._shared import is_inexact, is_known_true
from grilly.array._arguments import ArrayLike, Axes, DTypeLike, dtype_or
from grilly.array._conversion import as_array, cast
from grilly.array._out import deliver

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


def _filled(a: ArrayLike, value: float) -> Array:
    x = as_array(a)
    return xp.where(xp.isnan(x), value, x) if is_inexact(x) else x


def _given(**options: Any) -> dict[str, Any]:
    return {
        name: value for name, value in options.items() if value is not None and value is not True
    }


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
    return xp.sum(_filled(a, 0), axis, dtype, out, keepdims, **_given(initial=initial, where=where))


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
    return xp.prod(
        _filled(a, 1), axis, dtype, out, keepdims, **_given(initial=initial, where=where)
    )


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumsum`, with NaN as zero."""
    return xp.cumsum(_filled(a, 0), axis, dtype, out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """`cumprod`, with NaN as one."""
    return xp.cumprod(_filled(a, 1), axis, dtype, out)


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
    is_missing = xp.all(xp.isnan(x), axis, keepdims=keepdims)
    if is_known_true(reduce.__name__, is_missing):
        warn_as_numpy("All-NaN slice encountered")
    return xp.where(is_missing, math.nan, found)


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
    return deliver("nanmax", _extreme(xp.max, -math.inf, as_array(a), axis, keepdims, options), out)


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
    return deliver("nanmin", _extreme(xp.min, math.inf, as_array(a), axis, keepdims, options), out)


def _searchable(name: str, x: Array, axis: int | None, loser: float) -> Array:
    if is_inexact(x) and x.size and xp.any(xp.all(xp.isnan(x), axis)):
        raise ValueError(f"{name}: All-NaN slice encountered")
    return _filled(x, loser)


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax` among the elements that are not NaN. Waits, to refuse a slice that has none."""
    return xp.argmax(
        _searchable("nanargmax", as_array(a), axis, -math.inf), axis, out, keepdims=keepdims
    )


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin` among the elements that are not NaN. Waits, to refuse a slice that has none."""
    return xp.argmin(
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
    return xp.logical_and(~xp.isnan(x), where)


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
    mean = xp.mean(x, axis, dtype, out, keepdims, where=counted)
    may_lack = x.size and is_inexact(x) and is_known_true("nanmean", xp.isnan(mean))
    if may_lack and is_known_true("nanmean", ~xp.any(xp.broadcast_to(counted, x.shape), axis)):
        warn_as_numpy("Mean of empty slice")
    return mean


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
    variance = xp.var(x, axis, dtype, None, ddof, keepdims, where=counted, **options)
    if is_inexact(x):
        count = xp.count_nonzero(xp.broadcast_to(counted, x.shape), axis, keepdims=keepdims)
        lost = correction or ddof
        # Slices that are too short even with their NaN have been warned of.
        if x.size > lost * count.size and is_known_true("nanvar", count <= lost):
            warn_as_numpy("Degrees of freedom <= 0 for slice")
        variance = xp.where(count > lost, variance, math.nan)
    return deliver("nanvar", variance, out)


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
    spread = xp.sqrt(
        nanvar(x, axis, dtype if wide == narrow else wide, None, ddof, keepdims, **options)
    )
    return deliver(
        "nanstd", _native.as_scalar(spread if wide == narrow else cast(spread, narrow)), out
    )
