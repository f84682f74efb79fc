"""Counting values into bins. Each waits for the device, to find or check the bins."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.binning import bin_numbers, count_in_bins
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import default_float
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import ArrayLike, common_dtype
from grilly.array._common._conversion import as_array, as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._common._inexact import widest
from grilly.array._common._operands import vector
from grilly.array._common._reduction import total_dtype
from grilly.array._creation._filled import zeros
from grilly.array._manipulation._joining import stack
from grilly.array._manipulation._shapes import ravel, reshape, unstack
from grilly.array._manipulation._stacking import atleast_2d
from grilly.array._math._calculus import diff
from grilly.array._sorting._searching import searchsorted
from grilly.array._statistics._edges import Range, edges_of
from grilly.array._ufuncs._catalogue import add


def _totals(places: Array, count: int, weights: Array | None) -> Array:
    dtype = _dtypes.int64 if weights is None else widest(weights[:0]).dtype
    if weights is not None and weights.dtype.kind in "iu":
        dtype = total_dtype(weights, None)
    totals = zeros(count, dtype, device=places.device)
    add.at(totals, places, 1 if weights is None else cast(weights, dtype))
    return totals


def _weights_for(name: str, x: Array, weights: Array | None) -> Array | None:
    if weights is not None and weights.shape != x.shape:
        raise ValueError(f"{name}: weights have shape {weights.shape}, not {x.shape}")
    return weights


@function
def bincount(x: Operand, /, weights: Operand | None = None, minlength: int = 0) -> Array:
    """How often each non-negative integer occurs, or the sum of its weights.

    >>> bincount(asarray([0, 2, 2])).tolist()
    [1, 0, 2]
    """
    values = vector("bincount", "x", x)
    if values.dtype.kind not in "biu" and values.size:
        raise TypeError(f"bincount: needs integers, not {values.dtype}")
    if operator.index(minlength) < 0:
        raise ValueError(f"bincount: minlength must not be negative, not {minlength}")
    amounts = _weights_for("bincount", values, weights)
    if amounts is not None and amounts.dtype.kind == "c":
        raise TypeError(f"bincount: weights must be real, not {amounts.dtype}")
    if values.dtype.kind not in "iu" or values.dtype == _dtypes.uint64:
        values = cast(values, _dtypes.int64)
    lowest, highest = stack([values.min(), values.max()]).tolist() if values.size else (0, -1)
    if lowest < 0:
        raise ValueError(f"bincount: the elements must not be negative, but one is {lowest}")
    return _totals(
        values, max(highest + 1, minlength), None if amounts is None else widest(amounts)
    )


@function
def digitize(x: Operand, bins: Operand, right: bool = False) -> Array:
    """The number of the bin that each element falls in, among rising or falling edges."""
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError("digitize: complex numbers have no bins")
    side: Any = "left" if right else "right"
    edges = vector("digitize", "bins", bins)
    if not (edges[:-1] > edges[1:]).any():
        return searchsorted(edges, x, side)
    if (edges[:-1] < edges[1:]).any():
        raise ValueError("digitize: bins must be monotonically increasing or decreasing")
    return len(edges) - searchsorted(edges[::-1], x, side)


def _comparable(edges: Array, x: Array) -> Array:
    return cast(edges, common_dtype(edges, x))


@function
def histogram_bin_edges(
    a: Operand, bins: Any = 10, range: Range = None, weights: Operand | None = None
) -> Array:
    """The edges that `histogram` would use."""
    if a.dtype.kind == "b":
        warn("histogram: converting the input from bool to uint8", RuntimeWarning)
    if _weights_for("histogram", a, weights) is not None and isinstance(bins, str):
        raise TypeError("histogram: the number of bins cannot be estimated for weighted data")
    return edges_of("histogram", ravel(a), bins, range)


@function
def histogram(
    a: Operand,
    bins: Any = 10,
    range: Range = None,
    density: bool | None = None,
    weights: Operand | None = None,
) -> tuple[Array, Array]:
    """The count, weight or density in each bin, and the edges.

    `bins` is a number of equal bins, their edges, or the name of one of NumPy's estimators.

    >>> [part.tolist() for part in histogram(asarray([1, 2, 2, 5]), 2)]
    [[3, 1], [1.0, 3.0, 5.0]]
    """
    x, edges = ravel(a), histogram_bin_edges(a, bins, range, weights)
    if weights is None:
        totals = count_in_bins(x, _comparable(edges, x))
    else:
        places = bin_numbers(x, _comparable(edges, x))
        totals = cast(_totals(places, len(edges), ravel(weights))[:-1], weights.dtype)
    return totals / widest(diff(edges)) / totals.sum() if density else totals, edges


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
    shape = [len(own) for own in edges]
    dtype = _dtypes.int32 if math.prod(shape) < 2**31 else _dtypes.int64
    places = _native.full(points.device._context, points.shape[:1], dtype, 0)
    for column, own in zip(columns, edges, strict=True):
        places = places * len(own) + bin_numbers(column, _comparable(own, column))
    amounts = None if weights is None else as_arrays("histogramdd", places, weights)[1]
    totals = _totals(places, math.prod(shape), _weights_for("histogramdd", places, amounts))
    totals = reshape(totals, shape)[(slice(-1),) * len(shape)].astype(default_float())
    if density:
        whole = totals.sum()
        for axis, own in enumerate(edges):
            totals /= reshape(diff(own), [-1] + [1] * (len(edges) - 1 - axis))
        totals /= whole
    return totals, edges


@function
def histogram2d(
    x: Operand,
    y: Operand,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The histogram of points in a plane, and its edges along `x` and `y`."""
    if x.shape != y.shape:
        raise ValueError(
            f"histogram2d: x and y must have the same length, not {x.shape} and {y.shape}"
        )
    if getattr(bins, "ndim", int(hasattr(bins, "__len__"))) and len(bins) not in (1, 2):
        bins = [bins, bins]
    totals, edges = histogramdd(stack([x, y], axis=1), bins, range, density, weights)
    return totals, edges[0], edges[1]
