"""Volumes, windows, warping and the rarer layers, against PyTorch.

They are composed of operations whose kernels have tests, so most cases run on `cpu`.
"""

import pytest

import grilly_nn as nn
from nn_support import TORCH, assert_same_state, check, check_module, constant
from support import counting, running_in, sample

VOLUMES, IMAGES = (2, 4, 5, 6, 4), (2, 4, 6, 6)


@pytest.fixture(autouse=True)
def on_cpu():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize(
    ("name", "arguments", "shape"),
    [
        ("Conv3d", (4, 6, (2, 3, 1), (2, 1, 2), (1, 0, 1), (2, 1, 1), 2), VOLUMES),
        ("Conv3d", (4, 2, 2, 1, "same", 1, 1, True, "circular"), VOLUMES[1:]),
        ("ConvTranspose3d", (4, 6, (3, 2, 1), (2, 1, 2), (1, 0, 0), (1, 0, 1), 2), VOLUMES),
        ("ConvTranspose3d", (4, 2, 2, 2), VOLUMES[1:]),
        ("MaxPool3d", (3, 2, 1, (2, 1, 1), True, True), VOLUMES),
        ("AvgPool3d", (3, 2, 1, True, False), VOLUMES[1:]),
        ("AvgPool3d", (2, None, 0, False, True, 3), VOLUMES),
        ("AdaptiveMaxPool3d", ((2, 1, 1), True), VOLUMES),
        ("AdaptiveAvgPool3d", ((3, None, 3),), VOLUMES),
        ("LPPool2d", (2, 3, 2, True), IMAGES),
        ("BatchNorm3d", (4,), VOLUMES),
        ("InstanceNorm3d", (4, 1e-5, 0.1, True), VOLUMES),
        ("LocalResponseNorm", (2, 0.5), IMAGES),
        ("CircularPad3d", ((1, 0, 2, 1, 0, 3),), VOLUMES),
        ("Unfold", ((2, 3), (2, 1), (0, 1), (1, 2)), IMAGES),
        ("Unfold", (3, 1, 0, 3), IMAGES[1:]),
        ("Fold", ((4, 5), (2, 3), (2, 1), (0, 1), (1, 2)), (2, 12, 6)),
        ("PixelUnshuffle", (2,), IMAGES),
        ("ChannelShuffle", (2,), IMAGES),
        ("UpsamplingBilinear2d", (None, 2), IMAGES),
        ("Softmax2d", (), IMAGES),
    ],
    ids=str,
)
def test_layers(name, arguments, shape):
    check_module(lambda nn: getattr(nn, name)(*arguments), sample(shape), steps=2)


def test_a_volume_takes_as_few_launches_for_any_depth_and_no_host_work(fused):
    def launches(depth):
        x, weight = nn.ones(1, 2, depth, 4, 4), nn.ones(2, 2, 2, 2, 2)
        with counting() as counts:
            result = nn.functional.conv_transpose3d(nn.functional.conv3d(x, weight), weight)
            assert result[0, 0, 1, 1, 1].item() == 16 * 16
        assert counts["host_ops"] == 0
        return counts["dispatches"]

    assert launches(4) == launches(9)


@pytest.mark.parametrize("align_corners", [False, True])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize(
    ("mode", "shape"),
    [("bilinear", IMAGES), ("nearest", IMAGES), ("bicubic", IMAGES), ("bilinear", (2, 1, 3, 1, 4))],
)
def test_grid_sample(mode, shape, padding, align_corners):
    axes = len(shape) - 2
    inputs = sample(shape, "float64"), sample((2, *(3,) * axes, axes), "float64", 1) * 0.9
    check(lambda nn, *xs: nn.functional.grid_sample(*xs, mode, padding, align_corners), *inputs)


@pytest.mark.parametrize("size", [(2, 1, 3, 4), (2, 1, 2, 1, 3)])
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.filterwarnings("ignore:Since version 1.3.0")
def test_affine_grid(size, aligned):
    theta = sample((2, len(size) - 2, len(size) - 1))
    check(lambda nn, theta: nn.functional.affine_grid(theta, size, aligned), theta)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_antialiasing(mode):
    x = sample((1, 2, 11, 4))
    check(lambda nn, x: nn.functional.interpolate(x, (3, 7), mode=mode, antialias=True), x)


def test_unpooling_and_random_windows():
    def pooled(nn, x, shifts):
        maxima, indices = nn.FractionalMaxPool2d(2, (3, 2), None, True, shifts)(x)
        return maxima, indices, nn.MaxUnpool2d(2)(*nn.MaxPool2d(2, return_indices=True)(x))

    check(pooled, sample((2, 3, 9, 6)), constant(sample((2, 3, 2)) % 1))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("Linear", (3,)), ("Conv2d", (2, 3)), ("ConvTranspose2d", (2, 3)), ("BatchNorm2d", ())],
)
def test_a_lazy_layer_learns_its_inputs_from_a_call_or_a_state(name, arguments):
    called, loaded, theirs = (getattr(it, f"Lazy{name}")(*arguments) for it in (nn, nn, TORCH))
    weight = called.weight
    assert called(nn.ones(IMAGES)).shape == theirs(TORCH.ones(IMAGES)).shape
    assert type(called) is getattr(nn, name) and called.weight is weight and weight.abs().sum() > 0
    loaded.load_state_dict(theirs.state_dict())
    assert_same_state(loaded, theirs)
    assert repr(loaded) == repr(called)


def test_bad_arguments_raise_as_in_pytorch():
    for error, call in [
        (RuntimeError, lambda F, ones: F.conv3d(ones(VOLUMES), ones(1, 3, 1, 1, 1))),
        (RuntimeError, lambda F, ones: F.conv3d(ones(VOLUMES), ones(1, 4, 6, 1, 1))),
        (
            RuntimeError,
            lambda F, ones: F.conv_transpose3d(ones(VOLUMES), ones(4, 1, 1, 1, 1), None, 1, 0, 1),
        ),
        (RuntimeError, lambda F, ones: F.max_pool3d(ones(VOLUMES), (6, 1, 1))),
        (RuntimeError, lambda F, ones: F.unfold(ones(IMAGES), 2, stride=0)),
        (RuntimeError, lambda F, ones: F.fold(ones(1, 4, 5), 3, 2)),
        (RuntimeError, lambda F, ones: F.pixel_unshuffle(ones(IMAGES), 4)),
        (
            RuntimeError,
            lambda F, ones: F.grid_sample(ones(IMAGES), ones(2, 1, 1, 3), align_corners=True),
        ),
        (ValueError, lambda F, ones: F.grid_sample(ones(IMAGES), ones(2, 1, 1, 2), "area")),
        (ValueError, lambda F, ones: F.affine_grid(ones(2, 3, 3), IMAGES, True)),
        (ValueError, lambda F, ones: F.interpolate(ones(IMAGES), 2, antialias=True)),
    ]:
        for library in (TORCH, nn):
            with pytest.raises(error):
                call(library.functional, library.ones)
