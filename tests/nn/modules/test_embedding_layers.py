import numpy as np
import pytest

import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import assert_close, check, check_module, to_numpy
from support import counting, sample

INDICES = np.array([[1, 5, 1, 0], [6, 1, 5, 6]])


@pytest.mark.parametrize(
    "settings",
    [
        {"padding_idx": -1},
        {"max_norm": 2.5, "norm_type": 1.0},
        {"scale_grad_by_freq": True, "padding_idx": 0},
    ],
    ids=str,
)
def test_matches_pytorch(mode, settings):
    ours, theirs = check_module(lambda nn: nn.Embedding(7, 3, **settings), INDICES)
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize("indices", [np.array(2), np.zeros((0, 2), int), np.int32([2, 2])], ids=str)
def test_unusual_indices(fused, indices):
    check(lambda nn, *xs: nn.functional.embedding(*xs), indices, sample((4, 3)))


def test_second_derivative(fused):
    def slope(nn, indices, table):
        rows = nn.functional.embedding(indices, table, padding_idx=5)
        return nn.autograd.grad((rows**3).sum(), table, create_graph=True)

    check(slope, INDICES, sample((7, 3)))


def test_16_bit_gradients_add_up_in_float32_without_a_download(fused):
    layer, indices = nn.Embedding(2, 2, dtype=nn.bfloat16), nn.zeros(1024, dtype=nn.int64)
    with counting() as counts:
        layer(indices).sum().backward()
    assert counts["downloads"] == 0
    assert layer.weight.grad.float().tolist() == [[1024, 1024], [0, 0]]


def test_initial_and_pretrained_rows(fused):
    nn.manual_seed(0)
    rows = to_numpy(nn.Embedding(100, 50, padding_idx=3).weight)
    assert not rows[3].any() and abs(rows.std() - 1) < 0.05
    layer = nn.Embedding.from_pretrained(rows, padding_idx=1)
    assert not layer.weight.requires_grad
    assert_close(layer([1, 2]), rows[1:3])
    assert nn.Embedding.from_pretrained(nn.ones(2, 2), freeze=False).weight.requires_grad


@pytest.mark.parametrize("index", [-1, 4])
def test_an_index_outside_the_table_is_an_error(mode, index):
    with pytest.raises(IndexError):
        nn.Embedding(4, 2)([0, index]).tolist()
    with pytest.raises(IndexError):
        F.one_hot(nn.tensor([0, index]), 4).tolist()


def test_bad_arguments(fused):
    with pytest.raises(RuntimeError, match="integers"):
        nn.Embedding(4, 2)(nn.ones(2))
    with pytest.raises(ValueError, match="padding_idx"):
        nn.Embedding(4, 2, padding_idx=4)
    with pytest.raises(NotImplementedError, match="sparse"):
        nn.Embedding(4, 2, sparse=True)


@pytest.mark.parametrize("classes", [-1, 9])
def test_one_hot(fused, classes):
    check(lambda nn, x: nn.functional.one_hot(x, classes), INDICES)
