import numpy as np
import pytest

import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import TORCH, check, check_module
from support import running_in, sample

IMAGES, SIGNALS = (2, 4, 7, 6), (2, 4, 11)
LAYERS = {
    "plain": (lambda nn: nn.Conv2d(4, 8, 3, padding=1), IMAGES),
    "grouped": (lambda nn: nn.Conv2d(4, 6, (3, 2), 2, (2, 1), (2, 1), 2, False), IMAGES),
    "same": (lambda nn: nn.Conv2d(4, 4, (2, 4), padding="same", dilation=(1, 3)), IMAGES),
    "reflect": (lambda nn: nn.Conv2d(4, 4, 3, padding=(1, 2), padding_mode="reflect"), IMAGES[1:]),
    "circular": (lambda nn: nn.Conv1d(4, 4, 4, padding="same", padding_mode="circular"), SIGNALS),
    "valid": (lambda nn: nn.Conv1d(4, 4, 3, stride=2, padding="valid"), SIGNALS[1:]),
    "transposed": (lambda nn: nn.ConvTranspose2d(4, 8, 3, 2, 1, (1, 0)), IMAGES),
    "dilated": (lambda nn: nn.ConvTranspose1d(4, 6, 3, 2, 1, 2, groups=2, dilation=3), SIGNALS),
}


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("place", ["cpu", "fused"])
@pytest.mark.parametrize("name", LAYERS)
def test_layers(place, name):
    build, shape = LAYERS[name]
    with running_in(place):
        ours, theirs = check_module(build, sample(shape))
    assert repr(ours) == repr(theirs)


def test_output_size_chooses_the_output_padding(fused):
    build = LAYERS["transposed"][0]
    check_module(build, sample(IMAGES), call=lambda layer, x: layer(x, (13, 12)), steps=0)
    with pytest.raises(ValueError, match="output_size"):
        build(nn)(nn.ones(IMAGES), (15, 12))


@pytest.mark.parametrize("name", ["conv2d", "conv_transpose2d"])
def test_third_derivatives(fused, name):
    def gradients(nn, *operands):
        loss = (getattr(nn.functional, name)(*operands, stride=2, padding=1) ** 2).sum()
        first = nn.autograd.grad(loss, operands, create_graph=True)
        return nn.autograd.grad(sum((x**2).sum() for x in first), operands, create_graph=True)

    check(gradients, sample(IMAGES), sample((4, 4, 3, 3), seed=1), sample((4,)))


@pytest.mark.parametrize("function", [F.conv1d, F.conv_transpose1d])
def test_finite_differences(fused, function):
    shapes = (1, 2, 6), (2, 2, 3), (2,)
    operands = [nn.tensor(sample(shape, "float64"), requires_grad=True) for shape in shapes]
    assert nn.autograd.gradcheck(lambda *xs: function(*xs, stride=2, padding=1), operands)


def test_autocast_convolves_in_float16_and_keeps_float32_gradients(fused):
    def lowered(library, *operands):
        with library.autocast("cpu" if library is TORCH else "cuda", dtype=library.float16):
            return library.functional.conv2d(*operands, padding=1)

    check(lowered, sample((3, 8, 6, 6)), sample((16, 8, 3, 3), seed=1), sample((16,)), rtol=4e-3)


def test_bad_arguments_raise_as_in_pytorch(fused):
    for error, call in [
        (RuntimeError, lambda nn: nn.Conv2d(3, 4, 3)(nn.ones(IMAGES))),
        (RuntimeError, lambda nn: nn.Conv2d(4, 4, 9)(nn.ones(IMAGES))),
        (RuntimeError, lambda nn: nn.Conv1d(4, 4, 3)(nn.ones(IMAGES))),
        (RuntimeError, lambda nn: nn.ConvTranspose2d(3, 4, 3)(nn.ones(IMAGES))),
        (RuntimeError, lambda nn: nn.ConvTranspose2d(4, 4, 3, 2, 0, 2)(nn.ones(IMAGES))),
        (ValueError, lambda nn: nn.Conv2d(4, 6, 3, groups=4)),
        (ValueError, lambda nn: nn.Conv2d(4, 4, 3, stride=2, padding="same")),
        (ValueError, lambda nn: nn.Conv2d(4, 4, 3, padding="full")),
        (ValueError, lambda nn: nn.ConvTranspose2d(4, 4, 3, padding_mode="reflect")),
    ]:
        for library in (TORCH, nn):
            with pytest.raises(error):
                call(library)


def test_numpy_input_takes_the_layers_dtype(fused):
    assert LAYERS["reflect"][0](nn)(np.ones(IMAGES)).dtype == nn.float32
