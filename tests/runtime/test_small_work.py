"""Loops over elements and rows: their results, and where they run outside strict mode."""

import collections
import itertools
import operator
import weakref

import numpy as np
import pytest

import grilly.array as xp
from support import (
    ALL,
    INTEGERS,
    STANDARD,
    assert_same,
    check,
    counting,
    on_device,
    running_in,
    sample,
)


@pytest.fixture(params=["cpu", "relaxed"])
def host(request):
    with running_in(request.param):
        yield


OPERATORS = [operator.add, operator.mul, operator.truediv, operator.lt, operator.eq]


@pytest.mark.parametrize("left", STANDARD)
def test_scalars_of_any_two_dtypes(host, left):
    for right, combine in itertools.product(STANDARD, OPERATORS):
        x, y = sample(2, left), sample(2, right, seed=1)
        check(lambda xp, x, y, f=combine: (f(x[0], y[1]), f(x[0], 3), f(0.1, y)), x, y, ulps=1)
        check(lambda xp, x, y, f=combine: f(x, y[0]), x, y, ulps=1)


def test_scalars_keep_the_standards_special_cases(host):
    x = xp.asarray([-np.inf, -0.0, 4.0, 1.0])
    with np.errstate(invalid="ignore"):
        assert_same([x[0] ** 0.5, x[1] ** 0.5, x[2] ** 0.5, x[3] // x[0]], [np.inf, 0.0, 2.0, -0.0])
    small = xp.asarray([7], dtype="uint8")[0]
    assert bool(small < 1000)
    with pytest.raises(OverflowError):
        small + 1000


VIEWS = [np.s_[:, ::-1], np.s_[::2, 1], np.s_[:, :1], np.s_[1:, ::4], np.s_[...], np.s_[:, None]]


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
@pytest.mark.parametrize("shape", [(4, 4), (20, 8), (3, 17, 2)])
def test_rows_of_any_layout(host, shape, dtype):
    def program(xp, x, y):
        for view in VIEWS:
            x[view] -= y[view]
        x[1:] = x[:-1]
        x[0] += x[0][::-1]
        return [f(x[view]) for view in VIEWS for f in (xp.negative, xp.isnan, xp.copy)] + [
            x.T * y.T
        ]

    check(program, sample(shape, dtype), sample(shape, dtype, seed=1))


@pytest.mark.parametrize("dtype", ["int32", "uint64", "float32", "float64", "complex128"])
def test_small_products(host, dtype):
    def products(xp, a, b):
        return a @ b, a[0] @ b[:, 1], a[::-1, ::-1] @ b[:, 0], a[1] @ b, a[:, :0] @ b[:0], a[:0] @ b

    check(products, sample((3, 5), dtype), sample((5, 4), dtype, seed=1), rtol=1e-5)


@pytest.mark.parametrize("index_dtype", ["int32", "int64", "uint32"])
def test_small_gathers(host, index_dtype):
    indices = np.array([3, 0, -1, 1]).astype(index_dtype) % np.array(5, index_dtype)
    for dtype in ALL:
        check(lambda xp, x, at: x[::-2][at[::-1]], sample(9, dtype), indices)
    assert xp.arange(4)[xp.asarray([-4, -1])].tolist() == [0, 3]
    with pytest.raises(IndexError, match="index 4 is out of bounds"):
        xp.arange(4)[xp.asarray([4], dtype=index_dtype)]


def test_results_without_axes_act_as_numpys_scalars(mode):
    def program(xp, x):
        first = total = x[0]
        total += 0.5
        largest = kept = xp.max(x)
        largest *= 2
        product = again = x @ x
        product -= 1
        zero_d = alias = xp.asarray(1)
        zero_d += x[1]
        return first, total, largest, kept, product, again, alias

    check(program, np.array([1, 2, 2]))
    x = xp.asarray([1, 2, 2])
    assert collections.Counter(x) == {1: 1, 2: 2}
    assert [7] * x[1] == x[1] * [7] == [7, 7]
    nan = xp.asarray([np.nan])[0]
    assert hash(nan) == hash(nan)


def test_a_loop_over_rows_moves_to_the_host(relaxed):
    data, picks = sample((100, 100)), np.arange(3)
    x, table, at = on_device(data), on_device(sample(20_000)), xp.asarray(picks)
    with counting() as counts:
        for row in itertools.islice(itertools.cycle(range(1, 100)), 2000):
            x[row, :3] = x[row - 1, :3] + table[at]
    assert counts["dispatches"] < 600
    assert counts["downloads"] <= 2


def test_boundary_conditions_stay_on_the_device(relaxed):
    u = on_device(sample((100, 100)))
    with counting() as counts:
        for _ in range(50):
            u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1]) / 2
            for _ in range(5):
                u[:, 0] = u[:, 1] + u[:, 2] - u[0, 0]
    assert counts["downloads"] == counts["uploads"] == 0


@pytest.mark.parametrize("dtype", INTEGERS)
def test_python_integers_at_the_limits_of_a_dtype(host, dtype):
    limits, x = np.iinfo(dtype), xp.zeros(2, dtype)
    x[0], x[-1] = limits.min, limits.max
    assert [operator.index(x[0] | 0), operator.index(x[1] & limits.max)] == [limits.min, limits.max]
    for beyond in (limits.min - 1, limits.max + 1):
        with pytest.raises(OverflowError):
            x[0] = beyond
        with pytest.raises(OverflowError):
            x[0] + beyond


def test_a_scalar_that_is_still_reached_is_not_used_again(host):
    x = xp.asarray([1.0, 2.0])
    view, exported, dead = x[0][...], np.asarray(x[0] + 2), weakref.ref(x[0] + 1)
    pending = on_device(np.ones(10_000)) * (x[0] + 4)
    others = [x[1] * number for number in range(50)]
    assert [float(view), float(exported), float(pending[0]), dead()] == [1, 3, 5, None]
    assert list(map(float, others)) == list(range(0, 100, 2))


def test_rows_in_place_that_overlap(host):
    def program(xp, x):
        x[:, 1] += x[:, 0]
        x[1:, 2] -= x[:-1, 2]
        x[0] *= x[0, 1, ...]
        x[1] += x[1]
        x[2, ::2] += x[2, :3]
        x[3, ::-1] **= 2

    check(program, sample((4, 6), "float64"))


def test_small_masks(host):
    def program(xp, x, flags):
        x[x > 1] = 0
        x[x < 0] = x[x < 0][::-1]
        x[0][flags] = x[0][:3] if xp is not np else x[0][:3].copy()  # NumPy ignores the overlap
        flags[flags] = ~flags[:3]
        return x.T[x.T > 0], x[x > 9]

    check(program, sample((4, 5)), np.array([False, True, True, False, True]))
    with pytest.raises(ValueError, match="3"):
        xp.zeros(3)[xp.ones(3, "bool")] = xp.ones(2)
