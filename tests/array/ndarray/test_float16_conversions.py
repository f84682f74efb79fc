"""Conversions of float16 keep every bit that NumPy's keep, by our arithmetic or the driver's."""

import os
import sys

import numpy as np

import grilly.array as xp
from support import on_device, run_python, vulkan_device

EVERY = np.arange(2**16, dtype="uint16").view("float16")


def widened(halves):
    """NumPy may quiet a NaN, depending on the processor."""
    bits = halves.view("uint16").astype("uint32")
    nans = (bits & 0x8000) << 16 | 0x7F800000 | (bits & 0x3FF) << 13
    with np.errstate(invalid="ignore"):
        return np.where(np.isnan(halves), nans, halves.astype("float32").view("uint32"))


def assert_narrows(bits, expected):
    """Stored, and as a step of a chain."""
    x = on_device(bits.view("float32"))
    stored = xp.asnumpy(xp.astype(x, "float16"))
    np.testing.assert_array_equal(stored.view("uint16"), expected.view("uint16"))
    chained = xp.asnumpy(xp.astype(xp.astype(x, "float16"), "float32"))
    np.testing.assert_array_equal(chained.view("uint32"), widened(expected))


def check_nans():
    nans = EVERY[np.isnan(EVERY)]
    found = xp.asnumpy(xp.astype(on_device(nans), "float32"))
    np.testing.assert_array_equal(found.view("uint32"), widened(nans))
    assert_narrows(widened(nans) | 0x1FFF, nans)
    assert_narrows(np.uint32([0x7F800001, 0xFF801000]), np.uint16([0x7C01, 0xFC01]).view("float16"))


def test_every_float16_widens_exactly(fused):
    found = xp.asnumpy(xp.astype(on_device(EVERY), "float32"))
    np.testing.assert_array_equal(found.view("uint32"), widened(EVERY))


def test_every_tie_and_its_neighbours_round_to_even(fused):
    steps = np.append(EVERY[:0x7C00].astype("float32"), np.float32(65536))
    ties = ((steps[:-1] + steps[1:]) / 2).view("uint32")
    extremes = np.float32([1e-45, 1e-30, 3e38, np.inf]).view("uint32")
    bits = np.concatenate([steps.view("uint32"), ties - 1, ties, ties + 1, extremes])
    bits = np.concatenate([bits, bits | 0x80000000])
    with np.errstate(over="ignore", under="ignore"):
        assert_narrows(bits, bits.view("float32").astype("float16"))


def test_nans_keep_their_signs_and_payloads(fused):
    check_nans()


def test_they_do_so_with_the_drivers_conversions_too():
    run_python(
        """
        from grilly._compiler import arithmetic
        from test_float16_conversions import check_nans
        arithmetic.follows_ieee = lambda device: True
        check_nans()
        assert grilly.stats()["host_ops"] == 0
        """,
        GRILLY_DEVICE=vulkan_device(),
        GRILLY_STRICT="1",
        PYTHONPATH=os.pathsep.join(sys.path),
    )
