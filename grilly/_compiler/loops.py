"""What a row of the elementwise table is, and how it is resolved for its operands' types."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, OperandType, kind_of, promote

# From a row and the types of its operands to the dtypes of its inputs and then its output.
Rule: TypeAlias = Callable[["Row", Sequence[OperandType]], Sequence[DType]]

# There are as many as the native layer takes operands.
OPERAND_NAMES = ("x", "y", "z", "fourth", "fifth", "sixth", "seventh")


@dataclass(frozen=True, eq=False)
class Loop:
    """An operation for fixed dtypes. `glsl` is an expression of `OPERAND_NAMES`."""

    inputs: tuple[DType, ...]
    output: DType
    glsl: str
    numpy: Callable[..., Any] | None  # None keeps even tiny work in a shader
    cost: int
    check: Callable[..., None] | None
    # GLSL that `glsl` needs besides the math library. Its names must be unique to this text.
    definitions: str = ""
    may_cost_more: bool = False  # far more than `cost`, so its launches are timed


def ufunc_rule(ufunc: np.ufunc, types: Sequence[OperandType]) -> Sequence[DType]:
    """The loop that NumPy chooses for this ufunc. bfloat16 goes where float16 would."""
    common = promote(types)
    given = [common if isinstance(type_, type) else type_ for type_ in types]
    if any(map(_dtypes.is_bfloat16, given)):
        given = [_dtypes.float16 if _dtypes.is_bfloat16(common) else common] * len(given)
    chosen = map(_dtypes.as_dtype, ufunc.resolve_dtypes((*given, *[None] * ufunc.nout)))
    half = common if _dtypes.is_bfloat16(common) else _dtypes.float16
    return [half if dtype == _dtypes.float16 else dtype for dtype in chosen]


def as_numpy(row: "Row", types: Sequence[OperandType]) -> Sequence[DType]:
    assert isinstance(row.numpy, np.ufunc)
    return ufunc_rule(row.numpy, types)


def promoted(row: "Row", types: Sequence[OperandType]) -> Sequence[DType]:
    return [promote(types)] * (len(types) + 1)


def logical(row: "Row", types: Sequence[OperandType]) -> Sequence[DType]:
    return [_dtypes.bool_] * (len(types) + 1)


def selecting(row: "Row", types: Sequence[OperandType]) -> Sequence[DType]:
    return [_dtypes.bool_, *promoted(row, types[1:])]


@dataclass(frozen=True)
class Row:
    """One elementwise operation.

    `glsl` maps kinds of input (letters of "biufc") to an expression of x, y and z. The first
    input's kind chooses, and a kind that is left out is a TypeError. A key may also be a dtype's
    name, or two names with a space between for inputs of different dtypes. The math library's
    functions are included when they are named. The result is rounded to the output dtype.

    `cost` is the work in additions, roughly; it decides where chains are cut. `checks` maps kinds
    to a function that sees the operands before anything is deferred. `on_overflow` gives the
    result when a Python integer does not fit the other operand's dtype.

    A row with a `summary` is a ufunc of the namespace, under its name and its `aliases`.
    """

    name: str
    numpy: Callable[..., Any]
    glsl: Mapping[str, str]
    cost: int = 1
    rule: Rule = as_numpy
    arity: int = 0  # needed unless `numpy` is a ufunc
    checks: Mapping[str, Callable[..., None]] | None = None
    on_overflow: Callable[..., Any] | None = None
    summary: str = ""
    aliases: Sequence[str] = ()

    def count_operands(self) -> int:
        return self.numpy.nin if isinstance(self.numpy, np.ufunc) else self.arity

    def resolve(self, types: Sequence[OperandType]) -> Loop:
        try:
            dtypes = self.rule(self, types)
        except TypeError as error:
            raise self._unsupported(types) from error
        *inputs, output = (_dtypes.defaulted(it, types) for it in dtypes)
        glsl = _choose(self.glsl, inputs)
        if glsl is None:
            raise self._unsupported(types)
        check = _choose(self.checks or {}, inputs)
        return Loop(tuple(inputs), output, glsl, self.numpy, self.cost, check)

    def _unsupported(self, types: Sequence[OperandType]) -> TypeError:
        names = " and ".join(it.__name__ if isinstance(it, type) else it.name for it in types)
        return TypeError(f"{self.name} is not defined for {names}")


def _choose(options: Mapping[str, Any], inputs: Sequence[DType]) -> Any:
    for key in (" ".join(dtype.name for dtype in inputs), inputs[0].name):
        if key in options:
            return options[key]
    kind = kind_of(inputs[0])
    by_kind = (value for key, value in options.items() if set(key) <= set("biufc") and kind in key)
    return next(by_kind, None)
