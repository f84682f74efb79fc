"""Whether a device's results are NumPy's: to the bit, or within a bound on the error."""

from collections.abc import Callable
from typing import Any

import numpy as np

import grilly.array

# From the magnitudes of a result computed in doubles, and the limits of the dtype under test.
Bound = Callable[[Any, Any], Any]

_SINGLE_EPSILON = float(np.finfo(np.float32).eps)


def ulps(count: float) -> Bound:
    """Each value is within so many units in its own last place. 16-bit floats round once."""

    def bound(magnitudes: Any, limits: Any) -> Any:
        _, exponents = np.frexp(np.maximum(magnitudes, float(limits.smallest_normal)))
        return np.ldexp(float(limits.eps), exponents - 1) * (1 if limits.bits == 16 else count)

    return bound


def overall(count: float, *, roundings: int = 1) -> Bound:
    """Each value is within so many epsilons of the largest, as suits sums whose terms cancel.

    16-bit floats are computed in float32, and then rounded once unless `roundings` says more.
    """

    def bound(magnitudes: Any, limits: Any) -> Any:
        largest = magnitudes[np.isfinite(magnitudes)].max(initial=0)
        if limits.bits > 16:
            return count * float(limits.eps) * largest
        rounded = magnitudes if roundings == 1 else roundings * largest
        return count * _SINGLE_EPSILON * largest + float(limits.eps) * rounded

    return bound


def _as_doubles(values: Any) -> Any:
    return values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)


def _identical(actual: Any, expected: Any) -> Any:
    """Zeros have signs, and one NaN is as good as another."""
    if expected.dtype.kind in "biu":
        return actual == expected
    if expected.dtype.kind == "c":
        return _identical(actual.real, expected.real) & _identical(actual.imag, expected.imag)
    actual, expected = _as_doubles(actual), _as_doubles(expected)
    is_equal = (actual == expected) & (np.signbit(actual) == np.signbit(expected))
    return is_equal | (np.isnan(actual) & np.isnan(expected))


def _difference(actual: Any, expected: Any, bound: Bound | None, dtype: str) -> str:
    is_exact = bound is None or expected.dtype.kind in "biu"
    if actual.shape != expected.shape or (is_exact and actual.dtype != expected.dtype):
        return f"is {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
    right = _identical(actual, expected)
    if bound is not None and not is_exact:
        limits = grilly.array.finfo(dtype)
        is_near = np.abs(_as_doubles(actual) - expected) <= bound(np.abs(expected), limits)
        right |= is_near & np.isfinite(expected)
    if right.all():
        return ""
    place = tuple(map(int, np.argwhere(~right)[0])) if right.ndim else ()
    return (
        f"has {np.sum(~right)} of {right.size} values wrong; at {place} it has"
        f" {actual[place].item()!r} for {expected[place].item()!r}"
    )


def disagreement(actual: list[Any], expected: list[Any], bound: Bound | None, dtype: str) -> str:
    """Describes the first result that is wrong, or is empty."""
    with np.errstate(all="ignore"):
        for number, pair in enumerate(zip(actual, expected, strict=True), 1):
            if difference := _difference(*pair, bound, dtype):
                return f"result {number} {difference}"
    return ""
