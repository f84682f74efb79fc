"""Elementwise functions. Each but `real` and `imag` returns a new array, pending on a Vulkan
device, and waits for nothing. The table in grilly/_ops/elementwise/operations.py defines them.

The namespace has them as ufunc objects, from `_ufuncs`; other modules call these plain forms.
Where the standard's special cases differ from NumPy's, the standard wins: see docs/accuracy.md.
"""

import builtins
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver

# A power of ten beyond every dtype.
_MOST_DIGITS = 309


def _unary(name: str, summary: str) -> Callable[[ArrayLike], Array]:
    operation = OPERATIONS[name]

    def function(x: ArrayLike, /) -> Array:
        return operation(x)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{summary}, element by element."
    return function


def _binary(name: str, summary: str) -> Callable[[ArrayLike, ArrayLike], Array]:
    operation = OPERATIONS[name]

    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        return operation(x1, x2)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{summary}, element by element, after broadcasting and promotion."
    return function


abs = _unary("abs", "The absolute value")
acos = _unary("acos", "The inverse cosine")
acosh = _unary("acosh", "The inverse hyperbolic cosine")
asin = _unary("asin", "The inverse sine")
asinh = _unary("asinh", "The inverse hyperbolic sine")
atan = _unary("atan", "The inverse tangent")
atanh = _unary("atanh", "The inverse hyperbolic tangent")
bitwise_count = _unary("bitwise_count", "The number of set bits in the absolute value")
bitwise_invert = _unary("bitwise_invert", "`~x`")
cbrt = _unary("cbrt", "The cube root")
ceil = _unary("ceil", "The least integer that is not below `x`")
conj = _unary("conj", "The complex conjugate")
cos = _unary("cos", "The cosine")
cosh = _unary("cosh", "The hyperbolic cosine")
degrees = _unary("degrees", "An angle in radians as degrees")
exp = _unary("exp", "`e ** x`")
exp2 = _unary("exp2", "`2 ** x`")
expm1 = _unary("expm1", "`exp(x) - 1`, accurate near zero")
fabs = _unary("fabs", "The absolute value as a float")
floor = _unary("floor", "The greatest integer that is not above `x`")
isfinite = _unary("isfinite", "Whether `x` is neither infinite nor NaN")
isinf = _unary("isinf", "Whether `x`, or a part of it, is infinite")
isnan = _unary("isnan", "Whether `x`, or a part of it, is NaN")
log = _unary("log", "The natural logarithm")
log10 = _unary("log10", "The logarithm to base 10")
log1p = _unary("log1p", "`log(1 + x)`, accurate near zero")
log2 = _unary("log2", "The logarithm to base 2")
logical_not = _unary("logical_not", "`not x`")
negative = _unary("negative", "`-x`")
positive = _unary("positive", "`+x`")
radians = _unary("radians", "An angle in degrees as radians")
reciprocal = _unary("reciprocal", "`1 / x`, truncated for integers as in NumPy")
rint = _unary("rint", "The nearest integer as a float, with ties to even")
sign = _unary("sign", "`x / abs(x)`, or zero for zero")
signbit = _unary("signbit", "Whether the sign bit is set")
sin = _unary("sin", "The sine")
sinh = _unary("sinh", "The hyperbolic sine")
spacing = _unary("spacing", "The step from `x` to its neighbour away from zero")
sqrt = _unary("sqrt", "The square root")
square = _unary("square", "`x * x`")
tan = _unary("tan", "The tangent")
tanh = _unary("tanh", "The hyperbolic tangent")
trunc = _unary("trunc", "The integer part")

add = _binary("add", "`x1 + x2`")
atan2 = _binary("atan2", "The angle of the point with ordinate `x1` and abscissa `x2`")
bitwise_and = _binary("bitwise_and", "`x1 & x2`")
bitwise_left_shift = _binary("bitwise_left_shift", "`x1 << x2`")
bitwise_or = _binary("bitwise_or", "`x1 | x2`")
bitwise_right_shift = _binary("bitwise_right_shift", "`x1 >> x2`")
bitwise_xor = _binary("bitwise_xor", "`x1 ^ x2`")
copysign = _binary("copysign", "`x1` with the sign of `x2`")
divide = _binary("divide", "`x1 / x2`")
equal = _binary("equal", "`x1 == x2`")
float_power = _binary("float_power", "`x1 ** x2` in the default float, or its complex dtype")
floor_divide = _binary(
    "floor_divide", "`x1 // x2` (unlike in NumPy, `x1 / x2` if either is infinite)"
)
fmax = _binary("fmax", "The larger, or the one that is not NaN")
fmin = _binary("fmin", "The smaller, or the one that is not NaN")
fmod = _binary("fmod", "The remainder with the sign of `x1`")
gcd = _binary("gcd", "The greatest common divisor")
greater = _binary("greater", "`x1 > x2`")
greater_equal = _binary("greater_equal", "`x1 >= x2`")
heaviside = _binary("heaviside", "0 where `x1` is negative, `x2` where it is zero, else 1")
hypot = _binary("hypot", "`sqrt(x1**2 + x2**2)`, without overflow on the way")
lcm = _binary("lcm", "The least common multiple")
ldexp = _binary("ldexp", "`x1 * 2 ** x2` for integers `x2`")
less = _binary("less", "`x1 < x2`")
less_equal = _binary("less_equal", "`x1 <= x2`")
logaddexp = _binary("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way")
logaddexp2 = _binary("logaddexp2", "`log2(2 ** x1 + 2 ** x2)`, without overflow on the way")
logical_and = _binary("logical_and", "`x1 and x2`")
logical_or = _binary("logical_or", "`x1 or x2`")
logical_xor = _binary("logical_xor", "Whether exactly one is true")
maximum = _binary("maximum", "The larger, or NaN if either is")
minimum = _binary("minimum", "The smaller, or NaN if either is")
multiply = _binary("multiply", "`x1 * x2`")
nextafter = _binary("nextafter", "The neighbour of `x1` in the direction of `x2`")
not_equal = _binary("not_equal", "`x1 != x2`")
pow = _binary("pow", "`x1 ** x2`")
remainder = _binary("remainder", "`x1 % x2`, with the sign of `x2`")
subtract = _binary("subtract", "`x1 - x2`")


def _one_limit(name: str, standard: ArrayLike | None, numpys: ArrayLike | None) -> Any:
    if standard is not None and numpys is not None:
        raise ValueError(f"clip: give {name} or a_{name}, not both")
    return numpys if standard is None else standard


@function
def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Any = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    casting: str = "same_kind",
) -> Array:
    """`x` limited to the range from `min` to `max`; None sets no limit. NaN in any gives NaN.

    `a_min` and `a_max` are NumPy's names for the limits.

    >>> clip(asarray([1, 5, 9]), 2, 6).tolist()
    [2, 5, 6]
    """
    x = as_array(x)
    min, max = _one_limit("min", min, a_min), _one_limit("max", max, a_max)
    # As in NumPy, a Python integer that lies beyond the dtype's range sets no limit.
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        min = None if isinstance(min, int) and min <= limits.min else min
        max = None if isinstance(max, int) and max >= limits.max else max
    are_numbers = type(min) in (int, float) and type(max) in (int, float)
    if are_numbers and x.dtype.kind == "f" and _host.is_large(x.device, x.size):
        return deliver("clip", _host.call(np.clip, x, min, max), out, casting)
    if min is None and max is None:
        x = OPERATIONS["copy"](x)
    x = x if min is None else maximum(x, min)
    return deliver("clip", x if max is None else minimum(x, max), out, casting)


def _round_integers(x: Array, step: int) -> Array:
    """To multiples of `step`, exactly: NumPy goes through float64."""
    wide = _dtypes.uint64 if x.dtype == _dtypes.uint64 else _dtypes.int64
    if step > np.iinfo(wide).max:
        return x * 0
    below, rest = floor_divide(cast(x, wide), step), remainder(cast(x, wide), step)
    goes_up = (rest > step // 2) | ((rest == step // 2) & (below & 1 == 1))
    return cast((below + goes_up) * step, x.dtype)


def _round_to(x: Array, decimals: int) -> Array:
    nearest = OPERATIONS["round"]
    if x.dtype.kind == "b":
        x = cast(x, _dtypes.float16)
    if decimals == 0 or (x.dtype.kind in "iu" and decimals > 0):
        return nearest(x)
    digits = builtins.abs(decimals)
    if x.dtype.kind in "iu":
        return _round_integers(x, 10 ** builtins.min(digits, _MOST_DIGITS))
    if x.dtype.kind == "c":
        result = _views.allocate(x, x.shape, x.dtype)
        for part in (real, imag):
            part(result)[...] = _round_to(part(x), decimals)
        return _native.as_scalar(result)
    # One multiplication after another, since NumPy's scale has their rounding errors.
    with np.errstate(over="ignore"):
        scale = x.dtype.type(math.prod([10.0] * builtins.min(digits, _MOST_DIGITS)))
    rounded: Array = nearest(x * scale) / scale if decimals > 0 else nearest(x / scale) * scale
    return rounded


@function
def round(x: ArrayLike, /, decimals: int = 0, out: Any = None) -> Array:
    """`x` rounded to this many decimals, with ties to even. Fewer than none round to tens and up.

    >>> round(asarray([0.125, 2.5]), 2).tolist(), round(asarray([15, 25]), -1).tolist()
    ([0.12, 2.5], [20, 20])
    """
    return deliver("round", _round_to(as_array(x), operator.index(decimals)), out)


around = round


@function
def real(x: ArrayLike, /) -> Array:
    """A view of the real parts, as in NumPy. An array that is not complex is returned itself.

    >>> real(asarray([1 + 2j, 3 - 4j])).tolist()
    [1.0, 3.0]
    """
    x = as_array(x)
    return _views.complex_part(x, imaginary=False) if x.dtype.kind == "c" else x


@function
def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts, as in NumPy. A real array gives read-only zeros.

    >>> imag(asarray([1 + 2j, 3 - 4j])).tolist()
    [2.0, -4.0]
    """
    x = as_array(x)
    if x.dtype.kind == "c":
        return _views.complex_part(x, imaginary=True)
    zeros = _native.full(x.device._context, x.shape, x.dtype, 0)
    _native.set_writable(zeros, False)
    return _native.as_scalar(zeros) if x._is_scalar else zeros
