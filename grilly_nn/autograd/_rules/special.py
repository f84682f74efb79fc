"""Gradient rules of `grilly.array.special`."""

import math
from typing import Any

from grilly.array import special
from grilly_nn.autograd._primitive import GradientRule, defines, ops, primitive
from grilly_nn.autograd._rules.elementwise import over
from grilly_nn.autograd._rules.reductions import kept
from grilly_nn.autograd._tensor import Operation, Tensor

_TWO_OVER_ROOT_PI = 2 / math.sqrt(math.pi)
_ROOT_TWO_PI = math.sqrt(2 * math.pi)
_GELU_SCALE = math.sqrt(2 / math.pi)
_GELU_CUBIC = 0.044715

functions = ops.special


def _operation(name: str, *rules: GradientRule | None) -> Operation:
    return primitive(name, getattr(special, name), *rules, wide=name != "relu")


def _density(x: Tensor) -> Any:
    return ops.exp(-0.5 * x * x) / _ROOT_TWO_PI


def _silu(g: Tensor, x: Tensor) -> Any:
    gate = functions.expit(x)
    return g * gate * (1 + x * (1 - gate))


def _mish(g: Tensor, x: Tensor) -> Any:
    gate = ops.tanh(functions.softplus(x))
    return g * (gate + x * functions.expit(x) * (1 - gate * gate))


def _gelu(g: Tensor, x: Tensor, approximate: str) -> Any:
    if approximate == "none":
        return g * (functions.ndtr(x) + x * _density(x))
    gate = ops.tanh(_GELU_SCALE * x * (1 + _GELU_CUBIC * x * x))
    # Multiplying by the vanishing factor first keeps the cube from overflowing.
    flat = (1 - gate * gate) * x
    return g * 0.5 * (1 + gate + _GELU_SCALE * (flat + 3 * _GELU_CUBIC * flat * x * x))


def _log_sum(g: Tensor, x: Tensor, out: Tensor, axis: Any) -> Any:
    return kept(g, x.shape, axis) * ops.exp(x - kept(out, x.shape, axis))


RULES: dict[str, tuple[GradientRule | None, ...]] = {
    "erf": (lambda g, x: g * _TWO_OVER_ROOT_PI * ops.exp(-x * x),),
    "erfc": (lambda g, x: g * -_TWO_OVER_ROOT_PI * ops.exp(-x * x),),
    "erfcinv": (lambda g, out: g / -_TWO_OVER_ROOT_PI * ops.exp(out * out),),
    "erfcx": (lambda g, x, out: g * (2 * x * out - _TWO_OVER_ROOT_PI),),
    "erfinv": (lambda g, out: g / _TWO_OVER_ROOT_PI * ops.exp(out * out),),
    "entr": (lambda g, x: -g * (1 + ops.log(x)),),
    "betaln": (
        lambda g, x, y: g * (functions.psi(x) - functions.psi(x + y)),
        lambda g, x, y: g * (functions.psi(y) - functions.psi(x + y)),
    ),
    "gamma": (lambda g, x, out: g * out * functions.psi(x),),
    "gammaln": (lambda g, x: g * functions.psi(x),),
    "psi": (lambda g, x: g * functions.polygamma(1, x),),
    "i0": (lambda g, x: g * functions.i1(x),),
    "i1": (lambda g, x, out: g * ops.where(x == 0, 0.5, functions.i0(x) - over(out, x)),),
    "log_expit": (lambda g, x: g * functions.expit(-x),),
    "log_ndtr": (lambda g, x: g * (2 / _ROOT_TWO_PI) / functions.erfcx(x * -math.sqrt(0.5)),),
    "logit": (lambda g, x: g / (x * (1 - x)),),
    "ndtr": (lambda g, x: g * _density(x),),
    "ndtri": (lambda g, out: g / _density(out),),
    "xlog1py": (
        lambda g, x, y: ops.where((x == 0) & (y <= -1), 0, functions.xlog1py(g, y)),
        lambda g, x, y: g * x / ops.where((x == 0) & (y == -1), 1, 1 + y),
    ),
    "xlogy": (
        lambda g, x, y: ops.where((x == 0) & (y <= 0), 0, functions.xlogy(g, y)),
        lambda g, x, y: g * x / ops.where((x == 0) & (y == 0), 1, y),
    ),
    "expit": (lambda g, out: g * out * (1 - out),),
    "mish": (_mish,),
    "relu": (lambda g, out: ops.where(out <= 0, 0, g),),
    "rsqrt": (lambda g, out: g * -0.5 * out * out * out,),
    "silu": (_silu,),
    "softplus": (lambda g, x: g * functions.expit(x),),
    "softsign": (lambda g, x: g / ops.square(1 + ops.abs(x)),),
}
for _name, _rules in RULES.items():
    setattr(functions, _name, _operation(_name, *_rules))
functions.digamma = functions.psi

_leaky_relu = _operation(
    "leaky_relu", lambda g, x, negative_slope: ops.where(x > 0, g, g * negative_slope)
)
_polygamma = primitive(
    "polygamma",
    lambda x, n: special.polygamma(n, x),
    lambda g, x, n: g * functions.polygamma(n + 1, x),
)
_gelu_operation = _operation("gelu", _gelu)
_softmax = _operation(
    "softmax", lambda g, out, axis: out * (g - ops.sum(g * out, axis=axis, keepdims=True))
)
_log_softmax = _operation(
    "log_softmax", lambda g, out, axis: g - ops.exp(out) * ops.sum(g, axis=axis, keepdims=True)
)
_logsumexp = _operation("logsumexp", _log_sum)


@defines(functions)
def leaky_relu(x: Tensor, /, negative_slope: float = 0.01) -> Tensor:
    return _leaky_relu(x, negative_slope=negative_slope)


@defines(functions)
def gelu(x: Tensor, /, approximate: str = "none") -> Tensor:
    return _gelu_operation(x, approximate=approximate)


@defines(functions)
def softmax(x: Tensor, /, axis: Any = None) -> Tensor:
    return _softmax(x, axis=axis)


@defines(functions)
def log_softmax(x: Tensor, /, axis: Any = None) -> Tensor:
    return _log_softmax(x, axis=axis)


@defines(functions)
def logsumexp(x: Tensor, /, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return _logsumexp(x, axis=axis, keepdims=keepdims)


@defines(functions)
def polygamma(n: int, x: Tensor, /) -> Tensor:
    return _polygamma(x, n=n)
