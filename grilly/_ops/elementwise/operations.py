"""The table of elementwise operations. One row defines one; see `loops.Row` and `rows.ufunc`."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler.loops import Row, logical, promoted, selecting, ufunc_rule
from grilly._native import Array
from grilly._ops.elementwise import special_cases
from grilly._ops.elementwise.rows import (
    DIVISION,
    POWER,
    TRANSCENDENTAL,
    comparison,
    output_of,
    ufunc,
)
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, OperandType


def _refuse_negative_exponent(base: Any, exponent: Any) -> None:
    # For an array of exponents this waits for the device.
    if type(exponent) is Array and exponent.dtype.kind != "i":
        return
    if np.any(_native.read_host(exponent) < 0 if type(exponent) is Array else exponent < 0):
        raise ValueError("pow: integers to negative integer powers are not allowed")


def _scaled_by_integer(_: Row, types: Sequence[OperandType]) -> Sequence[DType]:
    """The exponent takes no part in promotion."""
    # As in NumPy, a Python integer beside an array takes the first loop, that of float16.
    is_weak = types[0] is int and types[1] is not int
    scaled = _dtypes.float16 if is_weak else ufunc_rule(np.fabs, types[:1])[0]
    exponent = ufunc_rule(np.ldexp, (_dtypes.float32, _dtypes.promote(types[1:])))[1]
    return scaled, exponent, scaled


def _scaling(numerator: float, denominator: float) -> dict[str, str]:
    """Multiplies by a ratio that is computed in the operand's precision, as NumPy's is."""
    single = float(np.float32(numerator) / np.float32(denominator))
    return {"float64": f"x * {numerator / denominator!r}lf", "f": f"x * {single!r}"}


def _round(x: Any) -> Any:
    # np.rint would make floats of integers.
    return x if x.dtype.kind in "biu" else np.rint(x)


_RECIPROCAL = {"i": "abs(x) == 1 ? x : 0", "u": "x == 1 ? x : 0", "fc": "math_reciprocal(x)"}
_NEXTAFTER = {
    "float16": "math_nextafter_float16(x, y)",
    "bfloat16": "math_nextafter_bfloat16(x, y)",
    "f": "math_nextafter(x, y)",
}
_SPACING = {
    # NumPy's float16 steps upward, where its other floats step away from zero.
    "float16": "isinf(x) ? REAL_NAN(float) : math_nextafter_float16(x, REAL_INFINITY(float)) - x",
    "bfloat16": "math_spacing_bfloat16(x)",
    "f": "math_spacing(x)",
}
_ABSOLUTE = {"bu": "x", "i": "x < 0 ? -x : x", "fc": "math_abs(x)"}
_PRODUCT = {"b": "x && y", "iuf": "x * y", "c": "math_multiply(x, y)"}
_FMAX = {"b": "x || y", "iu": "max(x, y)", "fc": "math_fmax(x, y)"}
_FMIN = {"b": "x && y", "iu": "min(x, y)", "fc": "math_fmin(x, y)"}

_ROWS = [
    Row("copy", lambda x: x, {"biufc": "x"}, cost=0, rule=promoted, arity=1),
    Row("where", np.where, {"b": "x ? y : z"}, rule=selecting, arity=3),
    Row("round", _round, {"biu": "x", "fc": "math_round(x)"}, rule=promoted, arity=1),
    output_of(np.frexp, 0, "frexp", "math_frexp_significand(x)"),
    output_of(np.frexp, 1, "frexp_exponent", "math_frexp_exponent(x)"),
    output_of(np.modf, 0, "modf", "math_fractional_part(x)"),
    output_of(np.modf, 1, "modf_integer", "math_trunc(x)"),
    # Arithmetic
    ufunc("positive", "`+x`", {"biufc": "x"}, cost=0),
    ufunc("negative", "`-x`", {"iu": "-x", "fc": "math_negative(x)"}),
    ufunc("add", "`x1 + x2`", {"b": "x || y", "iufc": "x + y"}),
    ufunc("subtract", "`x1 - x2`", {"iufc": "x - y"}),
    ufunc("multiply", "`x1 * x2`", _PRODUCT),
    ufunc("square", "`x * x`", {"iuf": "x * x", "c": "math_multiply(x, x)"}),
    ufunc("divide true_divide", "`x1 / x2`", "fc", DIVISION),
    ufunc(
        "reciprocal",
        "`1 / x`, truncated for integers as in NumPy",
        _RECIPROCAL,
        DIVISION,
        special_cases.reciprocal,
    ),
    ufunc(
        "floor_divide",
        "`x1 // x2` (unlike in NumPy, `x1 / x2` if either is infinite)",
        "iuf",
        TRANSCENDENTAL,
        special_cases.floor_divide,
    ),
    ufunc("remainder mod", "`x1 % x2`, with the sign of `x2`", "iuf", TRANSCENDENTAL),
    ufunc("fmod", "The remainder with the sign of `x1`", "iuf", TRANSCENDENTAL),
    ufunc(
        "pow power",
        "`x1 ** x2`",
        "iufc",
        POWER,
        special_cases.power,
        checks={"i": _refuse_negative_exponent},
    ),
    ufunc(
        "float_power",
        "`x1 ** x2` in the default float, or its complex dtype",
        {"fc": "math_pow(x, y)"},
        POWER,
    ),
    ufunc("sqrt", "The square root", "fc", DIVISION),
    ufunc("cbrt", "The cube root", "f", TRANSCENDENTAL),
    ufunc("hypot", "`sqrt(x1**2 + x2**2)`, without overflow on the way", "f", TRANSCENDENTAL),
    ufunc("gcd", "The greatest common divisor", "iu", POWER),
    ufunc("lcm", "The least common multiple", "iu", POWER),
    ufunc("conj conjugate", "The complex conjugate", {"iuf": "x", "c": "math_conj(x)"}),
    # Signs and extrema
    ufunc("abs absolute", "The absolute value", _ABSOLUTE),
    ufunc("fabs", "The absolute value as a float", {"f": "math_abs(x)"}),
    ufunc("sign", "`x / abs(x)`, or zero for zero", "iufc", host=special_cases.sign),
    ufunc("signbit", "Whether the sign bit is set", "f"),
    ufunc("copysign", "`x1` with the sign of `x2`", "f"),
    ufunc("heaviside", "0 where `x1` is negative, `x2` where it is zero, else 1", "f"),
    ufunc(
        "maximum", "The larger, or NaN if either is", {"b": "x || y", "iufc": "math_maximum(x, y)"}
    ),
    ufunc(
        "minimum", "The smaller, or NaN if either is", {"b": "x && y", "iufc": "math_minimum(x, y)"}
    ),
    ufunc("fmax", "The larger, or the one that is not NaN", _FMAX),
    ufunc("fmin", "The smaller, or the one that is not NaN", _FMIN),
    # Rounding, and the parts of a float
    ufunc("ceil", "The least integer that is not below `x`", {"biu": "x", "f": "math_ceil(x)"}),
    ufunc(
        "floor", "The greatest integer that is not above `x`", {"biu": "x", "f": "math_floor(x)"}
    ),
    ufunc("trunc", "The integer part", {"biu": "x", "f": "math_trunc(x)"}),
    ufunc("rint", "The nearest integer as a float, with ties to even", {"fc": "math_round(x)"}),
    ufunc(
        "nextafter",
        "The neighbour of `x1` in the direction of `x2`",
        _NEXTAFTER,
        DIVISION,
        special_cases.nextafter,
    ),
    ufunc("spacing", "The step from `x` to its neighbour away from zero", _SPACING, DIVISION),
    ufunc("ldexp", "`x1 * 2 ** x2` for integers `x2`", "f", DIVISION, rule=_scaled_by_integer),
    # Exponents and logarithms
    ufunc("exp", "`e ** x`", "fc", TRANSCENDENTAL),
    ufunc("exp2", "`2 ** x`", "fc", TRANSCENDENTAL),
    ufunc("expm1", "`exp(x) - 1`, accurate near zero", "fc", TRANSCENDENTAL, special_cases.expm1),
    ufunc("log", "The natural logarithm", "fc", TRANSCENDENTAL),
    ufunc("log1p", "`log(1 + x)`, accurate near zero", "fc", TRANSCENDENTAL),
    ufunc("log2", "The logarithm to base 2", "fc", TRANSCENDENTAL),
    ufunc("log10", "The logarithm to base 10", "fc", TRANSCENDENTAL),
    ufunc("logaddexp", "`log(exp(x1) + exp(x2))`, without overflow on the way", "f", POWER),
    ufunc("logaddexp2", "`log2(2 ** x1 + 2 ** x2)`, without overflow on the way", "f", POWER),
    # Trigonometry
    ufunc("sin", "The sine", "fc", TRANSCENDENTAL),
    ufunc("cos", "The cosine", "fc", TRANSCENDENTAL),
    ufunc("tan", "The tangent", "fc", TRANSCENDENTAL, special_cases.tan),
    ufunc("asin arcsin", "The inverse sine", "fc", TRANSCENDENTAL),
    ufunc("acos arccos", "The inverse cosine", "fc", TRANSCENDENTAL),
    ufunc("atan arctan", "The inverse tangent", "fc", TRANSCENDENTAL),
    ufunc(
        "atan2 arctan2",
        "The angle of the point with ordinate `x1` and abscissa `x2`",
        "f",
        TRANSCENDENTAL,
    ),
    ufunc("sinh", "The hyperbolic sine", "fc", TRANSCENDENTAL),
    ufunc("cosh", "The hyperbolic cosine", "fc", TRANSCENDENTAL),
    ufunc("tanh", "The hyperbolic tangent", "fc", TRANSCENDENTAL, special_cases.tanh),
    ufunc("asinh arcsinh", "The inverse hyperbolic sine", "fc", TRANSCENDENTAL),
    ufunc("acosh arccosh", "The inverse hyperbolic cosine", "fc", TRANSCENDENTAL),
    ufunc("atanh arctanh", "The inverse hyperbolic tangent", "fc", TRANSCENDENTAL),
    ufunc("degrees rad2deg", "An angle in radians as degrees", _scaling(180, np.pi)),
    ufunc("radians deg2rad", "An angle in degrees as radians", _scaling(np.pi, 180)),
    # Logic
    comparison("equal", "==", operator.eq),
    comparison("not_equal", "!=", operator.ne),
    comparison("less", "<", operator.lt),
    comparison("less_equal", "<=", operator.le),
    comparison("greater", ">", operator.gt),
    comparison("greater_equal", ">=", operator.ge),
    ufunc(
        "isfinite",
        "Whether `x` is neither infinite nor NaN",
        {"biu": "true", "fc": "math_isfinite(x)"},
    ),
    ufunc(
        "isinf",
        "Whether `x`, or a part of it, is infinite",
        {"biu": "false", "fc": "math_isinf(x)"},
    ),
    ufunc("isnan", "Whether `x`, or a part of it, is NaN", {"biu": "false", "fc": "math_isnan(x)"}),
    ufunc("logical_and", "`x1 and x2`", {"b": "x && y"}, rule=logical),
    ufunc("logical_or", "`x1 or x2`", {"b": "x || y"}, rule=logical),
    ufunc("logical_xor", "Whether exactly one is true", {"b": "x != y"}, rule=logical),
    ufunc("logical_not", "`not x`", {"b": "!x"}, rule=logical),
    # Bits
    ufunc("bitwise_and", "`x1 & x2`", {"b": "x && y", "iu": "x & y"}),
    ufunc("bitwise_or", "`x1 | x2`", {"b": "x || y", "iu": "x | y"}),
    ufunc("bitwise_xor", "`x1 ^ x2`", {"b": "x != y", "iu": "x ^ y"}),
    ufunc("bitwise_invert bitwise_not invert", "`~x`", {"b": "!x", "iu": "~x"}),
    ufunc("bitwise_left_shift left_shift", "`x1 << x2`", "iu"),
    ufunc("bitwise_right_shift right_shift", "`x1 >> x2`", "iu"),
    ufunc("bitwise_count", "The number of set bits in the absolute value", "iu"),
]

ROWS = {row.name: row for row in _ROWS}
# Calling one of these runs the operation wherever it belongs.
OPERATIONS = {
    row.name: _native.Operation(row.name, row.count_operands(), row.resolve, row.on_overflow)
    for row in _ROWS
}
