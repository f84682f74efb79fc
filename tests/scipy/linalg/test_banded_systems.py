"""Banded systems, by their residuals, since their pivots are not LAPACK's."""

import numpy as np
import pytest
import scipy.linalg

import grilly
import grilly.array as xp
from grilly.scipy import linalg
from support import assert_same, counting, on_device, running_in, sample


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


def normal(*shape, dtype="float64", seed=0):
    return sample(shape, dtype, seed)


def constant(size, *diagonals):
    return np.repeat(np.array(diagonals, "float64")[:, None], size, axis=1)


def times(bands, upper, x):
    size, total = bands.shape[-1], 0
    for row in range(bands.shape[-2]):
        down, rows = row - upper, np.arange(size)[:, None]
        terms = np.roll(bands[..., row, :, None] * x, down, axis=-2)
        total = total + np.where((rows >= down) & (rows < size + down), terms, 0)
    return total


def assert_solves(widths, bands, b):
    x = xp.asnumpy(linalg.solve_banded(widths, bands, b))
    assert x.dtype == b.dtype
    bound = 16 * np.finfo(x.dtype).eps * times(abs(bands), widths[1], abs(x)).max()
    assert abs(times(bands, widths[1], x) - b).max() <= bound


def gtsv(bands, b):
    return linalg.lapack.dgtsv(bands[2, :-1], bands[1], bands[0, 1:], b)


@pytest.mark.parametrize("size", [1, 2, 13, 14, 29, 958, 959, 5000, 62_000])
def test_three_diagonals_on_either_side_of_each_chunk_and_launch(place, size):
    assert_solves((1, 1), normal(3, size), normal(size, 1))


@pytest.mark.parametrize(
    "diagonals", [(1, 0, 1), (1, -1.99, 1), (1, 1e-12, -1), (1, -0.9, -0.9), (-0.9, -0.9, 1)]
)
def test_matrices_that_need_pivots(fused, diagonals):
    assert_solves((1, 1), constant(3000, *diagonals), normal(3000, 1))


def test_the_scales_of_rows_do_not_matter(fused):
    bands, b = normal(3, 500), normal(500)
    scales = 2.0 ** np.random.default_rng(0).integers(-400, 400, 500)
    scaled = bands * [np.roll(scales, 1), scales, np.roll(scales, -1)]
    assert_same(gtsv(scaled, b * scales)[3], xp.asnumpy(gtsv(bands, b)[3]))


def test_stacks_and_many_sides(place):
    assert_solves((1, 1), normal(3, 50), normal(50, 37))
    assert_solves((1, 1), normal(2, 1, 3, 33), normal(4, 33, 2))
    assert_solves((1, 1), normal(3, 700, dtype="complex64"), normal(700, 2, dtype="complex64"))


def test_a_nan_stays_in_its_own_system(fused):
    bands, b = normal(3, 3, 40), normal(3, 40, 2)
    expected = scipy.linalg.solve_banded((1, 1), bands, b)
    bands[0, 1, 7] = b[1, 20, 1] = expected[0] = expected[1, :, 1] = np.nan
    assert_same(linalg.solve_banded((1, 1), bands, b, check_finite=False), expected, rtol=1e-9)
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.solve_banded((1, 1), bands, b)


@pytest.mark.parametrize("size", [2, 1000])
def test_singular_matrices_are_reported(place, size):
    neumann, no_column = constant(size, -3, 6, -3), normal(3, size)
    neumann[1, [0, -1]] = 3
    no_column[:, size // 2] = 0
    for bands in (neumann, no_column):
        assert gtsv(bands, np.ones(size))[4] > 0
        with pytest.raises(np.linalg.LinAlgError, match="singular matrix"):
            linalg.solve_banded((1, 1), bands, np.ones(size))
    assert gtsv(constant(size, -3, 6, -3), np.ones(size))[4] == 0


def test_a_step_of_an_ocean_model_neither_waits_nor_transfers():
    bands, b = constant(20_000, -1, 3, -1), normal(20_000)
    bands[0, ::50] = bands[2, 49::50] = 0
    with running_in("relaxed"):
        ours = on_device(bands), on_device(b)
        with counting() as counts:
            for _ in range(3):
                *_, x, _ = gtsv(*ours)
        assert counts["uploads"] == counts["downloads"] == counts["waits"] == 0
        assert_same(x, scipy.linalg.solve_banded((1, 1), bands, b), atol=1e-14)


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_the_factor_is_lapacks_when_it_is_used(relaxed):
    bands, b = normal(3, 20_000), normal(20_000)
    ours = on_device(bands)
    with counting() as counts:
        du2, d, du, _, _ = gtsv(ours, on_device(b))
        ours[...] = 0
    assert counts["fallbacks"] == 0
    expected = scipy.linalg.lapack.dgtsv(bands[2, :-1], bands[1], bands[0, 1:], b)
    assert_same([xp.asarray(du2), d * 1, du[:]], list(expected[:3]))
    assert_same(xp.abs(d).max(), np.abs(expected[1]).max())
    assert (len(d), d.dtype) == (20_000, np.float64)


def test_a_replay_holds_its_error(fused):
    solve = grilly.jit(lambda bands, b: linalg.solve_banded((1, 1), bands, b))
    bands, b = normal(3, 100), normal(100)
    for _ in range(2):
        x = solve(on_device(bands), on_device(b))
        assert_same(x, scipy.linalg.solve_banded((1, 1), bands, b), rtol=1e-9)
    x = solve(on_device(bands * 0), on_device(b))
    with pytest.raises(np.linalg.LinAlgError):
        xp.asnumpy(x)


def test_routines_are_found_by_dtype(fused):
    ours, hosted = linalg.get_lapack_funcs(("gtsv", "getrf"), [xp.ones(3, "complex64")])
    assert (ours, hosted.typecode) == (linalg.lapack.cgtsv, "c")
    with pytest.raises(ValueError, match="do not fit"):
        linalg.lapack.dgtsv(np.ones(3), np.ones(3), np.ones(2), np.ones(3))


def test_wider_bands(place):
    bands = normal(2, 4, 19)
    assert_solves((2, 1), bands, normal(19, 2))
    bands[1, :, 11] = 0
    with pytest.raises(np.linalg.LinAlgError, match="singular matrix"):
        linalg.solve_banded((2, 1), bands, normal(19, 2))


@pytest.mark.parametrize(("height", "size", "lower"), [(2, 999, False), (2, 9, True), (3, 9, True)])
def test_definite_bands(place, height, size, lower):
    bands, b, main = normal(height, size), normal(size, 2), 0 if lower else -1
    bands[main] = 9
    expected = scipy.linalg.solveh_banded(bands, b, lower=lower)
    assert_same(linalg.solveh_banded(bands, b, lower=lower), expected, atol=1e-14)
    bands[main, size // 2] = 1e-6
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        linalg.solveh_banded(bands, b, lower=lower)
