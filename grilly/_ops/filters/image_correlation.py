"""The correlations of `scipy.ndimage`, for real numbers: along one axis, and over all."""

import functools
import math
import operator
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.glsl_types import conversion
from grilly._native import Array
from grilly._ops.constants import constant
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.filters.correlation import is_better_reduced, weighted_sums
from grilly._ops.filters.edges import Edges, as_element, by_scipy, in_dtype, padded, shifts
from grilly._ops.filters.exact import filter_primitive
from grilly._ops.filters.lines import Line, launch_on_lines, passing_dtype, summing_dtype
from grilly._ops.filters.taps import Join, join_taps
from grilly._ops.primitive import Outline, Result
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType

# Those that the host knows are given in C order, so that they are part of the call's key.
Weights = Array | tuple[float, ...]

_NEGLIGIBLE = 2.0**-52
# This bounds an invocation's loop.
_LONGEST_LINE = 1 << 16
# A stencil of floats with up to this many weights is pending work, unless the array is small.
_MOST_FUSED, _LEAST_FUSED_SIZE = 9, 4096


def _join_for(computing: DType) -> Join:
    return Join.SUM if computing == _dtypes.float32 else Join.SUM_IN_ORDER


def _as_array(weights: Weights, shape: tuple[int, ...], x: Array, computing: DType) -> Array:
    if isinstance(weights, tuple):
        return constant(as_element(weights, computing).reshape(shape), x.device)
    return _views.reshaped(weights, shape)


def _line_rule(x: Array, weights: Weights, line: Line, dtype: DType) -> Outline:
    """As `correlate1d`. `weights` is a vector of the line's size."""
    return Outline(Result(x.shape, dtype), x.size * ((line.size + 3) // 4))


def _line_on_host(data: NDArray[Any], weights: Any, line: Line, dtype: DType) -> Any:
    return line.by_scipy(scipy.ndimage.correlate1d, data, weights, dtype)


def _spread(x: Array, weights: Weights, line: Line, computing: DType) -> tuple[Array, Array]:
    whole = padded(in_dtype(x, computing), line.edges(x.ndim))
    return whole, _as_array(weights, line.window(x.ndim), x, computing)


def _line_composed(x: Array, weights: Weights, line: Line, dtype: DType) -> Array:
    whole, factors = _spread(x, weights, line, summing_dtype(x.dtype, dtype))
    return in_dtype(weighted_sums(whole, in_dtype(factors, whole.dtype)), dtype)


def _line_on_device(x: Array, weights: Weights, line: Line, dtype: DType) -> Array:
    computing = summing_dtype(x.dtype, dtype)
    if line.size > _LONGEST_LINE:
        whole, factors = _spread(x, weights, line, computing)
        return join_taps(_join_for(computing), whole, factors, computing, dtype)
    factors = _as_array(weights, (line.size,), x, computing)
    result = launch_on_lines(
        "filters/line_correlation.comp",
        in_dtype(x, passing_dtype(x.dtype, dtype)),
        line,
        computing,
        {"W": factors.dtype, "FROM_WEIGHT": conversion("value", factors.dtype, computing)},
        weights=factors,
        weight_stride=factors._strides[0],
    )
    return in_dtype(result, dtype)


correlate_lines = filter_primitive(
    "correlate_lines",
    _line_rule,
    host=_line_on_host,
    device=_line_on_device,
    composed=_line_composed,
)


def _rule(x: Array, weights: Weights, edges: Edges, dtype: DType) -> Outline:
    """As `correlate`, which skips negligible weights. They fill the window of `edges`."""
    return Outline(Result(x.shape, dtype), x.size * ((math.prod(edges.window) + 3) // 4))


def _on_host(data: NDArray[Any], weights: Any, edges: Edges, dtype: DType) -> Any:
    weights = np.reshape(weights, edges.window)
    return by_scipy(scipy.ndimage.correlate, data, edges, weights=weights, output=dtype)


def _term(element: Array, weight: Array) -> Array:
    counts = abs(weight) > _NEGLIGIBLE
    if _native.is_observed():
        # A weight of zero has a gradient too.
        counts = counts | ((weight == 0) & OPERATIONS["isfinite"](element))
    return OPERATIONS["where"](counts, element * weight, element.dtype.type(0))


def _composed(x: Array, weights: Weights, edges: Edges, dtype: DType) -> Array:
    computing = summing_dtype(x.dtype, dtype)
    whole = padded(in_dtype(x, computing), edges)
    if isinstance(weights, tuple) and len(weights) <= _MOST_FUSED:
        pairs = zip(weights, shifts(whole, edges.window), strict=True)
        if terms := [part * weight for weight, (_, part) in pairs if abs(weight) > _NEGLIGIBLE]:
            return in_dtype(functools.reduce(operator.add, terms), dtype)
    factors = in_dtype(_as_array(weights, edges.window, x, computing), computing)
    return in_dtype(weighted_sums(whole, factors, _term), dtype)


def _on_device(x: Array, weights: Weights, edges: Edges, dtype: DType) -> Array:
    computing, taps = summing_dtype(x.dtype, dtype), math.prod(edges.window)
    is_stencil = taps <= _MOST_FUSED and x.size >= _LEAST_FUSED_SIZE
    if dtype.kind == "f" and (is_stencil or is_better_reduced(x.size, taps)):
        return _composed(x, weights, edges, dtype)
    keeps_dtype = x.dtype == dtype and edges.fits(dtype)
    whole = padded(x if keeps_dtype else in_dtype(x, computing), edges)
    factors = _as_array(weights, edges.window, x, computing)
    return join_taps(_join_for(computing), whole, factors, computing, dtype, skips_zeros=True)


correlate_image = filter_primitive(
    "correlate_image", _rule, host=_on_host, device=_on_device, composed=_composed
)
