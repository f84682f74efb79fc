"""Where operations run when strict mode is off."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, sample

pytestmark = pytest.mark.usefixtures("relaxed")


def device_work(counts):
    return counts["dispatches"] + counts["uploads"] + counts["downloads"]


def test_tiny_work_on_host_data_never_visits_the_device():
    with counting() as counts:
        x = xp.arange(6.0).reshape(2, 3)
        result = xp.sum(xp.concat([x @ x.T, xp.eye(2)]) * 2, axis=0)
        assert result.tolist() == [40, 130]
    assert device_work(counts) == counts["fallbacks"] == 0
    assert counts["host_ops"] > 0
    assert result.device is grilly.default_device()


def test_large_work_runs_on_the_device():
    with counting() as counts:
        assert float(xp.sum(xp.asarray(np.ones(100_000)) * 2)) == 200_000
    assert counts["host_ops"] == 0


def test_tiny_work_on_device_data_stays_there():
    total = xp.sum(on_device(sample((100, 1000))), axis=1)
    grilly.evaluate(total)
    with counting() as counts:
        grilly.evaluate(total * 2)
    assert (counts["dispatches"], counts["downloads"]) == (1, 0)


def test_a_tiny_write_does_not_move_a_large_array():
    x = on_device(sample(1_000_000))
    xp.asnumpy(x)
    with counting() as counts:
        for _ in range(50):
            x[0] = 1
            x *= 2
    assert counts["uploads"] == counts["downloads"] == 0


def test_an_element_by_element_loop_moves_to_the_host():
    data = sample(100_000, "int64")
    x = on_device(data)
    with counting() as counts:
        for i in range(1, 3000):
            x[i] = x[i - 1] + x[i]
    assert device_work(counts) < 100
    data[:3000] = np.cumsum(data[:3000])
    assert_same(x + 0, data)


def test_a_loop_that_branches_on_elements_stops_waiting():
    x = on_device(np.arange(200))
    with counting() as counts:
        total = x[0]
        for element in x:
            for bit in range(4):
                if (total + element) >> bit & 1:
                    total = total + 1
    assert counts["downloads"] < 12


def test_arrays_that_feed_each_other_move_together():
    def sweep(p, q, u):
        for j in range(1, 400):
            p[:, j] = 0.5 * p[:, j - 1] + u[:, j]
            q[:, j] = 0.25 * q[:, j - 1] - p[:, j] + u[:, j - 1]
        return q

    data = [sample((100, 400), "float64", seed) for seed in range(3)]
    arrays = [on_device(it) for it in data]
    with counting() as counts:
        result = sweep(*arrays)
    assert counts["downloads"] < 30 and counts["dispatches"] < 150
    assert_same(result, sweep(*data))


def test_scalars_that_large_work_gave_are_summed_without_waiting():
    x = on_device(sample(100_000))
    norms = [xp.sum(x * scale) for scale in range(100)]
    with counting() as counts:
        grilly.evaluate(sum(norms))
    assert counts["downloads"] == 0


def test_a_loop_over_masks_moves_to_the_host_and_back():
    def shrink(x):
        for _ in range(30):
            is_large = x > 1
            x[is_large] = x[is_large] - 0.25
        return x

    data = sample(10_000, "float64") * 4
    x = on_device(data)
    with counting() as counts:
        shrink(x)
    assert counts["downloads"] < 20
    assert_same(x, shrink(data))
    for _ in range(200):
        x += 1
    with counting() as counts:
        x += 1
        grilly.evaluate(x)
    assert (counts["dispatches"], counts["host_ops"]) == (1, 0)


def test_a_loop_over_masks_of_large_arrays_stays_on_the_device():
    x = on_device(sample(200_000))
    with counting() as counts:
        for _ in range(12):
            assert x[x > 3].size > 0
    assert counts["host_ops"] == 0
