"""Seeding, the random functions and `init`, by their distributions."""

import math

import numpy as np
import pytest

import grilly_nn as nn
from nn_support import TORCH
from support import counting, running_in


@pytest.fixture(autouse=True)
def seeded():
    with running_in("cpu"):
        nn.manual_seed(0)
        yield


def test_seeds_and_states_repeat_the_stream(mode):
    def draws():
        return nn.rand(3).tolist(), nn.randint(10, (3,)).tolist(), nn.randperm(5).tolist()

    nn.manual_seed(1)
    first, state, second = draws(), nn.get_rng_state(), draws()
    nn.set_rng_state(state)
    own = nn.rand(3, generator=nn.Generator().manual_seed(1)).tolist()
    assert draws() == second != first
    nn.manual_seed(1)
    assert draws() == first
    assert own == first[0]


@pytest.mark.parametrize(
    "fill",
    [
        lambda nn, x: nn.init.uniform_(x, -1, 3),
        lambda nn, x: nn.init.normal_(x, 1, 2),
        lambda nn, x: nn.init.trunc_normal_(x, 0, 2, 1, 5),
        lambda nn, x: nn.init.trunc_normal_(x, std=0.02),
        lambda nn, x: nn.init.xavier_uniform_(x, nn.init.calculate_gain("tanh")),
        lambda nn, x: nn.init.xavier_normal_(x),
        lambda nn, x: nn.init.kaiming_uniform_(x, a=math.sqrt(5)),
        lambda nn, x: nn.init.kaiming_normal_(x, mode="fan_out", nonlinearity="relu"),
        lambda nn, x: nn.init.orthogonal_(x, 2),
        lambda nn, x: x.detach().exponential_(2),
        lambda nn, x: x.detach().bernoulli_(0.25),
        lambda nn, x: nn.randn_like(x),
        lambda nn, x: nn.normal(nn.ones_like(x), 3),
        lambda nn, x: nn.randint_like(x, 2, 5),
    ],
)
def test_distribution_is_pytorchs(fill):
    TORCH.manual_seed(0)
    ours, theirs = (
        fill(lib, lib.Parameter(lib.empty(64, 96, 8))).detach().numpy() for lib in (nn, TORCH)
    )
    assert ours.dtype == theirs.dtype
    levels = [0.02, 0.2, 0.5, 0.8, 0.98]
    np.testing.assert_allclose(
        np.quantile(ours, levels), np.quantile(theirs, levels), atol=0.1 * theirs.std()
    )


def test_orthogonal_rows_and_constant_fills():
    w = nn.init.orthogonal_(nn.empty(3, 5))
    assert nn.allclose(w @ w.T, nn.init.eye_(nn.empty(3, 3)), atol=1e-5)
    assert nn.init.constant_(w, 2).unique().tolist() == [2]


def test_16_bit_uniform_samples_stay_below_one():
    assert nn.rand(10_000, dtype=nn.bfloat16).max() < 1


@pytest.mark.parametrize("replacement", [False, True])
def test_multinomial_follows_the_weights_without_reading_them(fused, replacement):
    weights = nn.tensor([0.0, 1.0, 5.0, 0.0, 2.0]).expand(8000, 5)
    with counting() as counts:
        drawn, single = nn.multinomial(weights, 3, replacement), weights.multinomial(1)
    assert counts["downloads"] == 0
    for column in drawn.numpy()[:, 0], single.numpy()[:, 0]:
        np.testing.assert_allclose(np.bincount(column) / 1000, [0, 1, 5, 0, 2], rtol=0.1)
    assert replacement or (np.sort(drawn.numpy()) == [1, 2, 4]).all()
