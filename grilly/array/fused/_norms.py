"""The layer and RMS norms, which normalise the last axes. Neither waits for the device.

Statistics are float32 for 16-bit input. A result has the dtype of `x`.
"""

import math
import operator
from typing import Any

from grilly._native import Array
from grilly._ops.layers import norms as kernels
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import cast
from grilly.array._math import _sums
from grilly.array._ufuncs._catalogue import square
from grilly.array.fused._moments import affine, inverse_deviation, moments, parameter_gradient
from grilly.array.fused._operand_checks import (
    check_floats,
    check_shapes,
    has_kernel,
    optional_arrays,
    widened,
)


def _split_shape(name: str, x: Array, ndim: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    check_floats(name, x=x)
    if not 1 <= operator.index(ndim) <= x.ndim:
        raise ValueError(f"{name}: cannot normalise the last {ndim} axes of shape {x.shape}")
    return x.shape[:-ndim], x.shape[-ndim:]


def _dense(x: Array, dtype: _dtypes.DType) -> Array:
    return _views.contiguous(cast(x, dtype))


def _flat(x: Array | None, *shape: int) -> Any:
    return None if x is None else _views.reshaped(x, shape or (x.size,))


def _parameter_dtype(x: Array, weight: Array | None, bias: Array | None) -> _dtypes.DType:
    """That of the weight and the bias, unless they differ or are wider than the sums of `x`."""
    sums = _dtypes.computing_dtype(x.dtype)
    first, second = bias if weight is None else weight, weight if bias is None else bias
    if first is None or second is None or first.dtype != second.dtype:
        return sums
    return first.dtype if first.itemsize <= sums.itemsize else sums


def _forward(
    name: str, operands: tuple[ArrayLike | None, ...], ndim: int, eps: float, centred: bool
) -> tuple[Array, Array | None, Array]:
    x, weight, bias = optional_arrays(name, *operands)
    kept, normalised = _split_shape(name, x, ndim)
    check_floats(name, weight=weight, bias=bias)
    check_shapes(name, normalised, weight=weight, bias=bias)
    dtype, width = _parameter_dtype(x, weight, bias), math.prod(normalised)
    weight = None if weight is None else _dense(weight, dtype)
    bias = None if bias is None else _dense(bias, dtype)
    x = _views.contiguous(x)
    if has_kernel(name, x) and kernels.holds_row(x.device, width):
        return kernels.normalise_rows(x, weight, bias, kept, eps, centred)
    rows = _flat(x, math.prod(kept), width)
    mean: Array | None
    if centred:
        mean, variance = moments(name, rows[None])
    else:
        mean, variance = None, _sums.sum(square(widened(rows)), axis=1) / width
    inverse = inverse_deviation(variance, eps)
    deviations = widened(rows) if mean is None else rows - mean[:, None]
    result = cast(affine(deviations * inverse[:, None], _flat(weight), _flat(bias)), x.dtype)
    mean = None if mean is None else _views.reshaped(mean, kept)
    return _views.reshaped(result, x.shape), mean, _views.reshaped(inverse, kept)


def _backward(
    name: str, operands: tuple[ArrayLike | None, ...], for_parameters: bool
) -> tuple[Array, Array | None, Array | None]:
    gradient, x, mean, inverse, weight = optional_arrays(name, *operands)
    kept, normalised = _split_shape(name, x, x.ndim - inverse.ndim)
    check_shapes(name, x.shape, gradient=gradient)
    check_shapes(name, kept, mean=mean, inverse_deviation=inverse)
    check_shapes(name, normalised, weight=weight)
    count, width = math.prod(kept), math.prod(normalised)
    dtype = _dtypes.computing_dtype(x.dtype)
    x, gradient = _views.contiguous(x), _dense(gradient, x.dtype)
    mean, inverse = None if mean is None else _dense(mean, dtype), _dense(inverse, dtype)
    factors = None if weight is None else _dense(weight, _parameter_dtype(x, weight, None))
    if has_kernel(name, x) and kernels.holds_row(x.device, width):
        of_x, sums = kernels.row_gradients(gradient, x, factors, mean, inverse, for_parameters)
        totals = [] if sums is None else [sums[at] for at in range(len(sums))]
    else:
        rows, gradient = _flat(x, count, width), widened(_flat(gradient, count, width))
        mean, inverse, factors = _flat(mean), _flat(inverse), _flat(factors)
        unit = (widened(rows) if mean is None else rows - mean[:, None]) * inverse[:, None]
        terms = (gradient * unit, gradient)[: 1 + (mean is not None)] if for_parameters else ()
        totals = [_sums.sum(term, axis=0) for term in terms]
        scaled = affine(gradient, factors, None)
        of_x = scaled - unit * (_sums.sum(scaled * unit, axis=1, keepdims=True) / width)
        if mean is not None:
            of_x = of_x - _sums.sum(scaled, axis=1, keepdims=True) / width
        of_x = _views.reshaped(cast(of_x * inverse[:, None], x.dtype), x.shape)
    found: list[Any] = [None, None]
    for at, total in enumerate(totals):
        shaped = total if len(normalised) == 1 else _views.reshaped(total, normalised)
        found[at] = parameter_gradient(shaped, weight)
    return of_x, found[0], found[1]


def layer_norm(
    x: ArrayLike,
    weight: ArrayLike | None = None,
    bias: ArrayLike | None = None,
    /,
    *,
    ndim: int = 1,
    eps: float = 1e-5,
) -> tuple[Array, Array, Array]:
    """`(x - mean) / sqrt(variance + eps) * weight + bias` over the last `ndim` axes, then the mean
    and the inverse deviation, for `layer_norm_backward`.

    >>> layer_norm(xp.asarray([[1.0, 5.0]], dtype=xp.float32))[1].tolist()
    [3.0]
    """
    result, mean, inverse = _forward("layer_norm", (x, weight, bias), ndim, eps, True)
    assert mean is not None
    return result, mean, inverse


def layer_norm_backward(
    gradient: ArrayLike,
    x: ArrayLike,
    mean: ArrayLike,
    inverse_deviation: ArrayLike,
    weight: ArrayLike | None = None,
    /,
    *,
    parameter_gradients: bool = True,
) -> tuple[Array, Array | None, Array | None]:
    """The gradients of `x`, the weight and the bias. The last two are None unless asked for."""
    operands = (gradient, x, mean, inverse_deviation, weight)
    return _backward("layer_norm_backward", operands, parameter_gradients)


def rms_norm(
    x: ArrayLike, weight: ArrayLike | None = None, /, *, ndim: int = 1, eps: float = 1e-5
) -> tuple[Array, Array]:
    """`x / sqrt(mean(x * x) + eps) * weight` over the last `ndim` axes, then the inverse of that
    root, for `rms_norm_backward`.
    """
    result, _, inverse = _forward("rms_norm", (x, weight, None), ndim, eps, False)
    return result, inverse


def rms_norm_backward(
    gradient: ArrayLike,
    x: ArrayLike,
    inverse_deviation: ArrayLike,
    weight: ArrayLike | None = None,
    /,
    *,
    parameter_gradients: bool = True,
) -> tuple[Array, Array | None]:
    """The gradients of `x` and the weight. The last is None unless asked for."""
    operands = (gradient, x, None, inverse_deviation, weight)
    return _backward("rms_norm_backward", operands, parameter_gradients)[:2]
