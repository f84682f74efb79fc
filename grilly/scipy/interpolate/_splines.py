"""Products of B-splines of odd degree through the values on a grid, with not-a-knot ends."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.interpolate
from numpy.typing import NDArray

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly.scipy.interpolate._taps import Taps, interval_of
from grilly.scipy.linalg._banded import solve_banded


class Spline(NamedTuple):
    degree: int
    knots: tuple[Array, ...]
    coefficients: Array


def _knots(points: NDArray[Any], degree: int) -> NDArray[Any]:
    inner = points[(degree + 1) // 2 : -(degree + 1) // 2]
    return np.concatenate([points[:1].repeat(degree + 1), inner, points[-1:].repeat(degree + 1)])


def _solved_along(values: Array, axis: int, points: NDArray[Any], degree: int) -> Array:
    entries = scipy.interpolate.BSpline.design_matrix(
        points, _knots(points, degree), degree
    ).tocoo()
    entries.eliminate_zeros()
    below = entries.row - entries.col
    lower, upper = int(below.max()), int(-below.min())
    bands = np.zeros((lower + upper + 1, len(points)), points.dtype)
    bands[upper + below, entries.col] = entries.data
    lines = xp.moveaxis(values, axis, 0)
    solved = solve_banded(
        (lower, upper),
        xp.asarray(bands, device=values.device),
        lines.reshape(len(points), lines.size // len(points)),
        check_finite=False,
    )
    return xp.moveaxis(solved.reshape(lines.shape), 0, axis)


def fitted(grid: Sequence[Array], values: Array, degree: int) -> Spline:
    """The system is a Kronecker product of banded ones, so it is solved an axis at a time."""
    values, knots = values.astype(xp.result_type(values, *grid)), []
    for axis, points in enumerate(map(_native.read_host, grid)):
        knots.append(xp.asarray(_knots(points, degree), device=values.device))
        if degree > 1:
            values = _solved_along(values, axis, points, degree)
    return Spline(degree, tuple(knots), xp.ascontiguousarray(values))


def spline_taps(knots: Array, at: Array, degree: int, derivative: int) -> Taps:
    """De Boor's recurrence, whose last steps differentiate."""
    first = interval_of(knots, at, degree, len(knots) - degree - 2) - degree
    around = [knots[step:][first] for step in range(1, 2 * degree + 1)]
    weights: list[Any] = [float(derivative <= degree)]
    for level in range(1, degree + 1):
        raised: list[Any] = [0.0]
        for tap, weight in enumerate(weights):
            low, high = around[degree - level + tap], around[degree + tap]
            share = weight / (high - low)
            falling, rising = (
                (high - at, at - low) if level + derivative <= degree else (-level, level)
            )
            raised[-1:] = raised[-1] + share * falling, share * rising
        weights = raised
    return Taps(first, weights)
