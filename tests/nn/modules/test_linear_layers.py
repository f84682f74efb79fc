import numpy as np
import pytest

import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import TORCH, check, check_module
from support import sample


@pytest.mark.parametrize(("shape", "bias"), [((2, 9, 12), True), ((12,), False)], ids=str)
def test_linear(mode, shape, bias):
    ours, theirs = check_module(lambda nn: nn.Linear(12, 10, bias), sample(shape))
    assert repr(ours) == repr(theirs)


def test_bilinear(fused):
    ours, theirs = check_module(
        lambda nn: nn.Bilinear(5, 4, 3), sample((2, 6, 5)), sample((2, 6, 4))
    )
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize(
    "shapes",
    [((3, 5), (5,)), ((3, 5), (4, 5), ()), ((3, 5), (4, 5), (3, 4)), ((0, 5), (4, 5), (4,))],
    ids=str,
)
def test_unusual_operands(fused, shapes):
    check(lambda nn, *xs: nn.functional.linear(*xs), *(sample(shape) for shape in shapes))


def test_complex_operands(fused):
    operands = (sample(shape, "complex64") for shape in ((3, 5), (4, 5), (4,)))
    check(lambda nn, *xs: nn.functional.linear(*xs), *operands)


def test_second_derivatives(fused):
    def gradients(nn, *operands):
        loss = (nn.functional.linear(*operands) ** 3).sum()
        return nn.autograd.grad(loss, operands, create_graph=True)

    check(gradients, sample((2, 3, 5)), sample((4, 5), seed=1), sample((4,)))


def test_autocast_multiplies_in_float16_and_keeps_float32_gradients(fused):
    def lowered(library, *operands):
        with library.autocast("cpu" if library is TORCH else "cuda", dtype=library.float16):
            return library.functional.linear(*operands)

    check(lowered, sample((24, 16)), sample((32, 16), seed=1), sample((32,)), rtol=4e-3)


@pytest.mark.parametrize(
    ("build", "fan_in"),
    [
        (lambda: nn.Linear(100, 200), 100),
        (lambda: nn.Bilinear(25, 3, 200), 25),
        (lambda: nn.Conv2d(8, 200, 3, groups=2), 36),
        (lambda: nn.ConvTranspose1d(8, 200, 2), 400),
    ],
)
def test_initial_values_fill_pytorchs_range(fused, build, fan_in):
    nn.manual_seed(0)
    for parameter in build().parameters():
        scaled = parameter.numpy(force=True) * np.sqrt(fan_in)
        assert -1.0001 < scaled.min() < -0.9 and 0.9 < scaled.max() < 1.0001


def test_numpy_input_and_identity(fused):
    assert nn.Linear(3, 2)(np.ones((4, 3))).dtype == nn.float32
    x = nn.ones(2)
    assert nn.Identity(54, unused=True)(x) is x


def test_mismatches_are_runtime_errors(fused):
    with pytest.raises(RuntimeError, match=r"\(2, 4\) cannot be multiplied"):
        nn.Linear(3, 2)(nn.ones(2, 4))
    with pytest.raises(RuntimeError, match="same dtype"):
        F.linear(nn.ones(2, 3, dtype=nn.float16), nn.ones(2, 3))
    with pytest.raises(RuntimeError, match="do not suit"):
        nn.Bilinear(3, 2, 2)(nn.ones(4, 3), nn.ones(1, 2))
