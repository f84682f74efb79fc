"""Work that would outlast a desktop's watchdog, and positions that outgrow small arrays."""

import _thread
import dataclasses
import signal
import threading
import time

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from grilly._compiler import cache
from grilly.array import fused as layers
from support import (
    assert_same,
    batches_of,
    counted,
    counting,
    device_with_limit,
    on_device,
    run_python,
    sample,
)

STEPS = grilly.kernel(
    "T y = x; for (int at = 0; at < n; ++at) { y = y * 0.75 + x; } return y;", "x, int32 n"
)
NUMBERING = grilly.kernel("""
    parameters {
        InOut<int32> x;
    };

    void main() {
        int builtins = int(gl_GlobalInvocationID.x + gl_WorkGroupID.x + gl_NumWorkGroups.x);
        atomic_add(x, invocation_index(), int(invocation_index()) + builtins);
    }
""")


def in_place(x):
    y = x.copy()
    grilly.evaluate(y)
    y += x
    return y


CASES = {
    "matmul": (lambda x: x @ x, (5, 70, 70), "float32"),
    "convolution": (lambda x: layers.convolution(x, x[:6, :, :3, :3]), (9, 4, 9, 9), "float32"),
    "depthwise": (lambda x: layers.convolution(x, x[:2, :, :3, :3]), (9, 4, 9, 9), "float32"),
    "attention": (lambda x: layers.attention(x, x, x)[0], (3, 1, 20, 8), "float32"),
    "pooling": (lambda x: layers.average_pool(x, layers.Pooling(2)), (9, 4, 9, 9), "float32"),
    "hamming": (lambda x: layers.hamming_distances(x, x), (150, 3), "uint32"),
    "eigenvalues": (xp.linalg.eigvalsh, (200, 4, 4), "float32"),
    "fft": (xp.fft.fft, (200, 64), "complex64"),
    "sort": (xp.sort, (40, 500), "int32"),
    "in place": (in_place, (5000,), "float32"),
    "broadcast sum": (lambda x: (x[:, None] * x).sum(), (500,), "float32"),
    "parameters in a page": (sum, (40, 7000), "int32"),
    "a user's loop": (lambda x: STEPS(x, 5), (50_000,), "float32"),
}


@pytest.mark.parametrize("name", CASES)
def test_pieces_give_the_same_bits(fused, name):
    function, shape, dtype = CASES[name]
    x = on_device(sample(shape, dtype))
    # Both results stay alive, so that the second cannot find the first in its memory.
    with batches_of(1e-12) as counts:
        grilly.evaluate(cut := function(x))
    grilly.evaluate(whole := function(x))
    assert counts["submissions"] > counts["dispatches"]
    assert_same(cut, xp.asnumpy(whole))


def test_a_users_shader_counts_along_the_whole_launch(fused):
    x, at = xp.zeros(300 * 128, "int32"), np.arange(300 * 128, dtype="int32")
    with batches_of(1e-12) as counts:
        NUMBERING(x)
    assert counts["submissions"] > counts["dispatches"]
    assert_same(x, 2 * at + at // 128 + 300)


def test_a_launch_wider_than_any_dispatch_of_some_devices(fused):
    column, row = sample((8750, 1), "int8"), sample(4096, "int8")
    assert_same(xp.asarray(column) + xp.asarray(row), column + row)


def test_a_replay_is_cut_and_keeps_its_order(fused):
    data = sample(5000)
    x, replayed = on_device(data), grilly.jit(in_place)
    replayed(x)
    with batches_of(1e-12) as counts:
        results = [replayed(x) for _ in range(3)]
    assert counts["submissions"] > 3 * counts["dispatches"]
    assert_same(results, [2 * data] * 3)


def test_an_error_in_a_late_piece_belongs_to_the_result(fused):
    x, indices = on_device(sample(30_000)), on_device(np.arange(30_000) + 1)
    with batches_of(1e-12):
        grilly.evaluate(before := x + x, bad := x[indices])
        assert_same(before, 2 * sample(30_000))
        with pytest.raises(IndexError):
            xp.asnumpy(bad)


@pytest.fixture
def ctrl_c():
    """A shell starts a job in the background with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_between_pieces_loses_none_and_repeats_none(fused, ctrl_c):
    x = xp.zeros(1500 * 512, "float32")
    grilly.evaluate(one := xp.ones_like(x), x)
    with batches_of(1e-12):
        x += one
        grilly.evaluate(x)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.002, _thread.interrupt_main).start()
            grilly.synchronize()
            time.sleep(1)
    assert_same(x, np.ones(x.shape, "float32"))


def test_short_launches_of_a_users_loop_are_timed_only_once(fused):
    x = on_device(sample(64))
    with batches_of(1000):
        xp.asnumpy(STEPS(x, 5))
        xp.asnumpy(STEPS(x, 5))
        with counting() as counts:
            grilly.evaluate(*[STEPS(x, 5) for _ in range(5)])
    assert counts["submissions"] == 0


def test_a_probe_leaves_a_recording_alone(fused, monkeypatch, tmp_path):
    folder = dataclasses.replace(cache.settings, cache_folder=str(tmp_path))
    monkeypatch.setattr(cache, "settings", folder)
    grilly.set_default_device(device_with_limit(2**26))  # whose rates are not yet known
    data = sample(5000)
    x, (replayed, runs) = on_device(data), counted(in_place)
    with batches_of(1e-7):
        results = [replayed(x) for _ in range(3)]
    assert _native.measured_rate(x.device._context, "bytes") is not None
    assert len(runs) == 1
    assert_same(results, [2 * data] * 3)


def test_a_rate_is_measured_once_for_all_processes(tmp_path):
    program = """
        from grilly._ops import rates
        device = grilly.default_device()
        matrices = {"float16_matrix": "cooperative_matrix", "int8_matrix": "int8_matrix"}
        units = [unit for unit, need in matrices.items() if device.capabilities[need]]
        print(*[rates.rate(device, unit) for unit in ("bytes", "float32", "float64", *units)])
        assert not any(grilly.stats().values()) and grilly.max_memory_allocated() == 0
        """
    first, second = (run_python(program, GRILLY_CACHE_DIR=tmp_path).stdout for _ in range(2))
    assert first == second
    assert all(1e5 < float(rate) < 1e16 for rate in first.split())


@pytest.mark.parametrize(
    "pooling",
    [layers.Pooling(output_size=1), layers.Pooling((130, 131))],
    ids=["adaptive", "sized"],
)
def test_global_pooling_of_large_images(fused, pooling):
    data = np.round(sample((1, 3, 130, 131)))
    data[0, 1, 5, 7] = data[0, 1, 99, 2] = np.nan
    data[0, 2] = -np.inf
    places = np.array([data[0, 0].argmax(), 99 * 131 + 2, 0]).reshape(1, 3, 1, 1)
    assert_same(layers.max_pool(data, pooling), (data.max((2, 3), keepdims=True), places))
    assert_same(layers.average_pool(data, pooling), data.mean((2, 3), keepdims=True), atol=1e-7)


def test_a_stride_that_reaches_past_32_bits(fused):
    pooling = layers.Pooling(1, stride=2**31 - 2**24)
    spread = layers.average_pool_backward(xp.ones((1, 1, 1), "float16"), 2**24 + 9, pooling)
    assert (float(spread[0, 0, 0]), int(xp.count_nonzero(spread))) == (1, 1)


def test_axes_too_long_for_their_algorithm_are_refused(fused):
    line = xp.broadcast_to(xp.ones(1, "complex64"), (2**32 + 1,))
    with pytest.raises(ValueError, match="4,294,967,297 points is too long"):
        xp.fft.fft(line)
