"""Histograms, `bincount` and `add.at`, where they add by atomics."""

import math

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.indexing import tally
from support import assert_same, check, counting, on_device, sample

RNG = np.random.default_rng


def exact_sums(picks, weights):
    return np.array([math.fsum(weights[picks == at]) for at in range(picks.max() + 1)])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("bins", [1, 127, 128, 40_000])
def test_values_on_and_beside_the_edges(mode, dtype, bins):
    edges = np.linspace(0.1, 0.7, bins + 1, dtype=dtype)
    odd = np.array([np.nan, np.inf, -np.inf, -0.0, 5], dtype)
    data = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, 1), odd])
    check(lambda xp, x: xp.histogram(x, bins, (0.1, 0.7)), data)


@pytest.mark.parametrize(
    "edges",
    [
        [0.0],
        [-1, -1, 0, 0, 0.5, 0.5],
        [-np.inf, -5e-324, 0, 5e-324, np.inf],
        [-1e308, 0, 1e-9, 1e308],
    ],
)
def test_uneven_edges(mode, edges):
    data = np.concatenate([np.round(sample(999, "float64"), 1), edges])
    check(lambda xp, x: xp.histogram(x, edges), data)


@pytest.mark.parametrize("dtype", ["int8", "uint64", "float16"])
def test_edges_of_the_datas_dtype(fused, dtype):
    data = sample(1001, dtype)
    check(lambda xp, x, edges: xp.histogram(x, edges), data, np.sort(data[:20]))


# Many copies of each bin, one copy, and more bins than slots.
@pytest.mark.parametrize("bins", [1, 10, 1000, 30_000])
@pytest.mark.parametrize("skew", [1, 30])
def test_counts_and_weights(fused, bins, skew):
    picks = (RNG(0).random(20_001) ** skew * bins).astype("int64")
    weights = np.round(sample(20_001, "float64") * 2**20) / 2**30
    check(lambda xp, x, w: (xp.bincount(x), xp.bincount(x, w)), picks, weights)


def test_the_loads_of_a_gpu(fused, monkeypatch):
    monkeypatch.setattr(tally, "_IN_FLIGHT_IN_SOFTWARE", tally._IN_FLIGHT)
    check(lambda xp, x: xp.bincount(x), sample(9001, "uint8"))


def test_each_bin_is_rounded_once_at_its_own_scale_in_any_order(fused):
    picks = RNG(0).integers(0, 64, 9000)
    weights = np.ldexp(sample(9000, "float64"), picks * 32 - 1000)
    for order in (slice(None), RNG(1).permutation(9000)):
        found = xp.bincount(xp.asarray(picks[order]), xp.asarray(weights[order]))
        assert_same(found, exact_sums(picks, weights))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_sums_at_the_limits(fused, dtype):
    def add(xp, target, picks, values):
        xp.add.at(target, picks, values)

    limits, inf = np.finfo(dtype), np.inf
    groups = [[], [-0.0], [-0.0, 0.0], [1, -1], [inf, 1, inf], [-inf, 1], [inf, -inf], [1, np.nan]]
    groups += [
        [limits.max] * 2,
        [-limits.max],
        [1, limits.eps / 2],
        [1 + limits.eps, limits.eps / 2],
    ]
    groups += [[1, limits.eps - 1], [limits.tiny, limits.tiny], [-1, -limits.tiny], []]
    picks = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    target = np.full(len(groups), -0.0, dtype)
    target[-1] = limits.smallest_subnormal
    check(add, target, picks, np.concatenate(groups).astype(dtype))


@pytest.mark.parametrize("dtype", ["int8", "int64", "float16"])
def test_rows_of_a_view_through_several_indices(fused, dtype):
    def update(xp, target, rows, columns, values):
        xp.add.at(target[::-1], (rows, columns), values)
        xp.subtract.at(target[:, 0], rows, values)

    values = sample((500, 3), dtype) if "int" in dtype else np.round(sample((500, 3), dtype))
    rows, columns = RNG(0).integers(-4, 4, (2, 500))
    check(update, np.ones((4, 5, 3), dtype), rows, columns, values, atol=1e-30)


@pytest.mark.parametrize("bad", [5, -6, 2**40])
@pytest.mark.parametrize("ndim", [1, 2])
def test_a_bad_index_is_named(fused, bad, ndim):
    target, picks = xp.zeros((5,) * ndim), xp.asarray([0, bad, 1])
    xp.add.at(target, (picks,) * ndim, 1)
    with pytest.raises(IndexError, match=f"index {bad} is out of bounds"):
        xp.asnumpy(target)


def test_a_histogram_takes_few_launches(fused):
    x = on_device(sample(50_000, "float64"))
    with counting() as counts:
        grilly.evaluate(xp.histogram(x, 256, (0, 1))[0])
    assert counts["dispatches"] <= 6
