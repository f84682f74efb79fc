"""Samplers of integers. Each makes one sample from one position of the stream.

These formulas are part of the stored format: a saved state must give the same numbers for ever.
"""

from collections.abc import Callable

import numpy as np

from grilly._ops.random.continuous import exponential, open_uniform
from grilly._ops.random.elementary import at_least, at_most, exp, expm1, log, log1p, polynomial
from grilly._ops.random.philox import attempt_bits, bits_at
from grilly._ops.random.sampler import LONG, sampler
from grilly._ops.random.tracing import Value, branch, retry
from grilly._runtime._dtypes import DType, int64, uint64

_LOW = 0xFFFFFFFF
_BEYOND_INT64 = 2.0**63
# log k! - ((k + 1/2) log(k + 1) - (k + 1) + log(2 pi) / 2), where its series is too coarse.
_STIRLING_ERRORS = (
    *(0.08106146679532726, 0.0413406959554093, 0.02767792568499834, 0.020790672103765093),
    *(0.016644691189821193, 0.013876128823070748, 0.01189670994589177, 0.010411265261972096),
)


@sampler("pu", 40)
def raw(real: DType, position: Value, key: Value) -> Value:
    return bits_at(position, key)


def _high_product(x: Value, y: Value) -> Value:
    x_low, x_high, y_low, y_high = x & _LOW, x >> 32, y & _LOW, y >> 32
    middle = x_high * y_low + ((x_low * y_low) >> 32)
    return x_high * y_high + (middle >> 32) + ((x_low * y_high + (middle & _LOW)) >> 32)


@sampler("puu", 60)
def bounded(real: DType, position: Value, key: Value, highest: Value) -> Value:
    """From 0 to `highest` inclusive, without bias, by Lemire's method (2019)."""

    def attempt(number: Value, position: Value, key: Value, count: Value) -> tuple[Value, Value]:
        bits = bits_at(position, key, number)
        low = bits * count
        rejected = branch(
            low >= count,
            lambda low, count: low < count,
            lambda low, count: low < (~count + 1) % count,
            low,
            count,
        )
        # The count of the whole range wraps to zero.
        return rejected, np.where(count == 0, bits, _high_product(bits, count))

    # Each attempt succeeds at least half of the time.
    return retry(128, attempt, position, key, highest + 1)


def _saturated(x: Value) -> Value:
    return np.where(x < _BEYOND_INT64, x.astype(int64), 2**63 - 1)


def _stirling_error(k: Value) -> Value:
    inverse = 1.0 / (k + 1.0)
    error = inverse * polynomial(
        inverse * inverse, (1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12)
    )
    for count, known in enumerate(_STIRLING_ERRORS):
        error = np.where(k == float(count), known, error)
    return error


def _log_rise(k: Value, step: Value) -> Value:
    """log((k + step)! / k!) - step log(k + 1), without the cancellation of two large logarithms."""
    moved = k + step
    leading = (moved + 0.5) * log1p(step / (k + 1.0)) - step
    return leading + (_stirling_error(moved) - _stirling_error(k))


def _step_from_mode(
    bits: Value,
    excess: Value,
    variance: Value,
    reach: tuple[Value, Value],
    log_ratio: Callable[..., Value],
    *operands: Value,
) -> Value:
    """A sample less the mode, by Stadlober's ratio of uniforms (1989).

    `excess` is the mean less the mode, `reach` is how far samples can lie below and above the
    mode, and `log_ratio(step, *operands)` compares a probability with the mode's.
    """

    def attempt(
        number: Value, seed: Value, centre: Value, width: Value, *rest: Value
    ) -> tuple[Value, Value]:
        below, above, *operands = rest
        u, v = (open_uniform.formula(centre.dtype, it) for it in attempt_bits(seed, number))
        step = np.floor(centre + width * (v - 0.5) / u)
        inside = (step >= -below) & (step <= above)
        step = np.where(inside, step, 0.0)
        return ~(inside & (2.0 * log(u) <= log_ratio(step, *operands))), step

    # 2 sqrt(2 / e) and 3 - 2 sqrt(3 / e)
    width = 1.7155277699214135 * np.sqrt(variance + 0.5) + 0.8989161620588988
    # Each attempt succeeds at least 23 times in 100, and 73 times when the variance is large.
    return retry(256, attempt, bits, excess + 0.5, width, *reach, *operands).astype(int64)


@sampler("uf", LONG)
def poisson(real: DType, bits: Value, mean: Value) -> Value:
    def log_ratio(step: Value, mode: Value, slope: Value) -> Value:
        return step * slope - _log_rise(mode, step)

    mode = np.floor(mean)
    reach = mode, _BEYOND_INT64 - mode
    slope = log(abs(mean) / (mode + 1.0))
    step = _step_from_mode(bits, mean - mode, mean, reach, log_ratio, mode, slope)
    return mode.astype(int64) + step


@sampler("uif", LONG)
def binomial(real: DType, bits: Value, trials: Value, chance: Value) -> Value:
    def log_ratio(step: Value, mode: Value, others: Value, slope: Value) -> Value:
        return step * slope - _log_rise(mode, step) - _log_rise(others, -step)

    flipped = chance > 0.5
    p = np.where(flipped, 1.0 - chance, abs(chance))
    q, n = 1.0 - p, trials.astype(real)
    mode = np.floor((n + 1.0) * p)
    others, mean = n - mode, n * p
    slope = log(p * (others + 1.0) / (q * (mode + 1.0)))
    reach = mode, others
    step = _step_from_mode(bits, mean - mode, mean * q, reach, log_ratio, mode, others, slope)
    successes = mode.astype(int64) + step
    return np.where(flipped, trials - successes, successes)


@sampler("uiii", LONG)
def hypergeometric(real: DType, bits: Value, good: Value, bad: Value, drawn: Value) -> Value:
    def log_ratio(step: Value, slope: Value, *cells: Value) -> Value:
        rising = _log_rise(cells[0], step) + _log_rise(cells[1], step)
        return step * slope - rising - _log_rise(cells[2], -step) - _log_rise(cells[3], -step)

    total = good + bad
    mode = (((drawn + 1) * (good + 1)).astype(uint64) // (total + 2).astype(uint64)).astype(int64)
    # The table of good and bad, drawn and left, at the mode. The first two cells rise together.
    cells = [it.astype(real) for it in (mode, bad - drawn + mode, good - mode, drawn - mode)]
    slope = log((cells[2] + 1.0) * (cells[3] + 1.0) / ((cells[0] + 1.0) * (cells[1] + 1.0)))
    size = at_least(total.astype(real), 1.0)
    excess = (drawn * good - mode * total).astype(real) / size
    spread = (drawn * (total - drawn)).astype(real) / at_least(size - 1.0, 1.0)
    variance = spread * ((good * bad).astype(real) / (size * size))
    reach = at_most(cells[0], cells[1]), at_most(cells[2], cells[3])
    return mode + _step_from_mode(bits, excess, variance, reach, log_ratio, slope, *cells)


@sampler("uf", 50)
def geometric(real: DType, bits: Value, chance: Value) -> Value:
    failures = exponential.formula(real, bits) / -log1p(-chance)
    return _saturated(np.floor(np.where(chance < 1.0, failures, 0.0)) + 1.0)


@sampler("uf", 120)
def logseries(real: DType, bits: Value, p: Value) -> Value:
    """Kemp's mixture (1981): geometric, with the chance (1 - p)^u for a uniform u."""
    first, _ = attempt_bits(bits, np.uint64(0))
    return geometric.formula(real, first, exp(open_uniform.formula(real, bits) * log1p(-p)))


def _zipf(real: DType, bits: Value, exponent: Value, end: float, log_of_end: float) -> Value:
    """Devroye's rejection from a Pareto distribution (1986), cut off at `end`."""

    def attempt(
        number: Value, seed: Value, power: Value, least: Value, bound: Value
    ) -> tuple[Value, Value]:
        u, v = (open_uniform.formula(real, it) for it in attempt_bits(seed, number))
        x = at_least(np.floor(exp(-log(least + u * (1.0 - least)) / power)), 1.0)
        return (x >= end) | (v * x * -expm1(-power * log1p(1.0 / x)) > bound), x

    power = at_most(exponent - 1.0, 64.0)
    least, bound = exp(power * -log_of_end), -expm1(power * -0.6931471805599453)
    # Each attempt succeeds at least 69 times in 100.
    return _saturated(retry(64, attempt, bits, power, least, bound))


@sampler("uf", LONG)
def zipf(real: DType, bits: Value, exponent: Value) -> Value:
    return _zipf(real, bits, exponent, _BEYOND_INT64, 43.66827237527655)


@sampler("uf", LONG)
def zipf_within_int32(real: DType, bits: Value, exponent: Value) -> Value:
    return _zipf(real, bits, exponent, 2.0**31, 21.487562597358306)
