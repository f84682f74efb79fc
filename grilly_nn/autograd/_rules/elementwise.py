"""Gradient rules of the elementwise functions.

For complex numbers the gradient is PyTorch's: `g` times the conjugate of the derivative.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import HALVES, float32
from grilly_nn.autograd._composition import defines
from grilly_nn.autograd._primitive import GradientRule, ops, parameters_of, primitive
from grilly_nn.autograd._rules.helpers import conjugate as conj
from grilly_nn.autograd._tape.table import Gradient, define
from grilly_nn.autograd._tensor import Array, Tensor, unwrapped


def zero(g: Tensor) -> Any:
    return ops.zeros_like(g)


def over(numerator: Any, denominator: Tensor) -> Any:
    """The quotient, or zero where the denominator is zero, in every order of derivative."""
    vanishes = denominator == 0
    return ops.where(vanishes, 0, numerator / ops.where(vanishes, 1, denominator))


def _sign(g: Tensor, x: Tensor) -> Any:
    if not x.is_complex():
        return zero(g)
    return over(g - conj(g) * ops.square(ops.sign(x)), 2 * ops.abs(x))


def _power_base(g: Tensor, x: Tensor, y: Any) -> Any:
    if isinstance(y, Tensor):
        return ops.where(y == 0, 0, g * conj(y * x ** (y - 1)))
    if y == 0:
        return zero(g)
    return g * conj(y * (x if y == 2 else x ** (y - 1)))


def _power_exponent(g: Tensor, x: Any, y: Tensor, out: Tensor) -> Any:
    x = ops.asarray(x, dtype=out.dtype, device=out.device)
    # Zero to a positive power is zero, whatever the power.
    flat = (x == 0) & (ops.real(y) >= 0)
    return g * conj(out * ops.log(ops.where(flat, 1, x)))


def _share(g: Tensor, loses: Tensor, ties: Tensor) -> Any:
    return ops.where(loses, 0, ops.where(ties, g * 0.5, g))


def _weight(x: Any, y: Any) -> Any:
    """`exp(x) / (exp(x) + exp(y))`."""
    return 1 / (1 + ops.exp(y - x))


def _through_ldexp(g: Tensor, y: Any) -> Any:
    return ops.ldexp(g, ops.astype(y, xp.int32) if isinstance(y, Tensor) else y)


def _same_sign(g: Tensor, x: Tensor, out: Tensor) -> Any:
    return g * ops.sign(x) * ops.sign(out)


RULES: dict[str, tuple[GradientRule | None, ...]] = {
    "abs": (lambda g, x: g * ops.sign(x),),
    "acos": (lambda g, x: -g / conj(ops.sqrt((1 - x) * (1 + x))),),
    "acosh": (lambda g, x: g / conj(ops.sqrt(x - 1) * ops.sqrt(x + 1)),),
    "add": (lambda g: g, lambda g: g),
    "asin": (lambda g, x: g / conj(ops.sqrt((1 - x) * (1 + x))),),
    "asinh": (lambda g, x: g / conj(ops.sqrt(x * x + 1)),),
    "atan": (lambda g, x: g / conj(x * x + 1),),
    "atan2": (
        lambda g, x, y: over(g * y, x * x + y * y),
        lambda g, x, y: over(-g * x, x * x + y * y),
    ),
    "atanh": (lambda g, x: g / conj((1 - x) * (1 + x)),),
    "cbrt": (lambda g, out: g / (3 * out * out),),
    "ceil": (zero,),
    "conj": (lambda g: conj(g),),
    "copysign": (_same_sign, zero),
    "cos": (lambda g, x: -g * conj(ops.sin(x)),),
    "cosh": (lambda g, x: g * conj(ops.sinh(x)),),
    "degrees": (lambda g: g * (180 / math.pi),),
    "divide": (lambda g, y: g / conj(y), lambda g, x, y: -g * conj(x / y / y)),
    "exp": (lambda g, out: g * conj(out),),
    "exp2": (lambda g, out: g * conj(out) * math.log(2),),
    "expm1": (lambda g, x: g * conj(ops.exp(x)),),
    "fabs": (lambda g, x: g * ops.sign(x),),
    "float_power": (_power_base, _power_exponent),
    "floor": (zero,),
    "floor_divide": (zero, zero),
    "fmax": (
        lambda g, x, y: _share(g, (x < y) | ops.isnan(x), x == y),
        lambda g, x, y: _share(g, (y < x) | ops.isnan(y), x == y),
    ),
    "fmin": (
        lambda g, x, y: _share(g, (x > y) | ops.isnan(x), x == y),
        lambda g, x, y: _share(g, (y > x) | ops.isnan(y), x == y),
    ),
    "fmod": (lambda g: g, lambda g, x, y, out: g * ops.round((out - x) / y)),
    "heaviside": (zero, lambda g, x: ops.where(x == 0, g, 0)),
    "hypot": (lambda g, x, out: over(g * x, out), lambda g, y, out: over(g * y, out)),
    "ldexp": (_through_ldexp, None),
    "log": (lambda g, x: g / conj(x),),
    "log10": (lambda g, x: g / conj(x * math.log(10)),),
    "log1p": (lambda g, x: g / conj(x + 1),),
    "log2": (lambda g, x: g / conj(x * math.log(2)),),
    "logaddexp": (lambda g, x, y: g * _weight(x, y), lambda g, x, y: g * _weight(y, x)),
    "logaddexp2": (
        lambda g, x, y: g / (1 + ops.exp2(y - x)),
        lambda g, x, y: g / (1 + ops.exp2(x - y)),
    ),
    "maximum": (
        lambda g, x, y: _share(g, x < y, x == y),
        lambda g, x, y: _share(g, y < x, x == y),
    ),
    "minimum": (
        lambda g, x, y: _share(g, x > y, x == y),
        lambda g, x, y: _share(g, y > x, x == y),
    ),
    "multiply": (lambda g, y: g * conj(y), lambda g, x: g * conj(x)),
    "negative": (lambda g: -g,),
    "nextafter": (lambda g: g, zero),
    "positive": (lambda g: g,),
    "pow": (_power_base, _power_exponent),
    "radians": (lambda g: g * (math.pi / 180),),
    "reciprocal": (lambda g, out: -g * conj(out * out),),
    "remainder": (lambda g: g, lambda g, x, y: -g * (x // y)),
    "rint": (zero,),
    "round": (zero,),
    "sign": (_sign,),
    "sin": (lambda g, x: g * conj(ops.cos(x)),),
    "sinh": (lambda g, x: g * conj(ops.cosh(x)),),
    "spacing": (zero,),
    "sqrt": (lambda g, out: g / conj(2 * out),),
    "square": (lambda g, x: g * conj(2 * x),),
    "subtract": (lambda g: g, lambda g: -g),
    "tan": (lambda g, out: g * conj(1 + out * out),),
    "tanh": (lambda g, out: g * conj(1 - out * out),),
    "trunc": (zero,),
    "where": (None, lambda g, x: ops.where(x, g, 0), lambda g, x: ops.where(x, 0, g)),
}
# These are no functions of the namespace: a cast, and the outputs of `frexp` and `modf`.
_ONLY_HEARD: dict[str, tuple[GradientRule | None, ...]] = {
    "copy": (lambda g: g,),
    "frexp": (lambda g, x: ops.ldexp(g, -ops.frexp(x)[1]),),
    "modf": (lambda g: g,),
    "modf_integer": (zero,),
}
# Their rules only pass the gradient on or drop it, which needs no more than its own precision.
_EXACT = {
    *("add", "ceil", "copy", "floor", "negative", "positive", "round", "subtract", "trunc", "where")
}
_ARITHMETIC = {"add", "divide", "floor_divide", "multiply", "pow", "remainder", "subtract"}


def _keeping_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy rounds a Python number to the 16 bits of the other operand. Here it stays float32."""

    def compute(x: Any, y: Any) -> Any:
        if type(y) in (float, int) and type(x) is Array and x.dtype in HALVES:
            return xp.astype(function(xp.astype(x, float32), y), x.dtype)
        if type(x) in (float, int) and type(y) is Array and y.dtype in HALVES:
            return xp.astype(function(x, xp.astype(y, float32)), y.dtype)
        return function(x, y)

    return compute


def _on_arrays(rule: GradientRule, is_exact: bool) -> Gradient:
    def gradient(g: Array, *values: Any) -> Array:
        if not is_exact and g.dtype in HALVES:
            g = g.astype(float32)
        real = g.real.dtype if g.dtype.kind == "c" else g.dtype

        def operand(x: Any) -> Any:
            if type(x) is not Array:
                return x.item()
            return Tensor(
                x if is_exact or x.dtype == real or x.dtype.kind == "c" else x.astype(real)
            )

        result: Array = unwrapped(rule(Tensor(g), *map(operand, values)))
        if is_exact or Array not in map(type, values):
            return result
        # What `where` or an assignment has dropped must not come back as zero times infinity.
        return xp.where(xp.isnan(result) & (g == 0), 0, result)

    return Gradient(gradient, parameters_of(rule))


def define_row(name: str, rules: Sequence[GradientRule | None]) -> None:
    """Gives tapes the rules of an elementwise operation."""
    gradients = {
        operand: _on_arrays(rule, name in _EXACT)
        for operand, rule in zip("xyz", rules, strict=False)
        if rule is not None and rule is not zero
    }
    define(name, "x y z", **gradients)


for _name, _rules in (RULES | _ONLY_HEARD).items():
    define_row(_name, _rules)
for _name, _rules in RULES.items():
    _forward = _keeping_numbers(getattr(xp, _name)) if _name in _ARITHMETIC else getattr(xp, _name)
    setattr(ops, _name, primitive(_name, _forward, *_rules, wide=_name not in _EXACT))

_where = ops.where
_real = primitive("real", xp.real, lambda g: g, view=True)
_imag = primitive("imag", xp.imag, lambda g: g * 1j, view=True)
# At a bound the gradient goes to the value, as in PyTorch, where `maximum` would share it.
_at_least = primitive(
    "clip",
    lambda x, y: xp.clip(x, min=y),
    lambda g, x, y: ops.where(x >= y, g, 0),
    lambda g, x, y: ops.where(x < y, g, 0),
)
_at_most = primitive(
    "clip",
    lambda x, y: xp.clip(x, max=y),
    lambda g, x, y: ops.where(x <= y, g, 0),
    lambda g, x, y: ops.where(x > y, g, 0),
)


@defines(ops)
def where(condition: Any, x1: Any, x2: Any, /) -> Any:
    return _where(condition, x1, x2)


@defines(ops)
def real(x: Tensor, /) -> Tensor:
    x = ops.asarray(x)
    return _real(x) if x.is_complex() else x


@defines(ops)
def imag(x: Tensor, /) -> Tensor:
    x = ops.asarray(x)
    return _imag(x) if x.is_complex() else Tensor(xp.imag(unwrapped(x)))


@defines(ops)
def clip(x: Tensor, /, min: Any = None, max: Any = None) -> Any:
    if min is None and max is None:
        return ops.asarray(x, copy=True)
    x = x if min is None else _at_least(x, min)
    return x if max is None else _at_most(x, max)
