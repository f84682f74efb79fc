"""The ways in which an assignment through index arrays finds the last of duplicates."""

import numpy as np
import pytest

import grilly
from support import check, counting, on_device, sample


# By the rows of the target, by the picks, and through a hash table.
@pytest.mark.parametrize("count", [3000, 60, 9])
@pytest.mark.parametrize("values", ["each", "alike"])
def test_inner_axes_of_a_reversed_view(fused, count, values):
    def assign(xp, x, rows, columns, given):
        x[:, ::-1, 0][:, rows] = given
        x[:, ::-1, ::-2][:, rows, columns] = given * 2

    generator = np.random.default_rng(0)
    rows, columns = generator.integers(-70, 70, count) * 2, generator.integers(-2, 2, count)
    rows[-1], columns[-1] = rows[0], columns[0]
    given = sample((2, count if values == "each" else 1, 3), seed=1)
    check(assign, sample((2, 200, 4, 3)), rows, columns, given)


def test_one_index_array_takes_three_launches(fused):
    x, picks = on_device(sample(5000)), on_device(np.arange(4000) // 3)
    with counting() as counts:
        x[picks] = picks
        grilly.evaluate(x)
    assert counts["dispatches"] == 3
