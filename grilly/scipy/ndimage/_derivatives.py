"""Estimates of first and second derivatives, and their sums over the axes."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.filters.edges import in_dtype, padded, shifts
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.ndimage import _windows
from grilly.scipy.ndimage._arguments import checked_axes, for_each_axis
from grilly.scipy.ndimage._output import deliver, output_dtype
from grilly.scipy.ndimage._smoothing import gaussian_filter, separable

# It takes an axis, the result's dtype and the mode.
_Derivative = Callable[[int, DType, Any], Array]

# From this size on, second differences of floats are pending work.
_LEAST_FUSED_SIZE = 4096


def _edges(
    x: Array, axis: int, across: tuple[float, ...], output: Any, mode: Any, cval: Any
) -> Array:
    axis, modes = normalize_axis_index(axis, x.ndim), for_each_axis(mode, x.ndim)
    others = [(other, across, modes[other]) for other in range(x.ndim) if other != axis]
    return separable(x, [(axis, (-1.0, 0.0, 1.0), modes[axis]), *others], output, cval)


@function
def prewitt(
    input: Operand, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Array:
    """The central difference along `axis`, summed over three neighbours along each other axis."""
    return _edges(input, axis, (1.0, 1.0, 1.0), output, mode, cval)


@function
def sobel(
    input: Operand, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: Any = 0.0
) -> Array:
    """The central difference along `axis`, smoothed by (1, 2, 1) along each other axis."""
    return _edges(input, axis, (1.0, 2.0, 1.0), output, mode, cval)


def _total(terms: Sequence[Array]) -> Array:
    return functools.reduce(operator.add, terms)


def _norm(terms: Sequence[Array]) -> Array:
    return OPERATIONS["sqrt"](_total([term * term for term in terms]))


def _over_axes(
    join: Callable[[Sequence[Array]], Array],
    derivative: _Derivative,
    x: Array,
    output: Any,
    mode: Any,
    axes: Any,
) -> Array:
    dtype, axes = output_dtype(output, x), checked_axes(axes, x.ndim)
    if not axes:
        return deliver(_native.convert(x, dtype), output)
    modes = for_each_axis(mode, len(axes))
    terms = [derivative(axis, dtype, how) for axis, how in zip(axes, modes, strict=True)]
    return deliver(in_dtype(join(terms), dtype), output)


def _users(
    function: Callable[..., Any], x: Array, cval: Any, arguments: Any, keywords: Any
) -> _Derivative:
    """As in SciPy, its first call writes to an array, and the others are given a dtype."""
    is_first = True

    def derivative(axis: int, dtype: DType, mode: Any) -> Array:
        nonlocal is_first
        first = _native.full(x.device._context, x.shape, dtype, 0) if is_first else None
        is_first = False
        output = dtype if first is None else first
        returned = function(x, axis, output, mode, cval, *arguments, **(keywords or {}))
        return as_arrays("ndimage", x, returned)[1] if first is None else first

    return derivative


@function
def generic_laplace(
    input: Operand,
    derivative2: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> Array:
    """The sum over `axes` of `derivative2(input, axis, output, mode, cval)`."""
    derivative = _users(derivative2, input, cval, extra_arguments, extra_keywords)
    return _over_axes(_total, derivative, input, output, mode, axes)


@function
def generic_gradient_magnitude(
    input: Operand,
    derivative: Callable[..., Any],
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    extra_arguments: Sequence[Any] = (),
    extra_keywords: dict[str, Any] | None = None,
    *,
    axes: Any = None,
) -> Array:
    """The norm over `axes` of `derivative(input, axis, output, mode, cval)`."""
    each = _users(derivative, input, cval, extra_arguments, extra_keywords)
    return _over_axes(_norm, each, input, output, mode, axes)


@function
def laplace(
    input: Operand, output: Any = None, mode: Any = "reflect", cval: Any = 0.0, *, axes: Any = None
) -> Array:
    """The sum of the second differences along `axes`. For floats it is pending work."""

    def difference(axis: int, dtype: DType, how: Any) -> Array:
        is_float = dtype == input.dtype and dtype.char in "fd"
        if not is_float or input.size < _LEAST_FUSED_SIZE or input.device.kind == "host":
            return separable(input, [(axis, (1.0, -2.0, 1.0), how)], dtype, cval)
        edges = _windows.line_along(axis, 3, how, cval, 0).edges(input.ndim)
        (_, left), _, (_, right) = shifts(padded(input, edges), edges.window)
        return (left + right) - 2 * input

    return _over_axes(_total, difference, input, output, mode, axes)


def _gaussian_derivative(
    x: Array, sigma: Any, order: int, cval: Any, options: dict[str, Any]
) -> _Derivative:
    def derivative(axis: int, dtype: DType, mode: Any) -> Array:
        orders = [order * (other == axis) for other in range(x.ndim)]
        return gaussian_filter(x, sigma, orders, dtype, mode, cval, **options)

    return derivative


@function
def gaussian_laplace(
    input: Operand,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Array:
    """The sum of the second derivatives of `gaussian_filter`, which gets the other keywords."""
    sigmas = _windows.spread(sigma, checked_axes(axes, input.ndim), input.ndim)
    derivative = _gaussian_derivative(input, sigmas, 2, cval, kwargs)
    return _over_axes(_total, derivative, input, output, mode, axes)


@function
def gaussian_gradient_magnitude(
    input: Operand,
    sigma: Any,
    output: Any = None,
    mode: Any = "reflect",
    cval: Any = 0.0,
    *,
    axes: Any = None,
    **kwargs: Any,
) -> Array:
    """The norm of the first derivatives of `gaussian_filter`, which gets the other keywords."""
    derivative = _gaussian_derivative(input, sigma, 1, cval, kwargs)
    return _over_axes(_norm, derivative, input, output, mode, axes)
