"""Weights that are computed from others, against PyTorch."""

import copy

import pytest
import torch

import grilly_nn as nn
from grilly_nn.utils import parametrize
from nn_support import TORCH, assert_close, check_module, twins
from support import running_in, sample


@pytest.fixture(autouse=True)
def on_cpu():
    with running_in("cpu"):
        yield


def utils_of(library):
    return torch.nn.utils if library is TORCH else nn.utils


@pytest.mark.parametrize(
    ("name", "outputs", "options"),
    [
        ("weight_norm", 3, {}),
        ("weight_norm", 3, {"dim": None}),
        ("spectral_norm", 3, {}),
        ("orthogonal", 4, {}),
        ("orthogonal", 3, {}),
        ("orthogonal", 6, {"orthogonal_map": "cayley"}),
    ],
)
def test_the_usual_ones_train_as_pytorchs_do(name, outputs, options):
    def build(library):
        return getattr(utils_of(library).parametrizations, name)(
            library.Linear(4, outputs), **options
        )

    check_module(build, sample((5, 4)), steps=3)
    if name == "orthogonal":
        assert_close(nn.linalg.svdvals(build(nn).weight), nn.ones(min(4, outputs)))


class Doubled(nn.Module):
    calls = 0

    def forward(self, x):
        self.calls += 1
        return 2 * x

    def right_inverse(self, value):
        return value / 2


def test_registering_assigning_caching_and_removing():
    layer = nn.Linear(2, 2)
    weight, values = layer.weight, layer.weight.tolist()
    parametrize.register_parametrization(layer, "weight", Doubled())
    assert layer.weight.tolist() == values and layer.parametrizations.weight.original is weight
    parametrize.register_parametrization(layer, "weight", last := Doubled())
    layer.weight = nn.full((2, 2), 8.0)
    assert weight.tolist() == [[2, 2]] * 2
    with parametrize.cached():
        before = last.calls
        assert layer.weight is layer.weight and last.calls == before + 1
    twin = copy.deepcopy(layer)
    parametrize.remove_parametrizations(layer, "weight")
    assert type(layer) is nn.Linear and layer.weight is weight and not list(layer.children())
    assert twin.weight.tolist() == weight.tolist() == [[8, 8]] * 2
    with pytest.raises(ValueError, match="unsafe"):
        parametrize.register_parametrization(layer, "weight", nn.Flatten(0))
    assert not parametrize.is_parametrized(layer) and parametrize.is_parametrized(twin, "weight")


@pytest.mark.parametrize("name", ["weight_norm", "spectral_norm"])
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_older_norms_can_be_removed(name):
    ours, theirs = twins(lambda it: getattr(utils_of(it), name)(it.Conv1d(2, 3, 2)))
    for library, layer in ((nn, ours), (TORCH, theirs)):
        getattr(utils_of(library), f"remove_{name}")(layer)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    assert_close(ours.weight, theirs.weight)


def test_a_state_of_the_older_weight_norm_loads():
    old = nn.utils.weight_norm(nn.Linear(2, 3))
    new = nn.utils.parametrizations.weight_norm(nn.Linear(2, 3))
    new.load_state_dict(old.state_dict())
    assert_close(new.weight, old.weight)
