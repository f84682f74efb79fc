"""What the filters do with their arguments, and what a call costs."""

import numpy as np
import pytest
import scipy.ndimage

import grilly
import grilly.array as xp
from filter_cases import compare
from grilly.scipy import ndimage
from grilly_nn import func
from support import assert_same, counted, counting, on_device, running_in, sample

CROSS = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


def _steps(x, weights, structure):
    x = ndimage.correlate(ndimage.gaussian_filter(x, 2), weights)
    x = ndimage.median_filter(ndimage.uniform_filter(x, 4), 3)
    return ndimage.binary_opening(x, structure, iterations=2)


@pytest.mark.parametrize("array", [np.asarray, xp.asarray])
def test_a_steady_loop_moves_nothing(relaxed, array):
    x, tables = on_device(sample((80, 90))), (array(sample((4, 5))), array(CROSS))
    grilly.evaluate(_steps(x, *tables))
    with counting() as counts:
        for _ in range(3):
            grilly.evaluate(_steps(x, *tables))
    assert [counts[name] for name in ("uploads", "downloads", "fallbacks")] == [0, 0, 0]


def test_filters_are_recorded(relaxed):
    weights, structure = xp.asarray(sample((4, 5))), xp.asarray(CROSS)
    jitted, runs = counted(lambda x: _steps(x, weights, structure))
    for seed in range(3):
        x = on_device(np.round(sample((80, 90), seed=seed) / 4))
        expected = xp.asnumpy(_steps(x, weights, structure))
        assert expected.any()
        assert not expected.all()
        assert_same(jitted(x), expected)
    assert len(runs) < 3


def test_a_step_of_diffusion_is_one_launch(relaxed):
    x = on_device(sample((70, 70)))
    with counting() as counts:
        grilly.evaluate(x + 0.1 * ndimage.laplace(x, mode="wrap"))
    assert counts["dispatches"] == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda module, x: module.gaussian_filter(x, 1, order=(0, 1)),
        lambda module, x: module.uniform_filter(x, 2, mode="constant"),
        lambda module, x: module.convolve(x, np.arange(36.0).reshape(6, 6), mode="wrap"),
        lambda module, x: module.grey_dilation(x, footprint=CROSS),
    ],
)
def test_gradients_and_batches(on_cpu, call):
    data, step, scales = (sample((5, 6), "float64", seed) for seed in range(3))
    gradient = func.grad(lambda x: (call(ndimage, x) * xp.asarray(scales)).sum())(xp.asarray(data))
    ahead, behind = (call(scipy.ndimage, data + side * step) for side in (1e-6, -1e-6))
    slope = ((ahead - behind) * scales).sum() / 2e-6
    assert (xp.asnumpy(gradient) * step).sum() == pytest.approx(slope, rel=1e-6)
    batch = func.vmap(lambda x: call(ndimage, x))(xp.asarray([data, step]))
    assert_same(batch, np.stack([call(scipy.ndimage, x) for x in (data, step)]), atol=1e-12)


def test_a_weight_of_zero_has_a_gradient(on_cpu):
    x = xp.asarray([1.0, 2.0, 4.0])
    gradient = func.grad(lambda weights: ndimage.correlate(x, weights).sum())(xp.zeros(3))
    assert gradient.tolist() == [4, 7, 10]


def test_a_median_has_no_gradient(on_cpu):
    with pytest.raises(NotImplementedError, match="rank_under"):
        func.grad(lambda x: ndimage.median_filter(x, 3).sum())(xp.arange(5.0))


@pytest.mark.parametrize("name", ["gaussian_filter", "median_filter", "grey_closing"])
def test_every_kind_of_output(on_cpu, name):
    data, function = sample((6, 7), "uint8"), getattr(ndimage, name)
    expected = getattr(scipy.ndimage, name)(data, 3)
    ours, numpys = xp.asarray(data.copy()), np.empty_like(data)
    assert function(ours, 3, output=numpys) is numpys
    assert function(ours, 3, output=ours) is ours
    assert_same(ours, expected)
    np.testing.assert_array_equal(numpys, expected)
    compare(name, data, 3, output="float64")


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)])
def test_no_axes_or_no_elements(mode, shape):
    data = np.ones(shape, "float32")
    for name in ("gaussian_filter", "uniform_filter", "median_filter", "grey_erosion"):
        compare(name, data, 3)
    compare("correlate", data, np.full((1,) * data.ndim, 2.0))
    compare("binary_erosion", data)


def test_a_result_is_never_the_input(on_cpu):
    x = xp.ones(3)
    ndimage.gaussian_filter(x, 0)[0] = 5
    assert x.tolist() == [1, 1, 1]


def test_a_derivative_of_the_users(on_cpu):
    compare("generic_gradient_magnitude", sample((5, 6), "int16") // 4000, scipy.ndimage.sobel)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ndimage.correlate(x, [1, 2]), RuntimeError, r"weights.ndim \(1\)"),
        (lambda x: ndimage.correlate1d(x, []), RuntimeError, "no filter weights"),
        (lambda x: ndimage.correlate1d(x, [1, 2], origin=1), ValueError, "from -1 to 0"),
        (lambda x: ndimage.sobel(x, mode="edge"), RuntimeError, "'edge' is not among"),
        (lambda x: ndimage.gaussian_filter(x, [1]), RuntimeError, "1 for 2 axes"),
        (lambda x: ndimage.gaussian_filter(x, 1, radius=-1), ValueError, "Radius"),
        (lambda x: ndimage.laplace(x, output="float16"), RuntimeError, "float16 not supported"),
        (lambda x: ndimage.laplace(x, xp.ones(3)), RuntimeError, r"\(3,\) instead of \(4, 5\)"),
        (lambda x: ndimage.rank_filter(x, 9, 3), RuntimeError, "9 among 9"),
        (lambda x: ndimage.minimum_filter(x * 1j, 3), TypeError, "Complex"),
        (lambda x: ndimage.binary_erosion(x, origin=-2), IndexError, "origin -2"),
        (lambda x: ndimage.label(x, np.tri(3)), ValueError, "symmetric"),
    ],
)
def test_bad_arguments(on_cpu, call, error, message):
    with pytest.raises(error, match=message):
        call(xp.ones((4, 5)))
