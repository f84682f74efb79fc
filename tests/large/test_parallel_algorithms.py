"""Sorts, scans, sets and indexing of 10^8 elements.

NumPy's stable sorts would take minutes at that size, so an order is checked by what defines it.
"""

import numpy as np
import pytest

import grilly.array as xp


@pytest.fixture
def size(large):
    return large(300_007, 10**8)


@pytest.fixture
def generator():
    return np.random.default_rng(0)


def assert_equal(actual, expected):
    actual = xp.asnumpy(actual)
    assert actual.dtype == expected.dtype
    assert np.array_equal(actual, expected)


def test_sort(size, generator):
    x = generator.standard_normal(size, np.float32)
    x[::1001] = np.nan
    assert np.array_equal(xp.asnumpy(xp.sort(xp.asarray(x))), np.sort(x), equal_nan=True)


def test_sort_of_wide_keys(size, generator):
    x = generator.integers(-(2**63), 2**63, size // 4)
    assert_equal(xp.sort(xp.asarray(x), descending=True), np.sort(x)[::-1])


def test_argsort_is_stable(size, generator):
    x = generator.random(size, np.float32)
    order = xp.asnumpy(xp.argsort(xp.asarray(x)))
    assert (order.size, order.min()) == (size, 0)
    # Pairs of value and position that rise strictly are distinct, so this is a permutation.
    steps = np.diff(x[order])
    assert np.all((steps > 0) | ((steps == 0) & (order[1:] > order[:-1])))


@pytest.mark.parametrize("extent", [64, 2000, 10_000])
def test_sort_of_many_rows(size, generator, extent):
    x = generator.random((size // 8 // extent, extent), np.float32)
    assert_equal(xp.sort(xp.asarray(x)), np.sort(x))


def test_integer_scan(size, generator):
    x = generator.integers(-(2**31), 2**31, size, np.int32)
    assert_equal(xp.cumulative_sum(xp.asarray(x)), np.cumsum(x, dtype=np.int64))


@pytest.mark.parametrize(("columns", "axis"), [(1, 0), (100, 1), (10_000, 0), (10_000, 1)])
def test_float_scan(size, generator, columns, axis):
    x = generator.random((size // columns // (1 if columns == 1 else 4), columns), np.float32)
    sums = xp.asnumpy(xp.cumulative_sum(xp.asarray(x), axis=axis))
    expected = np.cumsum(x, axis, np.float64)
    assert np.all(np.abs(sums - expected) <= 2e-6 * expected)


def test_unique(size, generator):
    x = generator.integers(0, size // 100, size, np.int32) * 3
    values, indices, inverse, counts = xp.unique_all(xp.asarray(x))
    histogram = np.bincount(x)
    present = np.flatnonzero(histogram).astype(np.int32)
    first = np.full(histogram.size, size)
    np.minimum.at(first, x, np.arange(size))
    assert_equal(values, present)
    assert_equal(counts, histogram[present])
    assert_equal(indices, first[present])
    assert np.array_equal(present[xp.asnumpy(inverse)], x)
    assert_equal(xp.unique_values(xp.asarray(x)), present)


def test_masks(size, generator):
    data = generator.random(size, np.float32)
    x, expected = xp.asarray(data), np.flatnonzero(data < 0.3)
    assert_equal(xp.nonzero(x < 0.3)[0], expected)
    assert_equal(x[x < 0.3], data[expected])


@pytest.mark.parametrize("spacing", [1, 16])
def test_last_duplicate_wins(size, generator, spacing):
    count = size // 20
    indices = generator.integers(0, count, count) * spacing
    values, expected = generator.random(count, np.float32), np.zeros(count * spacing, np.float32)
    x = xp.asarray(expected)
    x[xp.asarray(indices)] = xp.asarray(values)
    expected[indices] = values
    assert_equal(x, expected)
    assert_equal(x[xp.asarray(indices)], expected[indices])
