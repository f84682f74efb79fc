import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.product import matmul, tiling
from grilly._ops.product.product_tuning import TUNING
from grilly.array import fused as layers
from support import counting, on_device, sample
from tiling_support import forcing


@pytest.fixture
def setting():
    yield grilly.set_float32_matmul_precision
    grilly.set_float32_matmul_precision("highest")


@pytest.fixture
def high(fused, setting, monkeypatch):
    """Products of any size are made from halves."""
    if not tiling.matrix_shape(grilly.default_device(), np.dtype("float16")):
        pytest.skip("the device has no cooperative matrices")
    monkeypatch.setattr(matmul, "halves_gain", lambda *sizes: True)
    setting("high")


def assert_accurate(result, a, b):
    a, b = a.astype("float64"), b.astype("float64")
    assert result.dtype == "float32"
    assert np.all(np.abs(xp.asnumpy(result) - a @ b) <= 5e-6 * (np.abs(a) @ np.abs(b)))


def unrepaired(a, b):
    parts, _ = matmul.from_halves(a, b)
    return parts if parts.ndim == a.ndim else xp.sum(parts, axis=0)


@pytest.mark.parametrize("chosen", TUNING.tilings["cooperative halves"], ids=str)
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.slow
def test_rows_and_columns_of_any_size_need_no_repair(high, chosen, transposed):
    a = sample((2, 133, 75)) * np.logspace(-30, 15, 133, dtype="float32")[:, None]
    b = sample((2, 75, 70), seed=1) * np.logspace(-4, 10, 70, dtype="float32")
    a[:, 7] = b[..., 9] = 0
    x, y = (on_device(m.mT.copy()).mT if transposed else on_device(m) for m in (a, b))
    with forcing(chosen):
        assert_accurate(unrepaired(x, y), a, b)


def test_a_long_sum_of_one_sign_does_not_drift(high):
    a, b = np.abs(sample((16, 20001))), np.abs(sample((20001, 24), seed=1))
    assert_accurate(unrepaired(on_device(a), on_device(b)), a, b)
    a[3, 15000:], b[15000:] = 1e-20, 1e25
    assert_accurate(on_device(a) @ on_device(b), a, b)


def test_elements_of_any_size_within_a_row(high):
    sizes = np.logspace(-18, 18, 40, dtype="float32")
    a, b = sample((70, 40)) * sizes, sample((40, 68), seed=1) / sizes[:, None]
    assert_accurate(on_device(a) @ on_device(b), a, b)
    identity = np.eye(40, dtype="float32")
    assert_accurate(on_device(a) @ on_device(identity), a, identity)


def test_a_negligible_element_needs_no_repair(high):
    a, b = sample((70, 40)), sample((40, 68), seed=1)
    a[:, 5] = 1e-30
    assert_accurate(unrepaired(on_device(a), on_device(b)), a, b)


def test_infinities_and_nan_are_those_of_the_plain_product(high, setting):
    a, b = sample((70, 40)), sample((40, 68), seed=1)
    a[1, 2], a[40, 3], b[5, 60], b[2, 7] = np.inf, np.nan, -np.inf, 0
    a[69, :2], b[:2, 33] = (3e38, -3e38), 4
    result = xp.asnumpy(on_device(a) @ on_device(b))
    setting("highest")
    plain = xp.asnumpy(on_device(a) @ on_device(b))
    assert np.isinf(plain).any()
    np.testing.assert_allclose(result, plain, rtol=1e-5, atol=1e-4)


def test_linear_with_bias_and_activation_waits_for_nothing(high):
    x, weight, bias = sample((70, 40)), sample((68, 40), seed=1), sample((68,), seed=2)
    x[3, 0], weight[:, 0] = 1e30, 0
    operands = [on_device(m) for m in (x, weight, bias)]
    with counting() as counts:
        result = layers.linear(*operands, activation="relu")
    assert counts["downloads"] == counts["host_ops"] == 0
    expected = np.maximum(x.astype("float64") @ weight.T + bias, 0)
    np.testing.assert_allclose(xp.asnumpy(result), expected, rtol=1e-5, atol=1e-4)


def test_a_recording_follows_the_setting(high, setting):
    a, b = on_device(sample((70, 40))), on_device(sample((40, 68), seed=1))
    step = grilly.jit(lambda a, b: a @ b)
    results = {}
    for precision in ("high", "highest", "high"):
        setting(precision)
        results[precision] = xp.asnumpy(a @ b)
        for _ in range(2):
            np.testing.assert_array_equal(xp.asnumpy(step(a, b)), results[precision])
    assert not np.array_equal(results["high"], results["highest"])


def test_a_small_product_stays_plain(mode, setting):
    a, b = xp.asarray(sample((70, 40))), xp.asarray(sample((40, 68), seed=1))
    plain = xp.asnumpy(a @ b)
    setting("high")
    np.testing.assert_array_equal(xp.asnumpy(a @ b), plain)


def test_the_setting_is_checked(setting):
    assert grilly.get_float32_matmul_precision() == "highest"
    setting("medium")
    with pytest.raises(ValueError, match="not 'low'"):
        setting("low")
    with pytest.raises(TypeError, match="needs a string"):
        setting(None)
    assert grilly.get_float32_matmul_precision() == "medium"
