"""Work that would outlast a desktop's watchdog, and positions that outgrow small arrays."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops import pieces
from grilly._ops.product import product_tuning, tiling
from grilly.array import fused as layers
from support import assert_same, counting, on_device, sample

CASES = {
    "matmul": (lambda x: x @ x, (5, 70, 70), "float32"),
    "convolution": (lambda x: layers.convolution(x, x[:6, :, :3, :3]), (9, 4, 9, 9), "float32"),
    "depthwise": (lambda x: layers.convolution(x, x[:2, :, :3, :3]), (9, 4, 9, 9), "float32"),
    "attention": (lambda x: layers.attention(x, x, x)[0], (3, 1, 20, 8), "float32"),
    "pooling": (lambda x: layers.average_pool(x, layers.Pooling(2)), (9, 4, 9, 9), "float32"),
    "hamming": (lambda x: layers.hamming_distances(x, x), (150, 3), "uint32"),
    "eigenvalues": (xp.linalg.eigvalsh, (200, 4, 4), "float32"),
}


def forget_plans():
    device = grilly.default_device()
    product_tuning.use(device, product_tuning.tuning_of(device))


@pytest.mark.parametrize("name", CASES)
def test_pieces_give_the_same_bits(fused, monkeypatch, name):
    function, shape, dtype = CASES[name]
    x = on_device(sample(shape, dtype))
    # Both results stay alive, so that the second cannot find the first in its memory.
    grilly.evaluate(whole := function(x))
    with counting() as before:
        grilly.evaluate(again := function(x))
    try:
        monkeypatch.setattr(pieces, "_MOST_WORK", 1000)
        forget_plans()
        with counting() as after:
            grilly.evaluate(cut := function(x))
    finally:
        monkeypatch.undo()
        forget_plans()
    assert after["dispatches"] > before["dispatches"]
    assert_same((cut, again), (xp.asnumpy(whole),) * 2)


@pytest.mark.parametrize(("side", "count"), [(8192, 1), (16384, 8)])
def test_only_long_products_are_cut(fused, side, count):
    dtype = np.dtype("float32")
    split = tiling.choose_split("matmul", grilly.default_device(), dtype, 1, side, side, side)
    assert split.work == count * pieces._MOST_WORK


def test_a_piece_is_never_folded():
    class Noting(list):
        def launch(self, workgroups, first_workgroup):
            self.append((first_workgroup, workgroups))

    pieces.Pieces(launches := Noting(), 2).launch(200_001)
    assert launches == [(0, 50_001), (50_001, 50_001), (100_002, 50_001), (150_003, 49_998)]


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
