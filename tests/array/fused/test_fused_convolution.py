import numpy as np
import pytest
import torch

import grilly
import grilly.array as xp
from grilly._ops.layers import convolution_runs
from grilly._ops.product.product_tuning import TUNING
from grilly.array import fused as layers
from support import assert_same, counting, on_device, running_in, sample
from tiling_support import forcing, tilings_of


def whole_numbers(shape, dtype, seed):
    """Their products sum exactly in any order, so any difference is a fault."""
    return np.random.default_rng(seed).integers(-2, 3, shape).astype(dtype)


def check_all_three(x_shape, weight_shape, dtype="float32", view=xp.asarray, **options):
    shapes = x_shape, weight_shape, weight_shape[:1]
    data = [whole_numbers(shape, "float64", seed) for seed, shape in enumerate(shapes)]
    theirs = [torch.tensor(x, requires_grad=True) for x in data]
    result = (torch.conv2d if len(x_shape) == 4 else torch.conv1d)(*theirs, **options)
    gradient = whole_numbers(result.shape, "float64", 3)
    result.backward(torch.tensor(gradient))
    x, weight, bias, gradient = (view(x.astype(dtype)) for x in (*data, gradient))
    with counting() as counts:
        ours = (
            layers.convolution(x, weight, bias, **options),
            layers.convolution_input_gradient(gradient, weight, x_shape[2:], **options),
            layers.convolution_weight_gradient(gradient, x, weight_shape[2:], **options),
        )
    expected = [x.numpy().astype(dtype) for x in (result.detach(), theirs[0].grad, theirs[1].grad)]
    assert_same(ours, expected, atol=1e-30)
    assert x.device.kind == "host" or counts["host_ops"] == 0


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


CASES = {
    "same": ((3, 8, 6, 6), (16, 8, 3, 3), {"padding": 1}),
    "strided": ((2, 8, 9, 8), (8, 8, 3, 3), {"padding": 1, "stride": 2}),
    "phases without taps": ((2, 8, 7, 7), (8, 8, 1, 1), {"stride": 2}),
    "everything": (
        (2, 14, 13, 17),
        (18, 7, 3, 4),
        {"stride": (2, 3), "padding": (3, 1), "dilation": (2, 2), "groups": 2},
    ),
    "one channel": ((2, 1, 9, 9), (9, 1, 5, 5), {"padding": 2}),
    "depthwise": ((2, 6, 9, 8), (12, 1, 3, 3), {"groups": 6, "stride": 2, "padding": (1, 2)}),
    "signal": ((2, 5, 40), (7, 5, 5), {"stride": 4, "dilation": 6, "padding": 3}),
    "deep": ((1, 200, 4, 4), (96, 200, 3, 3), {"padding": 1, "stride": (1, 2)}),
    "pointwise": ((3, 22, 4, 6), (26, 11, 1, 1), {"groups": 2}),
    "pointwise in quads": ((3, 11, 2, 6), (13, 11, 1, 1), {}),
    "pointwise and padded": ((2, 8, 2, 2), (8, 8, 1, 1), {"padding": 1, "stride": 2}),
    "many pixels": ((6, 8, 28, 28), (8, 8, 3, 3), {}),
}


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("case", CASES)
def test_convolution_and_its_gradients(place, case, dtype):
    x_shape, weight_shape, options = CASES[case]
    check_all_three(x_shape, weight_shape, dtype, **options)


@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_other_dtypes(place, dtype):
    check_all_three((2, 8, 6, 5), (8, 8, 3, 3), dtype, padding=1)


@pytest.mark.parametrize(("dtype", "tiling"), tilings_of("convolution"), ids=str)
def test_every_tiling(fused, dtype, tiling):
    with forcing(tiling):
        check_all_three((3, 18, 8, 7), (130, 18, 3, 3), dtype, padding=1)


@pytest.mark.parametrize(
    ("dtype", "tiling"),
    [("float32", tiling) for tiling in TUNING.tilings["convolution"]]
    + [("float16", tiling) for tiling in TUNING.tilings["cooperative matmul"]],
    ids=str,
)
def test_every_tiling_along_pixels(fused, dtype, tiling):
    with forcing(tiling):
        check_all_three((3, 18, 4, 11), (130, 18, 1, 1), dtype)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("case", ["strided", "one channel", "everything"])
def test_images_that_are_copied_with_their_channels_last(fused, monkeypatch, case, dtype):
    monkeypatch.setattr(convolution_runs, "_COPY_WORTHY_USES", 0)
    monkeypatch.setattr(convolution_runs, "_COPY_WORTHY_PRODUCTS", 0)
    grilly._native.forget_plans()
    x_shape, weight_shape, options = CASES[case]
    check_all_three(x_shape, weight_shape, dtype, **options)
    grilly._native.forget_plans()


@pytest.mark.parametrize("skipped", [8, 4, 1])
@pytest.mark.parametrize("axes", [(0, 2, 3, 1), (0, 1, 2, 3)], ids=["channels last", "first"])
def test_runs_are_loaded_only_where_they_are_aligned(fused, axes, skipped):
    def among_nans(data):
        if data.ndim != 4:
            return xp.asarray(data)
        stored = data.transpose(axes)
        around = np.full((len(data), data[0].size + 8), np.nan, data.dtype)
        inside = np.s_[:, skipped : skipped + data[0].size]
        around[inside] = stored.reshape(len(data), -1)
        view = xp.reshape(xp.asarray(around)[inside], stored.shape, copy=False)
        return xp.permute_dims(view, tuple(np.argsort(axes).tolist()))

    check_all_three((3, 16, 2, 4), (16, 8, 1, 1), "float16", among_nans, groups=2)


@pytest.mark.parametrize("case", ["everything", "depthwise"])
def test_views_are_read_in_place_and_their_neighbours_are_not(fused, case):
    def reversed_among_nans(data):
        around = np.full([extent + 2 for extent in data.shape[::-1]], np.nan, data.dtype)
        inside = (slice(-2, 0, -1),) * data.ndim
        around[inside] = data.T
        return xp.permute_dims(xp.asarray(around)[inside], tuple(range(data.ndim))[::-1])

    x_shape, weight_shape, options = CASES[case]
    check_all_three(x_shape, weight_shape, view=reversed_among_nans, **options)


def test_no_buffer_of_windows_is_made(fused):
    # With fewer images the sum would be split to fill the GPU, and its parts take memory.
    x, weight = on_device(sample((128, 8, 32, 32))), on_device(sample((8, 8, 5, 5)))
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    grilly.evaluate(layers.convolution(x, weight, padding=2))
    assert grilly.max_memory_allocated() - before < 2 * x.nbytes


def test_empty_batch(place):
    x, weight = xp.ones((0, 2, 5, 5)), xp.ones((3, 2, 3, 3))
    result = layers.convolution(x, weight)
    assert result.shape == (0, 3, 3, 3)
    assert layers.convolution_input_gradient(result, weight, 5).shape == x.shape
    assert_same(layers.convolution_weight_gradient(result, x, 3), np.zeros(weight.shape))


def test_bad_arguments_are_named(place):
    x, weight = xp.ones((1, 4, 5, 5)), xp.ones((6, 4, 3, 3))
    for message, arguments, options in [
        ("need 4 channels", (x[:, :3], weight), {}),
        ("cannot form 4 groups", (x, weight[:, :1]), {"groups": 4}),
        ("does not fit", (x, weight), {"dilation": 3}),
        ("stride must be", (x, weight), {"stride": 0}),
        ("padding must be", (x, weight), {"padding": (1, 1, 1)}),
        ("bias must have", (x, weight, xp.ones(5)), {}),
        ("one or two more axes", (x[0, 0], weight), {}),
    ]:
        with pytest.raises(ValueError, match=message):
            layers.convolution(*arguments, **options)
    with pytest.raises(ValueError, match=r"gradient must have shape \(1, 6, 3, 3\)"):
        layers.convolution_weight_gradient(xp.ones((1, 6, 4, 4)), x, 3)
    with pytest.raises(TypeError, match="floating"):
        layers.convolution(xp.astype(x, xp.int32), xp.astype(weight, xp.int32))
