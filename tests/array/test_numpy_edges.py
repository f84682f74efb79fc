"""Rare input to NumPy's composed functions, where a plain formula gives a wrong value."""

# ruff: noqa: E501

import math
import warnings

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn as nn
from shaping_support import cases, check_case, check_error
from support import assert_same, check, in_shaders_only

ARRAYS = {
    "tenths": np.array([0.1, 0.5, 0.7], "float32"),
    "nothing": np.zeros((0, 3)),
    "fortran": np.asfortranarray(np.arange(6.0).reshape(2, 3)),
}


@cases("""
    xp.isin(tenths, 0.1), xp.isin(tenths, 0.5), xp.isin(0.7, tenths)
    xp.searchsorted(tenths, 0.7), xp.searchsorted(tenths, 0.1, "right")
    xp.isin(xp.asarray([2**24], "float32"), 2**24 + 1), xp.isclose(tenths, 0.1, 0, 0)
    xp.concatenate((tenths, 3.0), axis=None), xp.concatenate([1j, tenths], axis=None)
    xp.concatenate((tenths, 0.1), axis=None, dtype="float64")
    xp.interp(tenths, [np.nan, 1], [0, 10]), xp.interp(tenths, [0, np.nan], [0, 10])
    xp.interp(nothing, [1, 2], [1j, 2]), xp.quantile(tenths > 0.2, tenths > 0.2)
    xp.percentile(tenths, 50, out=xp.empty(1, "float32")), xp.percentile(nothing, 50, axis=1)
    xp.histogramdd(tenths[:, None], [[0, 0.3, 1]], density=True)[0]
    xp.sum(-0.0 * fortran, 0, initial=-0.0), xp.add.reduce(0 * fortran, initial=-0.0)
    xp.sum(-(0j * fortran), initial=-0j), xp.sum(tenths - tenths[::-1], initial=-0.0)
    xp.add.outer(2.0, tenths), xp.add(tenths, 1, sig="dd->d")
    xp.vecdot(fortran, fortran, out=xp.zeros((3, 2))), xp.vecdot(fortran, fortran, axis=0, keepdims=True)
    xp.vecdot(fortran, fortran, axes=[1, 1, 0], keepdims=True)
    xp.asarray([complex(0, np.inf), complex(1, np.inf)]) ** 3
    xp.insert(fortran, 1, 9, 1).ravel("K"), xp.delete(fortran, slice(0), 1).ravel("K")
""")
def test_matches_numpy(mode, source):
    check_case(source, ARRAYS)


@cases("""
    xp.percentile(nothing, 50)
    xp.quantile(nothing, [0.5], 0, method="lower")
    xp.quantile(fortran, 0.5, weights=np.full((2, 3), -1), method="inverted_cdf")
    xp.var(fortran, ddof=1, correction=0)
    xp.nanstd(fortran, ddof=1, correction=0)
    xp.pad(tenths, 0, "maximum", stat_length=0)
    xp.delete(tenths, tenths[:0])
    xp.insert(tenths, tenths[:0], [])
    xp.convolve(tenths, tenths, None)
""")
def test_raises_as_numpy(mode, source):
    check_error(source, ARRAYS)


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning", "kaiser"])
def test_window_of_an_unsigned_length(mode, name):
    beta = [2.0] * (name == "kaiser")
    assert_same(getattr(xp, name)(np.uint8(5), *beta), getattr(np, name)(5, *beta), atol=1e-15)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("direction", [1, -1])
def test_gradient_over_nanosecond_timestamps(mode, dtype, direction):
    elapsed = xp.asarray([0, 1, 3, 6], dtype)[::direction]
    assert_same(xp.gradient(elapsed, elapsed + 1_700_000_000 * 10**9), np.ones(4), ulps=2)


def test_i0_is_finite_until_its_value_overflows(mode):
    expected = np.array([6.705128263670996e307, math.inf, math.inf, 1])
    assert_same(xp.i0(xp.asarray([-713, 715, math.inf, 0])), expected, rtol=1e-12)
    assert_same(xp.i0(xp.asarray([91], "float32")), np.i0([91.0]).astype("float32"), rtol=1e-5)


def test_linspace_between_equal_infinities(mode):
    assert xp.linspace(math.inf, math.inf, 3).tolist() == [math.inf] * 3
    ends = xp.asarray([-math.inf, 1]), xp.asarray([-math.inf, 3])
    assert xp.linspace(*ends, 3).tolist() == [[-math.inf, it] for it in (1, 2, 3)]


def test_interp_of_nothing(mode):
    assert_same(xp.interp(xp.zeros(0), [], []), np.zeros(0))


def test_concatenate_refuses_an_integer_that_does_not_fit(mode):
    with pytest.raises(OverflowError):
        xp.concatenate((xp.ones(2, "int8"), 300), axis=None)


def test_intersect1d_of_mixed_signedness(mode):
    unsigned, signed = xp.asarray([2**64 - 1, 2**53 + 1], "uint64"), [-1, 2**53, 2**53 + 1]
    assert xp.intersect1d(unsigned, signed).tolist() == [2**53 + 1]
    found = xp.intersect1d(unsigned, signed, return_indices=True)
    assert [part.tolist() for part in found] == [[2**53 + 1], [1], [2]]


def test_partition_descending(mode):
    x = xp.asarray([1, math.nan, 3, 2])
    assert xp.partition(x, 1, descending=True)[1] == 2
    assert xp.argpartition(x, 0, descending=True)[0] == 2


def test_as_strided_takes_check_bounds(mode):
    as_strided = xp.lib.stride_tricks.as_strided
    assert as_strided(xp.arange(4), (2,), (16,), check_bounds=True).tolist() == [0, 2]
    with pytest.raises(ValueError):
        as_strided(xp.arange(4), (3,), (16,), check_bounds=True)


def test_apply_along_axis_keeps_masks_and_text(mode):
    rows, seen = xp.asarray([[1.0, -999.0], [3.0, 5.0]]), []
    masked = xp.apply_along_axis(lambda row: np.ma.masked_less(row.get(), 0), 0, rows)
    assert masked.tolist() == [[1, None], [3, 5]]
    text = xp.apply_along_axis(lambda row: seen.append(row) or f"{row[0]:.0f}", 1, rows)
    assert (text.tolist(), len(seen)) == (["1", "3"], 2)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_r_makes_a_matrix(mode):
    row, column = xp.r_["r", xp.arange(2), 2], xp.r_["c", 0:3]
    assert (row * column).tolist() == [[5]]


def test_brackets_leave_other_dtypes_to_numpy(mode):
    days = np.array(["2020-01-01"], "datetime64[D]")
    later = days + np.timedelta64(1, "D")
    assert xp.r_[days, later].tolist() == np.r_[days, later].tolist()
    assert xp.c_[["a", "b"], ["c", "d"]].tolist() == [["a", "c"], ["b", "d"]]
    assert xp.mgrid[0 : np.longdouble(2)].dtype == np.longdouble


def test_ufuncs_pass_for_numpys(mode):
    class Units:
        def __array_ufunc__(self, ufunc, method, *inputs):
            return {xp.add: "add", xp.vecdot: "vecdot"}[ufunc]

    assert [ufunc(xp.ones(2), Units()) for ufunc in (xp.add, xp.vecdot)] == ["add", "vecdot"]
    assert xp.vecdot != xp.matmul and xp.add != np.subtract
    assert all(isinstance(it, xp.ufunc) for it in (xp.add, np.add, xp.isnat))
    assert xp.add.resolve_dtypes((np.dtype("f4"), int, None)) == (np.dtype("f4"),) * 3


@cases("""
    xp.floor_divide.reduce(xp.arange(-2, 2))
    xp.remainder.at(xp.arange(3), [1], 0)
    xp.add(xp.full(2, xp.nan), 1, dtype=int, casting="unsafe")
""")
def test_errors_that_leave_integers_are_raised(mode, source):
    with np.errstate(all="raise"), pytest.raises(FloatingPointError):
        eval(source)


@cases("""
    xp.mean(nothing)
    nothing.mean(0)
    xp.nanmean(nothing)
    xp.nanmedian(nothing, 0)
    xp.nanpercentile(nothing, 50)
    xp.var(nothing)
    xp.nanstd(nothing, 0)
    fortran[:1].std(0, ddof=1, where=False)
""")
def test_statistics_of_too_few_elements_warn_at_the_users_line(mode, source):
    arrays = {name: xp.asarray(x) for name, x in ARRAYS.items()}
    with pytest.warns(RuntimeWarning, match="empty slice|freedom") as caught:
        assert xp.isnan(eval(source, {"xp": xp, **arrays})).all()
    assert [warning.filename for warning in caught] == ["<string>"]


@pytest.mark.parametrize("name", ["nanmax", "nanmin", "nanmean", "nanstd", "nanmedian"])
def test_nothing_but_nan_warns_where_that_takes_no_wait(mode, name):
    x = xp.asarray([[1, math.nan], [math.nan, math.nan]])
    with warnings.catch_warnings(record=True, action="always") as caught:
        getattr(xp, name)(x)
        assert not caught
        assert xp.isnan(getattr(xp, name)(x, 1)).tolist() == [False, True]
    assert [it.category for it in caught] == [RuntimeWarning] * (not in_shaders_only())


def test_promoting_a_dtype_with_itself_keeps_its_metadata():
    metres = np.dtype("f4", metadata={"unit": "m"})
    assert xp.promote_types(metres, metres).metadata == {"unit": "m"}


def test_the_mean_of_an_empty_tensor_is_silent(mode):
    with warnings.catch_warnings(action="error"):
        assert math.isnan(nn.zeros(0).mean().item())


@cases("""
    xp.floor_divide.at(xp.ones(2, int), [0], 0)
    xp.copyto(xp.zeros(2, int), math.inf, casting="unsafe")
    xp.unwrap(xp.arange(3), period=0)
    xp.zeros(2, "uint64").fill(np.float64("inf"))
""")
@pytest.mark.parametrize("mode", ["cpu"], indirect=True)
def test_the_host_warns_at_every_call(mode, source):
    for _ in range(4):
        with pytest.warns(RuntimeWarning, match="encountered in"):
            eval(source)


def test_a_third_operand_of_maximum_warns_as_in_numpy(fused):
    def categories(module):
        with warnings.catch_warnings(record=True) as heard:
            warnings.simplefilter("always")
            module.maximum(module.ones(2), module.zeros(2), module.empty(2))
        return [it.category for it in heard]

    assert categories(xp) == categories(np)


def test_linspace_rounds_as_numpy_when_one_step_is_zero(mode):
    check(lambda xp, stop: xp.linspace(0.0, stop), np.arange(3.0), ulps=int(mode != "cpu") * 2)


def test_an_empty_list_is_no_flat_index(fused):
    with pytest.raises(TypeError, match="integers"):
        xp.unravel_index([], (2, 3))
