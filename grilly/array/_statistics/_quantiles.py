"""Medians and quantiles. They sort, and wait only to check a `q` that is on the device."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _host
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn_as_numpy
from grilly.array._common._analysis import as_rows, inexact, is_inexact, is_known_true, shaped
from grilly.array._common._arguments import ArrayLike, Axes, default_float
from grilly.array._common._conversion import as_array, asarray, asnumpy, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver
from grilly.array._creation._filled import full
from grilly.array._indexing._taking import take_along_axis
from grilly.array._logic import _queries, _truth
from grilly.array._manipulation._shapes import broadcast_to, reshape
from grilly.array._math import _elementwise, _sums
from grilly.array._math._cumulative import cumsum
from grilly.array._sorting._searching import count_nonzero, where
from grilly.array._sorting._sorts import argsort, sort
from grilly.array._statistics._weighted import align_weights
from grilly.array._ufuncs._catalogue import ceil, floor, isfinite, isnan, maximum, minimum

_Position = Callable[[Array, Array], Array]

# On `cpu`, up to this many places of a long row are selected without sorting it.
_MOST_SELECTED = 16


def _plotting_position(alpha: float, beta: float) -> _Position:
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest_observation(n: Array, q: Array) -> Array:
    place = n * q - 1.5
    below: Array = floor(place)
    return below + ((place > below) | (below % 2 == 0))


def _averaged_inverted_cdf(n: Array, q: Array) -> Array:
    place = n * q - 1
    return where(floor(place) == place, place + 0.5, ceil(place))


# Where quantile q of n sorted values lies, counting from zero (Hyndman and Fan, 1996).
_ELEMENTS: dict[str, _Position] = {
    "inverted_cdf": lambda n, q: ceil(n * q - 1),
    "closest_observation": _closest_observation,
    "lower": lambda n, q: floor((n - 1) * q),
    "higher": lambda n, q: ceil((n - 1) * q),
    "nearest": lambda n, q: _elementwise.round((n - 1) * q),
}
_BETWEEN: dict[str, _Position] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (floor((n - 1) * q) + ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": _averaged_inverted_cdf,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(0.5, 0.5),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


class _Sorted:
    """Rows to be read in order, and how many values of each count. A row with none gives NaN."""

    def __init__(self, rows: Array, skips_nan: bool) -> None:
        if is_empty := rows.shape[1] == 0:
            warn_as_numpy("Mean of empty slice")
            rows = full((rows.shape[0], 1), math.nan, inexact(rows).dtype, device=rows.device)
        self._rows, self._skips_nan = rows, skips_nan
        self.count = full((1, 1), rows.shape[1], device=rows.device)
        if is_inexact(rows) and skips_nan:
            self.count = count_nonzero(~isnan(rows), 1, keepdims=True)
            if not is_empty and is_known_true("nanquantile", self.count == 0):
                warn_as_numpy("All-NaN slice encountered")

    def _ordered(self, places: list[Array]) -> Array:
        """Right at these places, and at both ends."""
        rows = self._rows
        if rows.dtype.kind in "iuf" and _host.is_large(rows.device, rows.shape[1]):
            wanted = np.unique(np.concatenate([asnumpy(x).ravel() for x in places] + [[0]]))
            if len(wanted) <= _MOST_SELECTED:
                selected: Array = _host.call(np.partition, rows, [*wanted, -1])
                return selected
        return sort(rows)

    def at(self, *places: Array) -> list[Array]:
        last = self.count - 1
        inside = [maximum(minimum(cast(x, _dtypes.int64), last), 0) for x in places]
        values = self._ordered(inside)
        found = [
            take_along_axis(values, broadcast_to(x, (len(values), x.shape[1])), axis=1)
            for x in inside
        ]
        if not is_inexact(values):
            return found
        # NaN sorts last.
        is_nan = isnan(values[:, :1] if self._skips_nan else values[:, -1:])
        return [where(is_nan, math.nan, x) for x in found]


def _median(name: str, x: Array, axis: Axes, keepdims: bool, skips_nan: bool) -> Array:
    rows, shape = as_rows(name, x, axis, keepdims)
    ordered = _Sorted(rows, skips_nan)
    low, high = map(inexact, ordered.at((ordered.count - 1) // 2, ordered.count // 2))
    wide = _dtypes.computing_dtype(low.dtype)
    between = cast((cast(low, wide) + high) / 2, low.dtype)
    return shaped(where(ordered.count % 2 == 1, low, between), shape)


@function
def median(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The middle value over these axes, or the mean of the middle two. The input is never changed.

    >>> float(median(asarray([4, 1, 9, 2])))
    3.0
    """
    return deliver("median", _median("median", as_array(a), axis, keepdims, False), out)


@function
def nanmedian(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The `median` of the elements that are not NaN."""
    return deliver("nanmedian", _median("nanmedian", as_array(a), axis, keepdims, True), out)


def _interpolate(ordered: _Sorted, place: Array, dtype: _dtypes.DType) -> Array:
    below = floor(place)
    wide = _dtypes.computing_dtype(dtype)
    low, high = (cast(x, wide) for x in ordered.at(below, below + 1))
    share = cast(place - below, wide)
    # Starting from the nearer end keeps the result monotonic, and exact at both ends.
    rise = high - low
    return cast(where(share >= 0.5, high - rise * (1 - share), low + rise * share), dtype)


def _weighted_places(name: str, rows: Array, weights: Array, q: Array, skips_nan: bool) -> Array:
    totals = _sums.sum(weights, 1, q.dtype, keepdims=True)
    if not _truth.all((weights >= 0) & isfinite(totals) & (totals > 0)):
        raise ValueError(f"{name}: weights must be finite, non-negative and not all zero")
    weights = where(isnan(rows), 0, weights) if skips_nan else weights
    shares = cumsum(take_along_axis(weights, argsort(rows), axis=1), 1, q.dtype)
    shares = (shares / shares[:, -1:])[:, None, :]
    return count_nonzero((shares < q[..., None]) | (shares == 0), 2)


def _quantile(
    name: str, x: Array, q: Any, axis: Axes, method: str, keepdims: bool, weights: ArrayLike | None
) -> Array:
    whole, skips_nan = 100 if name.endswith("percentile") else 1, name.startswith("nan")
    given = q if type(q) is Array else np.asarray(q)
    if method == "linear" and whole == 1 and given.dtype.kind in "biu" and weights is None:
        method = "lower"  # only the extremes are asked for, and they keep their dtype
    if x.dtype.kind == "c" or (x.dtype.kind == "b" and method in _BETWEEN):
        raise TypeError(f"{name}: cannot interpolate or order {x.dtype}")
    if method not in _ELEMENTS | _BETWEEN:
        raise ValueError(
            f"{name}: method {method!r} is not one of {', '.join(_BETWEEN | _ELEMENTS)}"
        )
    if not ((given >= 0) & (given <= whole)).all():
        raise ValueError(f"{name}: q must be in the range [0, {whole}]")
    precise = _dtypes.needs_float64(x.dtype)
    levels = asarray(q, x.dtype if precise else default_float(x.device), device=x.device)
    rows, shape = as_rows(name, x, axis, keepdims)
    if rows.shape[1] == 0 and not skips_nan:
        raise IndexError(f"{name}: there are no elements along axis {axis} of shape {x.shape}")
    ordered, flat_levels = _Sorted(rows, skips_nan), reshape(levels, (1, -1)) / whole
    if weights is not None:
        if method != "inverted_cdf":
            raise ValueError(
                f"{name}: only the method 'inverted_cdf' takes weights, not {method!r}"
            )
        spread = broadcast_to(align_weights(name, x, weights, axis), x.shape)
        weight_rows, _ = as_rows(name, spread, axis, keepdims)
        (found,) = ordered.at(_weighted_places(name, rows, weight_rows, flat_levels, skips_nan))
    elif method in _ELEMENTS:
        (found,) = ordered.at(_ELEMENTS[method](ordered.count, flat_levels))
    else:
        dtype = inexact(x).dtype
        if type(q) not in (int, float):
            dtype = _dtypes.promote([dtype, inexact(asarray(q, device=x.device)).dtype])
        found = _interpolate(ordered, _BETWEEN[method](ordered.count, flat_levels), dtype)
    return shaped(found.T, (*levels.shape, *shape))


def _define(name: str, summary: str) -> Callable[..., Array]:
    def body(
        a: ArrayLike,
        q: ArrayLike,
        axis: Axes = None,
        out: Array | None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> Array:
        found = _quantile(name, as_array(a), q, axis, method, keepdims, weights)
        if found.ndim == 0 and hasattr(out, "shape") and method in _BETWEEN:
            found = broadcast_to(found, _queries.shape(out))
        return deliver(name, found, out)

    body.__name__ = body.__qualname__ = name
    body.__doc__ = f"{summary}, by one of NumPy's methods. The axes of `q` come first."
    return function(body)


quantile = _define("quantile", "The values below which the shares `q` of the elements lie")
percentile = _define("percentile", "The values below which `q` percent of the elements lie")
nanquantile = _define("nanquantile", "The `quantile` of the elements that are not NaN")
nanpercentile = _define("nanpercentile", "The `percentile` of the elements that are not NaN")
