"""Samplers of real numbers. Each makes one sample from one value of the stream.

These formulas are part of the stored format: a saved state must give the same numbers for ever.
"""

import numpy as np

from grilly._ops.random import elementary
from grilly._ops.random.elementary import at_most, atan, is_single, log, log1p, polynomial
from grilly._ops.random.philox import attempt_bits
from grilly._ops.random.sampler import LONG, sampler
from grilly._ops.random.tracing import Value, branch, retry
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType

# Chebyshev fits of sqrt(2) erfinv(s) / s, in w - 3.125 and in sqrt(w) - 4.25, where
# w = -log(1 - s^2). The form is Giles's (2010).
# fmt: off
_CENTRE_SINGLE = (
    -6.52433595e-09, -1.20603384e-08, 6.02128868e-07, -2.15968964e-06, -1.96400378e-05,
    0.000264848967, -0.001047505, -0.0085338186, 0.339634957, 2.33862089,
)
_CENTRE_DOUBLE = (
    -3.340895265161072e-22, -2.374087063217054e-19, 1.5595624147355652e-18, 1.5734249840910246e-17,
    -1.8253287748785778e-16, 3.064593190045766e-17, 9.308290460576063e-15, -5.7352214440416e-14,
    -1.1464455824951863e-13, 3.724433936330819e-12, -1.8352963862457056e-11, -7.65859120511102e-11,
    1.4866499261231773e-09, -5.8161415131622495e-09, -4.111173507827262e-08, 5.988894294256318e-07,
    -1.9310650328765146e-06, -1.9632852817479085e-05, 0.00026408204954264024,
    -0.0010475115695030076, -0.00853289917726757, 0.33963495870114085, 2.338620710026593,
)
_TAIL_SINGLE = (
    -6.34178163e-06, 2.16961032e-05, -1.36409935e-05, 2.54284753e-07, -8.97664943e-05,
    0.000330502862, -0.000860607238, 0.000996904127, 1.42832504, 5.78727854,
)
_TAIL_DOUBLE = (
    4.985204036906131e-14, -2.0794673317829573e-13, -4.655090384807513e-13, 3.704193491076764e-12,
    -5.621207895361838e-12, -3.67451043695679e-12, 4.72659158469096e-11, -2.39186142659018e-10,
    6.561939210482408e-10, -3.280578843901761e-10, -4.341737019082449e-09, 1.910388117208858e-08,
    -4.2621837642133415e-08, 3.610364724665912e-08, 1.3192741560125168e-07, -7.285940520929307e-07,
    2.1074289931666177e-06, -4.541271708415919e-06, 8.212716381207975e-06, -1.4421659113712099e-05,
    3.1084595584949004e-05, -9.110328838129283e-05, 0.0003000631855198445, -0.0008596919778458612,
    0.0010079806779163497, 1.4283249772636533, 5.787277866012329,
)
# fmt: on


def _single(small: Value) -> Value:
    return small.astype(_dtypes.uint32).astype(_dtypes.float32)


@sampler("u", 2)
def uniform(real: DType, bits: Value) -> Value:
    """In [0, 1), from the leading 24 or 53 bits."""
    if real == _dtypes.float32:
        return _single(bits >> 40) * 2.0**-24
    return (bits >> 11).astype(real) * 2.0**-53


@sampler("u", 4)
def open_uniform(real: DType, bits: Value) -> Value:
    """In (0, 1). float32 takes 48 bits, so that logarithms reach far into their tails."""
    if real == _dtypes.float32:
        low = _single((bits >> 16) & 0xFFFFFF) * 2.0**-48 + 2.0**-49
        return at_most(_single(bits >> 40) * 2.0**-24 + low, 1 - 2.0**-24)
    return ((bits >> 12) | 0x3FF0000000000000).view(real) - (1 - 2.0**-53)


@sampler("u", 20)
def exponential(real: DType, bits: Value) -> Value:
    return -log(open_uniform.formula(real, bits))


def _with_sign(bits: Value, magnitude: Value) -> Value:
    """The leading bit is the sign, so the magnitude must come from the others."""
    return np.where((bits >> 63) == 0, magnitude, -magnitude)


@sampler("u", 20)
def laplace(real: DType, bits: Value) -> Value:
    return _with_sign(bits, exponential.formula(real, bits << 1))


@sampler("u", 24)
def logistic(real: DType, bits: Value) -> Value:
    outside = open_uniform.formula(real, bits << 1)
    return _with_sign(bits, log((2.0 - outside) / outside))


def _normal_centre(w: Value) -> Value:
    return polynomial(w - 3.125, _CENTRE_SINGLE if is_single(w) else _CENTRE_DOUBLE)


def _normal_tail(w: Value) -> Value:
    return polynomial(np.sqrt(w) - 4.25, _TAIL_SINGLE if is_single(w) else _TAIL_DOUBLE)


@sampler("u", 40)
def normal(real: DType, bits: Value) -> Value:
    """By inverting the distribution function. Never zero."""
    outside = open_uniform.formula(real, bits << 1)
    w = -log(outside * (2.0 - outside))
    magnitude = (1.0 - outside) * branch(w < 6.25, _normal_centre, _normal_tail, w)
    return _with_sign(bits, magnitude)


def _gamma_parts(real: DType, bits: Value, shape: Value) -> tuple[Value, Value]:
    """A factor and the logarithm of another, by Marsaglia and Tsang's method (2000)."""

    def attempt(number: Value, seed: Value, centre: Value, spread: Value) -> tuple[Value, Value]:
        first, second = attempt_bits(seed, number)
        z = normal.formula(real, first)
        step = spread * z
        growth = step * (3.0 + step * (3.0 + step))
        bound = 0.5 * (z * z) + centre * (3.0 * log1p(step) - growth)
        root = 1.0 + step
        rejected = (root <= 0.0) | (log(open_uniform.formula(real, second)) >= bound)
        return rejected, centre * (root * root * root)

    small = shape < 1.0
    centre = np.where(small, shape + 1.0, shape) - 1 / 3
    # Each attempt succeeds at least 95 times in 100.
    factor = retry(32, attempt, bits, centre, 1.0 / np.sqrt(9.0 * centre))
    return factor, np.where(small, log(open_uniform.formula(real, bits)) / abs(shape), 0.0)


@sampler("uf", LONG)
def gamma(real: DType, bits: Value, shape: Value) -> Value:
    factor, exponent = _gamma_parts(real, bits, shape)
    return factor * elementary.exp(exponent)


@sampler("uf", LONG)
def log_gamma(real: DType, bits: Value, shape: Value) -> Value:
    """The logarithm of `gamma`'s sample, which small shapes do not make vanish."""
    factor, exponent = _gamma_parts(real, bits, shape)
    return np.where(np.isnan(shape), shape, log(factor) + exponent)


@sampler("uf", LONG)
def vonmises(real: DType, bits: Value, kappa: Value) -> Value:
    """Best and Fisher's method (1979), in the tangent of half the angle, where nothing cancels."""

    def attempt(
        number: Value, seed: Value, kappa: Value, least: Value, spread: Value
    ) -> tuple[Value, Value]:
        first, second = attempt_bits(seed, number << 1)
        third, _ = attempt_bits(seed, (number << 1) | 1)
        tangent = spread * (normal.formula(real, first) / normal.formula(real, second))
        square = tangent * tangent
        height = least + kappa * (2.0 * square / (1.0 + square))
        return log(height / open_uniform.formula(real, third)) + 1.0 < height, tangent

    least = 0.5 + 0.25 / (np.sqrt(kappa * kappa + 0.25) + kappa)
    spread = np.sqrt(least / (least + 2.0 * kappa))
    # Each attempt succeeds at least 65 times in 100.
    return 2.0 * atan(retry(64, attempt, bits, kappa, least, spread))


@sampler("f", 16)
def logarithm(real: DType, x: Value) -> Value:
    return log(x)


@sampler("f", 16)
def exp(real: DType, x: Value) -> Value:
    return elementary.exp(x)


@sampler("f", 24)
def expm1(real: DType, x: Value) -> Value:
    return elementary.expm1(x)
