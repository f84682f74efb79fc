"""`Tensor` is one class to its users, though the graph knows only its base."""

import copy
import inspect
import pickle

import pytest

import grilly_nn as nn

OF_FACTORIES = "requires_grad out memory_format layout pin_memory"


class Tagged(nn.Parameter):
    def __init__(self, data, tag):
        super().__init__(data)
        self.tag = tag


def test_every_layer_below_makes_the_public_class():
    x = Tagged(nn.ones(2, 2), "a")
    seen = []
    y = nn.functional.linear(x[:], x).relu() * 2
    y.register_hook(seen.append)
    y.sum().backward()
    made = [
        y,
        x.grad,
        x.detach(),
        *seen,
        nn.autograd.Variable([1.0]),
        nn.autograd.namespace.ones(1),
    ]
    assert set(map(type, made)) == {nn.Tensor}


def test_autograd_has_the_same_classes():
    from grilly_nn.autograd import Parameter, Tensor

    assert Tensor is nn.Tensor and Parameter is nn.Parameter
    assert not hasattr(nn.autograd, "Linear")


@pytest.mark.parametrize("again", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_subclass_with_its_own_arguments_is_copied(again):
    made = again(Tagged(nn.ones(2), "a"))
    assert (type(made), made.tag, made.requires_grad, made.tolist()) == (Tagged, "a", True, [1, 1])


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        ("sum", "dim keepdim dtype"),
        ("add_", "other alpha"),
        ("transpose_", "dim0 dim1"),
        ("new_full", f"size fill_value dtype device {OF_FACTORIES}"),
        ("new_zeros", f"extents size dtype device {OF_FACTORIES} options"),
        ("__add__", "other"),
        ("half", "memory_format"),
    ],
)
def test_a_method_shows_its_parameters(method, parameters):
    assert list(inspect.signature(getattr(nn.ones(1), method)).parameters) == parameters.split()
