"""RegularGridInterpolator and interpn beside SciPy's."""

import numpy as np
import pytest
import scipy.interpolate
from scipy.sparse.linalg import spsolve

import grilly
import grilly.array as xp
from grilly.scipy.interpolate import RegularGridInterpolator, _evaluation, interpn
from grilly_nn import func
from support import assert_same, counting, on_device, running_in, sample, single_by_default

GRID = np.array([0, 0.5, 1.25, 2, 3.5, 4, 5]), np.array([6, 5, 3.5, 3, 1, 0.5, 0.25, 0])
VALUES = sample((7, 8, 2), "float64")
POINTS = np.concatenate(
    [np.random.default_rng(0).uniform(-0.5, 6, (40, 2)), [[0, 6], [5, 0], [0.25, 2], [1.25, 3]]]
)
METHODS = ["linear", "nearest", "slinear", "cubic", "quintic", "pchip", "cubic_legacy"]


def compare(method, values, xi, fill_value=np.nan, **call):
    solver = spsolve if method in ("slinear", "cubic", "quintic") else None
    made = (GRID, values, method, False, fill_value)
    expected = scipy.interpolate.RegularGridInterpolator(*made, solver=solver)(xi, **call)
    ours = RegularGridInterpolator(*made, solver=solver)
    for _ in range(3):
        assert_same(ours(xi, **call), expected, atol=1e-10)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_and_form_of_points(method):
    with running_in("cpu"):
        for xi in (POINTS, (POINTS[:5, :1], POINTS[:3, 1]), (1.0, 2.0), [1.0, 2.0]):
            compare(method, VALUES, xi, None)
            compare(method, VALUES[..., 0], xi, 3)
        assert RegularGridInterpolator(GRID, VALUES, method)(np.zeros((0, 2))).shape == (0, 2)


@pytest.mark.parametrize("method", ["linear", "nearest", "cubic", "pchip"])
def test_in_shaders(fused, method):
    compare(method, VALUES, POINTS)


def test_derivatives_and_nan():
    with running_in("cpu"):
        for nu in [(1, 0), (2, 3), (0, 4)]:
            compare("cubic", VALUES * (1 + 2j), POINTS, None, nu=nu)
        for method in ("linear", "nearest", "cubic"):
            compare(method, VALUES, [[np.nan, 1], [9, 1], [1, 1]], 5.0)


def test_many_points_go_in_parts(monkeypatch):
    monkeypatch.setattr(_evaluation, "_MOST_TERMS", 500)
    with running_in("cpu"):
        for method in ("quintic", "pchip"):
            compare(method, VALUES, (POINTS[:9, :1], POINTS[:5, 1]))


def test_bounds_are_checked_without_a_wait(fused):
    table = RegularGridInterpolator(GRID, VALUES)
    with pytest.raises(ValueError, match="out of bounds in dimension 1"):
        table([[1, 1], [1, 7]])
    inside, outside = on_device(POINTS[-4:]), on_device(POINTS[-4:] * [1, 2])
    expected = scipy.interpolate.interpn(GRID, VALUES, POINTS[-4:])
    assert_same(table(inside), expected, atol=1e-14)
    with counting() as counts:
        found = [table(inside), table(outside), table(inside)]
        grilly.evaluate(*found)
    assert not any(counts[name] for name in ("uploads", "downloads", "host_ops"))
    with pytest.raises(ValueError, match="out of bounds in dimension 1"):
        found[1].tolist()
    assert_same(found[2], expected, atol=1e-14)
    recorded = grilly.jit(lambda points: table(points))
    for _ in range(3):
        assert_same(recorded(inside), expected, atol=1e-14)


def test_a_steady_loop_over_a_spline_moves_nothing(relaxed):
    table = RegularGridInterpolator([GRID[0]] * 5, sample((7,) * 5), "slinear")
    points = on_device(abs(sample((5000, 5), "float64")))
    grilly.evaluate(table(points))
    with counting() as counts:
        grilly.evaluate(table(points))
    assert counts["dispatches"]
    assert not any(counts[name] for name in ("uploads", "downloads", "host_ops"))


def test_values_can_be_replaced_and_follow_the_default_dtype():
    with running_in("cpu"), single_by_default():
        table = RegularGridInterpolator([[0, 0.7]], [1, 2])
        table.values = [3, 5]
        assert_same(table([0.0, 0.7]), np.array([3, 5], "float32"))


def test_the_gradient_is_the_derivative():
    with running_in("cpu"):
        table, points = RegularGridInterpolator(GRID, VALUES[..., 0], "cubic"), POINTS[-2:]
        found = func.grad(lambda at: table(at).sum())(xp.asarray(points))
        expected = np.stack([xp.asnumpy(table(points, nu=nu)) for nu in [(1, 0), (0, 1)]], 1)
        assert_same(found, expected, atol=1e-12)


def test_dates_are_coordinates_and_scalars_are_one_point():
    days = np.arange(7).astype("datetime64[D]")
    arguments = (days, GRID[1]), VALUES, (days[2], 1.5)
    with running_in("cpu"):
        assert_same(interpn(*arguments), scipy.interpolate.interpn(*arguments), atol=1e-15)


def test_splinef2d_is_fitpacks_spline():
    arguments = (GRID[0], GRID[1][::-1]), VALUES[..., 0], POINTS, "splinef2d", False
    with running_in("cpu"):
        assert_same(interpn(*arguments), scipy.interpolate.interpn(*arguments), atol=1e-12)
