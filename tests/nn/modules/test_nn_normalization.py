import numpy as np
import pytest

import grilly_nn as nn
from nn_support import (
    TORCH,
    assert_close,
    assert_same_state,
    check,
    check_module,
    constant,
    tensor_of,
)
from support import counting, running_in, sample

F = nn.functional

MODULES = {
    "layer": (lambda nn: nn.LayerNorm((4, 5)), (3, 4, 5)),
    "layer without bias": (lambda nn: nn.LayerNorm(20, 1e-3, bias=False), (3, 20)),
    "plain layer": (lambda nn: nn.LayerNorm(20, elementwise_affine=False), (20,)),
    "rms": (lambda nn: nn.RMSNorm(20), (2, 3, 20)),
    "group": (lambda nn: nn.GroupNorm(2, 6), (3, 6, 5, 4)),
    "batch": (lambda nn: nn.BatchNorm1d(5), (9, 5)),
    "averaging batch": (lambda nn: nn.BatchNorm2d(3, momentum=None), (6, 3, 4, 5)),
    "evaluating batch": (lambda nn: nn.BatchNorm1d(3).eval(), (6, 3, 20)),
    "plain batch": (lambda nn: nn.BatchNorm1d(3, 1e-5, 0.1, False, False).eval(), (6, 3, 20)),
}


@pytest.mark.parametrize("name", MODULES)
@pytest.mark.parametrize("device", ["cpu", "fused"])
def test_modules(device, name):
    build, shape = MODULES[name]
    with running_in(device):
        check_module(build, sample(shape) * 2 + 1)


def test_evaluation_uses_what_training_saw(fused):
    ours, theirs = check_module(MODULES["averaging batch"][0], sample((6, 3, 4, 5)) + 3, steps=2)
    x = sample((6, 3, 4, 5), seed=1)
    with counting() as counts:
        ours(x)
    assert counts["downloads"] == 0
    theirs(tensor_of(TORCH, x))
    assert_close(ours.eval()(x.astype("float64")), theirs.eval()(tensor_of(TORCH, x)))
    for module in (ours, theirs):
        module.reset_parameters()
    assert_same_state(ours, theirs)


@pytest.mark.parametrize("own_statistics", [True, False])
def test_instance_norm(fused, own_statistics):
    def call(nn, x, mean, variance, *affine):
        result = nn.functional.instance_norm(x, mean, variance, *affine, own_statistics)
        return result, mean, variance

    running = constant(sample(3)), constant(np.abs(sample(3, seed=1)))
    check(call, sample((2, 3, 20)), *running, sample(3, seed=2), sample(3, seed=3))


@pytest.mark.parametrize("p", [1, 2])
def test_normalize(fused, p):
    check(lambda nn, x: nn.functional.normalize(x, p, -1), sample((3, 7)))
    assert not F.normalize(nn.zeros(2, 3), p).any()


@pytest.mark.parametrize(
    "function",
    [
        lambda x, w, b: F.layer_norm(x, 4, w, b),
        lambda x, w, b: F.rms_norm(x, [4], w) + b,
        lambda x, w, b: F.group_norm(x, 2, w, b),
        lambda x, w, b: F.batch_norm(x, None, None, w, b, True),
        lambda x, w, b: F.batch_norm(x, nn.ones(4).double(), nn.ones(4).double() * 2, w, b),
    ],
)
def test_first_and_second_derivatives(function):
    with running_in("cpu"):
        data = [sample(shape, "float64", seed) for seed, shape in enumerate([(2, 4, 4), 4, 4])]
        inputs = tensor_of(nn, data)
        assert nn.autograd.gradcheck(function, inputs)
        assert nn.autograd.gradgradcheck(function, inputs)
        plain, graphed = (
            nn.autograd.grad(function(*inputs), inputs, inputs[0].cos(), create_graph=wanted)
            for wanted in (False, True)
        )
        assert_close(graphed, plain)


def test_autocast(fused):
    x = nn.tensor(sample((6, 4, 20))).half().requires_grad_()
    batch = nn.BatchNorm1d(4)
    with nn.autocast():
        for module in (nn.LayerNorm(20), nn.RMSNorm(20), nn.GroupNorm(2, 4)):
            assert module(x).dtype == nn.float32
        result = batch(x)
    result.sum().backward()
    assert (result.dtype, x.grad.dtype) == (nn.float16, nn.float16)
    assert (batch.weight.grad.dtype, batch.running_var.dtype) == (nn.float32, nn.float32)


def test_bad_input(fused):
    with pytest.raises(RuntimeError, match="does not end in"):
        nn.LayerNorm(4)(nn.zeros(4, 5))
    with pytest.raises(ValueError, match="needs 4 dimensions"):
        nn.BatchNorm2d(4)(nn.zeros(4, 4))
    with pytest.raises(ValueError, match="more than one value"):
        nn.BatchNorm1d(4)(nn.zeros(1, 4))
    with pytest.raises(ValueError, match="do not divide"):
        nn.GroupNorm(3, 4)
