"""The interpolation of grilly.scipy.ndimage beside SciPy's. Cases share kernels where they can."""

import numpy as np
import pytest
import scipy.ndimage

import grilly
import grilly.array as xp
from grilly.scipy import ndimage
from grilly_nn import func
from support import assert_same, counting, on_device, running_in, sample

MODES = ["constant", "grid-constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap"]


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


def compare(name, *arguments, atol=0.0, **options):
    expected = getattr(scipy.ndimage, name)(*arguments, **options)
    ours = [xp.asarray(it) if isinstance(it, np.ndarray) else it for it in arguments]
    for _ in range(3):
        assert_same(getattr(ndimage, name)(*ours, **options), expected, atol=atol)


def points_around(shape, dtype):
    """Some lie on samples, edges and ties, within several periods."""
    generator = np.random.default_rng(0)
    halves = [generator.integers(-6 * n - 4, 6 * n + 4, 300) / 2 for n in shape]
    near = [generator.uniform(-2, n + 1, 300) for n in shape]
    return np.concatenate([halves, near], axis=1).astype(dtype)


@pytest.mark.parametrize(
    ("order", "dtype", "atol"),
    [(0, "float32", 0), (1, "float64", 0), (3, "float32", 1e-5), (4, "float64", 1e-13)],
)
def test_map_coordinates_in_every_mode(place, order, dtype, atol):
    for shape in [(23, 21), (1, 22)]:
        x, points = sample(shape, dtype), points_around(shape, dtype)
        for mode in MODES:
            options = {"order": order, "mode": mode, "cval": 2.5}
            compare("map_coordinates", x[::-1], points, **options, atol=atol or 1e-15)


def test_many_pending_coordinates_join_the_kernel(fused):
    x, places = sample((9, 8)), sample(70_001) * 4
    expected = scipy.ndimage.map_coordinates(x, [places + 3, places * 2], order=1, mode="mirror")
    x, places = on_device(x), on_device(places)
    with counting() as counts:
        found = ndimage.map_coordinates(x, [places + 3, places * 2], order=1, mode="mirror")
    assert_same(found, expected, atol=1e-6)
    assert counts["dispatches"] == 1


def test_integers_round_ties_and_clip_as_scipys(place):
    x = sample((9, 14, 3), "uint8")
    for mode in ["constant", "reflect", "grid-wrap", "nearest"]:
        compare("zoom", x, (2, 1.5, 1), order=1, mode=mode, cval=300, grid_mode="o" not in mode)
        compare("shift", x, (0.5, -2.5, 0), order=1, mode=mode, cval=-3)
        compare("rotate", x, 30, order=1, mode=mode)
    compare("shift", np.array([-128, 127, 127, -128, 0] * 3, "int8"), 0.3)


@pytest.mark.parametrize("angle", [90, 180, -90, 45, 30])
def test_rotation_decides_edges_and_ties_as_scipy(place, angle):
    for shape in [(6, 9), (7, 7)]:
        for reshape in (True, False):
            compare("rotate", sample(shape), angle, reshape=reshape, order=0, cval=9.0)


def test_affine_matrices_of_every_form(place):
    x = sample((8, 11))
    for matrix in ([0.7, 1.1], [[0.1, 0.9], [0.3, 0.5]], [[1, 0.2, -1], [0, 1, 0.5], [0, 0, 1]]):
        compare("affine_transform", x, matrix, (0.3, -0.5), (13, 5), order=0)
    compare("zoom", x[:1], (4, 1 / 11), order=0)
    compare("zoom", x, (0, 2), order=0)
    compare("affine_transform", x, [[np.nan, 0], [0, 1]], order=0, cval=3.0)


def test_complex_input_and_numpys_output(place):
    x, output = sample((8, 11), "complex64"), np.zeros((8, 11), "complex64")
    assert ndimage.shift(x, (1, -2), output, order=0, cval=1 - 2j) is output
    np.testing.assert_array_equal(output, scipy.ndimage.shift(x, (1, -2), order=0, cval=1 - 2j))


@pytest.mark.parametrize("shape", [(70_001,), (2100, 33), (35, 2000), (2, 3, 1), (5, 4)])
def test_prefilter_along_and_across_long_lines(fused, shape):
    x = sample(shape, "float64")
    for order, mode in [(2, "mirror"), (3, "grid-wrap"), (5, "mirror"), (5, "reflect")]:
        if mode != "reflect" or min(shape) > 30:
            compare("spline_filter", x, order, mode=mode, atol=1e-12)


@pytest.mark.parametrize("axis", [0, 1])
def test_nan_takes_its_whole_line_and_no_other(fused, axis):
    x = sample((300, 310), "float64")
    x[3, 309] = np.nan
    compare("spline_filter1d", x, 5, axis, atol=1e-12)


def test_an_axis_that_stays_is_only_carried_but_spreads_nan(fused):
    x = sample((23, 21, 3))
    compare("zoom", x, (1.5, 2, 1), atol=1e-5)
    x[2, 3, 1] = np.nan
    compare("shift", x, (1.5, 2, 0), atol=1e-5)


def test_wild_coordinates_stay_inside(place):
    x = xp.asarray([[1.0, 2.0, 3.0]] * 2)
    points = xp.asarray([[0.0] * 5, [np.nan, np.inf, -np.inf, 1e300, -1e19]])
    found = {mode: ndimage.map_coordinates(x, points, None, 1, mode, 7.0) for mode in MODES}
    assert_same(found.pop("nearest"), np.array([np.nan] * 3 + [3, 1]))
    assert_same(found.pop("grid-constant"), np.array([np.nan] * 3 + [7, 7]))
    assert all(it.tolist() == [7.0] * 5 for it in found.values())
    assert ndimage.shift(x.astype("f4"), np.nan, None, 0, "wrap", 7).tolist() == [[7.0] * 3] * 2
    compare("map_coordinates", xp.asnumpy(x), np.array([[0], [2.0**40 + 0.25]]), None, 1, "mirror")


def test_empty_input_gives_the_constant():
    with running_in("cpu"):
        found = ndimage.map_coordinates(xp.zeros(0), [[0.0, 1.0]], mode="mirror", cval=4)
    assert found.tolist() == [4.0, 4.0]


def test_a_steady_loop_moves_nothing_and_can_be_recorded(relaxed):
    x, points = sample((73, 71)), points_around((73, 71), "float32")
    expected = scipy.ndimage.map_coordinates(scipy.ndimage.rotate(x, 30, order=0), points)
    x, points = on_device(x), on_device(points)

    def step(image):
        return ndimage.map_coordinates(ndimage.rotate(image, 30, order=0), points)

    grilly.evaluate(step(x))
    with counting() as counts:
        for _ in range(3):
            grilly.evaluate(step(x))
    assert counts["dispatches"]
    assert not any(counts[name] for name in ("uploads", "downloads", "host_ops"))
    recorded = grilly.jit(step)
    for _ in range(3):
        assert_same(recorded(x), expected, atol=1e-5)


@pytest.mark.parametrize("mode", MODES)
def test_gradients_follow_differences(mode):
    x, points = sample((21, 22), "float64"), points_around((21, 22), "float64")[:, 300:340]
    towards, along, step = sample(x.shape, "float64", 1), sample(points.shape, "float64", 2), 1e-6

    def loss(module, x, points):
        return (
            module.map_coordinates(module.rotate(x, 20, mode=mode), points, mode=mode) ** 2
        ).sum()

    ends = [loss(scipy.ndimage, x + h * towards, points + h * along) for h in (step, -step)]
    with running_in("cpu"):
        by_x, by_points = func.grad(lambda *both: loss(ndimage, *both), (0, 1))(
            xp.asarray(x), xp.asarray(points)
        )
        slope = float((by_x * towards).sum() + (by_points * along).sum())
    assert slope == pytest.approx((ends[0] - ends[1]) / (2 * step), rel=1e-6)


@pytest.mark.parametrize(
    ("error", "words", "call"),
    [
        (RuntimeError, "order", lambda x: ndimage.shift(x, 1, order=6)),
        (RuntimeError, "mode", lambda x: ndimage.shift(x, 1, mode="edge")),
        (RuntimeError, "float16", lambda x: ndimage.shift(x.astype("float16"), 1)),
        (RuntimeError, "coordinate", lambda x: ndimage.map_coordinates(x, [[1.0]])),
        (RuntimeError, "columns", lambda x: ndimage.affine_transform(x, [1, 1], 0, (2, 2, 2))),
        (ValueError, "negative", lambda x: ndimage.zoom(x, -1)),
        (ValueError, "plane", lambda x: ndimage.rotate(x, 5, (1, -1))),
        (ValueError, "NaN", lambda x: ndimage.rotate(x, np.nan)),
    ],
)
def test_bad_arguments_are_named(error, words, call):
    with pytest.raises(error, match=words), np.errstate(all="ignore"):
        call(xp.ones((3, 4)))
