"""Whatever compares or converts must see subnormals, even where arithmetic flushes them."""

import numpy as np
import pytest

import grilly.array as xp
from support import COMPLEX, FLOATS, assert_same, check

DTYPES = [*FLOATS, "bfloat16", "complex64"]


def near_zero(dtype):
    limits = xp.finfo(dtype)
    sizes = [limits.smallest_subnormal * units for units in (1, 2, 3)]
    sizes += [0.75 * limits.smallest_normal, limits.smallest_normal]
    values = np.array([sizes[1], 0.0, *sizes, *np.negative(sizes)])
    return (values + 1j * values[:, None] if dtype in COMPLEX else values).ravel().astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_comparisons(mode, dtype):
    def compare(xp, x):
        y = x[:, None]
        return x < y, x <= y, x > y, x >= y, x == y, x != y

    check(compare, np.append(near_zero(dtype), np.array([-0.0, 1, -np.inf, np.nan], dtype)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_elementwise_choices(mode, dtype):
    def choose(xp, x):
        extremes = [pick(x, x[:, None]) for pick in (xp.maximum, xp.minimum, xp.fmax, xp.fmin)]
        return *extremes, xp.clip(x, x[1], x[3]).astype(dtype), xp.where(x, 1, 2), xp.logical_not(x)

    check(choose, near_zero(dtype))


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64"])
def test_extremes_and_searches(mode, dtype):
    def search(xp, x):
        extremes = x.max(), x.min(), x.argmax(), x.argmin(), xp.maximum.accumulate(x)
        ordered = xp.unique(x)
        return *extremes, x.all(), x[:2].any(), ordered, xp.searchsorted(ordered, x)

    x = near_zero(dtype)
    check(search, np.tile(x[np.maximum(abs(x.real), abs(x.imag)) < xp.finfo(dtype).tiny], 50))


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64"])
def test_signs(fused, dtype):
    x = near_zero(dtype)
    expected = np.sign(x.astype("complex128") if dtype in COMPLEX else x).astype(dtype)
    assert_same(xp.sign(xp.asarray(x)), expected, ulps=4)


@pytest.mark.parametrize("narrow", ["float32", "complex64"])
@pytest.mark.parametrize("wide", ["float64", "complex128"])
def test_casts_between_precisions(mode, narrow, wide):
    check(lambda xp, x: x.astype(wide), near_zero("float32" if wide in FLOATS else narrow))
    units = np.append(np.arange(-9, 10) / 4, 2.0**23 - np.arange(4) / 4)
    ties = np.append(units * 2.0**-149, [-0.0, -1e-310, np.nan])
    check(lambda xp, x: x.astype(narrow), ties.astype("float64" if narrow in FLOATS else wide))


def test_max_pooling(mode):
    images = xp.asarray(np.array([[[[0, 1e-40], [3e-40, 2e-40]]]], "float32"))
    assert_same(
        xp.fused.max_pool(images, xp.fused.Pooling(2))[0], np.full((1, 1, 1, 1), 3e-40, "float32")
    )


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64"])
def test_truth_and_order(mode, dtype):
    def look(xp, x):
        truth = x.astype(bool), *xp.nonzero(x), xp.count_nonzero(x), xp.logical_and(x, x[::-1])
        return *truth, xp.sort(x), xp.argsort(x, stable=True), xp.isin(x, x[:1])

    check(look, np.tile(near_zero(dtype), 200))
