"""The elementwise ufuncs, under the standard's names and NumPy's."""

from collections.abc import Callable

import numpy as np

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array
from grilly.array._math import _elementwise
from grilly.array._ufuncs._ufunc import ufunc

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_count",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "cbrt",
    "ceil",
    "conj",
    "conjugate",
    "copysign",
    "cos",
    "cosh",
    "deg2rad",
    "degrees",
    "divide",
    "divmod",
    "equal",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "float_power",
    "floor",
    "floor_divide",
    "fmax",
    "fmin",
    "fmod",
    "frexp",
    "gcd",
    "greater",
    "greater_equal",
    "heaviside",
    "hypot",
    "invert",
    "isfinite",
    "isinf",
    "isnan",
    "lcm",
    "ldexp",
    "left_shift",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "mod",
    "modf",
    "multiply",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "power",
    "rad2deg",
    "radians",
    "reciprocal",
    "remainder",
    "right_shift",
    "rint",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "spacing",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
]


def _ufunc(plain: Callable[..., Array], numpy_name: str = "") -> ufunc[Array]:
    name = plain.__name__
    return ufunc(getattr(np, numpy_name or name), OPERATIONS[name], plain.__doc__, name)


def _divmod(x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """`x1 // x2` and `x1 % x2`, element by element, after broadcasting and promotion."""
    return _elementwise.floor_divide(x1, x2), _elementwise.remainder(x1, x2)


def _frexp(x: ArrayLike) -> tuple[Array, Array]:
    """Significands from 0.5 up to 1 in size, and int32 exponents of two, that make up `x`."""
    x = as_array(x)
    return OPERATIONS["frexp"](x), OPERATIONS["frexp_exponent"](x)


def _modf(x: ArrayLike) -> tuple[Array, Array]:
    """The fractional and the integer parts of `x`, as floats with its sign."""
    x = as_array(x)
    return OPERATIONS["modf"](x), OPERATIONS["modf_integer"](x)


divmod = ufunc(np.divmod, _divmod, _divmod.__doc__)
frexp = ufunc(np.frexp, _frexp, _frexp.__doc__)
modf = ufunc(np.modf, _modf, _modf.__doc__)

deg2rad = _ufunc(_elementwise.radians, "deg2rad")
rad2deg = _ufunc(_elementwise.degrees, "rad2deg")

abs = absolute = _ufunc(_elementwise.abs)
acos = arccos = _ufunc(_elementwise.acos)
acosh = arccosh = _ufunc(_elementwise.acosh)
add = _ufunc(_elementwise.add)
arcsin = asin = _ufunc(_elementwise.asin)
arcsinh = asinh = _ufunc(_elementwise.asinh)
arctan = atan = _ufunc(_elementwise.atan)
arctan2 = atan2 = _ufunc(_elementwise.atan2)
arctanh = atanh = _ufunc(_elementwise.atanh)
bitwise_and = _ufunc(_elementwise.bitwise_and)
bitwise_count = _ufunc(_elementwise.bitwise_count)
bitwise_invert = bitwise_not = invert = _ufunc(_elementwise.bitwise_invert)
bitwise_left_shift = left_shift = _ufunc(_elementwise.bitwise_left_shift)
bitwise_or = _ufunc(_elementwise.bitwise_or)
bitwise_right_shift = right_shift = _ufunc(_elementwise.bitwise_right_shift)
bitwise_xor = _ufunc(_elementwise.bitwise_xor)
cbrt = _ufunc(_elementwise.cbrt)
ceil = _ufunc(_elementwise.ceil)
conj = conjugate = _ufunc(_elementwise.conj)
copysign = _ufunc(_elementwise.copysign)
cos = _ufunc(_elementwise.cos)
cosh = _ufunc(_elementwise.cosh)
degrees = _ufunc(_elementwise.degrees)
divide = true_divide = _ufunc(_elementwise.divide)
equal = _ufunc(_elementwise.equal)
exp = _ufunc(_elementwise.exp)
exp2 = _ufunc(_elementwise.exp2)
expm1 = _ufunc(_elementwise.expm1)
fabs = _ufunc(_elementwise.fabs)
float_power = _ufunc(_elementwise.float_power)
floor = _ufunc(_elementwise.floor)
floor_divide = _ufunc(_elementwise.floor_divide)
fmax = _ufunc(_elementwise.fmax)
fmin = _ufunc(_elementwise.fmin)
fmod = _ufunc(_elementwise.fmod)
gcd = _ufunc(_elementwise.gcd)
greater = _ufunc(_elementwise.greater)
greater_equal = _ufunc(_elementwise.greater_equal)
heaviside = _ufunc(_elementwise.heaviside)
hypot = _ufunc(_elementwise.hypot)
isfinite = _ufunc(_elementwise.isfinite)
isinf = _ufunc(_elementwise.isinf)
isnan = _ufunc(_elementwise.isnan)
lcm = _ufunc(_elementwise.lcm)
ldexp = _ufunc(_elementwise.ldexp)
less = _ufunc(_elementwise.less)
less_equal = _ufunc(_elementwise.less_equal)
log = _ufunc(_elementwise.log)
log10 = _ufunc(_elementwise.log10)
log1p = _ufunc(_elementwise.log1p)
log2 = _ufunc(_elementwise.log2)
logaddexp = _ufunc(_elementwise.logaddexp)
logaddexp2 = _ufunc(_elementwise.logaddexp2)
logical_and = _ufunc(_elementwise.logical_and)
logical_not = _ufunc(_elementwise.logical_not)
logical_or = _ufunc(_elementwise.logical_or)
logical_xor = _ufunc(_elementwise.logical_xor)
maximum = _ufunc(_elementwise.maximum)
minimum = _ufunc(_elementwise.minimum)
multiply = _ufunc(_elementwise.multiply)
negative = _ufunc(_elementwise.negative)
nextafter = _ufunc(_elementwise.nextafter)
not_equal = _ufunc(_elementwise.not_equal)
positive = _ufunc(_elementwise.positive)
pow = power = _ufunc(_elementwise.pow)
radians = _ufunc(_elementwise.radians)
reciprocal = _ufunc(_elementwise.reciprocal)
mod = remainder = _ufunc(_elementwise.remainder)
rint = _ufunc(_elementwise.rint)
sign = _ufunc(_elementwise.sign)
signbit = _ufunc(_elementwise.signbit)
sin = _ufunc(_elementwise.sin)
sinh = _ufunc(_elementwise.sinh)
spacing = _ufunc(_elementwise.spacing)
sqrt = _ufunc(_elementwise.sqrt)
square = _ufunc(_elementwise.square)
subtract = _ufunc(_elementwise.subtract)
tan = _ufunc(_elementwise.tan)
tanh = _ufunc(_elementwise.tanh)
trunc = _ufunc(_elementwise.trunc)
