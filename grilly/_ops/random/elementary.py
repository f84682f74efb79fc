"""Elementary functions that give the same bits on every device, within a few ulp of the truth.

The math library's are more accurate, but differ in the last bit from NumPy's and between drivers.
"""

import math
from collections.abc import Sequence

import numpy as np

from grilly._ops.random.tracing import Value, moderate_divide
from grilly._runtime import _dtypes

_LOG_2 = 0.6931471805599453
# The first part has so few bits that its product with an exponent is exact.
_LOG_2_PARTS = 0.693359375, -2.1219444005469057e-4


def is_single(x: Value) -> bool:
    return bool(x.dtype == _dtypes.float32)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """By Horner's rule, from the highest power."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


def at_least(x: Value, bound: Value) -> Value:
    return np.where(x < bound, bound, x)


def at_most(x: Value, bound: Value) -> Value:
    return np.where(x > bound, bound, x)


def _odd_series(x: Value, square: Value) -> Value:
    """x (1 + square / 3 + square^2 / 5 + ...), for |x| below 0.2."""
    terms = 5 if is_single(x) else 11
    return x * polynomial(square, [1 / (2 * power + 1) for power in reversed(range(terms))])


def log(x: Value) -> Value:
    """For a positive, finite x. Zero gives about the logarithm of the smallest normal number."""
    whole, fraction_bits = (_dtypes.int32, 23) if is_single(x) else (_dtypes.int64, 52)
    root_of_half = 0x3F3504F3 if is_single(x) else 0x3FE6A09E667F3BCD
    bits = x.view(whole)
    exponent = (bits - root_of_half) >> fraction_bits
    significand = (bits - (exponent << fraction_bits)).view(x.dtype)
    ratio = moderate_divide(significand - 1.0, significand + 1.0)
    scale = exponent.astype(_dtypes.int32).astype(x.dtype)
    return scale * _LOG_2 + 2.0 * _odd_series(ratio, ratio * ratio)


def log1p(x: Value) -> Value:
    """For x above -1."""
    rounded = 1.0 + x
    return log(rounded) - ((rounded - 1.0) - x) / rounded


def _small_expm1(x: Value) -> Value:
    terms = 7 if is_single(x) else 13
    return x * polynomial(x, [1 / math.factorial(power) for power in range(terms, 0, -1)])


def exp(x: Value) -> Value:
    """Results near or below the smallest normal number are zero, which some devices would force."""
    whole, fraction_bits, bias = (
        (_dtypes.int32, 23, 127) if is_single(x) else (_dtypes.int64, 52, 1023)
    )
    lowest, highest = (-86.0, 89.0) if is_single(x) else (-707.0, 710.0)
    clamped = at_most(at_least(x, lowest), highest)
    exponent = np.floor(clamped * (1 / _LOG_2) + 0.5)
    rest = (clamped - exponent * _LOG_2_PARTS[0]) - exponent * _LOG_2_PARTS[1]
    half_scale = ((exponent + (bias - 1.0)).astype(whole) << fraction_bits).view(x.dtype)
    return np.where(x < lowest, 0.0, (2.0 + 2.0 * _small_expm1(rest)) * half_scale)


def expm1(x: Value) -> Value:
    return np.where(abs(x) < 0.34, _small_expm1(x), exp(x) - 1.0)


def atan(x: Value) -> Value:
    """For an x whose square is finite."""
    for _ in range(3):
        x = x / (1.0 + np.sqrt(1.0 + x * x))  # halves the angle
    return 8.0 * _odd_series(x, -(x * x))
