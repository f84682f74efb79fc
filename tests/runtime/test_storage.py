import copy
import gc
import weakref

import numpy as np
import pytest
import scipy.ndimage

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, run_python, sample

SIZE = 100_000
READS = [xp.asnumpy, np.array, repr, str, xp.ndarray.tolist, xp.ndarray.__reduce__]


@pytest.mark.parametrize("read", READS)
def test_reading_an_unchanged_array_twice_downloads_once(fused, read):
    x = on_device(sample(SIZE))
    with counting() as counts:
        read(x)
        read(x)
        float(x[7])
        grilly.evaluate(x + 1)
    assert (counts["downloads"], counts["uploads"]) == (1, 0)


def test_a_write_makes_the_other_side_stale(fused):
    x = xp.asarray(sample(SIZE))
    with counting() as counts:
        grilly.evaluate(x + 1, x + 2)
        x += 1
        assert_same(x, sample(SIZE) + 1)
    assert (counts["uploads"], counts["downloads"]) == (1, 1)


def test_a_full_overwrite_uploads_nothing(fused):
    x = xp.asarray(sample(SIZE))
    with counting() as counts:
        x[...] = 3
    assert counts["uploads"] == 0


def test_a_small_view_of_a_large_array_is_downloaded_alone(fused):
    x = on_device(np.arange(1_000_000))
    with counting() as counts:
        assert x[10:13].tolist() == x[10:13].tolist() == [10, 11, 12]
    assert counts["downloaded_bytes"] == 24
    assert x[-2:].tolist() == [999_998, 999_999]
    assert_same(x, np.arange(1_000_000))


@pytest.mark.parametrize("size", [1, 32_769, 4 * 2**20 + 1, 21 * 2**20 + 3])
def test_transfers_of_any_size(fused, size):
    data = sample(size, "uint8")
    assert_same(on_device(data), data)


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack])
def test_an_export_shares_writes_both_ways(mode, export):
    x = xp.zeros(1000) + 1
    earlier = x * 10
    shared = export(x[::2])
    shared[0] = 5
    later = x * 10
    shared[0] = 6
    x += 1
    assert shared[:2].tolist() == [7, 2]
    shared[1] = 9
    del shared
    assert (x + 0)[:3].tolist() == [7, 2, 9]
    assert (float(earlier[0]), float(later[0])) == (10, 50)


def test_an_export_outlives_its_array(mode):
    shared = np.asarray(xp.arange(5) * 2)[1:]
    gc.collect()
    assert shared.tolist() == [2, 4, 6, 8]


def test_a_dropped_export_costs_one_last_upload(fused):
    x = on_device(sample(SIZE))
    np.asarray(x)
    with counting() as counts:
        for _ in range(3):
            x += 1
            grilly.evaluate(x)
    assert (counts["uploads"], counts["downloads"]) == (1, 0)


def test_a_read_only_view_exports_read_only(mode):
    assert not np.asarray(xp.broadcast_to(xp.ones(1), (3,))).flags.writeable


def test_scipy_can_write_into_an_array(mode):
    data, x = sample((30, 30), "float64"), xp.zeros((30, 30))
    scipy.ndimage.uniform_filter(data, output=np.asarray(x))
    assert_same(x * 1, scipy.ndimage.uniform_filter(data))


def test_a_living_export_warns_once_of_its_transfers():
    done = run_python(
        """
        import warnings
        warnings.simplefilter("always")
        for _ in range(2):
            x = xp.ones(10_000)
            shared = np.asarray(x)
            for _ in range(20):
                x += 1
        """
    )
    assert done.stderr.count("xp.asnumpy") == 1
    assert "<string>:" in done.stderr


def test_copies_share_nothing(mode):
    x = xp.zeros(3)
    copies = [xp.asnumpy(x), np.array(x), np.asarray(x, "float32"), copy.copy(x), copy.deepcopy(x)]
    for other in copies:
        other[0] = 1
    assert x.tolist() == [0, 0, 0]


def test_memory_goes_with_the_last_view(fused):
    before = grilly.memory_allocated()
    x = on_device(sample(SIZE))
    view, reference = x[1:], weakref.ref(x)
    del x
    assert grilly.memory_allocated() - before >= 4 * SIZE
    del view
    assert reference() is None
    assert grilly.memory_allocated() == before


def test_conversions_to_python(mode):
    x = xp.asarray(2.5) * 1
    assert (float(x), int(x), bool(x), complex(x), x.item()) == (2.5, 2, True, 2.5, 2.5)
    assert (f"{x:.2f}", str(x), repr(x)) == ("2.50", "2.5", "np.float64(2.5)")
    assert (round(x), round(x + 0.04, 1)) == (2, 2.5)
    assert "abc"[xp.asarray(1)] == "b"
    with pytest.raises(ValueError, match="ambiguous"):
        bool(xp.ones(2))
    with pytest.raises(TypeError, match="0-d"):
        float(xp.ones(2))
    with pytest.raises(TypeError, match="integer"):
        range(x)
    with pytest.raises(TypeError, match="unhashable"):
        hash(xp.asarray(x))
