"""Medians and quantiles. They wait only to check a `q` that is on the device."""

import math
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.checks import warn_if
from grilly._ops.creation import counting
from grilly._ops.order_statistics import order_statistics
from grilly._ops.reduce import reduced_shape
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import default_float
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._arguments import ArrayLike, Axes, axes_of
from grilly.array._common._conversion import asarray, cast
from grilly.array._common._function import Operand, Out, Reduced, function
from grilly.array._common._inexact import inexact, is_inexact
from grilly.array._common._out import deliver
from grilly.array._common._reduction import count_reduced
from grilly.array._creation._filled import full
from grilly.array._indexing._taking import take_along_axis
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import broadcast_to, reshape
from grilly.array._math._cumulative import cumsum
from grilly.array._sorting._searching import count_nonzero, where
from grilly.array._sorting._sorts import argsort
from grilly.array._statistics._quantile_methods import AT_ELEMENTS, BETWEEN_ELEMENTS
from grilly.array._statistics._weighted import align_weights
from grilly.array._ufuncs._catalogue import floor, isfinite, isnan, maximum, minimum


def _as_rows(x: Array, axes: tuple[int, ...]) -> Array:
    """`x` as a matrix whose rows hold the given axes."""
    kept = tuple([axis for axis in range(x.ndim) if axis not in axes])
    shape = count_reduced(x, kept), count_reduced(x, axes)
    return reshape(_views.permuted(x, (*kept, *axes)), shape)


def _halfway(low: Array, high: Array) -> Array:
    low = inexact(low)
    return cast((cast(low, _dtypes.computing_dtype(low.dtype)) + inexact(high)) / 2, low.dtype)


class _Sorted:
    """Rows to be read in order, and how many values of each count. A row with none gives NaN."""

    def __init__(self, rows: Array, skips_nan: bool) -> None:
        if is_empty := rows.shape[1] == 0:
            warn_as_numpy("Mean of empty slice")
            rows = full((rows.shape[0], 1), math.nan, inexact(rows).dtype, device=rows.device)
        self._rows, self._skips_nan = rows, skips_nan
        self._counts = None
        if is_inexact(rows) and skips_nan and not is_empty:
            self._counts = count_nonzero(~isnan(rows), 1, keepdims=True)
            warn_if(self._counts == 0, "All-NaN slice encountered", True)

    def _for_all_rows(self, number: int) -> Array:
        return full((1, 1), number, device=self._rows.device)

    def count(self) -> Array:
        return self._for_all_rows(self._rows.shape[1]) if self._counts is None else self._counts

    def _found_at(self, places: Array) -> Array:
        return order_statistics(self._rows, places, False, not self._skips_nan)

    def at(self, places: Array) -> Array:
        return self._found_at(maximum(minimum(cast(places, _dtypes.int64), self.count() - 1), 0))

    def at_both(self, low: Array, high: Array) -> tuple[Array, Array]:
        found, width = self.at(concat([low, high], axis=1)), low.shape[1]
        return found[:, :width], found[:, width:]

    def middle(self) -> Array:
        """The median. A lone middle value is not added to itself, since that could overflow."""
        if (counts := self._counts) is not None:
            low, high = self.at_both((counts - 1) // 2, counts // 2)
            return where(counts % 2 == 1, low, _halfway(low, high))
        length = self._rows.shape[1]
        if length % 2:
            return inexact(self._found_at(self._for_all_rows(length // 2)))
        found = self._found_at(counting(2, self._rows.device)[None] + (length // 2 - 1))
        return _halfway(found[:, :1], found[:, 1:])


def _median(name: str, x: Array, axis: Axes, keepdims: bool, skips_nan: bool) -> Array:
    axes = axes_of(name, axis, x.ndim)
    middle = _Sorted(_as_rows(x, axes), skips_nan).middle()
    return reshape(middle, reduced_shape(x.shape, axes, keepdims))


@function
def median(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Reduced:
    """The middle value over these axes, or the mean of the middle two. The input is never changed.

    >>> float(median(asarray([4, 1, 9, 2])))
    3.0
    """
    return _median("median", a, axis, keepdims, skips_nan=False)


@function
def nanmedian(
    a: Operand,
    axis: Axes = None,
    out: Out = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Reduced:
    """The `median` of the elements that are not NaN."""
    return _median("nanmedian", a, axis, keepdims, skips_nan=True)


def _interpolate(ordered: _Sorted, place: Array, dtype: _dtypes.DType) -> Array:
    below = floor(place)
    wide = _dtypes.computing_dtype(dtype)
    low, high = (cast(x, wide) for x in ordered.at_both(below, below + 1))
    share = cast(place - below, wide)
    # Starting from the nearer end keeps the result monotonic, and exact at both ends.
    rise = high - low
    return cast(where(share >= 0.5, high - rise * (1 - share), low + rise * share), dtype)


def _weighted_places(name: str, rows: Array, weights: Array, q: Array, skips_nan: bool) -> Array:
    totals = weights.sum(1, q.dtype, keepdims=True)
    if not ((weights >= 0) & isfinite(totals) & (totals > 0)).all():
        raise ValueError(f"{name}: weights must be finite, non-negative and not all zero")
    weights = where(isnan(rows), 0, weights) if skips_nan else weights
    shares = cumsum(take_along_axis(weights, argsort(rows), axis=1), 1, q.dtype)
    shares = (shares / shares[:, -1:])[:, None, :]
    return count_nonzero((shares < q[..., None]) | (shares == 0), 2)


def _quantile(
    name: str, x: Array, q: Any, axis: Axes, out: Any, method: str, keepdims: bool, weights: Any
) -> Array:
    whole, skips_nan = 100 if name.endswith("percentile") else 1, name.startswith("nan")
    given = q if type(q) is Array else np.asarray(q)
    if method == "linear" and whole == 1 and given.dtype.kind in "biu" and weights is None:
        method = "lower"  # only the extremes are asked for, and they keep their dtype
    if x.dtype.kind == "c" or (x.dtype.kind == "b" and method in BETWEEN_ELEMENTS):
        raise TypeError(f"{name}: cannot interpolate or order {x.dtype}")
    if method not in (known := BETWEEN_ELEMENTS | AT_ELEMENTS):
        raise ValueError(f"{name}: method {method!r} is not one of {', '.join(known)}")
    if not ((given >= 0) & (given <= whole)).all():
        raise ValueError(f"{name}: q must be in the range [0, {whole}]")
    precise = _dtypes.needs_float64(x.dtype)
    levels = asarray(q, x.dtype if precise else default_float(), device=x.device)
    axes = axes_of(name, axis, x.ndim)
    rows = _as_rows(x, axes)
    if rows.shape[1] == 0 and not skips_nan:
        raise IndexError(f"{name}: there are no elements along axis {axis} of shape {x.shape}")
    ordered, flat_levels = _Sorted(rows, skips_nan), reshape(levels, (1, -1)) / whole
    if weights is not None:
        if method != "inverted_cdf":
            raise ValueError(
                f"{name}: only the method 'inverted_cdf' takes weights, not {method!r}"
            )
        spread = broadcast_to(align_weights(name, x, weights, axis), x.shape)
        places = _weighted_places(name, rows, _as_rows(spread, axes), flat_levels, skips_nan)
        found = ordered.at(places)
    elif method in AT_ELEMENTS:
        found = ordered.at(AT_ELEMENTS[method](ordered.count(), flat_levels))
    else:
        dtype = inexact(x).dtype
        if type(q) not in (int, float):
            dtype = _dtypes.promote([dtype, inexact(asarray(q, device=x.device)).dtype])
        found = _interpolate(ordered, BETWEEN_ELEMENTS[method](ordered.count(), flat_levels), dtype)
    found = reshape(found.T, (*levels.shape, *reduced_shape(x.shape, axes, keepdims)))
    if found.ndim == 0 and hasattr(out, "shape") and method in BETWEEN_ELEMENTS:
        found = broadcast_to(found, out.shape)
    return deliver(name, _native.as_scalar(found), out)


@function
def quantile(
    a: Operand,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The values below which the shares `q` of the elements lie, by one of NumPy's methods.

    The axes of `q` come first.
    """
    return _quantile("quantile", a, q, axis, out, method, keepdims, weights)


@function
def percentile(
    a: Operand,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The `quantile` for `q` in percent."""
    return _quantile("percentile", a, q, axis, out, method, keepdims, weights)


@function
def nanquantile(
    a: Operand,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The `quantile` of the elements that are not NaN."""
    return _quantile("nanquantile", a, q, axis, out, method, keepdims, weights)


@function
def nanpercentile(
    a: Operand,
    q: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The `percentile` of the elements that are not NaN."""
    return _quantile("nanpercentile", a, q, axis, out, method, keepdims, weights)
