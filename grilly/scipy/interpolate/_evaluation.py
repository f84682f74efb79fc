"""The values of an interpolator at checked coordinates."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._function import planned
from grilly.scipy.interpolate._pchip import pchip
from grilly.scipy.interpolate._splines import Spline, spline_taps
from grilly.scipy.interpolate._taps import (
    MOST_UNROLLED,
    linear_taps,
    nearest_index,
    weighted_sum,
    with_axes_after,
)

# Bounds the arrays that have an element for each tap of each point.
_MOST_TERMS = 1 << 26


def _interpolated(
    method: str,
    grid: Sequence[Array],
    values: Array,
    spline: Spline | None,
    nu: Sequence[int],
    coordinates: Sequence[Array],
) -> Array:
    if spline is not None:
        along = zip(spline.knots, coordinates, nu, strict=True)
        taps = [spline_taps(knots, at, spline.degree, order) for knots, at, order in along]
        return weighted_sum(spline.coefficients, taps)
    if method == "pchip":
        return pchip(grid, values.astype(xp.result_type(values, *grid), copy=False), coordinates)
    if method == "nearest":
        return values[tuple(map(nearest_index, grid, coordinates))]
    return weighted_sum(values, list(map(linear_taps, grid, coordinates)))


def _in_parts(compute: Any, coordinates: Sequence[Array], most: int) -> Array:
    """`compute(coordinates)`, for at most so many points at a time."""
    shape = xp.broadcast_shapes(*[at.shape for at in coordinates])
    if math.prod(shape) <= most:
        whole: Array = compute(coordinates)
        return whole
    flat = [xp.broadcast_to(at, shape).reshape(-1) for at in coordinates]
    parts = [
        compute([at[start : start + most] for at in flat]) for start in range(0, len(flat[0]), most)
    ]
    return xp.concatenate(parts).reshape(*shape, *parts[0].shape[1:])


@planned
def evaluate(
    method: str,
    grid: tuple[Array, ...],
    values: Array,
    spline: Spline | None,
    nu: tuple[int, ...],
    coordinates: Sequence[Array],
    fill_value: Any,
) -> tuple[Array, list[Array]]:
    """The values, and for each axis which coordinates lie inside. The coordinates broadcast."""
    rank, trailing = len(grid), values.ndim - len(grid)
    real = _dtypes.defaulted(_dtypes.float64, [it.dtype for it in (*grid, *coordinates)])
    ndim = max(at.ndim for at in coordinates)
    widened = [at[(None,) * (max(ndim, 1) - at.ndim)] for at in coordinates]
    coordinates = tuple([at.astype(real, copy=False) for at in widened])
    compute = functools.partial(_interpolated, method, grid, values, spline, nu)
    width = spline.degree + 1 if spline else {"nearest": 1, "linear": 2, "pchip": 4}[method]
    if width**rank > MOST_UNROLLED or method == "pchip":
        terms = max(width**rank * math.prod(values.shape[rank:]), 1)
        result = _in_parts(compute, coordinates, max(_MOST_TERMS // terms, 1))
    else:
        result = compute(coordinates)
    if method == "pchip" or method.endswith("_legacy"):
        result = result.astype(values.dtype, copy=False)

    inside = [(at >= it[:1]) & (at <= it[-1:]) for it, at in zip(grid, coordinates, strict=True)]
    if fill_value is not None:
        is_inside = with_axes_after(functools.reduce(operator.and_, inside), trailing)
        result = xp.where(is_inside, result, fill_value).astype(result.dtype, copy=False)
    is_unknown = functools.reduce(operator.or_, map(xp.isnan, coordinates))
    result = xp.where(with_axes_after(is_unknown, trailing), math.nan, result)
    return result if ndim else result.reshape(result.shape[1:]), inside
