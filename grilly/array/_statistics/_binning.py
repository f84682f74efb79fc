"""Counting values into bins. Each waits for the device, to find or check the bins."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.array._common._analysis import vector, widest
from grilly.array._common._arguments import ArrayLike, default_float
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import function
from grilly.array._creation._filled import zeros
from grilly.array._logic import _truth
from grilly.array._manipulation._joining import stack
from grilly.array._manipulation._shapes import ravel, reshape, unstack
from grilly.array._manipulation._stacking import atleast_2d
from grilly.array._math import _sums
from grilly.array._math._calculus import diff
from grilly.array._sorting._searching import searchsorted, where
from grilly.array._statistics._edges import Range, edges_of
from grilly.array._ufuncs._catalogue import add


def _totals(places: Array, count: int, weights: Array | None) -> Array:
    dtype = _dtypes.int64 if weights is None else widest(weights[:0]).dtype
    if weights is not None and weights.dtype.kind in "iu":
        dtype = _sums.sum(weights[:0]).dtype
    totals = zeros(count, dtype, device=places.device)
    add.at(totals, places, 1 if weights is None else cast(weights, dtype))
    return totals


def _weights_for(name: str, x: Array, weights: ArrayLike | None) -> Array | None:
    if weights is None:
        return None
    given = as_arrays(name, x, weights)[1]
    if given.shape != x.shape:
        raise ValueError(f"{name}: weights have shape {given.shape}, not {x.shape}")
    return ravel(given)


@function
def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each non-negative integer occurs, or the sum of its weights.

    >>> bincount(asarray([0, 2, 2])).tolist()
    [1, 0, 2]
    """
    values = vector("bincount", "x", as_array(x))
    if values.dtype.kind not in "biu" and values.size:
        raise TypeError(f"bincount: needs integers, not {values.dtype}")
    if operator.index(minlength) < 0:
        raise ValueError(f"bincount: minlength must not be negative, not {minlength}")
    amounts = _weights_for("bincount", values, weights)
    if amounts is not None and amounts.dtype.kind == "c":
        raise TypeError(f"bincount: weights must be real, not {amounts.dtype}")
    values = cast(values, _dtypes.int64)
    lowest, highest = stack([values.min(), values.max()]).tolist() if values.size else (0, -1)
    if lowest < 0:
        raise ValueError(f"bincount: the elements must not be negative, but one is {lowest}")
    return _totals(
        values, max(highest + 1, minlength), None if amounts is None else widest(amounts)
    )


@function
def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that each element falls in, among rising or falling edges."""
    values, edges = as_arrays("digitize", x, bins)
    if "c" in (values.dtype.kind, edges.dtype.kind):
        raise TypeError("digitize: complex numbers have no bins")
    side: Any = "left" if right else "right"
    edges = vector("digitize", "bins", edges)
    if not _truth.any(edges[:-1] > edges[1:]):
        return searchsorted(edges, values, side)
    if _truth.any(edges[:-1] < edges[1:]):
        raise ValueError("digitize: bins must be monotonically increasing or decreasing")
    return len(edges) - searchsorted(edges[::-1], values, side)


def _bin_of(values: Array, edges: Array) -> Array:
    """From zero; the last bin holds its upper edge, and the one after it all that is outside."""
    place = searchsorted(edges, values, "right") - (values == edges[-1]) - 1
    return where(place < 0, len(edges) - 1, place)


@function
def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: Range = None, weights: ArrayLike | None = None
) -> Array:
    """The edges that `histogram` would use."""
    x = as_array(a)
    if x.dtype.kind == "b":
        warn("histogram: converting the input from bool to uint8", RuntimeWarning)
    if _weights_for("histogram", x, weights) is not None and isinstance(bins, str):
        raise TypeError("histogram: the number of bins cannot be estimated for weighted data")
    return edges_of("histogram", ravel(x), bins, range)


@function
def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The count, weight or density in each bin, and the edges.

    `bins` is a number of equal bins, their edges, or the name of one of NumPy's estimators.

    >>> [part.tolist() for part in histogram(asarray([1, 2, 2, 5]), 2)]
    [[3, 1], [1.0, 3.0, 5.0]]
    """
    x = as_array(a)
    edges, amounts = (
        histogram_bin_edges(x, bins, range, weights),
        _weights_for("histogram", x, weights),
    )
    are_real = x.dtype.kind in "iuf" and edges.dtype.kind in "iuf"
    if amounts is None and are_real and len(edges) > 1 and _host.is_large(x.device, x.size):
        # Given a number of bins NumPy divides, and given edges it sorts.
        totals, edges = _host.call(np.histogram, x, bins if type(bins) is int else edges, range)
    else:
        totals = _totals(_bin_of(ravel(x), edges), len(edges), amounts)[:-1]
    totals = totals if amounts is None else cast(totals, amounts.dtype)
    return totals / widest(diff(edges)) / _sums.sum(totals) if density else totals, edges


@function
def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """The histogram of the rows of a matrix, or of a sequence of coordinates, and its edges."""
    points = as_array(sample)
    points = points if getattr(sample, "ndim", 0) == 2 else atleast_2d(points).T
    if points.ndim != 2:
        raise ValueError(f"histogramdd: the sample has shape {points.shape}, not (points, axes)")
    columns = unstack(points, axis=1)
    is_one = isinstance(bins, int) or getattr(bins, "ndim", 1) == 0
    each_bins = [bins] * len(columns) if is_one else bins
    ranges = [None] * len(columns) if range is None else range
    if not len(each_bins) == len(ranges) == len(columns):
        raise ValueError(
            f"histogramdd: bins and range need an entry for each of {len(columns)} axes"
        )
    edges = [
        edges_of("histogramdd", *given) for given in zip(columns, each_bins, ranges, strict=True)
    ]
    places = _native.full(points.device._context, points.shape[:1], _dtypes.int64, 0)
    for column, own in zip(columns, edges, strict=True):
        places = places * len(own) + _bin_of(column, own)
    shape = [len(own) for own in edges]
    totals = _totals(places, math.prod(shape), _weights_for("histogramdd", places, weights))
    totals = reshape(totals, shape)[(slice(-1),) * len(shape)].astype(default_float(points.device))
    if density:
        whole = _sums.sum(totals)
        for axis, own in enumerate(edges):
            totals /= reshape(diff(own), [-1] + [1] * (len(edges) - 1 - axis))
        totals /= whole
    return totals, edges


@function
def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The histogram of points in a plane, and its edges along `x` and `y`."""
    first, second = as_arrays("histogram2d", x, y)
    if first.shape != second.shape:
        raise ValueError(
            f"histogram2d: x and y must have the same length, not {first.shape} and {second.shape}"
        )
    if getattr(bins, "ndim", int(hasattr(bins, "__len__"))) and len(bins) not in (1, 2):
        bins = [bins, bins]
    totals, edges = histogramdd(stack([first, second], axis=1), bins, range, density, weights)
    return totals, edges[0], edges[1]
