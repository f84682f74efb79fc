"""Pending work that is too much for one kernel is shared out among several."""

import numpy as np
import pytest

import grilly.array as xp
from support import assert_same, counting, on_device

pytestmark = pytest.mark.usefixtures("fused")


def test_more_sibling_sums_than_a_kernel_can_carry():
    data = np.arange(100) + 1j
    x = on_device(data)
    sums = [(x * factor).sum() for factor in range(1, 9)]
    with counting() as counts:
        assert_same(sums, [(data * factor).sum() for factor in range(1, 9)])
    assert counts["dispatches"] == 2


def test_a_sum_whose_sibling_reads_too_many_arrays():
    data = np.arange(200)
    x = on_device(data)
    first = x[:100].sum()
    second = sum(x[start : start + 100] for start in range(100)).sum()
    assert int(first) == data[:100].sum()
    assert int(second) == sum(data[start : start + 100] for start in range(100)).sum()


def test_more_lone_results_than_there_are_mirrors():
    table = xp.arange(1000)
    picked = [table[xp.asarray([at])] for at in range(1, 301)]
    assert sum(picked).tolist() == [300 * 301 // 2]
    assert [int(one[0]) for one in reversed(picked)] == list(range(300, 0, -1))
