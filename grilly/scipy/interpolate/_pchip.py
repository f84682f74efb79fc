"""Fritsch and Butland's monotone cubic, applied along each axis from the last to the first."""

from collections.abc import Sequence

import grilly.array as xp
from grilly._native import Array
from grilly.scipy.interpolate._taps import counted_from, interval_of, windows, with_axes_after


def _inner_slope(width: Array, secant: Array, other_width: Array, other: Array) -> Array:
    """A weighted harmonic mean of the secants on both sides, or zero at an extremum."""
    is_monotone = xp.sign(secant) * xp.sign(other) > 0
    weight, other_weight = width + 2 * other_width, other_width + 2 * width
    secant, other = xp.where(is_monotone, secant, 1), xp.where(is_monotone, other, 1)
    mean = (weight + other_weight) / (weight / secant + other_weight / other)
    return xp.where(is_monotone, mean, 0)


def _end_slope(width: Array, secant: Array, next_width: Array, following: Array) -> Array:
    """That of the parabola through three points, limited so that the cubic stays monotone."""
    slope = secant + (secant - following) * (width / (width + next_width))
    overshoots = (xp.sign(secant) != xp.sign(following)) & (abs(slope) > 3 * abs(secant))
    return xp.where(xp.sign(slope) == xp.sign(secant), xp.where(overshoots, 3 * secant, slope), 0)


def _between(places: Array, values: Sequence[Array], at: Array) -> Array:
    """The cubic between the middle two of four points. At an end of the grid one is repeated."""
    before, width, after = (places[step + 1] - places[step] for step in range(3))
    is_first, is_last = before == 0, after == 0
    secant = (values[2] - values[1]) / width
    earlier = before, (values[1] - values[0]) / xp.where(is_first, 1, before)
    later = after, (values[3] - values[2]) / xp.where(is_last, 1, after)
    start = xp.where(
        is_first, _end_slope(width, secant, *later), _inner_slope(width, secant, *earlier)
    )
    end = xp.where(
        is_last, _end_slope(width, secant, *earlier), _inner_slope(width, secant, *later)
    )
    run, bend = at - places[1], start + end - 2 * secant
    fraction = run / width
    return values[1] + run * (start + fraction * (secant - start - bend + fraction * bend))


def pchip(grid: Sequence[Array], values: Array, coordinates: Sequence[Array]) -> Array:
    indices = [
        xp.clip(
            counted_from(interval_of(points, at, 0, len(points) - 2) - 1, 4), 0, len(points) - 1
        )
        for points, at in zip(grid, coordinates, strict=True)
    ]
    trailing, found = values.ndim - len(grid), windows(values, indices)
    for axis in reversed(range(len(grid))):
        places = with_axes_after(grid[axis][indices[axis]], trailing)
        found = _between(
            places, xp.unstack(found, axis=axis), with_axes_after(coordinates[axis], trailing)
        )
    return found
