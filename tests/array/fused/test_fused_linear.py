import numpy as np
import pytest
import torch
import torch.nn.functional as F

import grilly
import grilly.array as xp
from grilly.array import fused as layers
from support import assert_same, counting, on_device, sample

ACTIVATIONS = {
    None: lambda x: x,
    "relu": F.relu,
    "silu": F.silu,
    "gelu": F.gelu,
    "gelu_tanh": lambda x: F.gelu(x, approximate="tanh"),
}
TILED, SPLIT, THIN = ((2, 9, 20), 22), ((12, 3000), 10), ((40,), 6)


@pytest.mark.parametrize(
    ("sizes", "activation", "dtype"),
    [
        *((TILED, activation, "float32") for activation in ACTIVATIONS),
        (SPLIT, "relu", "float32"),
        (THIN, "relu", "float32"),
        (TILED, None, "float64"),
        (TILED, "gelu", "float64"),
        (TILED, "gelu", "float16"),
        (SPLIT, None, "float16"),
        (THIN, "silu", "float16"),
        (((0, 5), 3), None, "float32"),
        (((3, 0), 4), "relu", "float32"),
    ],
    ids=str,
)
def test_result_and_gradients(mode, sizes, activation, dtype):
    shape, outputs = sizes
    shapes = shape, (outputs, shape[-1]), (outputs,), (*shape[:-1], outputs)
    *data, gradient = (sample(shape, dtype, seed) / 4 for seed, shape in enumerate(shapes))
    theirs = [torch.tensor(x.astype("float64"), requires_grad=True) for x in data]
    result = ACTIVATIONS[activation](F.linear(*theirs))
    result.backward(torch.tensor(gradient.astype("float64")))
    expected = [x.numpy().astype(dtype) for x in (result.detach(), *(x.grad for x in theirs))]
    ours = (
        layers.linear(*data, activation=activation),
        *layers.linear_backward(gradient, *data, activation=activation),
    )
    tolerance = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-14}[dtype]
    assert_same(ours, expected, rtol=tolerance, atol=tolerance)


def test_bias_and_activation_take_no_launch_of_their_own(fused):
    operands = [on_device(sample(shape)) for shape in ((18, 20), (22, 20), (22,))]
    with counting() as counts:
        grilly.evaluate(layers.linear(*operands, activation="relu"))
    assert counts["dispatches"] == 1


def test_strided_bias_and_unwanted_gradients(mode):
    x, weight, bias = xp.ones((18, 20)), xp.ones((22, 20)), xp.arange(44.0)[::-2]
    assert_same(layers.linear(x, weight, bias)[0], np.arange(44.0)[::-2] + 20)
    gradients = layers.linear_backward(xp.ones((18, 22)), x, weight, wanted=(False, False, True))
    assert gradients[:2] == (None, None)
    assert_same(gradients[2], np.full(22, 18.0))


def test_bad_arguments_are_named(fused):
    x, weight = xp.ones((2, 3)), xp.ones((4, 3))
    with pytest.raises(ValueError, match="outputs by inputs"):
        layers.linear(x, weight.T)
    with pytest.raises(ValueError, match="bias must have"):
        layers.linear(x, weight, xp.ones(3))
    with pytest.raises(ValueError, match="activation must be"):
        layers.linear(x, weight, activation="tanh")
    with pytest.raises(ValueError, match="gradient must have"):
        layers.linear_backward(x, x, weight)
