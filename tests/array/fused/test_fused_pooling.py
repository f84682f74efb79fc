import numpy as np
import pytest
import torch
import torch.nn.functional as F

import grilly.array as xp
from grilly.array import fused as layers
from support import assert_same, sample

WINDOWS = [
    {"kernel_size": 2},
    {"kernel_size": (3, 4), "stride": (2, 1), "padding": 1},
    {"kernel_size": 3, "stride": (3, 2), "padding": 1, "ceil_mode": True},
    {"kernel_size": 2, "stride": 3, "ceil_mode": True},
    {"output_size": (3, 4)},
    {"output_size": (11, 1)},
]


def gradients(result, x):
    gradient = sample(result.shape, seed=1)
    return gradient, torch.autograd.grad(result, x, torch.tensor(gradient))[0].numpy()


@pytest.mark.parametrize(
    "options",
    [*WINDOWS, {"kernel_size": 3, "dilation": (2, 3), "stride": 2, "padding": 1}],
    ids=str,
)
def test_maxima_with_ties_infinities_and_nan(mode, options):
    data = np.round(sample((2, 3, 8, 9)))
    data[0, 0], data[1, 1, 2:4, 3] = -np.inf, np.nan
    x = torch.tensor(data, requires_grad=True)
    function = F.adaptive_max_pool2d if "output_size" in options else F.max_pool2d
    maxima, indices = function(x, **options, return_indices=True)
    gradient, expected = gradients(maxima, x)
    pooling = layers.Pooling(**options)
    ours = layers.max_pool(data, pooling)
    assert_same(ours, (maxima.detach().numpy(), indices.numpy()))
    assert_same(layers.max_pool_backward(gradient, ours[1], (8, 9), pooling), expected, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [*WINDOWS, WINDOWS[2] | {"count_include_pad": False}, WINDOWS[1] | {"divisor_override": 5}],
    ids=str,
)
def test_averages(mode, options):
    data = sample((2, 3, 9, 8))
    x = torch.tensor(data).mT.requires_grad_()
    averages = (F.adaptive_avg_pool2d if "output_size" in options else F.avg_pool2d)(x, **options)
    gradient, expected = gradients(averages, x)
    pooling = layers.Pooling(**options)
    ours = layers.average_pool(xp.asarray(data).mT, pooling)
    assert_same(ours, averages.detach().numpy(), atol=1e-6)
    assert_same(layers.average_pool_backward(gradient, (8, 9), pooling), expected, atol=1e-6)


def test_float16_is_averaged_in_float32(mode):
    x = xp.full((1, 1, 8), 60000, dtype=xp.float16)
    assert_same(layers.average_pool(x, layers.Pooling(4)), np.full((1, 1, 2), 60000, "float16"))


def test_empty_batch(mode):
    maxima, indices = layers.max_pool(xp.ones((0, 2, 6)), layers.Pooling(2))
    assert maxima.shape == indices.shape == (0, 2, 3)
    assert layers.max_pool_backward(maxima, indices, 6, layers.Pooling(2)).shape == (0, 2, 6)


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("no window", {"kernel_size": 7}),
        ("over half", {"kernel_size": 2, "padding": 2}),
        ("output_size alone", {}),
        ("output_size alone", {"output_size": 2, "stride": 2}),
        ("only for maxima", {"kernel_size": 2, "dilation": 2}),
        ("must not be zero", {"kernel_size": 2, "divisor_override": 0}),
    ],
)
def test_bad_windows_are_named(fused, message, options):
    with pytest.raises(ValueError, match=message):
        layers.average_pool(xp.ones((1, 1, 6, 6)), layers.Pooling(**options))
