"""Functions of Python's numbers give NumPy's scalars, and our scalars have their methods."""

import datetime
import json
import statistics
from fractions import Fraction

import numpy as np
import pytest

import grilly
import grilly.array as xp

CALLS = {
    "ufunc": lambda np: np.sqrt(4.0),
    "of NumPy's": lambda np: np.maximum(np.float32(1), 2),
    "with dtype": lambda np: np.add(1, 2, dtype="i1"),
    "two results": lambda np: np.divmod(7, 2)[1],
    "function": lambda np: np.clip(5, 0, 3),
    "of a list": lambda np: np.mean([1, 2]),
    "in a tuple": lambda np: np.unravel_index(5, (2, 3))[1],
    "linalg": lambda np: np.linalg.norm([3, 4]),
    "rounded": lambda np: round(np.ones(1, "f4")[0] / 3, 2),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_numpys_scalar_comes_back(call, mode):
    assert (type(call(xp)), call(xp)) == (type(call(np)), call(np))


def test_they_serve_as_python_numbers(mode):
    assert json.dumps(xp.sqrt(4.0)) == "2.0"
    assert datetime.timedelta(seconds=xp.median([1, 3])).seconds == 2


def test_creation_and_device_data_still_give_arrays(mode):
    x = xp.ones(2)
    for result in (xp.asarray(1.0), xp.full((), 1), xp.ones_like(1), xp.sum([x[0], 1])):
        assert type(result) is xp.ndarray


def test_python_numbers_in_a_recording(fused):
    scaled = grilly.jit(lambda x: x * int(xp.prod(x.shape)) / xp.sqrt(4.0))
    assert [scaled(xp.full(3, it)).tolist() for it in (2.0, 4.0)] == [[3] * 3, [6] * 3]


def test_methods_of_scalars(mode):
    whole, real = xp.arange(8)[7], xp.full(1, 0.75)[0]
    assert (whole.bit_count(), whole.numerator, whole.denominator) == (3, 7, 1)
    assert (real.as_integer_ratio(), real.hex()) == ((3, 4), (0.75).hex())
    assert (Fraction(whole), Fraction(real)) == (7, Fraction(3, 4))
    assert not hasattr(real, "numerator") and not hasattr(xp.ones(1), "hex")


def test_statistics_of_elements(mode):
    x = xp.array([1.0, 2.0, 6.0])
    assert (statistics.mean(x), statistics.variance(x), statistics.median(x)) == (3, 7, 2)


def test_a_series_is_clipped_at_elements(mode):
    pandas = pytest.importorskip("pandas")
    x = xp.array([2.0, 8.0])
    clipped = pandas.Series([1.0, 9.0]).clip(x.min(), x.max())
    assert (clipped.tolist(), clipped.dtype) == ([2, 8], "f8")


def test_rounded_booleans_and_scaled_integers_are_float16(mode):
    assert xp.round(xp.ones(1, bool)).dtype == np.round(np.ones(1, bool)).dtype
    assert xp.ldexp(1, xp.arange(2)).dtype == np.ldexp(1, np.arange(2)).dtype
