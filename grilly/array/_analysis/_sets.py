"""NumPy's set routines. They wait for the device, since the data decides their shapes."""

import math
from typing import Any

import grilly.array as xp
from grilly import _dtypes
from grilly._native import Array
from grilly.array._analysis._ordering import lexsort
from grilly.array._analysis._shared import is_inexact
from grilly.array._arguments import ArrayLike, axis_of, common_dtype
from grilly.array._conversion import as_array, as_arrays, cast

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d", "unique"]


def _starts(ordered: Array, equal_nan: bool) -> Array:
    """Whether each of the sorted elements or rows differs from the one before."""
    differs = ordered[1:] != ordered[:-1]
    if equal_nan and is_inexact(ordered):
        differs = differs & ~(xp.isnan(ordered[1:]) & xp.isnan(ordered[:-1]))
    first = xp.ones(min(len(ordered), 1), bool, device=ordered.device)
    return xp.concat([first, differs if ordered.ndim == 1 else xp.any(differs, 1)])


def unique(
    ar: ArrayLike,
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
    x = as_array(ar)
    axis = None if axis is None else axis_of("unique", axis, x.ndim)
    if axis is None or x.ndim == 1:
        items = xp.ravel(x)
        order = xp.argsort(items) if return_index or return_inverse else None
        ordered = xp.sort(items) if order is None else items[order]
        starts = _starts(ordered, equal_nan)
        values = ordered[starts]
    else:
        slices = xp.moveaxis(x, axis, 0)
        rows = xp.reshape(slices, (len(slices), math.prod(slices.shape[1:])))
        order = lexsort(rows.T[::-1]) if rows.size else xp.arange(len(rows), device=x.device)
        starts = _starts(rows[order], False)
        values = xp.take(x, order[starts], axis=axis)
    extras = []
    if order is not None and return_index:
        extras.append(order[starts])
    if order is not None and return_inverse:
        inverse = xp.empty_like(order)
        inverse[order] = xp.cumsum(starts) - 1
        extras.append(xp.reshape(inverse, x.shape) if axis is None else inverse)
    if return_counts:
        extras.append(xp.diff(xp.nonzero(starts)[0], append=len(starts)))
    return (values, *extras) if extras else values


def _distinct(x: Array, already: bool) -> Array:
    values: Array = xp.ravel(x) if already else unique(x)
    return values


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
        both = xp.sort(xp.concat([_distinct(x, assume_unique) for x in (first, second)]))
        return both[:-1][both[1:] == both[:-1]]
    (first, first_places), (second, second_places) = (unique(x, True) for x in (first, second))
    both = xp.concat([first, second])
    order = xp.argsort(both)
    twice = both[order[1:]] == both[order[:-1]]
    earlier, later = order[:-1][twice], order[1:][twice]
    return both[earlier], first_places[earlier], second_places[later - len(first)]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted values that are in either."""
    return _distinct(xp.concat(as_arrays("union1d", ar1, ar2), axis=None), False)


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct values of `ar1` that are not in `ar2`."""
    first, second = as_arrays("setdiff1d", ar1, ar2)
    values = _distinct(first, assume_unique)
    return values[xp.isin(values, second, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted values that are in exactly one."""
    both = xp.sort(
        xp.concat([_distinct(x, assume_unique) for x in as_arrays("setxor1d", ar1, ar2)])
    )
    starts = _starts(both, False)
    return both[starts & xp.roll(starts, -1)]
