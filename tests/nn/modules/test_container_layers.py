from collections import OrderedDict

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn as nn
from nn_support import TORCH, check_module
from support import sample


def network(nn):
    layers = nn.Flatten(), nn.Linear(6, 4), nn.ReLU(True), nn.Linear(4, 6), nn.Unflatten(1, (-1, 2))
    return nn.Sequential(*layers)


def test_sequential_trains_as_pytorchs(mode):
    ours, theirs = check_module(network, sample((5, 2, 3)))
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize("space", [np, xp])
def test_float64_arrays_pass_layers_without_weights(fused, space):
    assert network(nn)(space.ones((5, 2, 3))).dtype == nn.float32
    assert nn.Residual(nn.Linear(3, 3)).half()(space.ones(3)).dtype == nn.float16
    assert nn.Flatten()(nn.ones(2, 2, dtype=nn.float64)).dtype == nn.float64


def described(container):
    return [(name, x.shape[-1]) for name, x in container.named_parameters()], len(container)


@pytest.mark.parametrize(
    "build", [lambda nn, xs: nn.Sequential(*xs), lambda nn, xs: nn.ModuleList(xs)]
)
def test_editing_a_sequence_names_as_pytorch(fused, build):
    def history(nn):
        layers = [nn.Linear(size, 1, False) for size in range(1, 9)]
        held = build(nn, layers[:3])
        held.append(layers[3]).extend(layers[4:6])
        held.insert(1, layers[6])
        held[-1] = layers[7]
        yield described(held), described(held[2:5]), described(held + held[:1])
        del held[0]
        del held[1:3]
        yield described(held), held.pop(1).in_features, described(held), held[-1].in_features

    assert list(history(nn)) == list(history(TORCH))


def test_named_sequential(fused):
    held = nn.Sequential(OrderedDict(first=nn.Linear(1, 2), second=nn.Tanh()))
    assert list(held[:1].state_dict()) == ["first.weight", "first.bias"]
    assert held[1] is held.second
    assert list(2 * held) == [*held, *held]


def test_appending_to_a_slice_replaces_nothing():
    tail = nn.Sequential(nn.ReLU(), nn.Tanh())[1:].append(nn.GELU())
    assert [type(x) for x in tail] == [nn.Tanh, nn.GELU]


def test_dicts_and_parameter_lists_name_as_pytorch(fused):
    def history(nn):
        modules = nn.ModuleDict({"b": nn.Linear(1, 1), "a": nn.Linear(2, 1)})
        modules.update([("c", nn.Linear(3, 1))])
        yield described(modules), modules.pop("a").in_features, list(modules), "a" in modules
        listed = nn.ParameterList([nn.Parameter(nn.ones(1)), nn.ones(2)])
        listed += [nn.ones(3)]
        listed[0] = nn.ones(4)
        yield described(listed), described(listed[1:]), listed[-1].requires_grad
        keyed = nn.ParameterDict({"b": nn.ones(1), "a": nn.Parameter(nn.ones(2))})
        keyed.setdefault("c", nn.ones(3))
        yield described(keyed), described(keyed.copy()), keyed.get("d"), keyed.popitem()[0]
        del keyed["a"]
        yield described(keyed), keyed.b is keyed["b"]

    assert list(history(nn)) == list(history(TORCH))


def test_bad_members_and_indices(fused):
    held = nn.ModuleList([nn.ReLU()])
    with pytest.raises(TypeError, match="expected a Module"):
        held.insert(0, abs)
    assert len(held) == 1
    with pytest.raises(IndexError, match="out of range"):
        held[1]
    with pytest.raises(NotImplementedError, match="forward"):
        held(nn.ones(1))
    with pytest.raises(TypeError, match="not one tensor"):
        nn.ParameterList(nn.ones(2))
