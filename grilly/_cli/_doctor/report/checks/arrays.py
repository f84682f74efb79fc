"""Reductions, scans, sorts, indexing, statistics, FFTs and random numbers."""

from typing import Any

from grilly._cli._doctor.report.checks.agreement import overall
from grilly._cli._doctor.report.checks.arithmetic import LONG
from grilly._cli._doctor.report.checks.check import COMPLEX, FLOATS, WIDE_FLOATS, Data, check


@check("reduce", [*FLOATS, "int32", "uint8", "complex64"], overall(32), portable=True)
def sums(xp: Any, data: Data) -> Any:
    x = data.spread(67, 1031)
    return xp.sum(x, axis=1), xp.sum(x, axis=0)


@check("reduce", ["float32", "float64", "int16"], portable=True)
def extremes(xp: Any, data: Data) -> Any:
    x = data.spread(LONG)
    return xp.max(x), xp.argmin(x), xp.any(x > 3)


@check("reduce", WIDE_FLOATS, overall(64))
def variances_products_and_norms(xp: Any, data: Data) -> Any:
    x = data.between(0.5, 1.6, 999, 37)
    return xp.var(x, axis=0), xp.prod(x, axis=1), xp.linalg.norm(x)


@check("scan", ["float32", "int64", "float64", "float16"], overall(32), portable=True)
def running_sums(xp: Any, data: Data) -> Any:
    x = data.between(0, 1, 7, 9001) if data.dtype.kind == "f" else data.spread(7, 9001)
    return xp.cumsum(x, axis=1), xp.cumsum(x, axis=0)


@check("scan", ["float32", "int8"], portable=True)
def masks(xp: Any, data: Data) -> Any:
    x = data.spread(LONG)
    return x[x > 0].copy(), *xp.nonzero(x > 1)


@check("sort", ["float32", "int64", "float64", "uint8", "float16"], portable=True)
def long_and_short_rows(xp: Any, data: Data) -> Any:
    return xp.argsort(data.spread(LONG), stable=True), xp.argsort(data.spread(99, 61), stable=True)


@check("sort", ["float32", "int32"])
def sets_and_searches(xp: Any, data: Data) -> Any:
    values, counts = xp.unique(data.whole(5000, 9001) * 1_000_003, return_counts=True)
    return values, counts, xp.searchsorted(xp.sort(data.spread(9001)), data.spread(999))


@check("sort", WIDE_FLOATS, portable=True)
def median(xp: Any, data: Data) -> Any:
    return xp.median(data.spread(3, LONG), axis=1)


@check("index", ["float32", "int8", "complex128"])
def gather_and_scatter(xp: Any, data: Data) -> Any:
    x, picks = data.spread(999, 5), data.indices(999, 3001)
    gathered = x[picks]
    x[picks] = data.spread(3001, 5)  # the last of equal indices wins
    return gathered, x


@check("index", ["float32"])
def rows_by_mask(xp: Any, data: Data) -> Any:
    x, chosen = data.spread(999, 5), data.spread(999) > 0
    rows = x[chosen].copy()
    x[chosen] = rows[::-1]
    return rows, x


@check("index", ["float32", "int16"])
def joins_rolls_and_writes(xp: Any, data: Data) -> Any:
    x = xp.concatenate([data.spread(41, width) for width in range(1, 13)], axis=1)
    x[::2, 3:9] = x[::-2, 9:15]
    x[x > 0] = 1
    return xp.pad(xp.roll(x, 5, axis=0), 2, mode="reflect")


@check("index", ["float32", "int64"])
def updates_at_indices(xp: Any, data: Data) -> Any:
    sums, picks = data.whole(9, 99), data.indices(99, 9001)
    largest = sums.copy()
    xp.add.at(sums, picks, data.whole(9, 9001))
    xp.maximum.at(largest, picks, data.whole(999, 9001))
    rest = sums.copy()
    xp.remainder.at(rest, picks[:300], data.whole(999, 300) + 1)  # these go in order
    return sums, largest, rest


@check("statistics", WIDE_FLOATS, portable=True)
def histograms(xp: Any, data: Data) -> Any:
    counts, _ = xp.histogram(data.whole(64, LONG), 16, (0, 64))
    return counts, xp.bincount(data.indices(99, LONG), data.whole(9, LONG))


@check("statistics", WIDE_FLOATS, overall(32))
def correlation(xp: Any, data: Data) -> Any:
    return xp.convolve(data.spread(9001), data.spread(129))


@check("fft", COMPLEX, overall(32))
def small_factors(xp: Any, data: Data) -> Any:
    return xp.fft.fft(data.spread(5, 1024)), xp.fft.ifft(data.spread(3 * 5 * 7, 9), axis=0)


@check("fft", WIDE_FLOATS, overall(32))
def real_signal_and_prime_length(xp: Any, data: Data) -> Any:
    return xp.fft.rfft(data.spread(1 << 15)), xp.fft.fft(data.spread(1009))


@check("fft", ["complex64"], overall(32))
def large_transform(xp: Any, data: Data) -> Any:
    return xp.fft.fft(data.spread(1 << 20))


@check("random", ["float64"], overall(8), portable=True)
def seeded_generator(xp: Any, data: Data) -> Any:
    generator = xp.random.default_rng(data.seed)
    return generator.random(LONG), generator.integers(99, size=LONG), generator.normal(size=LONG)


@check("random", ["float64"], overall(8))
def seeded_legacy_functions(xp: Any, data: Data) -> Any:
    state = xp.random.RandomState(data.seed)
    return state.rand(600_001), state.randint(99, size=LONG), state.randn(LONG)


@check("random", WIDE_FLOATS, on_cpu=True)
def counter_based_stream(xp: Any, data: Data) -> Any:
    generator = xp.random.default_rng(xp.random.Philox(data.seed), device=data.device)
    return generator.standard_normal(9001, data.dtype), generator.integers(999, size=9001)
