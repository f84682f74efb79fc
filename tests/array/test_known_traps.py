"""Kinds of input that GPU array libraries have got wrong, each small and large.

Forking after use of the GPU is in test_processes.py.
"""

import numpy as np
import pytest

import grilly.array as xp
from support import FLOATS, SIGNED, assert_same, check, running_in, sample


@pytest.fixture(params=[3, 1_000_003], autouse=True)
def size(request):
    return request.param


@pytest.fixture(params=["cpu", "unfused", "fused", "relaxed"], autouse=True)
def everywhere(request):
    with running_in(request.param):
        yield


def test_float64_is_not_a_widened_float32(size):
    assert_same(xp.exp(xp.full(size, 2.1)), np.full(size, 8.166169912567652), ulps=1)
    for name in ("log", "sin", "cos", "tanh", "sqrt"):
        check(lambda xp, x, n=name: getattr(xp, n)(x), np.full(size, 2.1), ulps=4)


def test_a_python_scalar_is_not_squeezed_through_float32(size):
    def program(xp, x):
        x[0] = 0.3
        return x * 0.1, 0.1 - x, xp.where(x > 0.3, 0.1, x), xp.full(size, 0.1), x == 0.3

    check(program, np.ones(size))


def test_an_overlapping_operand_is_read_first(size):
    def program(xp, x):
        x += x.T

    side = 100 if size < 100 else 1000
    check(program, sample((side, side)))


def test_a_broadcast_view_is_read_only(size):
    base = xp.ones(1)
    x = xp.broadcast_to(base, (1, size))
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    with pytest.raises(ValueError, match="read-only"):
        x[x > 0] = 2
    assert base.tolist() == [1]


@pytest.mark.parametrize("dtype", SIGNED + FLOATS)
def test_division_rounds_down(size, dtype):
    one = xp.ones(size, dtype=dtype)
    assert_same([one // -2, one % -2, -one // 2], [np.full(size, -1, dtype)] * 3)


def test_nan_is_the_extreme(size):
    x = np.resize([3, 1, 5.0], size)
    x[size // 2] = np.nan
    assert int(xp.argmax(xp.asarray(x))) == int(xp.argmin(xp.asarray(x))) == size // 2
    check(lambda xp, x: (xp.max(x), xp.maximum(x, 2), xp.minimum(2, x), xp.sort(x)), x)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")
def test_a_negative_base_has_whole_powers(size, dtype):
    base = xp.full(size, -2.0, dtype=dtype)
    powers = [base**2, base**2.0, base**3, base ** (base + 1), base**0.5]
    assert_same(powers, [np.full(size, value, dtype) for value in (4, 4, -8, -0.5, np.nan)])
