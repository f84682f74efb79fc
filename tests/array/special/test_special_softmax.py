"""softmax, log_softmax and logsumexp against SciPy."""

import math

import numpy as np
import pytest
import scipy.special

import grilly
import grilly.array as xp
from grilly.array import special
from support import HALVES, assert_same, counting, on_device, sample

NAMES = ["softmax", "log_softmax", "logsumexp"]
INF = math.inf


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("axis", [None, -1, (0, 2)])
def test_values_do_not_overflow(name, axis, mode):
    x = 1000 + 5 * sample((3, 5, 1100), "float64")
    expected = getattr(scipy.special, name)(x, axis)
    assert_same(getattr(special, name)(xp.asarray(x), axis), expected, rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("name", NAMES)
def test_masked_and_infinite_rows_give_what_scipy_gives(name, mode):
    x = np.array([[-INF, 1, 2], [-INF, -INF, -INF], [INF, 0, 1], [math.nan, 0, 1], [0, -40, -INF]])
    with np.errstate(all="ignore"):
        expected = getattr(scipy.special, name)(x, 1)
    assert_same(getattr(special, name)(xp.asarray(x), 1), expected, rtol=1e-14)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [*HALVES, "int8", "complex64"])
def test_other_dtypes(name, dtype, fused):
    x = sample((2, 3000), dtype)
    expected = getattr(scipy.special, name)(x.astype(complex if x.dtype.kind == "c" else float), 1)
    expected = expected.astype(float if dtype == "int8" else dtype)
    assert_same(
        getattr(special, name)(xp.asarray(x), 1),
        expected,
        ulps=1 if dtype in HALVES else 64,
        atol=1e-7,
    )


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_weights_and_signs(dtype, mode):
    a, b = sample((40, 1), dtype), sample((40, 7), "float64", seed=1)
    a[0], b[0] = INF, 0
    for options in ({}, {"return_sign": True, "keepdims": True}):
        with np.errstate(all="ignore"):
            expected = scipy.special.logsumexp(np.where(b == 0, 0, a), 0, b, **options)
        actual = special.logsumexp(xp.asarray(a), 0, xp.asarray(b), **options)
        assert_same(actual, expected, rtol=1e-12)


def test_empty_and_zero_dimensional_input(mode):
    assert special.logsumexp(xp.zeros((2, 0)), 1).tolist() == [-INF, -INF]
    assert special.softmax(xp.zeros((2, 0)), 1).shape == (2, 0)
    assert special.softmax(3.0).tolist() == 1
    assert special.logsumexp(3.0, b=-1, return_sign=True)[1].tolist() == -1
    with pytest.raises(np.exceptions.AxisError):
        special.softmax(xp.ones(3), 1)


@pytest.mark.parametrize("name", NAMES)
def test_exponentials_are_not_stored(name, fused):
    x = on_device(sample((2000, 64)))
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    with counting() as counts:
        result = getattr(special, name)(x, 1)
        grilly.evaluate(result)
    assert grilly.max_memory_allocated() - before < 4 * (result.size + x.size / 2)
    assert counts["dispatches"] <= 5
