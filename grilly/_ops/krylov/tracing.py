"""Writes the GLSL of a stage, by running its NumPy code on stand-ins."""

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from grilly._compiler.glsl_types import literal
from grilly._runtime._dtypes import DType

BOOL, REAL, GENERAL = "bool", "T_REAL", "T"

_SIGNS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "=="}
_SIGNS |= {"bitwise_and": "&&", "bitwise_or": "||"}
# For each of NumPy's functions: the types of the operands, that of the result, and its GLSL. The
# first form that fits is taken. The functions are those of shaders/linalg/scalar.glsl.
_FORMS: dict[str, list[tuple[tuple[str, ...], str, str]]] = {
    **{
        name: [((BOOL, BOOL) if "bit" in name else (REAL, REAL), BOOL, f"{{}} {sign} {{}}")]
        for name, sign in _SIGNS.items()
    },
    "add": [((it, it), it, "{} + {}") for it in (REAL, GENERAL)],
    "subtract": [((it, it), it, "{} - {}") for it in (REAL, GENERAL)],
    "negative": [((it,), it, "-{}") for it in (REAL, GENERAL)],
    "where": [((BOOL, it, it), it, "{} ? {} : {}") for it in (REAL, GENERAL)],
    "multiply": [
        ((REAL, REAL), REAL, "{} * {}"),
        ((REAL, GENERAL), GENERAL, "{} * {}"),
        ((GENERAL, GENERAL), GENERAL, "multiply({}, {})"),
    ],
    "divide": [
        ((REAL, REAL), REAL, "math_divide({}, {})"),
        ((GENERAL, GENERAL), GENERAL, "divide({}, {})"),
    ],
    "absolute": [((REAL,), REAL, "abs({})"), ((GENERAL,), REAL, "modulus({})")],
    "conjugate": [((GENERAL,), GENERAL, "conjugate({})")],
    "real": [((GENERAL,), REAL, "real_part({})")],
    "sqrt": [((REAL,), REAL, "math_sqrt({})")],
    "hypot": [((REAL, REAL), REAL, "math_hypot({}, {})")],
    "fmax": [((REAL, REAL), REAL, "{1} > {0} ? {1} : {0}")],
    "fmin": [((REAL, REAL), REAL, "{1} < {0} ? {1} : {0}")],
}


class When(enum.IntEnum):
    """When a value is computed. The names are the shaders' macros."""

    BEFORE_SUMS = 0
    FOR_EACH_ELEMENT = 1
    AFTER_SUMS = 2


class Term(NDArrayOperatorsMixin):
    """A scalar, or the element of a vector."""

    def __init__(self, trace: "Trace", glsl: str, type_: str, when: When) -> None:
        self.trace, self.glsl, self.type, self.when = trace, glsl, type_, when

    def fits(self, type_: str) -> bool:
        return self.type == type_ or (self.type, type_) == (REAL, GENERAL)

    def as_type(self, type_: str) -> str:
        assert self.fits(type_), f"{self.glsl} is no {type_}"
        return self.glsl if self.type == type_ else f"from_real({self.glsl})"

    @property
    def real(self) -> "Term":
        return self.trace.apply("real", [self])

    def __setitem__(self, whole: slice, value: "Term") -> None:
        assert self.when == value.when == When.FOR_EACH_ELEMENT
        self.glsl = value.as_type(GENERAL)

    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **options: Any) -> "Term":
        result = self.trace.apply(ufunc.__name__, operands)
        # As with NumPy, `+=` changes a vector, and gives a new scalar.
        for target in options.get("out", ()):
            if target.when == When.FOR_EACH_ELEMENT:
                target[:] = result
                result = target
        return result

    def __array_function__(self, function: Any, types: Any, operands: Any, options: Any) -> "Term":
        if function is np.vdot:
            return self.trace.inner_product(*operands)
        return self.trace.apply(function.__name__, operands)


class Trace:
    def __init__(self, dtype: DType) -> None:
        self._dtype = dtype
        self._lines: dict[When, list[str]] = {when: [] for when in When}
        self.sums = 0

    def write(self, when: When, statement: str) -> None:
        self._lines[when].append(f"{statement};")

    def code(self, *whens: When) -> dict[str, str]:
        return {when.name: " ".join(self._lines[when]) for when in whens}

    def define(self, glsl: str, type_: str, when: When) -> Term:
        name = f"term{sum(map(len, self._lines.values()))}"
        self.write(when, f"{type_} {name} = {glsl}")
        return Term(self, name, type_, when)

    def term(self, value: Any) -> Term:
        if isinstance(value, Term):
            return value
        return Term(self, f"real_part({literal(value, self._dtype)})", REAL, When.BEFORE_SUMS)

    def apply(self, name: str, operands: Sequence[Any]) -> Term:
        terms = [self.term(operand) for operand in operands]
        whens = {term.when for term in terms}
        assert not whens >= {When.FOR_EACH_ELEMENT, When.AFTER_SUMS}, "that needs another stage"
        types, result, glsl = next(it for it in _FORMS[name] if all(map(Term.fits, terms, it[0])))
        return self.define(glsl.format(*map(Term.as_type, terms, types)), result, max(whens))

    def inner_product(self, left: Term, right: Term) -> Term:
        total = f"sums[{self.sums}]"
        self.sums += 1
        added = f"add_product({total}, conjugate({left.glsl}), {right.glsl})"
        self.write(When.FOR_EACH_ELEMENT, f"{total} = {added}")
        return Term(self, total, GENERAL, When.AFTER_SUMS)
