"""Pickles, DLPack, and the libraries that sit between the standard and its users."""

import pickle
from pathlib import Path

import array_api_compat
import array_api_strict
import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly.array._pickling import restore
from support import ALL, STANDARD, assert_same, sample

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.mark.parametrize("dtype", ALL)
def test_pickling_keeps_values_and_device(mode, dtype):
    data = sample((3, 4), dtype)
    x = xp.asarray(data)[::-1].T
    restored = pickle.loads(pickle.dumps(x))
    assert_same(restored, data[::-1].T)
    assert restored.device is x.device
    restored[...] = 0
    assert_same(x, data[::-1].T)


def test_format_1_opens(mode):
    stored = pickle.loads((FIXTURES / "arrays-format-1.pickle").read_bytes())
    for dtype in ALL:
        assert_same(stored[dtype], np.arange(6).reshape(2, 3).astype(dtype).T)
    assert_same([stored["scalar"], stored["empty"]], [2.5, np.zeros((0, 2))])
    assert str(stored["scalar"].device) == "cpu"


def test_a_pickle_from_a_missing_device_opens_on_the_default(mode):
    x = restore(1, "int16", (1,), b"\1\2", "vulkan:99")
    assert (x.device, x.tolist()) == (grilly.default_device(), [0x201])


def test_newer_and_damaged_pickles_are_named():
    with pytest.raises(ValueError, match="format 2"):
        restore(2)
    with pytest.raises(ValueError, match="damaged"):
        restore(1, "int16", (2,), b"\1\2", "cpu")


@pytest.mark.parametrize("dtype", [*STANDARD, "float16"])
def test_dlpack_both_ways(mode, dtype):
    data = sample((3, 4), dtype)
    x = xp.from_dlpack(data.T, device=grilly.default_device())
    assert x.device is grilly.default_device()
    np.testing.assert_array_equal(np.from_dlpack(x.copy()), data.T, strict=True)


def test_from_dlpack_shares_unless_it_copies(mode):
    data, x = np.zeros(3), xp.zeros(3)
    shared, copied = xp.from_dlpack(data), xp.from_dlpack(data, copy=True)
    own, exported_copy = xp.from_dlpack(x), np.from_dlpack(x, copy=True)
    data[0] = x[0] = 1
    assert [float(y[0]) for y in (shared, copied, own, exported_copy)] == [1, 0, 1, 0]
    assert (str(shared.device), own.device) == ("cpu", x.device)
    assert_same(xp.from_dlpack(array_api_strict.asarray([1, 2])), np.array([1, 2]))


def test_dlpack_refusals(fused):
    with pytest.raises(BufferError, match="copy=False"):
        xp.from_dlpack(np.zeros(3), device=grilly.default_device(), copy=False)
    with pytest.raises(BufferError, match="only the CPU"):
        xp.zeros(3).__dlpack__(dl_device=(2, 0))
    with pytest.raises(BufferError, match="bfloat16"):
        xp.zeros(3, dtype="bfloat16").__dlpack__()
    with pytest.raises(AttributeError):
        xp.from_dlpack([1, 2])


def test_array_api_compat(mode):
    x = xp.arange(3)
    assert array_api_compat.is_array_api_obj(x)
    assert array_api_compat.array_namespace(x, 1.0, x) is xp
    assert array_api_compat.device(x) is grilly.default_device()
    assert array_api_compat.size(x) == 3
    assert array_api_compat.is_writeable_array(x)
    moved = array_api_compat.to_device(x, grilly.Device("cpu"))
    assert (str(moved.device), moved.tolist()) == ("cpu", [0, 1, 2])
    with pytest.raises(ValueError, match=r"2020\.10"):
        x.__array_namespace__(api_version="2020.10")


def test_numpy_writes_in_place_to_its_own_array(mode):
    data = alias = np.ones(3)
    data += xp.arange(3)
    assert data is alias and data.tolist() == [1, 2, 3]


def test_numpys_functions_take_our_arrays(mode):
    data = sample((3, 4), "float64")
    x = xp.asarray(data.copy())
    for name in ("sum", "prod", "mean", "std", "var", "min", "max", "argmax", "all", "exp", "abs"):
        assert_same(getattr(np, name)(x), getattr(np, name)(data), ulps=16)
    assert_same(np.clip(x, 0, 1), np.clip(data, 0, 1))
    assert np.allclose(x, data)
    assert_same(np.cbrt(x), np.cbrt(data), ulps=4)
    assert np.multiply(x, 2, out=x, where=x > 0) is x
    np.add.at(x, (0, 0), 1)
    np.multiply(data, 2, out=data, where=data > 0)[0, 0] += 1
    assert_same(x + 0, data)
    assert x.max(axis=0, out=np.empty(4)).tolist() == data.max(axis=0).tolist()


def test_a_masked_array_keeps_its_mask(mode):
    masked = np.ma.array([1.0, 2.0], mask=[False, True])
    assert np.add(masked, xp.ones(2)).tolist() == [2, None]


def test_real_and_imag(mode):
    z = xp.asarray([1 + 2j])
    z.imag[...] = 5
    assert (z.real.tolist(), z.tolist(), z.real.imag.tolist()) == ([1], [1 + 5j], [0])


def test_a_scalar_pickled_in_format_1_opens_as_one(mode):
    stored = total = pickle.loads((FIXTURES / "scalar-format-1.pickle").read_bytes())
    total += 1
    assert_same([stored, total], [np.float32(3.5), np.float32(4.5)])


def test_wrapping_gives_an_array_beside_the_wrapper(mode):
    x = xp.ones(2)
    assert_same(x.__array_wrap__(np.arange(3)), np.arange(3))
    assert type(x.__array_wrap__(np.array(2.0), None, True)) is np.float64
    assert type(x.__array_wrap__(np.array(["text"]))) is np.ndarray
