"""Gradient rules of `grilly.array.special`."""

import math
from typing import Any

from grilly.array import special
from grilly_nn.autograd._composition import defines
from grilly_nn.autograd._primitive import GradientRule, ops, primitive
from grilly_nn.autograd._rules.distributions import RULES as DISTRIBUTIONS, unknown
from grilly_nn.autograd._rules.elementwise import define_row, over, zero
from grilly_nn.autograd._rules.helpers import conjugate as conj
from grilly_nn.autograd._rules.reductions import log_sum_rule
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


def _exprel_slope(x: Tensor) -> Any:
    """Near zero the difference cancels, so there it is the series."""
    is_small = ops.abs(x) < 0.01
    series = 1 / 2 + x * (1 / 3 + x * (1 / 8 + x * (1 / 30 + x * (1 / 144 + x / 840))))
    return ops.where(
        is_small, series, (ops.exp(x) - functions.exprel(x)) / ops.where(is_small, 1, x)
    )


def _box_cox_slope(logarithm: Tensor, power: Any) -> Any:
    """By the power. The transform is `logarithm * exprel(power * logarithm)`."""
    return logarithm * logarithm * _exprel_slope(power * logarithm)


def _through_split(g: Tensor, x: Tensor) -> Any:
    return ops.where(x == 0, ops.real(g), ops.imag(g)) * ops.exp(x)


def _gelu_tanh(g: Tensor, x: Tensor) -> Any:
    gate = ops.tanh(_GELU_SCALE * x * (1 + _GELU_CUBIC * x * x))
    # Multiplying by the vanishing factor first keeps the cube from overflowing.
    flat = (1 - gate * gate) * x
    return g * 0.5 * (1 + gate + _GELU_SCALE * (flat + 3 * _GELU_CUBIC * flat * x * x))


RULES: dict[str, tuple[GradientRule | None, ...]] = {
    "erf": (lambda g, x: g * _TWO_OVER_ROOT_PI * conj(ops.exp(-x * x)),),
    "erfc": (lambda g, x: g * -_TWO_OVER_ROOT_PI * conj(ops.exp(-x * x)),),
    "erfcinv": (lambda g, out: g / -_TWO_OVER_ROOT_PI * ops.exp(out * out),),
    "erfcx": (lambda g, x, out: g * conj(2 * x * out - _TWO_OVER_ROOT_PI),),
    "erfinv": (lambda g, out: g / _TWO_OVER_ROOT_PI * ops.exp(out * out),),
    "entr": (lambda g, x: -g * (1 + ops.log(x)),),
    "betaln": (
        lambda g, x, y: g * (functions.psi(x) - functions.psi(x + y)),
        lambda g, x, y: g * (functions.psi(y) - functions.psi(x + y)),
    ),
    "gamma": (lambda g, x, out: g * conj(out * functions.psi(x)),),
    "gammasgn": (zero,),
    "loggamma": (lambda g, x: g * conj(functions.psi(x)),),
    "rgamma": (lambda g, x, out: -g * conj(out * functions.psi(x)),),
    "beta": (
        lambda g, x, y, out: g * out * (functions.psi(x) - functions.psi(x + y)),
        lambda g, x, y, out: g * out * (functions.psi(y) - functions.psi(x + y)),
    ),
    "binom": (
        lambda g, x, y, out: g * out * (functions.psi(x + 1) - functions.psi(x - y + 1)),
        lambda g, x, y, out: g * out * (functions.psi(x - y + 1) - functions.psi(y + 1)),
    ),
    "poch": (
        lambda g, x, y, out: g * out * (functions.psi(x + y) - functions.psi(x)),
        lambda g, x, y, out: g * out * functions.psi(x + y),
    ),
    "gammaln": (lambda g, x: g * functions.psi(x),),
    "psi": (lambda g, x: g * functions.polygamma(1, x),),
    "i0": (lambda g, x: g * functions.i1(x),),
    "i1": (lambda g, x, out: g * ops.where(x == 0, 0.5, functions.i0(x) - over(out, x)),),
    "i0e": (lambda g, x, out: g * (functions.i1e(x) - ops.sign(x) * out),),
    "i1e": (
        lambda g, x, out: (
            g * ops.where(x == 0, 0.5, functions.i0e(x) - ops.sign(x) * out - over(out, x))
        ),
    ),
    "j0": (lambda g, x: -g * functions.j1(x),),
    "j1": (lambda g, x, out: g * ops.where(x == 0, 0.5, functions.j0(x) - over(out, x)),),
    "k0": (lambda g, x: -g * functions.k1(x),),
    "k0e": (lambda g, x, out: g * (out - functions.k1e(x)),),
    "k1": (lambda g, x, out: -g * (functions.k0(x) + out / x),),
    "k1e": (lambda g, x, out: g * (out - functions.k0e(x) - out / x),),
    "y0": (lambda g, x: -g * functions.y1(x),),
    "y1": (lambda g, x, out: g * (functions.y0(x) - out / x),),
    "exp1": (lambda g, x: -g * conj(ops.exp(-x) / x),),
    "expi": (lambda g, x: g * conj(ops.exp(x) / x),),
    "exprel": (lambda g, x: g * _exprel_slope(x),),
    "cosm1": (lambda g, x: -g * ops.sin(x),),
    "huber": (
        lambda g, x, y: g * ops.maximum(abs(y) - x, 0),
        lambda g, x, y: g * ops.clip(y, -x, x),
    ),
    "pseudo_huber": (
        lambda g, x, y, out: g * (2 * out - y * y / ops.hypot(y / x, 1)) / x,
        lambda g, x, y: g * y / ops.hypot(y / x, 1),
    ),
    "rel_entr": (lambda g, x, y: g * (ops.log(x / y) + 1), lambda g, x, y: -g * x / y),
    "kl_div": (lambda g, x, y: g * ops.log(x / y), lambda g, x, y: g * (1 - x / y)),
    "boxcox": (
        lambda g, x, y: g * x ** (y - 1),
        lambda g, x, y: g * _box_cox_slope(ops.log(x + 0 * y), y),
    ),
    "boxcox1p": (
        lambda g, x, y: g * (1 + x) ** (y - 1),
        lambda g, x, y: g * _box_cox_slope(ops.log1p(x + 0 * y), y),
    ),
    "inv_boxcox": (
        lambda g, y, out: g * out ** (1 - y),
        lambda g, y, out: -g * out ** (1 - y) * _box_cox_slope(ops.log(out), y),
    ),
    "inv_boxcox1p": (
        lambda g, y, out: g * (1 + out) ** (1 - y),
        lambda g, y, out: -g * (1 + out) ** (1 - y) * _box_cox_slope(ops.log1p(out), y),
    ),
    "log_expit": (lambda g, x: g * functions.expit(-x),),
    "log_ndtr": (lambda g, x: g * (2 / _ROOT_TWO_PI) / conj(functions.erfcx(x * -math.sqrt(0.5))),),
    "logit": (lambda g, x: g / (x * (1 - x)),),
    "ndtr": (lambda g, x: g * conj(_density(x)),),
    "ndtri": (lambda g, out: g / _density(out),),
    "xlog1py": (
        lambda g, x, y: ops.where((x == 0) & (y <= -1), 0, conj(functions.xlog1py(conj(g), y))),
        lambda g, x, y: g * conj(x / ops.where((x == 0) & (y == -1), 1, 1 + y)),
    ),
    "xlogy": (
        lambda g, x, y: ops.where((x == 0) & (y <= 0), 0, conj(functions.xlogy(conj(g), y))),
        lambda g, x, y: g * conj(x / ops.where((x == 0) & (y == 0), 1, y)),
    ),
    "expit": (lambda g, out: g * out * (1 - out),),
    "mish": (_mish,),
    "relu": (lambda g, out: ops.where(out <= 0, 0, g),),
    "rsqrt": (lambda g, out: g * -0.5 * out * out * out,),
    "silu": (_silu,),
    "softplus": (lambda g, x: g * functions.expit(x),),
    "softsign": (lambda g, x: g / ops.square(1 + ops.abs(x)),),
}
# The functions for these take options, or other operands.
_ROWS: dict[str, tuple[GradientRule | None, ...]] = {
    "gelu": (lambda g, x: g * (functions.ndtr(x) + x * _density(x)),),
    "gelu_tanh": (_gelu_tanh,),
    "leaky_relu": (
        lambda g, x, y: ops.where(x > 0, g, g * y),
        lambda g, x: ops.where(x > 0, 0, g * x),
    ),
    "polygamma": (None, lambda g, x, y: g * functions.polygamma(x + 1, y)),
    "riemann_zeta": (unknown("zeta", "first"),),
    "zeta": (unknown("zeta", "first"), lambda g, x, y: -g * x * functions.zeta(x + 1, y)),
    # `logsumexp` sums the largest terms in the real part, and the others in the imaginary part.
    "split_exp": (lambda g, x, y: _through_split(g, x) * y, _through_split),
    "log_of_split": (lambda g, x: g / (ops.real(x) + ops.imag(x)) * (1 + 1j),),
}
for _name, _rules in (RULES | DISTRIBUTIONS | _ROWS).items():
    define_row(_name, _rules)
for _name, _rules in (RULES | DISTRIBUTIONS).items():
    setattr(functions, _name, _operation(_name, *_rules))
functions.digamma = functions.psi

_leaky_relu = _operation("leaky_relu", *_ROWS["leaky_relu"])
_gelu = _operation("gelu", *_ROWS["gelu"])
_gelu_approximated = _operation("gelu", *_ROWS["gelu_tanh"])
_softmax = _operation(
    "softmax", lambda g, out, axis: out * (g - ops.sum(g * out, axis=axis, keepdims=True))
)
_log_softmax = _operation(
    "log_softmax", lambda g, out, axis: g - ops.exp(out) * ops.sum(g, axis=axis, keepdims=True)
)
_logsumexp = _operation("logsumexp", log_sum_rule)


@defines(functions)
def leaky_relu(x: Tensor, /, negative_slope: float = 0.01) -> Tensor:
    return _leaky_relu(x, negative_slope)


@defines(functions)
def gelu(x: Tensor, /, approximate: str = "none") -> Tensor:
    return (_gelu if approximate == "none" else _gelu_approximated)(x, approximate=approximate)


@defines(functions)
def softmax(x: Tensor, /, axis: Any = None) -> Tensor:
    return _softmax(x, axis=axis)


@defines(functions)
def log_softmax(x: Tensor, /, axis: Any = None) -> Tensor:
    return _log_softmax(x, axis=axis)


@defines(functions)
def logsumexp(x: Tensor, /, axis: Any = None, *, keepdims: bool = False) -> Tensor:
    return _logsumexp(x, axis=axis, keepdims=keepdims)
