"""Elementwise functions. Each returns a new array, pending on a Vulkan device, and waits for
nothing. The table in grilly/_kernels/operations.py defines them.
"""

from collections.abc import Callable

import numpy as np

from grilly._kernels.operations import OPERATIONS
from grilly._native import Array
from grilly.array._arguments import ArrayLike
from grilly.array._conversion import as_array, asarray

__all__ = [
    "abs",
    "add",
    "bitwise_and",
    "bitwise_invert",
    "bitwise_left_shift",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "clip",
    "conj",
    "cos",
    "divide",
    "equal",
    "exp",
    "floor_divide",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "log",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "maximum",
    "minimum",
    "multiply",
    "negative",
    "not_equal",
    "positive",
    "pow",
    "remainder",
    "sin",
    "sqrt",
    "square",
    "subtract",
    "tanh",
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
bitwise_invert = _unary("bitwise_invert", "`~x`")
conj = _unary("conj", "The complex conjugate")
cos = _unary("cos", "The cosine")
exp = _unary("exp", "`e ** x`")
log = _unary("log", "The natural logarithm")
logical_not = _unary("logical_not", "`not x`")
negative = _unary("negative", "`-x`")
positive = _unary("positive", "`+x`")
sin = _unary("sin", "The sine")
sqrt = _unary("sqrt", "The square root")
square = _unary("square", "`x * x`")
tanh = _unary("tanh", "The hyperbolic tangent")

add = _binary("add", "`x1 + x2`")
bitwise_and = _binary("bitwise_and", "`x1 & x2`")
bitwise_left_shift = _binary("bitwise_left_shift", "`x1 << x2`")
bitwise_or = _binary("bitwise_or", "`x1 | x2`")
bitwise_right_shift = _binary("bitwise_right_shift", "`x1 >> x2`")
bitwise_xor = _binary("bitwise_xor", "`x1 ^ x2`")
divide = _binary("divide", "`x1 / x2`")
equal = _binary("equal", "`x1 == x2`")
floor_divide = _binary("floor_divide", "`x1 // x2`")
greater = _binary("greater", "`x1 > x2`")
greater_equal = _binary("greater_equal", "`x1 >= x2`")
less = _binary("less", "`x1 < x2`")
less_equal = _binary("less_equal", "`x1 <= x2`")
logical_and = _binary("logical_and", "`x1 and x2`")
logical_or = _binary("logical_or", "`x1 or x2`")
logical_xor = _binary("logical_xor", "Whether exactly one is true")
maximum = _binary("maximum", "The larger, or NaN if either is")
minimum = _binary("minimum", "The smaller, or NaN if either is")
multiply = _binary("multiply", "`x1 * x2`")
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
