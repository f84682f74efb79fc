"""Affine maps with an activation, and their gradients. None waits for the device."""

import math
from collections.abc import Callable

from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.layers.linear import affine
from grilly._runtime import _views
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, planned
from grilly.array.fused._operands import in_one_float
from grilly.array.special import expit, ndtr

_GELU_SCALE = math.sqrt(8 / math.pi)
_GELU_CUBIC = 0.044715


def _gated_slope(x: Array, inner: Array, inner_slope: Array | float) -> Array:
    """The derivative of `x * expit(inner)`."""
    gate = expit(inner)
    return gate + x * gate * expit(-inner) * inner_slope


def _gelu_slope(x: Array) -> Array:
    slope: Array = ndtr(x) + x * steps.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)
    return slope


def _gelu_tanh_slope(x: Array) -> Array:
    cubic = _GELU_CUBIC * x * x
    return _gated_slope(x, _GELU_SCALE * x * (1 + cubic), _GELU_SCALE * (1 + 3 * cubic))


# For each activation, its input's gradient from the result's gradient and the input.
_ACTIVATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "relu": lambda gradient, x: steps.where(x <= 0, 0, gradient),
    "silu": lambda gradient, x: gradient * _gated_slope(x, x, 1),
    "gelu": lambda gradient, x: gradient * _gelu_slope(x),
    "gelu_tanh": lambda gradient, x: gradient * _gelu_tanh_slope(x),
}


def _check(name: str, x: Array, weight: Array, bias: Array | None, activation: str | None) -> None:
    shape = weight.shape
    if len(shape) != 2 or x.shape[-1:] != shape[1:]:
        raise ValueError(
            f"{name}: an input of shape {x.shape} cannot be multiplied by weights of shape"
            f" {weight.shape}, which must be outputs by inputs"
        )
    if bias is not None and bias.shape != shape[:1]:
        raise ValueError(f"{name}: the bias must have shape {weight.shape[:1]}, not {bias.shape}")
    if activation is not None and activation not in _ACTIVATIONS:
        known = ", ".join(_ACTIVATIONS)
        raise ValueError(f"{name}: activation must be None or one of {known}, not {activation!r}")


def _as_rows(x: Array) -> Array:
    shape = x.shape
    return x if len(shape) == 2 else _views.reshaped(x, (math.prod(shape[:-1]), shape[-1]))


def _like_rows_of(rows: Array, x: Array) -> Array:
    return rows if x.ndim == 2 else _views.reshaped(rows, x.shape[:-1] + rows.shape[1:])


@planned
def linear(
    x: Operand, weight: Operand, bias: Operand | None = None, *, activation: str | None = None
) -> Array:
    """`activation(x @ weight.T + bias)`, without storing the steps between.

    `activation` is None, "relu", "silu", "gelu" or "gelu_tanh".

    >>> fused.linear([1.0, 2.0], [[1.0, 1.0], [1.0, -1.0]], [0.5, 0.5], activation="relu").tolist()
    [3.5, 0.0]
    """
    x, weight, bias = in_one_float("linear", x, weight, bias)
    _check("linear", x, weight, bias, activation)
    return _like_rows_of(affine(_as_rows(x), _views.transposed(weight), bias, activation), x)


@planned
def linear_backward(
    gradient: Operand,
    x: Operand,
    weight: Operand,
    bias: Operand | None = None,
    *,
    activation: str | None = None,
    wanted: tuple[bool, bool, bool] = (True, True, True),
) -> tuple[Array | None, Array | None, Array | None]:
    """The gradients of `linear` for `x`, `weight` and `bias`, with None for those not `wanted`.

    With an activation, the product is computed again; only then is the value of `bias` needed.
    """
    name = "linear_backward"
    gradient, x, weight, bias = in_one_float(name, gradient, x, weight, bias)
    _check(name, x, weight, bias, activation)
    if gradient.shape != (expected := (*x.shape[:-1], weight.shape[0])):
        raise ValueError(f"{name}: the gradient must have shape {expected}, not {gradient.shape}")
    gradient = _as_rows(gradient)
    if activation is not None:
        sums = steps.widened(affine(_as_rows(x), _views.transposed(weight), bias, None))
        gradient = cast(_ACTIVATIONS[activation](gradient, sums), x.dtype)
    return (
        _like_rows_of(affine(gradient, weight, None, None), x) if wanted[0] else None,
        affine(_views.transposed(gradient), _as_rows(x), None, None) if wanted[1] else None,
        steps.total(gradient, 0) if wanted[2] else None,
    )
