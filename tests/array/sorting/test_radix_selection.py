"""Medians, quantiles and partitions of rows that are too long to be worth sorting."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn
from grilly._ops.order_statistics import order_statistics
from grilly._ops.sorting import select
from grilly_nn.autograd import namespace as tnp
from support import assert_same, check, counting, on_device, sample

# One workgroup for a row, and rows in parts.
SHAPES = {"whole": (3, 2500), "in-parts": (2, 33_001)}
RNG = np.random.default_rng


def awkward(length):
    """A row of each kind that leaves many candidates, or puts them all in one part."""
    noise = sample(length, "float64")
    return np.stack(
        [
            noise,
            np.full(length, 0.1),
            np.sort(noise),
            np.round(noise),
            1 + RNG(1).integers(0, 999, length) * 2.0**-52,
            noise * 5e-324 * 99,
            np.where(noise > 0.3, np.nan, noise),
            np.where(noise > 0, np.inf, -np.inf),
            np.full(length, -np.nan),
        ]
    )


def assert_selects(rows, places, descending=False):
    found = order_statistics(xp.asarray(rows), xp.asarray(places), descending, False)
    ordered = xp.asnumpy(xp.sort(xp.asarray(rows, device="cpu"), descending=descending))
    expected = np.take_along_axis(ordered, places, 1)
    np.testing.assert_array_equal(xp.asnumpy(found).astype("f8"), expected.astype("f8"))
    assert rows.dtype.kind not in "iu" or np.array_equal(xp.asnumpy(found), expected)


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "float32", "int64", "uint64"])
def test_dtypes(fused, dtype):
    for descending in (False, True):
        assert_selects(sample((3, 1500), dtype), np.array([[1499, 0, 700, 701]]), descending)


@pytest.mark.parametrize("length", [1400, 33_001])
@pytest.mark.parametrize("descending", [False, True])
def test_awkward_rows(fused, length, descending):
    places = np.array([[0, length // 2, length // 2 + 1, length - 1, length // 2]])
    assert_selects(awkward(length), places, descending)


def test_the_most_places_and_other_ones_for_each_row(fused):
    assert_selects(sample((2, 40_000), "float64"), RNG(0).integers(0, 40_000, (2, 32)))


def test_the_loads_of_a_gpu(fused, monkeypatch):
    monkeypatch.setattr(select, "_ITEMS_IN_SOFTWARE", select._ITEMS)
    check(lambda xp, x: xp.median(x), sample(70_002))


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_medians_and_quantiles(mode, shape):
    def statistics(xp, x):
        medians = xp.median(x, 1), xp.median(x[:, :0:-1], 1), xp.median(x.T[::2], 0)
        return (
            *medians,
            xp.nanmedian(x, 1),
            xp.nanquantile(x, [0, 0.3, 1], 1),
            xp.quantile(x, 0.9, 1),
        )

    data = sample(shape, "float64")
    data[1, -3] = np.nan
    check(statistics, data, ulps=2)


@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_zero_keeps_its_sign(fused, zero):
    data = np.where(np.arange(999) % 3, zero, sample(999, "float64"))
    assert_same(xp.quantile(xp.asarray(data), 0.5, method="lower"), zero)


def test_a_median_neither_sorts_nor_waits(fused):
    x = on_device(sample((3, 2501), "float64"))
    with counting() as counts:
        grilly.evaluate(xp.median(x, 1))
    assert counts["dispatches"] <= 2
    assert counts["waits"] == 0


@pytest.mark.parametrize("kth", [0, -1, [1700, 3, 3]])
@pytest.mark.parametrize("descending", [False, True])
def test_partitions(mode, kth, descending):
    data = awkward(2100).T
    x = xp.asarray(data)
    stable = xp.asnumpy(xp.argsort(xp.asarray(data, device="cpu"), 0, descending=descending))
    order = xp.asnumpy(xp.argpartition(x, kth, 0, descending=descending))
    values = xp.asnumpy(xp.partition(x, kth, 0, descending=descending))
    for place in np.atleast_1d(kth) % len(data):
        for part in (slice(place), slice(place, place + 1), slice(place + 1, None)):
            assert np.array_equal(np.sort(order[part], 0), np.sort(stable[part], 0))
            expected = np.sort(np.take_along_axis(data, stable[part], 0), 0)
            assert np.array_equal(np.sort(values[part], 0), expected, equal_nan=True)


@pytest.mark.parametrize("dtype", ["int8", "bfloat16", "float32", "complex64"])
def test_the_host_partitions_one_long_row(dtype):
    data = sample(1500, dtype)
    x = xp.asarray(data, device="cpu")
    assert xp.argpartition(x, 700)[700] == xp.argsort(x)[700]
    assert xp.partition(x, 700)[700] == xp.sort(x)[700]


@pytest.mark.parametrize("largest", [False, True])
@pytest.mark.parametrize("k", [1, 40, 1000])
def test_topk_and_kthvalue_agree_with_a_stable_sort(mode, k, largest):
    x = grilly_nn.as_tensor(xp.asarray(awkward(2100)))
    assert_same(
        x.topk(k, -1, largest).indices.array, xp.asnumpy(x.argsort(1, largest).array)[:, :k]
    )
    assert_same(x.T.kthvalue(k, 0).indices.array, xp.asnumpy(x.argsort(1).array)[:, k - 1])


def test_gradients_of_long_rows(fused):
    data = sample(2501, "float64")
    for choose in (tnp.median, lambda x: tnp.partition(x, 1250)[1250]):
        x = grilly_nn.tensor(data, requires_grad=True)
        choose(x).backward()
        assert_same(x.grad.array, (data == np.median(data)).astype("float64"))
