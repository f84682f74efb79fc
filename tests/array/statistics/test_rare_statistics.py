"""NumPy's warnings about slices without data, and other input that is rare."""

import warnings

import numpy as np
import pytest

import grilly.array as xp
from grilly._ops.special_functions import on_host
from support import assert_same, check, running_in

HOLES = np.array([[np.nan, np.nan], [1, np.nan], [np.nan, np.nan]])


def usage_warnings(case, namespace):
    with warnings.catch_warnings(record=True) as heard, np.errstate(all="ignore"):
        warnings.simplefilter("always")
        eval(case, {"np": namespace, "x": namespace.asarray(HOLES)})
    return [(it.category, str(it.message)[:12]) for it in heard]


@pytest.mark.parametrize(
    "case",
    [
        *(f"np.nan{name}(x, 1)" for name in ("max", "min", "mean", "median", "var", "std")),
        *(f"np.{name}(x, 1, where=x > 0)" for name in ("mean", "var", "std")),
        "np.nanmean(x)",
        "np.nanquantile(x, 0.5, 1)",
        "np.nanvar(x, ddof=1)",
        "np.mean(x[:0])",
        "np.var(x, ddof=6)",
        "np.fix(x)",
        "np.isfortran(x)",
        "np.histogram(np.arange(300.0) // 299, 'stone')",
    ],
)
def test_the_host_warns_as_numpy_does_on_every_call(case):
    with running_in("cpu"):
        assert [usage_warnings(case, xp) for _ in range(4)] == [usage_warnings(case, np)] * 4


def test_a_tolerance_that_is_no_number_warns(mode):
    with pytest.warns(RuntimeWarning, match="rtol or atol"):
        xp.isclose(xp.ones(2), 1, atol=np.nan)


def test_i0_needs_no_scipy_and_overflows_late(mode, monkeypatch):
    monkeypatch.setattr(on_host, "has_scipy", lambda: False)
    check(lambda xp, x: (xp.i0(x), xp.kaiser(5, 3)), np.array([0, -3.5, 700]), rtol=1e-12)
    far = xp.i0(xp.asarray([713, -713, 715, 1e300, np.inf, np.nan]))
    assert_same(far, np.array([6.705128263670996e307] * 2 + [np.inf] * 3 + [np.nan]), rtol=1e-13)
    assert_same(xp.i0(xp.asarray([90], "float32")), np.float32(np.i0([90.0])), rtol=1e-5)


def test_given_dtypes_are_kept(mode):
    x = np.eye(3, dtype="float32")
    check(lambda xp, x: xp.var(x, 1, "complex64"), x, ulps=4)
    check(lambda xp, x: xp.cumsum(x + 1e8, 0, out=xp.zeros((3, 3))), x)


def test_rare_options(mode):
    check(lambda xp, x: xp.diff(x, 0), np.asarray(3))
    with pytest.raises(TypeError, match="bitorder"):
        xp.unpackbits(xp.zeros(1, "uint8"), bitorder=10)
    with pytest.raises(ValueError, match="positive"):
        xp.histogramdd(xp.ones((2, 2)), [1, 0.99])


@pytest.mark.parametrize("dtype", ["uint8", "uint64", "complex64"])
def test_unwrap_refuses_as_numpy_does(mode, dtype):
    with pytest.raises((TypeError, OverflowError)) as theirs:
        np.unwrap(np.ones(3, dtype), period=8)
    with pytest.raises(theirs.type, match="signed, real dtype"):
        xp.unwrap(xp.ones(3, dtype), period=8)
