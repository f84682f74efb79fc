"""Errors in ulp against mpmath.

mpmath is too slow for many operands. NumPy's extended precision therefore ranks them all,
and mpmath measures the worst of them along with an unranked share.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath
import numpy as np
from numpy.typing import NDArray

from conformance.accuracy_samples import Operands

_ELEMENTARY = (
    *("exp", "expm1", "log", "log1p", "log10", "sqrt"),
    *("sin", "cos", "tan", "asin", "acos", "atan"),
    *("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
)

_REFERENCES: dict[str, Callable[..., Any]] = {
    **{name: getattr(mpmath, name) for name in (*_ELEMENTARY, "atan2", "hypot", "sign")},
    "abs": abs,
    "divide": operator.truediv,
    "multiply": operator.mul,
    "pow": operator.pow,
    "reciprocal": lambda x: 1 / x,
    "remainder": operator.mod,
    "log2": lambda x: mpmath.log(x) / mpmath.ln2,
    "logaddexp": lambda a, b: max(a, b) + mpmath.log1p(mpmath.exp(-min(abs(a - b), 10**4))),
}

_SHARED = (*_ELEMENTARY, "log2", "pow", "divide", "reciprocal")
REAL_FUNCTIONS = sorted((*_SHARED, "atan2", "hypot", "logaddexp", "remainder"))
COMPLEX_FUNCTIONS = sorted((*_SHARED, "abs", "multiply", "sign"))
CORRECTLY_ROUNDED = ("divide", "reciprocal", "remainder", "sqrt")


class Worst(NamedTuple):
    """The largest error found, and the operands that gave it."""

    ulp: float
    operands: str


def bound_in_ulp(name: str, dtype: np.dtype[Any]) -> float:
    """The largest error that the library promises."""
    return 0.5 if dtype.kind == "f" and name in CORRECTLY_ROUNDED else 4.0


def _error(name: str, values: list[Any], result: Any, flushing: bool) -> float:
    """The error of one result. With `flushing`, results near underflow may lose subnormals."""
    info = np.finfo(result.dtype)
    is_complex = isinstance(values[0], complex)
    exponents = [math.frexp(part)[1] for value in values for part in (value.real, value.imag)]
    # Some of mpmath's formulas cancel as many bits as an operand's square has in its exponent.
    with mpmath.workprec(128 + 2 * max(map(abs, exponents))):
        exact = _REFERENCES[name](*map(mpmath.mpmathify, values))
        if isinstance(exact, mpmath.mpc) and not is_complex:
            return 0.0 if np.isnan(result) else math.inf
        if np.isnan(result):
            return math.inf
        smallest_normal = mpmath.ldexp(1, info.minexp)
        overflow = mpmath.ldexp(1, info.maxexp)
        # An infinity stands for the first number past the range, and so do all beyond it.
        expected, actual = (
            mpmath.mpc(*(max(-overflow, min(overflow, part)) for part in (z.real, z.imag)))
            for z in (exact, mpmath.mpmathify(result.item()))
        )
        error = abs(actual - expected)
        scale = abs(exact)
        if name == "logaddexp":
            scale = max(scale, abs(max(values)))
        if flushing and is_complex and scale < mpmath.ldexp(smallest_normal, info.nmant + 2):
            # Each part, and each of the two products in a part, can underflow alone.
            error = max(error - 3 * smallest_normal, 0)
        elif flushing and abs(exact) < smallest_normal and result == 0:
            return 0.0
        exponent = mpmath.frexp(max(scale, smallest_normal))[1]
        return float(mpmath.ldexp(error, info.nmant + 1 - exponent))


def _suspicion(name: str, operands: Operands, results: NDArray[Any]) -> NDArray[Any]:
    """Approximate errors, good enough to rank the operands."""
    info = np.finfo(results.dtype)
    is_complex = operands[0].dtype.kind == "c"
    wide: list[Any] = [x.astype(np.clongdouble if is_complex else np.longdouble) for x in operands]
    expected = getattr(np, name)(*wide)
    if name == "log1p" and is_complex:
        # NumPy computes log(1 + z), which loses the real part of a small z.
        x, y = wide[0].real, wide[0].imag
        expected.real = np.where(
            abs(wide[0]) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, expected.real
        )
    scale = abs(expected)
    if name == "logaddexp":
        scale = np.maximum(scale, abs(np.maximum(*wide)))
    error = abs(results - expected)
    relative = np.nan_to_num(error / np.ldexp(np.longdouble(1), np.frexp(scale)[1]), nan=np.inf)
    rounded = expected.astype(results.dtype)
    both_special = ~np.isfinite(results) & ~np.isfinite(rounded)
    agree = both_special & (np.isnan(results) == np.isnan(rounded))
    near_underflow = scale < info.smallest_normal * (2.0 ** (info.nmant + 2) if is_complex else 1)
    flushed = near_underflow & (error <= 3 * info.smallest_normal)
    return np.where(agree | flushed, 0, relative)


def worst_error(
    name: str, operands: Operands, results: NDArray[Any], measured: int, *, flushing: bool = True
) -> Worst:
    """The worst error among `measured` results: the most suspect half, and the first half."""
    with np.errstate(all="ignore"):
        ranking = np.argsort(-_suspicion(name, operands, results))
    worst = Worst(0.0, "")
    for index in sorted({*ranking[: measured // 2], *range(measured // 2)}):
        values = [operand[index].item() for operand in operands]
        error = _error(name, values, results[index], flushing)
        worst = max(worst, Worst(error, ", ".join(map(repr, values))))
    return worst
