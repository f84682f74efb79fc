"""Interpolation as a weighted sum of the values around a point, which are its taps."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import grilly.array as xp
from grilly._native import Array

# More taps than this lie along axes of their own, so that the kernel loops over them.
MOST_UNROLLED = 16


class Taps(NamedTuple):
    """Those along one axis of the grid. They are neighbours, from the index `first` on."""

    first: Array
    weights: Sequence[Any]


def interval_of(edges: Array, at: Array, least: int, most: int) -> Array:
    """The index of the last edge that is not above each coordinate, within limits."""
    return xp.clip(xp.searchsorted(edges, at, side="right") - 1, least, most)


def linear_taps(points: Array, at: Array) -> Taps:
    if len(points) == 1:
        return Taps(xp.zeros_like(at, dtype=xp.int64), [xp.ones_like(at)])
    first = interval_of(points, at, 0, len(points) - 2)
    below = points[first]
    fraction = (at - below) / (points[1:][first] - below)
    return Taps(first, [1 - fraction, fraction])


def nearest_index(points: Array, at: Array) -> Array:
    """The lower one at a tie."""
    first, weights = linear_taps(points, at)
    return first if len(weights) == 1 else first + (weights[1] > 0.5)


def with_axes_after(x: Array, count: int) -> Array:
    return x[(..., *(None,) * count)]


def windows(values: Array, indices: Sequence[Array]) -> Array:
    """Each of `indices` has its taps along axis 0. The result has an axis for each, in front."""
    return values[tuple([spread(index, axis, len(indices)) for axis, index in enumerate(indices)])]


def spread(x: Array, axis: int, rank: int) -> Array:
    """Makes the first axis of `x` the one at `axis` among `rank` leading ones."""
    return x[(*(None,) * axis, slice(None), *(None,) * (rank - 1 - axis))]


def counted_from(first: Array, count: int) -> Array:
    # An `arange` this short would be made on the host, and uploaded by every call.
    return xp.stack([first + step for step in range(count)])


def weighted_sum(values: Array, taps: Sequence[Taps]) -> Array:
    rank, counts = len(taps), [len(it.weights) for it in taps]
    trailing = values.ndim - rank
    if math.prod(counts) > MOST_UNROLLED:
        terms = windows(values, [counted_from(it.first, len(it.weights)) for it in taps])
        for axis, it in enumerate(taps):
            terms = terms * with_axes_after(spread(xp.stack(it.weights), axis, rank), trailing)
        return xp.sum(terms, axis=tuple(range(rank)))

    def term(corner: tuple[int, ...]) -> Array:
        weights = [it.weights[step] for it, step in zip(taps, corner, strict=True)]
        moved = values[tuple([slice(step, None) for step in corner])]
        weight = with_axes_after(functools.reduce(operator.mul, weights), trailing)
        return moved[tuple([it.first for it in taps])] * weight

    total: Array = functools.reduce(operator.add, map(term, itertools.product(*map(range, counts))))
    return total
