"""The table of elementwise operations. One row defines one; see `loops.Row`."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly import _dtypes, _native
from grilly._kernels.loops import Row, logical, promoted, selecting
from grilly._native import Array

_DIVISION = 4
_TRANSCENDENTAL = 16


def _refuse_negative_exponent(base: Any, exponent: Any) -> None:
    # For an array of exponents this waits for the device.
    if isinstance(exponent, Array) and exponent.dtype.kind != "i":
        return
    if np.any(_native.read_host(exponent) < 0 if isinstance(exponent, Array) else exponent < 0):
        raise ValueError("pow: integers to negative integer powers are not allowed")


def _comparison(name: str, symbol: str, compare: Callable[[Any, Any], Any]) -> Row:
    def beyond_range(left: Any, right: Any) -> Array:
        """Every element compares with such an integer as zero does."""
        array, other = (right, left) if isinstance(left, int) else (left, right)
        if not isinstance(array, Array) or array.dtype.kind not in "biu":
            raise OverflowError(f"{name}: the Python integer {other} is too large")
        outcome = compare(left, 0) if array is right else compare(0, right)
        return _native.full(array.device._context, array.shape, _dtypes.bool_, outcome)

    glsl = {
        "b": f"uint(x) {symbol} uint(y)",
        "iuf": f"x {symbol} y",
        "int64 uint64": f"x < 0 ? {str(compare(-1, 0)).lower()} : uint64_t(x) {symbol} y",
        "uint64 int64": f"y < 0 ? {str(compare(0, -1)).lower()} : x {symbol} uint64_t(y)",
    }
    if symbol in ("==", "!="):
        glsl["c"] = f"x {symbol} y"
    return Row(name, getattr(np, name), glsl, on_overflow=beyond_range)


def _library(name: str, numpy: Callable[..., Any], kinds: str, cost: int, **more: Any) -> Row:
    """A row for the math library's function of the same name."""
    operands = "x, y" if more.get("arity", getattr(numpy, "nin", 0)) == 2 else "x"
    return Row(name, numpy, {kinds: f"math_{name}({operands})"}, cost, **more)


_ROWS = [
    Row("copy", lambda x: x, {"biufc": "x"}, cost=0, rule=promoted, arity=1),
    Row("where", np.where, {"b": "x ? y : z"}, rule=selecting, arity=3),
    Row("positive", np.positive, {"iufc": "x"}, cost=0),
    Row("negative", np.negative, {"iu": "-x", "fc": "math_negative(x)"}),
    Row("abs", np.absolute, {"bu": "x", "i": "x < 0 ? -x : x", "fc": "math_abs(x)"}),
    Row("add", np.add, {"b": "x || y", "iufc": "x + y"}),
    Row("subtract", np.subtract, {"iufc": "x - y"}),
    Row("multiply", np.multiply, {"b": "x && y", "iuf": "x * y", "c": "math_multiply(x, y)"}),
    Row("square", np.square, {"iuf": "x * x", "c": "math_multiply(x, x)"}),
    _library("divide", np.divide, "fc", _DIVISION),
    _library("floor_divide", np.floor_divide, "iuf", _TRANSCENDENTAL),
    _library("remainder", np.remainder, "iuf", _TRANSCENDENTAL),
    _library("pow", np.power, "iufc", 2 * _TRANSCENDENTAL, checks={"i": _refuse_negative_exponent}),
    Row("maximum", np.maximum, {"b": "x || y", "iuf": "math_maximum(x, y)"}),
    Row("minimum", np.minimum, {"b": "x && y", "iuf": "math_minimum(x, y)"}),
    _library("sqrt", np.sqrt, "fc", _DIVISION),
    _library("exp", np.exp, "fc", _TRANSCENDENTAL),
    _library("log", np.log, "fc", _TRANSCENDENTAL),
    _library("sin", np.sin, "fc", _TRANSCENDENTAL),
    _library("cos", np.cos, "fc", _TRANSCENDENTAL),
    _library("tanh", np.tanh, "fc", _TRANSCENDENTAL),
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
]

ROWS = {row.name: row for row in _ROWS}
# Calling one of these runs the operation wherever it belongs.
OPERATIONS = {
    row.name: _native.Operation(row.name, row.count_operands(), row.resolve, row.on_overflow)
    for row in _ROWS
}
