"""The Gaussian and the uniform filter, which go along one axis after another."""

import functools
import numbers
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.ndimage
from numpy.lib.array_utils import normalize_axis_index

from grilly._native import Array
from grilly._ops.filters.image_correlation import correlate_lines
from grilly._ops.filters.lines import Line
from grilly._ops.filters.running import running
from grilly._runtime._dtypes import DType
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes, for_each_axis, on_host
from grilly.scipy.ndimage._output import deliver

# An axis, the weights along it, and its mode.
Factor = tuple[int, tuple[float, ...], Any]

_NEGLIGIBLE_SIGMA = 1e-15


def separable(x: Array, factors: Sequence[Factor], output: Any, cval: Any) -> Array:
    """Correlates with each factor in turn."""

    def one(factor: Factor, fill: Any, part: Array, dtype: DType) -> Array:
        axis, weights, mode = factor
        line = _windows.line_along(axis, len(weights), mode, fill, 0)
        return correlate_lines(part, weights, line, dtype)

    def apply(part: Array, fill: Any, dtype: DType) -> Array:
        return _windows.in_passes(part, [functools.partial(one, it, fill) for it in factors], dtype)

    dtype = _windows.filtered_dtype(output, x, x.dtype.kind == "c")
    return deliver(_windows.by_parts(apply, x, cval, dtype), output)


@functools.lru_cache(maxsize=64, typed=True)
def _gaussian(sigma: Any, order: int, radius: int) -> tuple[float, ...]:
    """Truncated results show the weights' last bits, so a derivative's are asked of SciPy."""
    distances = np.arange(-radius, radius + 1)
    if order:
        impulse = (distances == 0).astype(np.float64)
        options = {"order": order, "mode": "constant", "radius": radius}
        return tuple(scipy.ndimage.gaussian_filter1d(impulse, sigma, **options)[::-1].tolist())
    bell = np.exp(-0.5 / (sigma * sigma) * distances**2)
    return tuple((bell / bell.sum()).tolist())


def _gaussian_weights(sigma: Any, order: Any, truncate: Any, radius: Any) -> tuple[float, ...]:
    if radius is None:
        radius = int(on_host(truncate) * float(sigma) + 0.5)
    if not isinstance(radius, numbers.Integral) or radius < 0:
        raise ValueError(f"Radius must be a nonnegative integer, not {radius!r}")
    width: Any = sigma[()] if isinstance(sigma, np.ndarray) else sigma
    return _gaussian(width, operator.index(order), int(radius))


@function
def gaussian_filter1d(
    input: Operand,
    sigma: Any,
    axis: int = -1,
    order: int = 0,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Array:
    """Convolves each line along `axis` with a Gaussian, or with its derivative of that `order`."""
    weights = _gaussian_weights(on_host(sigma), order, truncate, on_host(radius))
    return separable(input, [(normalize_axis_index(axis, input.ndim), weights, mode)], output, cval)


@function
def gaussian_filter(
    input: Operand,
    sigma: Any,
    order: Any = 0,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    truncate: float = 4.0,
    *,
    radius: Any = None,
    axes: Any = None,
) -> Array:
    """Convolves with a Gaussian, or with its derivatives, along each of `axes`.

    >>> gaussian_filter(xp.asarray([0, 0, 100, 0, 0]), 1).tolist()
    [5, 24, 39, 24, 5]
    """
    axes = checked_axes(axes, input.ndim)
    each = [for_each_axis(it, len(axes)) for it in (sigma, order, mode, radius)]
    factors = [
        (axis, _gaussian_weights(width, derivative, truncate, reach), how)
        for axis, width, derivative, how, reach in zip(axes, *each, strict=True)
        if width > _NEGLIGIBLE_SIGMA
    ]
    return separable(input, factors, output, cval)


def running_passes(operation: str, lines: Sequence[Line]) -> list[Any]:
    return [lambda x, dtype, line=line: running(operation, x, line, dtype) for line in lines]


def _means(x: Array, lines_for: Any, output: Any, cval: Any) -> Array:
    def apply(part: Array, fill: Any, dtype: DType) -> Array:
        return _windows.in_passes(part, running_passes("add", lines_for(fill)), dtype)

    dtype = _windows.filtered_dtype(output, x, x.dtype.kind == "c")
    return deliver(_windows.by_parts(apply, x, cval, dtype), output)


@function
def uniform_filter1d(
    input: Operand,
    size: int,
    axis: int = -1,
    output: Any = None,
    mode: str = "reflect",
    cval: Any = 0.0,
    origin: int = 0,
) -> Array:
    """The mean of `size` neighbours along `axis`. A NaN spoils only the windows that hold it."""
    axis = normalize_axis_index(axis, input.ndim)
    return _means(
        input, lambda fill: [_windows.line_along(axis, size, mode, fill, origin)], output, cval
    )


@function
def uniform_filter(
    input: Operand,
    size: Any = 3,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    origin: Any = 0,
    *,
    axes: Any = None,
) -> Array:
    """The mean of a box around each element. A NaN spoils only the windows that hold it."""
    axes = checked_axes(axes, input.ndim)
    return _means(
        input, lambda fill: _windows.lines_along(axes, size, mode, fill, origin), output, cval
    )
