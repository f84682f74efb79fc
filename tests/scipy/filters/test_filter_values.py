"""The filters give SciPy's values on every path. Each dtype is a kernel, so they use few."""

import numpy as np
import pytest
import scipy.ndimage

import filter_cases as cases
import grilly.array as xp
from filter_cases import compare, image
from grilly._ops.filters import components, erosion, lines, ranks, taps
from grilly._ops.filters.correlation import correlation
from grilly._ops.filters.edges import Edges
from grilly.scipy import ndimage
from support import assert_same, running_in, sample

# Short lines, a line in pieces, wide rows, channels, and several lines to a workgroup.
LINES = [((7,), 30), ((5000,), 40), ((50, 260), 30), ((9, 170, 3), 12), ((30, 20, 11), 7)]
FAMILIES = [cases.line, cases.gaussian, cases.derivative, cases.box, cases.correlation]
REAL_FAMILIES = [cases.grey, cases.rank, cases.binary]
MEASUREMENTS = ["sum_labels", "mean", "standard_deviation", "minimum", "maximum", "center_of_mass"]


def picture(shape, dtype, seed=0):
    return image(np.random.default_rng(seed), shape, dtype)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32", "float64", "complex64"])
def test_every_family_on_the_host(dtype):
    families = {"bool": [cases.binary], "complex64": FAMILIES}.get(dtype, FAMILIES + REAL_FAMILIES)
    with running_in("cpu"):
        for family in families:
            for shape in [(9,), (1, 5), (12, 13), (4, 3, 5)]:
                cases.run(family, shape, dtype, 6, range(5))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_gaussians_on_every_layout_of_lines(dtype):
    for shape, longest in LINES:
        cases.run(cases.gaussian, shape, dtype, longest, range(3))


def test_lines_with_any_weights_and_origins():
    for shape, longest in LINES:
        cases.run(cases.line, shape, "uint8", longest, range(6))


def test_boxes_on_every_layout_of_lines():
    for shape, longest in LINES:
        cases.run(cases.box, shape, "float32", longest, range(6))


def test_the_longer_segments_of_a_gpu(monkeypatch):
    monkeypatch.setattr(lines, "_SPAN_IN_SOFTWARE", 5)
    cases.run(cases.line, (5000,), "uint8", 40, range(6))
    cases.run(cases.box, (5000,), "float32", 12, range(8))


@pytest.mark.parametrize("size", [513, 640, 33_000])
def test_long_boxes_are_made_of_blocks(size):
    data = picture((2, 700), "float32")
    compare("uniform_filter1d", data, size, origin=5, atol=1)
    compare("maximum_filter1d", data, size, origin=-9)


def test_a_nan_spoils_only_the_means_of_its_windows(mode):
    data = np.array([1, np.nan, 1, 4, 1, np.inf, 1, -np.inf, 1, 4, 1], "float32")
    expected = scipy.ndimage.correlate1d(data, np.ones(3)) / 3
    assert_same(ndimage.uniform_filter(data, 3), expected)


def test_the_lowest_float32_does_not_overflow():
    data = np.full(9, np.finfo("float32").min / 1.01, "float32")
    for name in ("gaussian_filter", "uniform_filter"):
        assert_same(getattr(ndimage, name)(data, 3), data, ulps=4)


@pytest.mark.parametrize(
    ("family", "dtype"), [(cases.correlation, "uint8"), (cases.rank, "float32")]
)
def test_windows_of_any_shape(family, dtype):
    cases.run(family, (20, 33), dtype, 13, range(8))
    cases.run(family, (20, 33), dtype, 3, range(4))


def test_heights_wrap_as_in_scipy():
    data, footprint = picture((20, 33), "uint8"), picture((3, 4), "bool")
    for name in ("grey_erosion", "grey_dilation"):
        compare(
            name, data, footprint=footprint, structure=picture((3, 4), "f8") * 90, origin=(1, -1)
        )
        compare(name, data, footprint=footprint)


def test_zero_weights_skip_nan():
    cross = np.array([[0, 1, 0], [1, -3, 2], [0, 1, 1e-17]])
    for side in (9, 70):
        data = np.round(picture((side, side), "float32") * 8)
        data[4, 4] = np.nan
        compare("convolve", data, weights=cross)
    compare("convolve", data, weights=cross, ours=["weights"])


def test_a_large_laplacian_of_floats():
    compare(
        "laplace", np.round(picture((70, 70), "float32") * 8), mode=["wrap", "constant"], cval=2
    )


def test_long_loops_go_on_in_another_launch(monkeypatch):
    monkeypatch.setattr(taps, "_TAPS_IN_LAUNCH", 128)
    monkeypatch.setattr(ranks, "_TAPS_IN_LAUNCH", 200)
    monkeypatch.setattr(erosion, "_TAPS_IN_LAUNCH", 4)
    monkeypatch.setattr(components, "_STEPS_IN_LAUNCH", 6)
    data = np.round(picture((20, 33), "float32") * 8)
    compare("correlate", data, np.round(picture((15, 20), "float32")))
    compare("median_filter", data, (7, 9))
    cases.run(cases.binary, (20, 33), "bool", 5, range(4))
    mask = picture((40, 70), "bool")
    assert_same(ndimage.label(mask)[0], scipy.ndimage.label(mask)[0])


def test_medians_of_long_runs():
    data = picture((300, 3), "uint8")
    compare("median_filter", data, (101, 1))
    compare("percentile_filter", data, 20, 64, axes=0, origin=7)


def test_nan_has_the_highest_rank():
    data = np.array([[1, -np.nan, 2, np.nan, -np.inf, 3]] * 2, "float32")
    expected = np.array([[1, 2, np.nan, 2, 3, 3]] * 2, "float32")
    assert_same(ndimage.median_filter(data, (1, 3)), expected)


def test_a_vectors_footprint_may_have_holes():
    with running_in("cpu"):
        found = ndimage.median_filter([5, 1, 7, 3, 9], footprint=[1, 0, 1, 0, 1], mode="wrap")
    assert found.tolist() == [5, 3, 7, 3, 7]


def test_a_window_may_repeat_the_image_many_times(mode):
    data, weights = np.array([[1, 5], [2, 9]], "uint8"), np.eye(19)
    expected = scipy.ndimage.correlate(np.pad(data, 9, "symmetric"), weights)[9:-9, 9:-9]
    assert_same(ndimage.correlate(data, weights), expected)


@pytest.mark.parametrize("shape", [(31,), (20, 64), (5, 6, 33)])
def test_binary_morphology(shape):
    cases.run(cases.binary, shape, "bool", 5, range(10))
    cases.run(cases.binary, shape, "bool", 40, range(2))


def test_propagation_along_a_winding_path():
    path = np.zeros((41, 70), bool)
    path[::2], path[1::4, -1], path[3::4, 0] = True, True, True
    seed = np.zeros_like(path)
    seed[0, 0] = True
    compare("binary_propagation", seed, mask=path)
    compare("binary_propagation", seed, [[0, 0, 0], [1, 1, 1], [0, 1, 0]], mask=path)
    compare("binary_dilation", seed, iterations=300, mask=path)
    compare("binary_fill_holes", picture((41, 70), "bool"))


def test_a_mask_that_never_settles(mode):
    blinking, sides = np.array([True, False]), [1, 0, 1]
    with pytest.raises(RuntimeError, match="never stops changing"):
        ndimage.binary_dilation(blinking, sides, iterations=0)
    assert_same(ndimage.binary_dilation(blinking, sides, iterations=10**12 + 1), ~blinking)


@pytest.mark.parametrize("shape", [(300,), (40, 70), (9, 8, 20)])
def test_labels(shape):
    mask, others = picture(shape, "bool"), picture((3,) * len(shape), "bool", 4)
    for structure in (None, np.ones(others.shape), others & np.flip(others)):
        labels, count = ndimage.label(mask, structure)
        expected, expected_count = scipy.ndimage.label(mask, structure)
        assert_same(labels, expected)
        assert count == expected_count


def test_measurements_by_label():
    data = np.abs(picture((12, 17), "float64"))
    labels, count = scipy.ndimage.label(data > 0.8)
    with running_in("cpu"):
        assert ndimage.find_objects(labels, count + 1) == scipy.ndimage.find_objects(
            labels, count + 1
        )
        for index in (None, 2, [3, 1, 3, 0], range(1, count + 1)):
            for name in MEASUREMENTS:
                found = getattr(ndimage, name)(data, labels, index)
                expected = getattr(scipy.ndimage, name)(data, labels, index)
                np.testing.assert_allclose(xp.asnumpy(found), expected, rtol=1e-13)


@pytest.mark.parametrize("dtype", ["int8", "complex64"])
def test_a_full_correlation_is_exact(dtype):
    data, weights = (
        np.round(sample(shape, dtype) * 4).astype(dtype) for shape in ((9, 11), (3, 4))
    )
    margins = (2, 2), (3, 3)
    each = np.lib.stride_tricks.sliding_window_view(np.pad(data, margins, "wrap"), weights.shape)
    found = correlation(xp.asarray(data), xp.asarray(weights), Edges(margins, "wrap"), data.dtype)
    assert_same(found + 0, (each * weights).sum((2, 3), dtype) + 0)
