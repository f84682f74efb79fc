"""The tiles of `convolve` and `correlate`."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops import correlate
from support import assert_same, check, counting, on_device, sample

MODES = ["valid", "same", "full"]


def whole(length, dtype="float64", seed=0):
    """Their products sum exactly."""
    parts = np.random.default_rng(seed).integers(-3, 4, (2, length))
    return (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)


def in_every_mode(xp, a, v):
    return [call(a, v, mode) for call in (xp.convolve, xp.correlate) for mode in MODES]


@pytest.mark.parametrize("width", [1, 2, 3, 4, 83, 84, 85, 169, 700])
@pytest.mark.parametrize("length", [5, 384, 385, 720, 1200])
def test_lengths_around_a_tile_and_a_chunk(fused, length, width):
    check(in_every_mode, whole(length), whole(width, seed=1), atol=1e-300)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "complex64"])
def test_dtypes(fused, dtype):
    if dtype == "bool":
        signal, taps = sample(900) > 2, sample(200, seed=1) > 2
    else:
        make = sample if "int" in dtype else whole
        signal, taps = make(900, dtype), make(200, dtype, 1)
    check(in_every_mode, signal, taps, atol=1e-300)


def test_the_span_of_a_gpu(fused, monkeypatch):
    monkeypatch.setattr(correlate, "_SPAN_IN_SOFTWARE", correlate._SPAN)
    check(in_every_mode, whole(4000, "int32"), whole(601, "int32", 1))


def test_views(fused):
    check(lambda xp, x: xp.convolve(x[::-2, 1], x[:90, 0]), whole(3000, "int32").reshape(-1, 2))


@pytest.mark.parametrize("width", [4, 400])
def test_what_is_not_finite_spoils_only_the_sums_that_it_is_in(mode, width):
    signal, taps = np.ones(900), np.ones(width)
    check(in_every_mode, np.where(np.arange(900) == 500, np.inf, signal), taps)
    taps[0] = np.inf
    check(in_every_mode, signal, taps)
    assert_same(correlate._composed(*map(xp.asarray, (signal, taps)), "full")[-1], np.inf)


def test_the_error_does_not_grow_with_the_taps(fused):
    signal, taps = np.full(50_099, 0.1, "float32"), np.ones(50_000, "float32")
    found = xp.correlate(xp.asarray(signal), xp.asarray(taps))
    assert_same(found, np.full(100, 5000, "float32"), ulps=32)


def test_a_short_kernel_takes_one_launch(fused):
    signal, taps = on_device(whole(5000)), on_device(whole(101))
    with counting() as counts:
        grilly.evaluate(xp.convolve(signal, taps))
    assert counts["dispatches"] == 1
