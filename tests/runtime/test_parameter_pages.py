"""Launches whose parameters do not fit the push constants."""

import numpy as np
import pytest

import grilly
import grilly.array as xp

DATA = np.arange(24 * 64, dtype="int64").reshape(24, 64)


def scaled_sum(rows, factor):
    return sum(rows) * factor


@pytest.fixture
def rows(fused):
    rows = [xp.asarray(row) for row in DATA]
    grilly.evaluate(scaled_sum(rows, 0))
    grilly.synchronize()
    return rows


def test_independent_launches_share_one_barrier(rows):
    before, results = grilly.stats()["barriers"], []
    for factor in range(20):
        results.append(scaled_sum(rows, factor))
        grilly.evaluate(results[-1])
    assert grilly.stats()["barriers"] - before <= 2
    for factor, result in enumerate(results):
        np.testing.assert_array_equal(xp.asnumpy(result), scaled_sum(DATA, factor))


def test_each_launch_keeps_its_own_as_the_pages_come_round(rows):
    results = []
    for factor in range(2500):
        results.append(scaled_sum(rows, factor))
        grilly.evaluate(results[-1])
    for factor, result in enumerate(results):
        np.testing.assert_array_equal(xp.asnumpy(result), scaled_sum(DATA, factor))
