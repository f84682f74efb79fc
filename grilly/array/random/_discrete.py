"""Distributions of integers."""

import operator
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.random import continuous, discrete
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, ShapeLike
from grilly.array._common._conversion import asnumpy, cast
from grilly.array.random._continuous import LARGEST_POISSON_MEAN, largest_poisson_mean
from grilly.array.random._draw import Draw, Source, lone
from grilly.array.random._routing import distribution, sampling

MOST_ITEMS = 10**9  # as in NumPy; products of two counts then fit int64


def _truncated(bound: Any) -> Any:
    if type(bound) in (int, float):
        return int(bound)
    return bound if bound.dtype.kind in "iuO" else bound.astype(_dtypes.int64)


def _wrapped(draw: Draw, bound: Any) -> Any:
    """The bound modulo 2^64."""
    if isinstance(bound, int):
        return bound % 2**64
    if isinstance(bound, np.ndarray):
        bound = (bound % 2**64 if bound.dtype == object else bound).astype(np.uint64)
    return draw.placed(bound, _dtypes.uint64)


def draw_integers(
    source: Source, name: str, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool
) -> Any:
    is_python_type = dtype is int or dtype is bool
    dtype = source._integer if dtype is int else _dtypes.as_dtype(dtype)
    if dtype.kind not in "biu":
        raise TypeError(f"Unsupported dtype {dtype!r} for {name}")
    draw = Draw(source, name, size, *((0, low) if high is None else (low, high)))
    first, end = map(_truncated, draw.given)
    if any(type(it) is np.ndarray and it.dtype == object for it in (first, end)):
        # Only the host can compare with Python's integers.
        first, end = (asnumpy(it) if type(it) is Array else it for it in (first, end))
    beyond = 0 if endpoint else 1
    if 0 not in draw.shape:
        least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        draw.refuse(first < least, f"low is out of bounds for {dtype}")
        draw.refuse(end > most + beyond, f"high is out of bounds for {dtype}")
        if endpoint:
            draw.refuse(first > end, "high < 0" if high is None else "low > high")
        else:
            draw.refuse(first >= end, "high <= 0" if high is None else "low >= high")
    first = _wrapped(draw, first)
    highest = _wrapped(draw, end) - first - beyond
    values = draw.sample(discrete.bounded, highest % 2**64 if type(highest) is int else highest)
    result = cast(values + first if type(first) is Array or first else values, dtype)
    return lone(result, size, as_numpy=not is_python_type)


class DiscreteDistributions(Source):
    @sampling
    def bytes(self, length: int) -> bytes:
        """Random bytes. Waits for the device."""
        draw = Draw(self, "bytes", operator.index(length))
        (count,) = draw.shape
        words = asnumpy(draw.sample(discrete.raw, shape=(-(-count // 8),)))
        return words.astype("<u8").tobytes()[:count]

    @distribution
    def binomial(self, n: ArrayLike, p: ArrayLike, size: ShapeLike | None = None) -> Array:
        """The successes in `n` trials that each have the chance `p`."""
        draw = Draw(self, "binomial", size, n, p)
        trials, chance = draw.given
        draw.check("p", "chance", chance)
        return draw.counts(discrete.binomial, draw.as_count("n", trials), draw.as_real(chance))

    @distribution
    def poisson(self, lam: ArrayLike = 1.0, size: ShapeLike | None = None) -> Array:
        """Poisson samples with mean `lam`."""
        draw = Draw(self, "poisson", size, lam)
        (mean,) = draw.given
        draw.refuse((mean < 0) | (mean != mean), "lam < 0 or lam is NaN")
        draw.refuse(mean > largest_poisson_mean(draw.integers_end), "lam value too large")
        return draw.counts(discrete.poisson, draw.as_real(mean))

    @distribution
    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: ShapeLike | None = None) -> Array:
        """The failures before the `n`th success, where each trial has the chance `p`."""
        draw = Draw(self, "negative_binomial", size, n, p)
        successes, chance = draw.given
        draw.refuse((successes <= 0) | (successes != successes), "n <= 0 or n is NaN")
        draw.refuse((chance <= 0) | (chance > 1) | (chance != chance), "p <= 0, p > 1 or p is NaN")
        reach = (successes + 10 * successes**0.5) * (1 - chance)
        draw.refuse(reach / LARGEST_POISSON_MEAN > chance, "n too large or p too small")
        successes, chance = map(draw.as_real, draw.given)
        mean = draw.sample(continuous.gamma, successes) * (1.0 - chance) / chance
        return draw.counts(discrete.poisson, OPERATIONS["minimum"](mean, LARGEST_POISSON_MEAN))

    @distribution
    def geometric(self, p: ArrayLike, size: ShapeLike | None = None) -> Array:
        """The trials up to and including the first success."""
        draw = Draw(self, "geometric", size, p)
        (chance,) = draw.given
        draw.refuse((chance <= 0) | (chance > 1) | (chance != chance), "p <= 0, p > 1 or p is NaN")
        return draw.counts(discrete.geometric, draw.as_real(chance))

    @distribution
    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: ShapeLike | None = None
    ) -> Array:
        """The good items among `nsample` that are drawn without replacement."""
        draw = Draw(self, "hypergeometric", size, ngood, nbad, nsample)
        good, bad, drawn = map(draw.as_count, ("ngood", "nbad", "nsample"), draw.given)
        too_many = (good >= MOST_ITEMS) | (bad >= MOST_ITEMS)
        draw.refuse(too_many, f"both ngood and nbad must be less than {MOST_ITEMS}")
        draw.refuse(good + bad < drawn, "ngood + nbad < nsample")
        return draw.counts(discrete.hypergeometric, good, bad, drawn)

    @distribution
    def logseries(self, p: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Samples from 1 up, with probabilities in proportion to `p**k / k`."""
        draw = Draw(self, "logseries", size, p)
        (base,) = draw.given
        draw.refuse((base < 0) | (base >= 1) | (base != base), "p < 0, p >= 1 or p is NaN")
        return draw.counts(discrete.logseries, draw.as_real(base))

    @distribution
    def zipf(self, a: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Samples from 1 up, with probabilities in proportion to `k**-a`."""
        draw = Draw(self, "zipf", size, a)
        (exponent,) = draw.given
        draw.refuse((exponent <= 1) | (exponent != exponent), "a <= 1 or a is NaN")
        sampler = discrete.zipf if draw.integer == _dtypes.int64 else discrete.zipf_within_int32
        return draw.counts(sampler, draw.as_real(exponent))
