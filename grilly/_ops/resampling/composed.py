"""A spline's values from gathers and elementwise work, which have gradients."""

import functools
import math
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.resampling.prefilter import coefficients
from grilly._ops.resampling.spline import CONTINUING, FAR, Spline, edge_of, period_of, precision
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

_where, _floor = OPERATIONS["where"], OPERATIONS["floor"]


def _clipped(x: Array, low: Any, high: Any) -> Array:
    return _where(x >= low, _where(x <= high, x, high), low)


def _brought_back(at: Array, extent: int, mode: str) -> Array:
    """As in shaders/resampling/locate.glsl."""
    period = max(extent - 1, 1) if mode == "wrap" else period_of(extent, edge_of(mode))
    is_before, phase = at < 0, abs(at) % period
    if mode == "mirror":
        back = _where(phase >= _where(is_before, extent - 1, extent), period - phase, phase)
    elif mode == "reflect":
        before = _where(phase > extent, period - phase, phase - 1)
        back = _where(is_before, before, _where(phase >= extent, period - 1 - phase, phase))
    else:
        back = _where(is_before, period - phase, phase)
    return _where(is_before | (at > extent - 1), back, at)


def _weights(fraction: Array, order: int) -> list[Any]:
    weights: list[Any] = [1.0]
    for degree in range(1, order + 1):
        padded = [0.0, *weights, 0.0]
        weights = [
            ((fraction + (degree - tap)) * padded[tap] + (tap + 1 - fraction) * padded[tap + 1])
            / degree
            for tap in range(degree + 1)
        ]
    return weights


def _taps(at: Array, extent: int, spline: Spline, real: DType) -> list[tuple[Array, Array, Any]]:
    """For each tap its sample, whether it lies on that, and its weight."""
    near = _clipped(at, -FAR, FAR)
    if spline.mode not in CONTINUING:
        near = _brought_back(near, extent, spline.mode)
    near = near + (spline.order + 1) % 2 / 2
    whole = _floor(near)
    fraction = _native.convert(_where(abs(at) < math.inf, near - whole, math.nan), real)
    first = _native.convert(whole, _dtypes.int64) + (spline.margin - spline.order // 2)
    edge = edge_of(spline.mode)
    period, taps = period_of(extent, edge), []
    for tap, weight in enumerate(_weights(fraction, spline.order)):
        if spline.mode in CONTINUING:
            place = _clipped(first + tap, 0, extent - 1)
        else:
            phase = (first + tap) % period
            place = _where(phase < extent, phase, period - (edge == "symmetric") - phase)
        taps.append((place, place == first + tap, weight))
    return taps


def _narrowed(values: Array, dtype: DType) -> Array:
    if dtype.kind == "b":
        return abs(values) >= 1
    if dtype.kind == "f":
        return _native.convert(values, dtype)
    limits = np.iinfo(dtype)
    rounded = _clipped(values + _where(values > 0, 0.5, -0.5), limits.min, math.inf)
    return _where(rounded >= float(limits.max), limits.max, _native.convert(rounded, dtype))


def spline_at(
    x: Array, coordinates: Mapping[int, Array], carried: Mapping[int, Array], spline: Spline
) -> Array:
    """Each axis of `x` has float64 `coordinates`, or indices in `carried`. They broadcast."""
    real = precision(x.dtype, spline.output, spline.order)
    x = _native.convert(coefficients(x, list(coordinates), spline, real), real)
    taps = {axis: _taps(at, x.shape[axis], spline, real) for axis, at in coordinates.items()}

    def summed(places: tuple[Array, ...]) -> Array:
        if (axis := len(places)) == x.ndim:
            return gather(x, places, 0)
        if axis in carried:
            return summed((*places, carried[axis]))
        terms = []
        for place, is_inside, weight in taps[axis]:
            term = summed((*places, place))
            if spline.mode == "grid-constant":
                term = _where(is_inside, term, spline.cval)
            terms.append(term * weight)
        total: Array = functools.reduce(operator.add, terms)
        return total

    values = summed(())
    for axis, at in coordinates.items():
        if spline.mode == "constant":
            values = _where((at >= 0) & (at <= x.shape[axis] - 1), values, spline.cval)
        elif spline.mode not in CONTINUING:
            values = _where(abs(at) < FAR, values, spline.cval)
    return _narrowed(values, spline.output)
