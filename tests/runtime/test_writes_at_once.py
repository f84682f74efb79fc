"""A write that cannot wait leaves the pending values around it as they were."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, on_device

pytestmark = pytest.mark.usefixtures("fused")


@pytest.mark.parametrize("has_reader", [False, True])
def test_a_value_is_kept_after_a_write_to_overlapping_windows(has_reader):
    data = np.arange(5000, dtype="int32")
    windows = xp.lib.stride_tricks.as_strided(on_device(data), (100, 50), (4, 4))
    value = windows * 3 + on_device(data.reshape(100, 50))
    reader = value + 1 if has_reader else None
    windows[...] = value
    expected = np.lib.stride_tricks.as_strided(data, (100, 50), (4, 4)) * 3 + data.reshape(100, 50)
    assert_same(value, expected)
    if has_reader:
        assert_same(reader, expected + 1)


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64"])
@pytest.mark.parametrize("steps", [(0, 1), (1, 1), (3, 0)])
def test_an_element_that_a_target_has_twice_gets_its_last_value(steps, dtype):
    values = np.arange(300 * 70).reshape(300, 70)
    memory, expected = on_device(np.zeros(1000, dtype)), np.zeros(1000, dtype)
    strides = [step * expected.itemsize for step in steps]
    target = xp.lib.stride_tricks.as_strided(memory[5:], values.shape, strides)
    places = 5 + np.tensordot(steps, np.indices(values.shape), 1)
    for _ in range(3):
        target[...] = on_device(values)
        expected[places] = values
        assert_same(memory, expected)
        target -= on_device(values[::-1].astype(dtype))
        expected[places] -= values[::-1].astype(dtype)
        assert_same(memory, expected)


@pytest.mark.parametrize("is_bad_before", [False, True])
def test_an_unread_gather_checks_the_indices_that_it_was_given(is_bad_before):
    old, new = (1000, 0) if is_bad_before else (0, 1000)
    table, indices = on_device(np.zeros(100, "int64")), on_device(np.array([old] + [0] * 99))
    indices[::3] = xp.concatenate([table[indices], table])[100:134] + new
    if is_bad_before:
        with pytest.raises(IndexError):
            grilly.synchronize()
    grilly.synchronize()
    assert_same(indices[:2], np.array([new, 0]))
