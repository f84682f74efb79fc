"""Activations and softmax, with their gradients. A gradient's function gets the result's first."""

import math
from typing import Any

import grilly.array as xp
from grilly.array import special
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn.torch_device._dtypes import cast, number, widened
from grilly_nn.torch_device._table.defining import define, defines, pointwise, promoting

_GELU_SCALE, _GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715


def _gelu_gradient(g: Any, x: Any, approximate: str = "none") -> Any:
    if approximate == "none":
        return g * (special.ndtr(x) + x * xp.exp(-0.5 * x * x) / math.sqrt(2 * math.pi))
    gate = xp.tanh(_GELU_SCALE * x * (1 + _GELU_CUBIC * x * x))
    # Multiplying by the vanishing factor first keeps the cube from overflowing.
    flat = (1 - gate * gate) * x
    return g * 0.5 * (1 + gate + _GELU_SCALE * (flat + 3 * _GELU_CUBIC * flat * x * x))


def _silu_gradient(g: Any, x: Any) -> Any:
    gate = 1 / (1 + xp.exp(-x)) if x.dtype.kind == "c" else special.expit(x)
    return g * _conjugate(gate * (1 + x * (1 - gate)))


def _mish_gradient(g: Any, x: Any) -> Any:
    gate = xp.tanh(special.softplus(x))
    return g * (gate + x * special.expit(x) * (1 - gate * gate))


def _elu_gradient(g: Any, alpha: Any, scale: Any, rate: Any, is_result: bool, x: Any) -> Any:
    x = widened(x)
    below = rate * (x + alpha * scale if is_result else alpha * scale * xp.exp(x * rate))
    return g * xp.where(x > 0, scale, below)


def _hardtanh(x: Any, low: Any, high: Any) -> Any:
    if x.dtype.kind == "u":
        low = max(low, 0)
    return xp.minimum(xp.maximum(x, number(low, x.dtype)), number(high, x.dtype))


def _ramp(x: Any) -> Any:
    return xp.clip(x + 3, 0, 6) / 6


def _conjugate(x: Any) -> Any:
    return xp.conj(x) if x.dtype.kind == "c" else x


pointwise("relu", lambda x: special.relu(x) if x.dtype.kind in FLOATING else xp.maximum(x, 0))
pointwise("gelu", special.gelu)
pointwise("silu", lambda x: x / (1 + xp.exp(-x)) if x.dtype.kind == "c" else special.silu(x))
pointwise("mish", special.mish)
pointwise("leaky_relu", special.leaky_relu)
pointwise("_prelu_kernel", special.leaky_relu, 2)
pointwise("hardtanh", _hardtanh)
pointwise("hardsigmoid", _ramp)
pointwise("hardswish", lambda x: x * _ramp(x))
pointwise("hardshrink", lambda x, limit: xp.where(abs(x) <= limit, 0, x))
pointwise("threshold", lambda x, limit, to: xp.where(x <= limit, number(to, x.dtype), x))
pointwise(
    "elu", lambda x, alpha, scale, rate: xp.where(x > 0, x, alpha * xp.expm1(x * rate)) * scale
)
pointwise(
    "softplus",
    lambda x, beta, limit: xp.where(x * beta > limit, x, special.softplus(x * beta) / beta),
)

pointwise("gelu_backward", _gelu_gradient, 2)
pointwise("silu_backward.default", _silu_gradient, 2)
pointwise("mish_backward.default", _mish_gradient, 2)
pointwise("elu_backward", _elu_gradient)
pointwise("sigmoid_backward", lambda g, out: g * _conjugate(out * (1 - out)), 2)
pointwise("tanh_backward", lambda g, out: g * _conjugate(1 - out * out), 2)
pointwise("threshold_backward", lambda g, x, limit: xp.where(x <= limit, 0, g), 2)
pointwise("leaky_relu_backward", lambda g, x, slope, _: xp.where(x > 0, g, g * slope), 2)
pointwise("hardtanh_backward", lambda g, x, low, high: xp.where((x <= low) | (x >= high), 0, g), 2)
pointwise("hardsigmoid_backward", lambda g, x: xp.where(abs(x) < 3, g / 6, 0), 2)
pointwise(
    "hardswish_backward",
    lambda g, x: xp.where(x <= -3, 0, xp.where(x < 3, g * (x / 3 + 0.5), g)),
    2,
)
pointwise(
    "hardshrink_backward softshrink_backward",
    lambda g, x, limit: xp.where(abs(x) <= limit, 0, g),
    2,
)
pointwise(
    "softplus_backward",
    lambda g, x, beta, limit: xp.where(x * beta > limit, g, g * special.expit(x * beta)),
    2,
)


def _along(function: Any, x: Any, dim: int, to_float: bool) -> Any:
    x = widened(x) if to_float else x
    return function(x, axis=dim if x.ndim else None) if x.size else x


def _total(x: Any, dim: int) -> Any:
    return xp.sum(x, axis=dim, keepdims=True) if x.ndim else x


@defines("_safe_softmax")
def _softmax_or_zeros(x: Any, dim: int, dtype: Any) -> Any:
    x = cast(x, dtype)
    is_hidden = xp.all(x == -math.inf, axis=dim if x.ndim else None, keepdims=True)
    return xp.where(is_hidden, 0, _along(special.softmax, x, dim, False))


_softmax_gradient = promoting(lambda g, out, dim: out * (g - _total(g * out, dim)), 2)
_log_softmax_gradient = promoting(lambda g, out, dim: g - xp.exp(out) * _total(g, dim), 2)
define("_softmax", lambda *given: _along(special.softmax, *given))
define("_log_softmax", lambda *given: _along(special.log_softmax, *given))
define("_softmax_backward_data", lambda *given: cast(_softmax_gradient(*given[:3]), given[3]))
define(
    "_log_softmax_backward_data", lambda *given: cast(_log_softmax_gradient(*given[:3]), given[3])
)
