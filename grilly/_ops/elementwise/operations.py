"""The table of elementwise operations. One row defines one; see `loops.Row`."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler.loops import Row, logical, promoted, selecting, ufunc_rule
from grilly._native import Array
from grilly._ops.elementwise import special_cases
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, OperandType

_DIVISION = 4
_TRANSCENDENTAL = 16
_POWER = 32

_FLOAT_ORDER = {
    "==": "math_equal(x, y)",
    "!=": "!math_equal(x, y)",
    "<": "math_less(x, y)",
    "<=": "math_less_equal(x, y)",
    ">": "math_less(y, x)",
    ">=": "math_less_equal(y, x)",
}


def _refuse_negative_exponent(base: Any, exponent: Any) -> None:
    # For an array of exponents this waits for the device.
    if type(exponent) is Array and exponent.dtype.kind != "i":
        return
    if np.any(_native.read_host(exponent) < 0 if type(exponent) is Array else exponent < 0):
        raise ValueError("pow: integers to negative integer powers are not allowed")


def _comparison(name: str, symbol: str, compare: Callable[[Any, Any], Any]) -> Row:
    def beyond_range(left: Any, right: Any) -> Array:
        """Every element compares with such an integer as zero does."""
        array, other = (right, left) if isinstance(left, int) else (left, right)
        if type(array) is not Array or array.dtype.kind not in "biu":
            raise OverflowError(f"{name}: the Python integer {other} is too large")
        outcome = compare(left, 0) if array is right else compare(0, right)
        return _native.full(array.device._context, array.shape, _dtypes.bool_, outcome)

    glsl = {
        "b": f"uint(x) {symbol} uint(y)",
        "iu": f"x {symbol} y",
        "fc": _FLOAT_ORDER[symbol],
        "int64 uint64": f"x < 0 ? {str(compare(-1, 0)).lower()} : uint64_t(x) {symbol} y",
        "uint64 int64": f"y < 0 ? {str(compare(0, -1)).lower()} : x {symbol} uint64_t(y)",
    }
    return Row(name, getattr(np, name), glsl, on_overflow=beyond_range)


def _library(name: str, numpy: Callable[..., Any], kinds: str, cost: int, **more: Any) -> Row:
    """A row for the math library's function of the same name."""
    operands = "x, y" if more.get("arity", getattr(numpy, "nin", 0)) == 2 else "x"
    return Row(name, numpy, {kinds: f"math_{name}({operands})"}, cost, **more)


def _amended(row: Row, on_host: Callable[..., Any]) -> Row:
    """`row` with its ufunc's dtypes, but with another function for the host."""
    ufunc = row.numpy
    assert isinstance(ufunc, np.ufunc)

    def rule(_: Row, types: Sequence[OperandType]) -> Sequence[DType]:
        return ufunc_rule(ufunc, types)

    vars(on_host)["amends"] = ufunc  # which the native layer calls for ordinary scalars
    return replace(row, numpy=on_host, rule=rule, arity=ufunc.nin)


def _output_of(ufunc: np.ufunc, index: int, name: str, glsl: str) -> Row:
    """A row for one output of a ufunc that takes a float apart."""

    def rule(_: Row, types: Sequence[OperandType]) -> Sequence[DType]:
        operand, *outputs = ufunc_rule(ufunc, types)
        return operand, outputs[index]

    return Row(name, lambda x: ufunc(x)[index], {"f": glsl}, _DIVISION, rule, arity=1)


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

_ROWS = [
    Row("copy", lambda x: x, {"biufc": "x"}, cost=0, rule=promoted, arity=1),
    Row("where", np.where, {"b": "x ? y : z"}, rule=selecting, arity=3),
    Row("positive", np.positive, {"iufc": "x"}, cost=0),
    Row("negative", np.negative, {"iu": "-x", "fc": "math_negative(x)"}),
    Row("abs", np.absolute, {"bu": "x", "i": "x < 0 ? -x : x", "fc": "math_abs(x)"}),
    _amended(_library("sign", np.sign, "iufc", 1), special_cases.sign),
    _library("signbit", np.signbit, "f", 1),
    _library("copysign", np.copysign, "f", 1),
    _amended(Row("nextafter", np.nextafter, _NEXTAFTER, _DIVISION), special_cases.nextafter),
    Row("ceil", np.ceil, {"biu": "x", "f": "math_ceil(x)"}),
    Row("floor", np.floor, {"biu": "x", "f": "math_floor(x)"}),
    Row("trunc", np.trunc, {"biu": "x", "f": "math_trunc(x)"}),
    Row("round", _round, {"biu": "x", "fc": "math_round(x)"}, rule=promoted, arity=1),
    Row("isfinite", np.isfinite, {"biu": "true", "fc": "math_isfinite(x)"}),
    Row("isinf", np.isinf, {"biu": "false", "fc": "math_isinf(x)"}),
    Row("isnan", np.isnan, {"biu": "false", "fc": "math_isnan(x)"}),
    Row("add", np.add, {"b": "x || y", "iufc": "x + y"}),
    Row("subtract", np.subtract, {"iufc": "x - y"}),
    Row("multiply", np.multiply, {"b": "x && y", "iuf": "x * y", "c": "math_multiply(x, y)"}),
    Row("square", np.square, {"iuf": "x * x", "c": "math_multiply(x, x)"}),
    _library("divide", np.divide, "fc", _DIVISION),
    _amended(Row("reciprocal", np.reciprocal, _RECIPROCAL, _DIVISION), special_cases.reciprocal),
    _amended(
        _library("floor_divide", np.floor_divide, "iuf", _TRANSCENDENTAL),
        special_cases.floor_divide,
    ),
    _library("remainder", np.remainder, "iuf", _TRANSCENDENTAL),
    _amended(
        _library("pow", np.power, "iufc", _POWER, checks={"i": _refuse_negative_exponent}),
        special_cases.power,
    ),
    Row("maximum", np.maximum, {"b": "x || y", "iufc": "math_maximum(x, y)"}),
    Row("minimum", np.minimum, {"b": "x && y", "iufc": "math_minimum(x, y)"}),
    Row("fmax", np.fmax, {"b": "x || y", "iu": "max(x, y)", "fc": "math_fmax(x, y)"}),
    Row("fmin", np.fmin, {"b": "x && y", "iu": "min(x, y)", "fc": "math_fmin(x, y)"}),
    _library("sqrt", np.sqrt, "fc", _DIVISION),
    _library("hypot", np.hypot, "f", _TRANSCENDENTAL),
    _library("exp", np.exp, "fc", _TRANSCENDENTAL),
    _amended(_library("expm1", np.expm1, "fc", _TRANSCENDENTAL), special_cases.expm1),
    _library("log", np.log, "fc", _TRANSCENDENTAL),
    _library("log1p", np.log1p, "fc", _TRANSCENDENTAL),
    _library("log2", np.log2, "fc", _TRANSCENDENTAL),
    _library("log10", np.log10, "fc", _TRANSCENDENTAL),
    _library("logaddexp", np.logaddexp, "f", _POWER),
    _library("sin", np.sin, "fc", _TRANSCENDENTAL),
    _library("cos", np.cos, "fc", _TRANSCENDENTAL),
    _amended(_library("tan", np.tan, "fc", _TRANSCENDENTAL), special_cases.tan),
    _library("asin", np.arcsin, "fc", _TRANSCENDENTAL),
    _library("acos", np.arccos, "fc", _TRANSCENDENTAL),
    _library("atan", np.arctan, "fc", _TRANSCENDENTAL),
    _library("atan2", np.arctan2, "f", _TRANSCENDENTAL),
    _library("sinh", np.sinh, "fc", _TRANSCENDENTAL),
    _library("cosh", np.cosh, "fc", _TRANSCENDENTAL),
    _amended(_library("tanh", np.tanh, "fc", _TRANSCENDENTAL), special_cases.tanh),
    _library("asinh", np.arcsinh, "fc", _TRANSCENDENTAL),
    _library("acosh", np.arccosh, "fc", _TRANSCENDENTAL),
    _library("atanh", np.arctanh, "fc", _TRANSCENDENTAL),
    Row("conj", np.conjugate, {"iuf": "x", "c": "math_conj(x)"}),
    _comparison("equal", "==", operator.eq),
    _comparison("not_equal", "!=", operator.ne),
    _comparison("less", "<", operator.lt),
    _comparison("less_equal", "<=", operator.le),
    _comparison("greater", ">", operator.gt),
    _comparison("greater_equal", ">=", operator.ge),
    Row("logical_and", np.logical_and, {"b": "x && y"}, rule=logical),
    Row("logical_or", np.logical_or, {"b": "x || y"}, rule=logical),
    Row("logical_xor", np.logical_xor, {"b": "x != y"}, rule=logical),
    Row("logical_not", np.logical_not, {"b": "!x"}, rule=logical),
    Row("bitwise_and", np.bitwise_and, {"b": "x && y", "iu": "x & y"}),
    Row("bitwise_or", np.bitwise_or, {"b": "x || y", "iu": "x | y"}),
    Row("bitwise_xor", np.bitwise_xor, {"b": "x != y", "iu": "x ^ y"}),
    Row("bitwise_invert", np.invert, {"b": "!x", "iu": "~x"}),
    _library("bitwise_left_shift", np.left_shift, "iu", 1),
    _library("bitwise_right_shift", np.right_shift, "iu", 1),
    _library("bitwise_count", np.bitwise_count, "iu", 1),
    _library("gcd", np.gcd, "iu", _POWER),
    _library("lcm", np.lcm, "iu", _POWER),
    Row("fabs", np.fabs, {"f": "math_abs(x)"}),
    Row("rint", np.rint, {"fc": "math_round(x)"}),
    _library("heaviside", np.heaviside, "f", 1),
    _library("fmod", np.fmod, "iuf", _TRANSCENDENTAL),
    Row("float_power", np.float_power, {"fc": "math_pow(x, y)"}, _POWER),
    _library("cbrt", np.cbrt, "f", _TRANSCENDENTAL),
    _library("exp2", np.exp2, "fc", _TRANSCENDENTAL),
    _library("logaddexp2", np.logaddexp2, "f", _POWER),
    Row("degrees", np.degrees, _scaling(180, np.pi)),
    Row("radians", np.radians, _scaling(np.pi, 180)),
    Row("spacing", np.spacing, _SPACING, _DIVISION),
    _library("ldexp", np.ldexp, "f", _DIVISION, rule=_scaled_by_integer),
    _output_of(np.frexp, 0, "frexp", "math_frexp_significand(x)"),
    _output_of(np.frexp, 1, "frexp_exponent", "math_frexp_exponent(x)"),
    _output_of(np.modf, 0, "modf", "math_fractional_part(x)"),
    _output_of(np.modf, 1, "modf_integer", "math_trunc(x)"),
]

ROWS = {row.name: row for row in _ROWS}
# Calling one of these runs the operation wherever it belongs.
OPERATIONS = {
    row.name: _native.Operation(row.name, row.count_operands(), row.resolve, row.on_overflow)
    for row in _ROWS
}
