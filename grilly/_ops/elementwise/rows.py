"""Short ways to write a row of the table."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from grilly import _native
from grilly._compiler.loops import Row, ufunc_rule
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, OperandType

# Costs, in additions.
DIVISION = 4
TRANSCENDENTAL = 16
POWER = 32

_FLOAT_ORDER = {
    "==": "math_equal(x, y)",
    "!=": "!math_equal(x, y)",
    "<": "math_less(x, y)",
    "<=": "math_less_equal(x, y)",
    ">": "math_less(y, x)",
    ">=": "math_less_equal(y, x)",
}


def ufunc(
    names: str,
    summary: str,
    glsl: str | Mapping[str, str],
    cost: int = 1,
    host: Callable[..., Any] | None = None,
    **more: Any,
) -> Row:
    """A row for NumPy's ufunc of the first of `names`. The others are its aliases.

    `glsl` may be only the kinds of input, for the math library's function of the same name. `host`
    stands in for NumPy's function where the standard's special cases differ.
    """
    name, *aliases = names.split()
    numpy: np.ufunc = getattr(np, name)
    if isinstance(glsl, str):
        glsl = {glsl: f"math_{name}({'x, y' if numpy.nin == 2 else 'x'})"}
    row = Row(name, numpy, glsl, cost, summary=summary, aliases=aliases, **more)
    if host is None:
        return row
    vars(host)["amends"] = numpy  # which the native layer calls for ordinary scalars
    return replace(row, numpy=host, rule=lambda _, types: ufunc_rule(numpy, types), arity=numpy.nin)


def comparison(name: str, symbol: str, compare: Callable[[Any, Any], Any]) -> Row:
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
    return ufunc(name, f"`x1 {symbol} x2`", glsl, on_overflow=beyond_range)


def output_of(numpy: np.ufunc, index: int, name: str, glsl: str) -> Row:
    """A row for one output of a ufunc that takes a float apart."""

    def rule(_: Row, types: Sequence[OperandType]) -> Sequence[DType]:
        operand, *outputs = ufunc_rule(numpy, types)
        return operand, outputs[index]

    return Row(name, lambda x: numpy(x)[index], {"f": glsl}, DIVISION, rule, arity=1)
