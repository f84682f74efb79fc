import pytest

import grilly_nn as nn
import grilly_nn.functional as F
from nn_support import TORCH, check, check_module
from support import running_in, sample

IMAGES, SIGNALS = (2, 3, 7, 6), (2, 3, 11)


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


@pytest.mark.parametrize(
    ("name", "arguments", "shape"),
    [
        ("MaxPool2d", (2,), IMAGES),
        ("MaxPool2d", (3, 2, 1, (1, 2), True, True), IMAGES[1:]),
        ("MaxPool1d", (3, 2, 1, 1, True), SIGNALS),
        ("AvgPool2d", ((3, 2), None, 1, True, False), IMAGES),
        ("AvgPool2d", (2, 1, 0, False, True, 3), IMAGES),
        ("AvgPool1d", (3, 2, 1), SIGNALS[1:]),
        ("AdaptiveAvgPool2d", (1,), IMAGES),
        ("AdaptiveAvgPool2d", ((None, 4),), IMAGES[1:]),
        ("AdaptiveAvgPool1d", (4,), SIGNALS),
        ("AdaptiveMaxPool2d", (1, True), IMAGES),
        ("AdaptiveMaxPool2d", ((3, 4),), IMAGES),
        ("AdaptiveMaxPool1d", (4, True), SIGNALS),
        ("Upsample", (None, 2), IMAGES),
        ("Upsample", ((9, 4), None, "bilinear", True), IMAGES),
        ("ZeroPad2d", ((1, 2, 0, -1),), IMAGES),
    ],
    ids=str,
)
def test_layers(place, name, arguments, shape):
    ours, theirs = check_module(lambda nn: getattr(nn, name)(*arguments), sample(shape))
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize("name", ["max_pool2d", "avg_pool2d"])
def test_second_derivatives(fused, name):
    def gradient(nn, x):
        loss = (getattr(nn.functional, name)(x, 3, 2, 1) ** 3).sum()
        return nn.autograd.grad(loss, x, create_graph=True)

    check(gradient, sample(IMAGES))


@pytest.mark.parametrize("function", [F.max_pool1d, F.avg_pool1d, F.adaptive_avg_pool1d])
def test_finite_differences(fused, function):
    x = nn.tensor(sample((1, 2, 7), "float64"), requires_grad=True)
    assert nn.autograd.gradcheck(lambda x: function(x, 3), [x])


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        (IMAGES, {"size": (10, 4)}),
        (IMAGES, {"scale_factor": (3, 1.7)}),
        (IMAGES, {"scale_factor": (1.1, 2.1)}),
        (IMAGES, {"scale_factor": (0.6, 2), "mode": "nearest-exact"}),
        (IMAGES, {"scale_factor": 1.7, "mode": "bilinear"}),
        (IMAGES, {"scale_factor": 1.7, "mode": "bilinear", "recompute_scale_factor": True}),
        (IMAGES, {"size": (1, 6), "mode": "bilinear", "align_corners": True}),
        (IMAGES, {"size": (9, 4), "mode": "bicubic"}),
        (IMAGES, {"size": 4, "mode": "area"}),
        (SIGNALS, {"size": 5, "mode": "linear"}),
        ((1, 2, 3, 4, 2), {"scale_factor": 2, "mode": "trilinear"}),
    ],
    ids=str,
)
def test_interpolate(place, shape, options):
    check(lambda nn, x: nn.functional.interpolate(x, **options), sample(shape))


@pytest.mark.parametrize("counts", [(2, 1, 0, 3), (-1, 2, 3, -2)], ids=str)
@pytest.mark.parametrize("how", [("constant", 1.5), ("reflect",), ("replicate",), ("circular",)])
def test_pad(place, counts, how):
    check(lambda nn, x: nn.functional.pad(x, counts, *how), sample(IMAGES))


def test_results_are_copies(fused):
    x = nn.zeros(IMAGES)
    for result in (F.pad(x, (0, 0)), F.interpolate(x, scale_factor=1), F.interpolate(x, (7, 6))):
        result += 1
    assert x.sum().item() == 0


def test_bad_arguments_raise_as_in_pytorch(fused):
    for error, call in [
        (RuntimeError, lambda F, x: F.max_pool2d(x, 9)),
        (RuntimeError, lambda F, x: F.avg_pool2d(x, 2, padding=2)),
        (RuntimeError, lambda F, x: F.max_pool1d(x, 2)),
        (RuntimeError, lambda F, x: F.pad(x, (1, 1, 1))),
        (RuntimeError, lambda F, x: F.pad(x, (6, 0, 0, 0), "reflect")),
        (RuntimeError, lambda F, x: F.pad(x, (-4, -4))),
        (ValueError, lambda F, x: F.interpolate(x)),
        (ValueError, lambda F, x: F.interpolate(x, 3, align_corners=True)),
        (ValueError, lambda F, x: F.interpolate(x, (3, 3, 3))),
        (NotImplementedError, lambda F, x: F.interpolate(x, 3, mode="linear")),
    ]:
        for library in (TORCH, nn):
            with pytest.raises(error):
                call(library.functional, library.ones(IMAGES))
