"""Turns a formula written for NumPy arrays into GLSL, step for step.

A formula may use only steps that round in one way everywhere: integer arithmetic, comparisons,
`+ - * /`, `sqrt`, `floor`, `abs`, `where`, casts and `view`. A shader and NumPy then agree to the
last bit, and so take the same side of every rejection test. `branch` and `retry` are its control
flow.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from grilly._compiler.glsl_types import glsl_type
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

# A NumPy array of one axis on the host, or a Symbol while GLSL is being written.
Value: TypeAlias = Any

_ARITHMETIC: dict[np.ufunc, str] = {
    np.add: "{} + {}",
    np.subtract: "{} - {}",
    np.multiply: "{} * {}",
    np.divide: "math_divide({}, {})",
    np.floor_divide: "{} / {}",  # for integers that are not negative
    np.remainder: "{} % {}",  # likewise
    np.negative: "-{}",
    np.absolute: "abs({})",
    np.sqrt: "math_sqrt({})",
    np.floor: "floor({})",
    np.left_shift: "{} << {}",
    np.right_shift: "{} >> {}",
    np.bitwise_and: "{} & {}",
    np.bitwise_or: "{} | {}",
    np.invert: "~{}",
}
_LOGIC: dict[np.ufunc, str] = {
    np.bitwise_and: "{} && {}",
    np.bitwise_or: "{} || {}",
    np.invert: "!{}",
}
_COMPARISONS: dict[np.ufunc, str] = {
    np.less: "{} < {}",
    np.less_equal: "{} <= {}",
    np.greater: "{} > {}",
    np.greater_equal: "{} >= {}",
    np.equal: "{} == {}",
    np.isnan: "isnan({})",
}
_VIEWS = {
    ("float32", "int32"): "floatBitsToInt",
    ("int32", "float32"): "intBitsToFloat",
    ("float64", "int64"): "doubleBitsToInt64",
    ("int64", "float64"): "int64BitsToDouble",
    ("uint64", "float64"): "uint64BitsToDouble",
}


def _text(value: Any, dtype: DType) -> str:
    """A symbol's name, or a literal with exactly the value that NumPy would use."""
    if isinstance(value, Symbol):
        assert value.dtype == dtype, "a formula must cast explicitly"
        return value.name
    if dtype.kind == "b":
        return str(bool(value)).lower()
    bits = int(np.array(value, dtype).view(f"u{dtype.itemsize}"))
    word = f"{bits:#x}{'ul' if dtype.itemsize == 8 else 'u'}"
    decode = {"float32": "uintBitsToFloat", "float64": "uint64BitsToDouble"}
    return f"{decode.get(dtype.name, glsl_type(dtype))}({word})"


def _first_symbol(values: Sequence[Any]) -> "Symbol":
    return next(value for value in values if isinstance(value, Symbol))


class Trace:
    """The statements of the function that is being written."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._numbers = itertools.count()

    def symbol(self, dtype: DType) -> "Symbol":
        return Symbol(self, dtype, f"v{next(self._numbers)}")

    def define(self, dtype: DType, expression: str) -> "Symbol":
        result = self.symbol(dtype)
        self.lines.append(f"{glsl_type(dtype)} {result.name} = {expression};")
        return result

    def declare(self, line: int, dtype: DType) -> "Symbol":
        """A variable before an earlier line, for a value that must outlive its block."""
        result = self.symbol(dtype)
        self.lines[line] = f"{glsl_type(dtype)} {result.name}; {self.lines[line]}"
        return result

    def open(self, header: str) -> int:
        self.lines.append(f"{header} {{")
        return len(self.lines) - 1


class Symbol(NDArrayOperatorsMixin):
    """A GLSL variable that stands in for a NumPy array."""

    def __init__(self, trace: Trace, dtype: DType, name: str) -> None:
        self.trace, self.dtype, self.name = trace, dtype, name

    def __bool__(self) -> bool:
        raise TypeError("a formula must choose with `where` or `branch`")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> "Symbol":
        texts = [_text(operand, self.dtype) for operand in operands]
        if ufunc in _COMPARISONS:
            return self.trace.define(_dtypes.bool_, _COMPARISONS[ufunc].format(*texts))
        table = _LOGIC if self.dtype.kind == "b" else _ARITHMETIC
        return self.trace.define(self.dtype, table[ufunc].format(*texts))

    def __array_function__(self, function: Any, types: Any, operands: Any, named: Any) -> "Symbol":
        assert function is np.where
        condition, *choices = operands
        dtype = _first_symbol(choices).dtype
        chosen, other = (_text(choice, dtype) for choice in choices)
        return self.trace.define(dtype, f"{condition.name} ? {chosen} : {other}")

    def astype(self, dtype: DType) -> "Symbol":
        # GLSL leaves a float beyond the integer's range undefined; common/convert.glsl does not.
        truncates = self.dtype.kind == "f" and dtype.kind == "i"
        function = f"to_{dtype.name}" if truncates else glsl_type(dtype)
        return self.trace.define(dtype, f"{function}({self.name})")

    def view(self, dtype: DType) -> "Symbol":
        return self.trace.define(dtype, f"{_VIEWS[self.dtype.name, dtype.name]}({self.name})")


def branch(
    condition: Value, usual: Callable[..., Value], rare: Callable[..., Value], *operands: Value
) -> Value:
    """`usual(*operands)` where `condition` holds, and `rare(*operands)` only where it does not."""
    if not isinstance(condition, Symbol):
        result = usual(*operands)
        if (places := np.flatnonzero(~condition)).size:
            result[places] = rare(*(operand[places] for operand in operands))
        return result
    trace = condition.trace
    start = trace.open(f"[[dont_flatten]] if ({condition.name})")
    value = usual(*operands)
    result = trace.declare(start, value.dtype)
    trace.open(f"{result.name} = {value.name}; }} else")
    value = rare(*operands)
    trace.lines.append(f"{result.name} = {value.name}; }}")
    return result


def retry(most: int, attempt: Callable[..., tuple[Value, Value]], *operands: Value) -> Value:
    """The first value that `attempt(number, *operands)` does not reject, else that of the last.

    `attempt` gives whether it rejects, and the value. It may read no array but its arguments,
    since on the host it sees only the elements that are still waiting.
    """
    if not isinstance(operands[0], Symbol):
        rejected, result = attempt(np.uint64(0), *operands)
        places = np.flatnonzero(rejected)
        for count in range(1, most):
            if not places.size:
                break
            rejected, result[places] = attempt(np.uint64(count), *(it[places] for it in operands))
            places = places[rejected]
        return result
    trace = operands[0].trace
    counter = trace.symbol(_dtypes.uint32)
    name = counter.name
    start = trace.open(f"[[dont_unroll]] for (uint {name} = 0u; {name} < {most}u; ++{name})")
    rejected, value = attempt(counter.astype(_dtypes.uint64), *operands)
    result = trace.declare(start, value.dtype)
    trace.lines.append(f"{result.name} = {value.name}; if (!{rejected.name}) break; }}")
    return result


def moderate_divide(x: Value, y: Value) -> Value:
    """`x / y` for operands near one, or a zero `x`, without the code for extreme exponents."""
    if not isinstance(x, Symbol):
        return x / y
    operands = f"({x.name}, {y.name})"
    quotient = f"divide_with_fma{operands} : divide_through_bits{operands}"
    return x.trace.define(x.dtype, f"FMA_IS_FUSED({glsl_type(x.dtype)}) ? {quotient}")


def call(function: str, *operands: Any) -> tuple[Symbol, Symbol]:
    """Both halves of what a GLSL function from uint64 values to a u64vec2 gives."""
    trace = _first_symbol(operands).trace
    pair = trace.symbol(_dtypes.uint64).name
    listed = ", ".join(_text(operand, _dtypes.uint64) for operand in operands)
    trace.lines.append(f"u64vec2 {pair} = {function}({listed});")
    return trace.define(_dtypes.uint64, f"{pair}.x"), trace.define(_dtypes.uint64, f"{pair}.y")


def to_glsl(name: str, formula: Callable[..., Value], inputs: Sequence[DType]) -> tuple[str, DType]:
    """The definition of a GLSL function that computes `formula`, and the dtype of its result."""
    trace = Trace()
    operands = [trace.symbol(dtype) for dtype in inputs]
    result = formula(*operands)
    listed = ", ".join(f"{glsl_type(operand.dtype)} {operand.name}" for operand in operands)
    header = f"{glsl_type(result.dtype)} {name}({listed}) {{"
    return "\n".join([header, *trace.lines, f"return {result.name};", "}\n"]), result.dtype
