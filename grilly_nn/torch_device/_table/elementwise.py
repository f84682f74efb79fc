"""Arithmetic, comparisons and special functions, element by element."""

import math
import operator
from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly.array import special
from grilly_nn._runtime._dtypes import INEXACT, complex_of
from grilly_nn.torch_device._dtypes import cast, converted, result_type
from grilly_nn.torch_device._table.defining import (
    Function,
    Layout,
    define,
    defines,
    on_tensors,
    pointwise,
    promoting,
)

_SAME_NAMES = """acos acosh asin asinh atan atanh cos cosh exp exp2 expm1 log log10 log1p log2
    reciprocal sin sinh sqrt tan tanh"""
_SAME_EXACT_NAMES = """ceil floor trunc isnan isinf isposinf isneginf signbit logical_not
    logical_and logical_or logical_xor"""
_SPECIAL: dict[str, Function] = {
    "erf": special.erf,
    "erfc": special.erfc,
    "erfinv": special.erfinv,
    "digamma": special.psi,
    "lgamma": special.gammaln,
    "i0": special.i0,
    "special_i0e": special.i0e,
    "special_i1": special.i1,
    "special_i1e": special.i1e,
    "special_entr": special.entr,
    "special_erfcx": special.erfcx,
    "special_ndtri": special.ndtri,
    "special_log_ndtr": special.log_ndtr,
    "special_bessel_j0": special.j0,
    "special_bessel_j1": special.j1,
    "special_bessel_y0": special.y0,
    "special_bessel_y1": special.y1,
    "sinc": xp.sinc,
    "rsqrt": lambda x: 1 / xp.sqrt(x) if x.dtype.kind == "c" else special.rsqrt(x),
    "sigmoid": lambda x: 1 / (1 + xp.exp(-x)) if x.dtype.kind == "c" else special.expit(x),
}
_FLOATING_PAIRS: dict[str, Function] = {
    "atan2": xp.atan2,
    "copysign": xp.copysign,
    "hypot": xp.hypot,
    "logaddexp": xp.logaddexp,
    "logaddexp2": xp.logaddexp2,
    "igamma": special.gammainc,
    "igammac": special.gammaincc,
    "special_zeta": special.zeta,
    "xlogy": special.xlogy,
    "special_xlog1py": special.xlog1py,
    "div.Tensor div.Scalar": operator.truediv,
}
_EXACT_PAIRS: dict[str, Function] = {
    "maximum": xp.maximum,
    "minimum": xp.minimum,
    "fmax": xp.fmax,
    "fmin": xp.fmin,
    "nextafter": xp.nextafter,
    "gcd": xp.gcd,
    "lcm": xp.lcm,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_left_shift __lshift__": operator.lshift,
    "bitwise_right_shift __rshift__": operator.rshift,
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}
_UNPROMOTED: dict[str, Function] = {
    "abs": xp.abs,
    "neg": operator.neg,
    "bitwise_not": operator.invert,
    "_conj_physical": xp.conj,
    **{name: getattr(xp, name) for name in _SAME_EXACT_NAMES.split()},
}
_POWERS: dict[float, Function] = {
    1: lambda x: x,
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    0.5: xp.sqrt,
    -0.5: _SPECIAL["rsqrt"],
    -1: lambda x: 1 / x,
    -2: lambda x: 1 / (x * x),
}

for _name in _SAME_NAMES.split():
    pointwise(_name, getattr(xp, _name), floating=True)
for _name, _function in _SPECIAL.items():
    pointwise(_name, _function, floating=True)
for _name, _function in _FLOATING_PAIRS.items():
    pointwise(_name, _function, 2, floating=True)
for _name, _function in _EXACT_PAIRS.items():
    pointwise(_name, _function, 2, wide=False)
for _name, _function in _UNPROMOTED.items():
    define(_name, _function, layout=Layout.ELEMENTWISE)


def _scaled(x: Any, factor: Any) -> Any:
    return x if factor == 1 else x * factor


def _add(x: Any, y: Any, alpha: Any = 1) -> Any:
    return x + (y if alpha == 1 else y * (alpha if x.dtype.kind != "b" else bool(alpha)))


def _subtract_from(x: Any, y: Any, alpha: Any = 1) -> Any:
    return y - _scaled(x, alpha)


@defines("sign sgn", layout=Layout.ELEMENTWISE)
def _sign(x: Any) -> Any:
    if x.dtype.kind == "c":
        return xp.sign(x)
    return x if x.dtype.kind == "b" else cast(x > 0, x.dtype) - cast(x < 0, x.dtype)


def _power(x: Any, y: Any) -> Any:
    if type(y) is not xp.ndarray:
        if x.dtype.kind in INEXACT and y in _POWERS:
            return _POWERS[y](x)
        if x.dtype.kind not in INEXACT and y < 0:
            raise RuntimeError("Integers to negative integer powers are not allowed.")
    return on_tensors(nn.pow)(x, y)


def _truncated_quotient(x: Any, y: Any) -> Any:
    floored = x // y
    if floored.dtype.kind in INEXACT:
        return xp.trunc(x / y)
    return floored + ((floored < 0) & (x % y != 0))


_QUOTIENTS = {
    None: promoting(operator.truediv, 2, floating=True),
    "floor": promoting(operator.floordiv, 2),
    "trunc": promoting(_truncated_quotient, 2),
}


@defines("div.Tensor_mode div.Scalar_mode", layout=Layout.ELEMENTWISE)
def _divide(x: Any, y: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode not in _QUOTIENTS:
        raise ValueError(f"rounding_mode must be None, 'floor' or 'trunc', not {rounding_mode!r}")
    return _QUOTIENTS[rounding_mode](x, y)


def _clamp(x: Any, low: Any = None, high: Any = None) -> Any:
    if low is None and high is None:
        raise ValueError("at least one of min and max must be given")
    x = x if low is None else xp.maximum(x, low)
    return x if high is None else xp.minimum(x, high)


def _lerp(start: Any, end: Any, weight: Any) -> Any:
    span = end - start
    if type(weight) is not xp.ndarray:
        return start + span * weight if abs(weight) < 0.5 else end - span * (1 - weight)
    return xp.where(abs(weight) < 0.5, start + span * weight, end - span * (1 - weight))


def _logit(x: Any, eps: float | None) -> Any:
    if eps is not None and eps >= 0:
        x = xp.where(x < eps, eps, xp.where(x > 1 - eps, 1 - eps, x))
    return special.logit(x)


@defines("where.self", layout=Layout.ELEMENTWISE)
def _where(condition: Any, x: Any, y: Any) -> Any:
    dtype = result_type((x, y))
    if type(x) is not xp.ndarray:
        x = xp.full((), converted(x, dtype), dtype=dtype)
    return xp.where(condition, cast(x, dtype), converted(y, dtype))


@defines("masked_fill")
def _masked_fill(x: Any, mask: Any, value: Any) -> Any:
    if mask.dtype.kind != "b":
        raise TypeError(f"the mask must be boolean, not {mask.dtype}")
    return xp.where(mask, converted(value, x.dtype), x)


@defines("complex", layout=Layout.ELEMENTWISE)
def _complex(real: Any, imaginary: Any) -> Any:
    """By its parts, since a product with `1j` would spread an infinity or a NaN to both."""
    pairs = xp.stack(xp.broadcast_arrays(real, imaginary), axis=-1).copy()
    if real.dtype != imaginary.dtype or real.dtype.kind != "f" or real.itemsize < 4:
        raise TypeError(f"needs float32 or float64 for both, not {real.dtype}, {imaginary.dtype}")
    return pairs.view(complex_of(real.dtype))[..., 0]


pointwise("add", _add, 2)
pointwise("sub", lambda x, y, alpha=1: x - _scaled(y, alpha), 2)
pointwise("rsub", _subtract_from, 2)
pointwise("mul", operator.mul, 2)
pointwise("pow", _power, 2)
pointwise("floor_divide", operator.floordiv, 2)
pointwise("remainder", operator.mod, 2)
pointwise("fmod", xp.fmod, 2)
pointwise("addcmul", lambda x, y, z, value=1: x + _scaled(y, value) * z, 3)
pointwise("addcdiv", lambda x, y, z, value=1: x + _scaled(y, value) / z, 3)
pointwise("lerp", _lerp, 3)
pointwise("clamp", _clamp, 3, wide=False)
pointwise("clamp_min", xp.maximum, 2, wide=False)
pointwise("clamp_max", xp.minimum, 2, wide=False)
pointwise("round", on_tensors(nn.round))
pointwise("frac", lambda x: x - xp.trunc(x))
pointwise("logit", _logit, floating=True)
pointwise("nan_to_num", on_tensors(lambda x, a, b, c: nn.nan_to_num(x, a or 0.0, b, c)), wide=False)
pointwise("polar", lambda size, angle: _complex(size * xp.cos(angle), size * xp.sin(angle)), 2)
pointwise(
    "angle",
    lambda x: xp.angle(x) if x.dtype.kind == "c" else xp.where(x < 0, math.pi, xp.sign(x) * 0),
    floating=True,
)
_polygamma = promoting(lambda x, order: special.polygamma(order, x), floating=True)
define("polygamma", lambda order, x: _polygamma(x, order), layout=Layout.ELEMENTWISE)
define("frexp", on_tensors(nn.frexp), layout=Layout.ELEMENTWISE)
define("equal", on_tensors(nn.equal))
