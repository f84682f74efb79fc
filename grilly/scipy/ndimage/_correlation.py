"""Correlation and convolution with given weights."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from grilly._native import Array
from grilly._ops.filters.image_correlation import Weights, correlate_image, correlate_lines
from grilly._ops.filters.lines import Line
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.array._common._function import Operand
from grilly.scipy._conjugating import conjugated
from grilly.scipy._function import function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes, on_host
from grilly.scipy.ndimage._output import deliver


def _real_weights(weights: Any) -> Weights:
    if type(weights) is Array:
        return weights
    return tuple(np.asarray(weights, np.float64).ravel().tolist())


def _correlated(
    correlate: Callable[..., Array],
    layout: Callable[[Any], Any],
    x: Array,
    weights: Any,
    output: Any,
    cval: Any,
) -> Array:
    """Calls a primitive for each pair of real parts. `layout` makes its window from a `cval`."""

    def apply(factors: Any, part: Array, fill: Any, dtype: DType) -> Array:
        given, window = _real_weights(factors), layout(fill)
        return _windows.in_passes(part, [lambda x, to: correlate(x, given, window, to)], dtype)

    dtype = _windows.filtered_dtype(output, x, "c" in (x.dtype.kind, weights.dtype.kind))
    if weights.dtype.kind != "c":
        return deliver(_windows.by_parts(functools.partial(apply, weights), x, cval, dtype), output)
    cval, real = on_host(cval), _dtypes.real_dtype(dtype)
    if x.dtype.kind != "c" and np.iscomplexobj(cval):
        raise ValueError(f"cval is {cval}, but it cannot be complex when the input is real")
    parts = [apply(each, x.real, np.real(cval), real) for each in (weights.real, weights.imag)]
    if x.dtype.kind == "c":
        parts[0] = parts[0] - apply(weights.imag, x.imag, np.imag(cval), real)
        parts[1] = parts[1] + apply(weights.real, x.imag, np.imag(cval), real)
    return deliver(_windows.from_parts(*parts), output)


def _along(
    x: Array, weights: Any, axis: int, output: Any, mode: Any, cval: Any, origin: Any
) -> Array:
    def line(fill: Any) -> Line:
        if weights.ndim != 1 or not weights.size:
            raise RuntimeError(f"no filter weights given: their shape is {weights.shape}")
        along = normalize_axis_index(axis, x.ndim)
        return _windows.line_along(along, weights.size, mode, fill, origin)

    return _correlated(correlate_lines, line, x, weights, output, cval)


@function
def correlate1d(
    input: Operand,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """Correlates each line along `axis` with a vector of weights."""
    return _along(input, conjugated(_windows.as_given(weights)), axis, output, mode, cval, origin)


@function
def convolve1d(
    input: Operand,
    weights: Any,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """Convolves each line along `axis` with a vector of weights."""
    weights = _windows.as_given(weights)
    (origin,) = _windows.mirrored_origins([origin], [weights.size])
    return _along(input, _windows.mirrored(weights), axis, output, mode, cval, origin)


def _over(
    x: Array, weights: Any, output: Any, mode: Any, cval: Any, origin: Any, axes: Any, turns: bool
) -> Array:
    axes, weights = checked_axes(axes, x.ndim), _windows.as_given(weights)
    window = _windows.spread_window("weights", weights.shape, axes, x.ndim)
    origins = _windows.spread(origin, axes, x.ndim)
    if turns:
        weights, origins = _windows.mirrored(weights), _windows.mirrored_origins(origins, window)
    edges = functools.partial(_windows.edges_for, window, origins, mode)
    weights = weights if turns else conjugated(weights)
    return _correlated(correlate_image, edges, x, weights, output, cval)


@function
def correlate(
    input: Operand,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """Correlates with weights that have a dimension for each of `axes`. Zero weights skip NaN."""
    return _over(input, weights, output, mode, cval, origin, axes, False)


@function
def convolve(
    input: Operand,
    weights: Any,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """Convolves with weights that have a dimension for each of `axes`. Zero weights skip NaN."""
    return _over(input, weights, output, mode, cval, origin, axes, True)
