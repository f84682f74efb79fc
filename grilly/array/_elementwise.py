"""Elementwise functions. Each but `real` and `imag` returns a new array, pending on a Vulkan
device, and waits for nothing. The table in grilly/_kernels/operations.py defines them.

Where the standard's special cases differ from NumPy's, the standard wins: see docs/accuracy.md.
"""

from collections.abc import Callable

import numpy as np

from grilly import _native, _views
from grilly._kernels.operations import OPERATIONS
from grilly._native import Array
from grilly.array._arguments import ArrayLike
from grilly.array._conversion import as_array, asarray

__all__ = [
    "abs",
    "acos",
    "acosh",
    "add",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "clip",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "divide",
    "equal",
    "exp",
    "expm1",
    "floor",
    "floor_divide",
    "greater",
    "greater_equal",
    "hypot",
    "imag",
    "isfinite",
    "isinf",
    "isnan",
    "less",
    "less_equal",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "nextafter",
    "not_equal",
    "positive",
    "pow",
    "real",
    "reciprocal",
    "remainder",
    "round",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "subtract",
    "tan",
    "tanh",
    "trunc",
]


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
bitwise_invert = _unary("bitwise_invert", "`~x`")
ceil = _unary("ceil", "The least integer that is not below `x`")
conj = _unary("conj", "The complex conjugate")
cos = _unary("cos", "The cosine")
cosh = _unary("cosh", "The hyperbolic cosine")
exp = _unary("exp", "`e ** x`")
expm1 = _unary("expm1", "`exp(x) - 1`, accurate near zero")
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
reciprocal = _unary("reciprocal", "`1 / x`, truncated for integers as in NumPy")
round = _unary("round", "The nearest integer, with ties to even")
sign = _unary("sign", "`x / abs(x)`, or zero for zero")
signbit = _unary("signbit", "Whether the sign bit is set")
sin = _unary("sin", "The sine")
sinh = _unary("sinh", "The hyperbolic sine")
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
floor_divide = _binary(
    "floor_divide", "`x1 // x2` (unlike in NumPy, `x1 / x2` if either is infinite)"
)
greater = _binary("greater", "`x1 > x2`")
greater_equal = _binary("greater_equal", "`x1 >= x2`")
hypot = _binary("hypot", "`sqrt(x1**2 + x2**2)`, without overflow on the way")
less = _binary("less", "`x1 < x2`")
less_equal = _binary("less_equal", "`x1 <= x2`")
logaddexp = _binary("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way")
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


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """`x` limited to the range from `min` to `max`; None sets no limit. NaN in any gives NaN.

    >>> clip(asarray([1, 5, 9]), 2, 6).tolist()
    [2, 5, 6]
    """
    x = as_array(x)
    # As in NumPy, a Python integer that lies beyond the dtype's range sets no limit.
    if x.dtype.kind in "iu":
        limits = np.iinfo(x.dtype)
        min = None if isinstance(min, int) and min <= limits.min else min
        max = None if isinstance(max, int) and max >= limits.max else max
    if min is None and max is None:
        return asarray(x, copy=True)
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


def real(x: ArrayLike, /) -> Array:
    """A view of the real parts, as in NumPy. An array that is not complex is returned itself.

    >>> real(asarray([1 + 2j, 3 - 4j])).tolist()
    [1.0, 3.0]
    """
    x = as_array(x)
    return _views.complex_part(x, imaginary=False) if x.dtype.kind == "c" else x


def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts, as in NumPy. An array that is not complex gives zeros.

    >>> imag(asarray([1 + 2j, 3 - 4j])).tolist()
    [2.0, -4.0]
    """
    x = as_array(x)
    if x.dtype.kind == "c":
        return _views.complex_part(x, imaginary=True)
    return _native.full(x.device._context, x.shape, x.dtype, 0)
