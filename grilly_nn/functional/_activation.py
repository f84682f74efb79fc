"""Activations. With `inplace=True` the result is written to the input, which is returned."""

import warnings
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly.array import special
from grilly_nn._runtime._naming import public
from grilly_nn._tensor import pointwise, reductions
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor, full_precision, lower_precision
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.autograd._primitive import GradientRule, ops, primitive
from grilly_nn.autograd._tensor import Operation
from grilly_nn.functional._operands import applied, as_input, floating_input, rounded_once

_SELU_ALPHA = 1.6732632423543772
_SELU_SCALE = 1.0507009873554805


def _activation(name: str, formula: Callable[..., Any], rule: GradientRule) -> Operation:
    """One node that keeps only the input, where a composition would keep every step."""
    return primitive(name, rounded_once(formula), rule, wide=True)


def _ramp(x: Any) -> Any:
    return xp.clip(x + 3, 0, 6) / 6


def _exponential_rule(g: Tensor, x: Tensor, alpha: float, scale: float, rate: float) -> Any:
    # The branch that is not taken must stay finite, or its own derivative would be NaN.
    exponent = ops.where(x > 0, 0, x) * rate
    return g * ops.where(x > 0, scale, ops.exp(exponent) * (alpha * scale * rate))


_exponential = _activation(
    "elu",
    lambda x, alpha, scale, rate: xp.where(x > 0, x, alpha * xp.expm1(x * rate)) * scale,
    _exponential_rule,
)
_hardtanh = primitive(
    "hardtanh",
    lambda x, low, high: xp.clip(x, low, high),
    lambda g, out, low, high: ops.where((out <= low) | (out >= high), 0, g),
)
_hardsigmoid = _activation("hardsigmoid", _ramp, lambda g, x: ops.where(abs(x) < 3, g / 6, 0))
_hardswish = _activation(
    "hardswish",
    lambda x: x * _ramp(x),
    lambda g, x: ops.where(x <= -3, 0, ops.where(x < 3, g * (x / 3 + 0.5), g)),
)
_softplus = _activation(
    "softplus",
    lambda x, beta, limit: xp.where(x * beta > limit, x, special.softplus(x * beta) / beta),
    lambda g, x, beta, limit: ops.where(x * beta > limit, g, g * ops.special.expit(x * beta)),
)
_threshold = primitive(
    "threshold",
    lambda x, limit, value: xp.where(x <= limit, value, x),
    lambda g, x, limit: ops.where(x <= limit, 0, g),
)
_shrink = _activation(
    "shrink",
    lambda x, limit, shift: xp.where(abs(x) <= limit, 0, x - xp.sign(x) * shift),
    lambda g, x, limit: ops.where(abs(x) <= limit, 0, g),
)
_gcu = _activation("gcu", lambda x: x * xp.cos(x), lambda g, x: g * (ops.cos(x) - x * ops.sin(x)))
_prelu = primitive(
    "prelu",
    special.leaky_relu,
    lambda g, x, y: ops.where(x > 0, g, g * y),
    lambda g, x: ops.where(x > 0, 0, g * x),
    wide=True,
)
_glu = primitive(
    "glu",
    rounded_once(lambda x, y: x * special.expit(xp.astype(y, x.dtype, copy=False))),
    lambda g, y: g * ops.special.expit(y),
    lambda g, x, y: g * x * ops.special.expit(y) * ops.special.expit(-y),
    wide=True,
)
_swiglu = primitive(
    "swiglu",
    rounded_once(lambda x, y: x * special.silu(xp.astype(y, x.dtype, copy=False))),
    lambda g, y: g * ops.special.silu(y),
    lambda g, x, y: g * x * ops.special.expit(y) * (1 + y * ops.special.expit(-y)),
    wide=True,
)


@public("grilly_nn.functional")
def relu(input: Any, inplace: bool = False) -> Tensor:
    """`max(input, 0)`."""
    return applied(pointwise.relu, as_input(input), inplace)


def relu_(input: Any) -> Tensor:
    """`relu`, in place."""
    return relu(input, True)


def hardtanh(
    input: Any, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
) -> Tensor:
    """`input` limited to a range. The gradient at its ends is zero."""
    if min_val > max_val:
        raise ValueError(f"hardtanh: min_val {min_val} is greater than max_val {max_val}")
    x = as_input(input)
    if not x.is_floating_point():
        min_val, max_val = int(min_val), int(max_val)
    return applied(_hardtanh, x, inplace, low=min_val, high=max_val)


def hardtanh_(input: Any, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """`hardtanh`, in place."""
    return hardtanh(input, min_val, max_val, True)


def relu6(input: Any, inplace: bool = False) -> Tensor:
    """`min(max(input, 0), 6)`."""
    return hardtanh(input, 0, 6, inplace)


def leaky_relu(input: Any, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """`input`, times `negative_slope` where it is negative."""
    x = floating_input("leaky_relu", input)
    return applied(ops.special.leaky_relu, x, inplace, negative_slope=negative_slope)


def leaky_relu_(input: Any, negative_slope: float = 0.01) -> Tensor:
    """`leaky_relu`, in place."""
    return leaky_relu(input, negative_slope, True)


def rrelu(
    input: Any,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """`leaky_relu` with a random slope for each element; outside training, with their mean."""
    if not lower <= upper:
        raise RuntimeError(f"rrelu: lower {lower} is greater than upper {upper}")
    if not training:
        return leaky_relu(input, (lower + upper) / 2, inplace)
    x = floating_input("rrelu", input)
    return applied(_prelu, x, inplace, x.new_empty(x.shape).uniform_(lower, upper))


def rrelu_(
    input: Any, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False
) -> Tensor:
    """`rrelu`, in place."""
    return rrelu(input, lower, upper, training, True)


def prelu(input: Any, weight: Any) -> Tensor:
    """`leaky_relu` with a learned slope: one for all, or one for each channel of axis 1."""
    weight = floating_input("prelu", weight)
    x, weight = lower_precision(as_operand(input, weight), weight)
    channels = x.shape[1] if x.ndim > 1 else 1
    if weight.ndim > 1 or weight.numel() not in (1, channels):
        raise RuntimeError(f"prelu: a weight of shape {weight.shape} for {channels} channels")
    if x.dtype != weight.dtype:
        raise RuntimeError(f"prelu: the input is {x.dtype} but the weight is {weight.dtype}")
    return _prelu(x, weight.reshape((-1, *(1,) * (x.ndim - 2)) if x.ndim else ()))


def elu(input: Any, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`input` where it is positive, else `alpha * (exp(input) - 1)`."""
    return applied(
        _exponential, floating_input("elu", input), inplace, alpha=alpha, scale=1, rate=1
    )


def elu_(input: Any, alpha: float = 1.0) -> Tensor:
    """`elu`, in place."""
    return elu(input, alpha, True)


def selu(input: Any, inplace: bool = False) -> Tensor:
    """`1.0507 * elu(input, 1.6733)`, which keeps a mean of zero and a variance of one."""
    x = floating_input("selu", input)
    return applied(_exponential, x, inplace, alpha=_SELU_ALPHA, scale=_SELU_SCALE, rate=1)


def selu_(input: Any) -> Tensor:
    """`selu`, in place."""
    return selu(input, True)


def celu_(input: Any, alpha: float = 1.0) -> Tensor:
    """`celu`, in place."""
    return celu(input, alpha, True)


def celu(input: Any, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`input` where it is positive, else `alpha * (exp(input / alpha) - 1)`."""
    if alpha == 0:
        raise RuntimeError("celu: alpha cannot be zero")
    x = floating_input("celu", input)
    return applied(_exponential, x, inplace, alpha=alpha, scale=1, rate=1 / alpha)


@public("grilly_nn.functional")
@with_out
def gelu(input: Any, approximate: str = "none") -> Tensor:
    """`input` times its normal distribution function, or with "tanh" the usual approximation."""
    if approximate not in ("none", "tanh"):
        raise RuntimeError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    result: Tensor = ops.special.gelu(floating_input("gelu", input), approximate)
    return result


def silu(input: Any, inplace: bool = False) -> Tensor:
    """`input * sigmoid(input)`."""
    return applied(ops.special.silu, floating_input("silu", input), inplace)


def mish(input: Any, inplace: bool = False) -> Tensor:
    """`input * tanh(softplus(input))`."""
    return applied(ops.special.mish, floating_input("mish", input), inplace)


def sigmoid(input: Any) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return pointwise.sigmoid(as_input(input))


@with_out
def logsigmoid(input: Any) -> Tensor:
    """`log(sigmoid(input))`, without underflow."""
    result: Tensor = ops.special.log_expit(floating_input("logsigmoid", input))
    return result


def tanh(input: Any) -> Tensor:
    """The hyperbolic tangent."""
    return pointwise.tanh(as_input(input))


def tanhshrink(input: Any) -> Tensor:
    """`input - tanh(input)`."""
    result: Tensor = in_float32(lambda x: x - tanh(x), as_input(input))
    return result


@with_out
def softplus(input: Any, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input > threshold`."""
    (x,) = full_precision(floating_input("softplus", input))
    return _softplus(x, beta=beta, limit=threshold)


def softsign(input: Any) -> Tensor:
    """`input / (1 + abs(input))`."""
    result: Tensor = ops.special.softsign(floating_input("softsign", input))
    return result


def hardsigmoid(input: Any, inplace: bool = False) -> Tensor:
    """`relu6(input + 3) / 6`."""
    return applied(_hardsigmoid, floating_input("hardsigmoid", input), inplace)


def hardswish(input: Any, inplace: bool = False) -> Tensor:
    """`input * hardsigmoid(input)`."""
    return applied(_hardswish, floating_input("hardswish", input), inplace)


def threshold(input: Any, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`input` where it is above `threshold`, else `value`."""
    x = floating_input("threshold", input)
    return applied(_threshold, x, inplace, limit=threshold, value=value)


def threshold_(input: Any, threshold: float, value: float) -> Tensor:
    """`threshold`, in place."""
    return applied(
        _threshold, floating_input("threshold", input), True, limit=threshold, value=value
    )


@with_out
def hardshrink(input: Any, lambd: float = 0.5) -> Tensor:
    """`input`, or zero where it is within `lambd` of zero."""
    return _shrink(floating_input("hardshrink", input), limit=lambd, shift=0)


@with_out
def softshrink(input: Any, lambd: float = 0.5) -> Tensor:
    """`input` moved toward zero by `lambd`, and no further than zero."""
    if lambd < 0:
        raise RuntimeError(f"softshrink: lambd cannot be negative, but is {lambd}")
    return _shrink(floating_input("softshrink", input), limit=lambd, shift=lambd)


def gcu(input: Any) -> Tensor:
    """The growing cosine unit, `input * cos(input)`."""
    return _gcu(floating_input("gcu", input))


def roswish(input: Any, alpha: Any = 1.0, beta: Any = 1.0) -> Tensor:
    """`(input + alpha) * sigmoid(beta * input) - alpha / 2`, for numbers or tensors."""
    x = floating_input("roswish", as_operand(input, alpha) if isinstance(alpha, Tensor) else input)
    result: Tensor = in_float32(_roswish, x, alpha, beta)
    return result


def _roswish(x: Tensor, alpha: Any, beta: Any) -> Any:
    # `sigmoid(y) - 1/2` is `tanh(y / 2) / 2`, which keeps its digits near zero.
    scaled = x * beta
    return x * sigmoid(scaled) + tanh(scaled / 2) * alpha / 2


def _halves(name: str, input: Any, dim: int) -> tuple[Tensor, Tensor]:
    x = floating_input(name, input)
    if x.ndim == 0 or x.size(dim) % 2:
        raise RuntimeError(f"{name}: dimension {dim} of shape {x.shape} must be even to be halved")
    first, second = x.split([x.size(dim) // 2] * 2, dim)
    return first, second


def glu(input: Any, dim: int = -1) -> Tensor:
    """`a * sigmoid(b)`, for the halves `a` and `b` of a dimension."""
    return _glu(*_halves("glu", input, dim))


def swiglu(input: Any, dim: int = -1) -> Tensor:
    """`a * silu(b)`, for the halves `a` and `b` of a dimension."""
    return _swiglu(*_halves("swiglu", input, dim))


def _softmax_operands(name: str, input: Any, dim: int | None, dtype: Any) -> tuple[Tensor, int]:
    x = as_input(input) if dtype is None else as_tensor(input, dtype)
    if dim is None:
        dim = 0 if x.ndim in (0, 1, 3) else 1
        warnings.warn(f"{name}: no dim was given, so it is {dim}", UserWarning, stacklevel=3)
    return x, dim


def softmax(input: Any, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """`exp(input)` scaled to add up to one along `dim`. float32 within `autocast`."""
    result: Tensor = reductions.softmax(*_softmax_operands("softmax", input, dim, dtype), dtype)
    return result


def softmin(input: Any, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """`softmax(-input)`."""
    x, dim = _softmax_operands("softmin", input, dim, dtype)
    return softmax(-x, dim, dtype=dtype)


def log_softmax(input: Any, dim: int | None = None, *, dtype: Any = None) -> Tensor:
    """`log(softmax(input))`, without underflow."""
    x, dim = _softmax_operands("log_softmax", input, dim, dtype)
    result: Tensor = reductions.log_softmax(x, dim, dtype)
    return result
