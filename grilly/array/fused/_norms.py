"""The layer and RMS norms, which normalise the last axes. Neither waits for the device.

Statistics are float32 for 16-bit input. A result has the dtype of `x`.
"""

import operator

from grilly._native import Array
from grilly._ops.layers import row_norms
from grilly._runtime import _dtypes, _views
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, planned
from grilly.array.fused._operands import check_floats, check_shapes, parameter_gradient


def _split_shape(name: str, x: Array, ndim: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    check_floats(name, x=x)
    if not 1 <= operator.index(ndim) <= x.ndim:
        raise ValueError(f"{name}: cannot normalise the last {ndim} axes of shape {x.shape}")
    return x.shape[:-ndim], x.shape[-ndim:]


def _dense(x: Array, dtype: _dtypes.DType) -> Array:
    return _views.contiguous(cast(x, dtype))


def _parameter_dtype(x: Array, weight: Array | None, bias: Array | None) -> _dtypes.DType:
    """That of the weight and the bias, unless they differ or are wider than the sums of `x`."""
    sums = _dtypes.computing_dtype(x.dtype)
    first, second = bias if weight is None else weight, weight if bias is None else bias
    if first is None or second is None or first.dtype != second.dtype:
        return sums
    return first.dtype if first.itemsize <= sums.itemsize else sums


def _forward(
    name: str,
    x: Array,
    weight: Array | None,
    bias: Array | None,
    ndim: int,
    eps: float,
    centred: bool,
) -> tuple[Array, Array | None, Array]:
    _, normalised = _split_shape(name, x, ndim)
    check_floats(name, weight=weight, bias=bias)
    check_shapes(name, normalised, weight=weight, bias=bias)
    dtype = _parameter_dtype(x, weight, bias)
    weight = None if weight is None else _dense(weight, dtype)
    bias = None if bias is None else _dense(bias, dtype)
    return row_norms.forward(_views.contiguous(x), weight, bias, len(normalised), eps, centred)


def _backward(
    name: str,
    gradient: Array,
    x: Array,
    mean: Array | None,
    inverse: Array,
    weight: Array | None,
    for_parameters: bool,
) -> tuple[Array, Array | None, Array | None]:
    kept, normalised = _split_shape(name, x, x.ndim - inverse.ndim)
    check_shapes(name, x.shape, gradient=gradient)
    check_shapes(name, kept, mean=mean, inverse_deviation=inverse)
    check_shapes(name, normalised, weight=weight)
    dtype = _dtypes.computing_dtype(x.dtype)
    of_x, totals = row_norms.backward(
        _dense(gradient, x.dtype),
        _views.contiguous(x),
        None if weight is None else _dense(weight, _parameter_dtype(x, weight, None)),
        None if mean is None else _dense(mean, dtype),
        _dense(inverse, dtype),
        bool(for_parameters),
    )
    if totals is None:
        return of_x, None, None
    found = [parameter_gradient(_views.reshaped(row, normalised), weight) for row in totals]
    return of_x, found[0], None if mean is None else found[1]


@planned
def layer_norm(
    x: Operand,
    weight: Operand | None = None,
    bias: Operand | None = None,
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
    result, mean, inverse = _forward("layer_norm", x, weight, bias, ndim, eps, True)
    assert mean is not None
    return result, mean, inverse


@planned
def layer_norm_backward(
    gradient: Operand,
    x: Operand,
    mean: Operand,
    inverse_deviation: Operand,
    weight: Operand | None = None,
    /,
    *,
    parameter_gradients: bool = True,
) -> tuple[Array, Array | None, Array | None]:
    """The gradients of `x`, the weight and the bias. The last two are None unless asked for."""
    operands = (gradient, x, mean, inverse_deviation, weight)
    return _backward("layer_norm_backward", *operands, parameter_gradients)


@planned
def rms_norm(
    x: Operand, weight: Operand | None = None, /, *, ndim: int = 1, eps: float = 1e-5
) -> tuple[Array, Array]:
    """`x / sqrt(mean(x * x) + eps) * weight` over the last `ndim` axes, then the inverse of that
    root, for `rms_norm_backward`.
    """
    result, _, inverse = _forward("rms_norm", x, weight, None, ndim, eps, False)
    return result, inverse


@planned
def rms_norm_backward(
    gradient: Operand,
    x: Operand,
    inverse_deviation: Operand,
    weight: Operand | None = None,
    /,
    *,
    parameter_gradients: bool = True,
) -> tuple[Array, Array | None]:
    """The gradients of `x` and the weight. The last is None unless asked for."""
    operands = (gradient, x, None, inverse_deviation, weight)
    return _backward("rms_norm_backward", *operands, parameter_gradients)[:2]
