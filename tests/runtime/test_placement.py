"""Where operations run when strict mode is off."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, run_python, sample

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


def test_the_host_raises_no_floating_point_warnings():
    assert (xp.ones(1) / 0).tolist() == [np.inf]


def test_without_float64_the_default_is_float32():
    run_python(
        """
        defaults = xp.__array_namespace_info__().default_dtypes()
        assert defaults["real floating"] == xp.float32
        assert "float64" not in xp.__array_namespace_info__().dtypes()
        counts = xp.arange(1, 10_001)
        made = [xp.ones(3), xp.asarray([0.5]), xp.arange(3.0), xp.linspace(0, 1, 9), xp.eye(2),
                xp.full(2, 0.5), counts / 2, counts * 0.5, xp.sqrt(counts), xp.mean(counts),
                xp.std(counts), xp.concat([counts, xp.ones(1)]), counts @ xp.ones(10_000),
                xp.astype(xp.ones(3), "float16") + xp.ones(3)]
        grilly.evaluate(*made)
        assert {x.dtype for x in made} == {xp.dtype(xp.float32)}
        assert float(xp.mean(counts)) == 5000.5
        assert grilly.stats()["host_ops"] == 0
        """,
        GRILLY_DISABLE="float64",
    )


def test_without_float64_explicit_data_keeps_its_precision_on_the_host():
    done = run_python(
        """
        import warnings
        warnings.simplefilter("always")
        data = np.full(10_000, 2.1)
        for _ in range(3):
            y = xp.exp(xp.asarray(data))
            assert xp.sum(y).dtype == xp.float64
        assert np.array_equal(xp.asnumpy(y), np.exp(data))
        assert y.device is grilly.default_device()
        assert grilly.stats()["fallbacks"] == 6
        """,
        GRILLY_DISABLE="float64",
        GRILLY_STRICT="0",
    )
    assert done.stderr.count("FallbackWarning: exp:") == 1
    assert done.stderr.count("FallbackWarning: sum:") == 1


def test_strict_mode_makes_a_fallback_an_error():
    done = run_python("xp.asarray(np.ones(3)) + 1", succeeds=False, GRILLY_DISABLE="float64")
    assert "RuntimeError: add:" in done.stderr and "no float64" in done.stderr
