"""The sum of sparse matrices with over 2^31 entries."""

import numpy as np
import pytest

import grilly.array as xp
from grilly.scipy import sparse
from huge_support import assert_repeats

pytestmark = pytest.mark.oversized


def rows_of(columns, rows):
    indices = xp.tile(xp.asarray(columns), rows)
    parts = xp.ones(indices.size, "int8"), indices, xp.arange(rows + 1) * len(columns)
    return sparse.csr_array(parts, shape=(rows, 9))


def test_a_sum(size):
    rows = size // 16 + 1
    total = rows_of([0, 2, 3, 8], rows) + rows_of([1, 2, 7], rows)
    assert_repeats(total.data, np.array([1, 1, 2, 1, 1, 1], "int8"))
    assert_repeats(total.indices, np.array([0, 1, 2, 3, 7, 8]))
