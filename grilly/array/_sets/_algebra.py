"""NumPy's set routines. They wait for the device, since the data decides their shapes."""

import math
from typing import Any

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, axis_of, common_dtype
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import Operand, function
from grilly.array._common._inexact import is_inexact
from grilly.array._creation._filled import empty_like, ones
from grilly.array._creation._ranges import arange
from grilly.array._indexing._taking import take
from grilly.array._logic import _truth
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import moveaxis, ravel, reshape
from grilly.array._manipulation._turning import roll
from grilly.array._math._calculus import diff
from grilly.array._math._cumulative import cumsum
from grilly.array._sets._unique import isin
from grilly.array._sorting._ordering import lexsort
from grilly.array._sorting._searching import nonzero
from grilly.array._sorting._sorts import argsort, sort
from grilly.array._ufuncs._catalogue import isnan


def _starts(ordered: Array, equal_nan: bool) -> Array:
    """Whether each of the sorted elements or rows differs from the one before."""
    differs = ordered[1:] != ordered[:-1]
    if equal_nan and is_inexact(ordered):
        differs = differs & ~(isnan(ordered[1:]) & isnan(ordered[:-1]))
    first = ones(min(len(ordered), 1), bool, device=ordered.device)
    return concat([first, differs if ordered.ndim == 1 else _truth.any(differs, 1)])


@function
def unique(
    ar: Operand,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or slices along `axis`; they come sorted whatever `sorted` says.

    On request it adds their first positions, the indices that rebuild `ar`, and their counts.

    >>> [part.tolist() for part in unique(asarray([7, 5, 7]), return_counts=True)]
    [[5, 7], [1, 2]]
    """
    axis = None if axis is None else axis_of("unique", axis, ar.ndim)
    if axis is None or ar.ndim == 1:
        items = ravel(ar)
        order = argsort(items) if return_index or return_inverse else None
        ordered = sort(items) if order is None else items[order]
        starts = _starts(ordered, equal_nan)
        values = ordered[starts]
    else:
        slices = moveaxis(ar, axis, 0)
        rows = reshape(slices, (len(slices), math.prod(slices.shape[1:])))
        order = lexsort(rows.T[::-1]) if rows.size else arange(len(rows), device=ar.device)
        starts = _starts(rows[order], False)
        values = take(ar, order[starts], axis=axis)
    extras = []
    if order is not None and return_index:
        extras.append(order[starts])
    if order is not None and return_inverse:
        inverse = empty_like(order)
        inverse[order] = cumsum(starts) - 1
        extras.append(reshape(inverse, ar.shape) if axis is None else inverse)
    if return_counts:
        extras.append(diff(nonzero(starts)[0], append=as_arrays("unique", starts, len(starts))[1]))
    return (values, *extras) if extras else values


def _distinct(x: Array, already: bool) -> Array:
    values: Array = ravel(x) if already else unique(x)
    return values


@function
def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted values that are in both; on request, with their first positions in each."""
    first, second = as_arrays("intersect1d", ar1, ar2)
    if {first.dtype.kind, second.dtype.kind} == {"i", "u"} and common_dtype(
        first, second
    ).kind == "f":
        # No integer dtype holds both, but what they share fits int64 and is not negative.
        first, second = cast(first, _dtypes.int64), cast(second, _dtypes.int64)
        found = intersect1d(first, second, assume_unique, True)
        kept = tuple([part[found[0] >= 0] for part in found])
        return kept if return_indices else kept[0]
    if not return_indices:
        both = sort(concat([_distinct(x, assume_unique) for x in (first, second)]))
        return both[:-1][both[1:] == both[:-1]]
    (first, first_places), (second, second_places) = (unique(x, True) for x in (first, second))
    both = concat([first, second])
    order = argsort(both)
    twice = both[order[1:]] == both[order[:-1]]
    earlier, later = order[:-1][twice], order[1:][twice]
    return both[earlier], first_places[earlier], second_places[later - len(first)]


@function
def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted values that are in either."""
    return _distinct(concat(as_arrays("union1d", ar1, ar2), axis=None), False)


@function
def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct values of `ar1` that are not in `ar2`."""
    first, second = as_arrays("setdiff1d", ar1, ar2)
    values = _distinct(first, assume_unique)
    return values[isin(values, second, invert=True)]


@function
def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted values that are in exactly one."""
    both = sort(concat([_distinct(x, assume_unique) for x in as_arrays("setxor1d", ar1, ar2)]))
    starts = _starts(both, False)
    return both[starts & roll(starts, -1)]
