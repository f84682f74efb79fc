"""NumPy's legacy functions count in C's `long`, which has 32 bits on Windows and 64 elsewhere."""

import numpy as np
import pytest

from grilly.array import random
from support import running_in

CALLS = {
    "binomial": lambda r: r.binomial(9, 0.5, 5),
    "choice": lambda r: r.choice(9, 5),
    "choice by chance": lambda r: r.choice(2, 5, p=[0.5, 0.5]),
    "choice of none": lambda r: r.choice(9, 0),
    "choice without replacement": lambda r: r.choice(9, 5, replace=False),
    "geometric": lambda r: r.geometric(0.5, 5),
    "hypergeometric": lambda r: r.hypergeometric(9, 9, 4, 5),
    "logseries": lambda r: r.logseries(0.5, 5),
    "multinomial": lambda r: r.multinomial(9, [0.5, 0.5], 5),
    "negative_binomial": lambda r: r.negative_binomial(9, 0.5, 5),
    "permutation": lambda r: r.permutation(5),
    "poisson": lambda r: r.poisson(3, 5),
    "randint": lambda r: r.randint(9, size=5),
    "randint below an array": lambda r: r.randint([3, 9]),
    "zipf": lambda r: r.zipf(2, 5),
}
ALWAYS_INT64 = {
    "permutation of a NumPy integer": lambda r: r.permutation(np.int64(5)),
    "randint of int64": lambda r: r.randint(2**40, size=5, dtype=np.int64),
    "tomaxint": lambda r: r.tomaxint(5),
}
BEYOND_INT32 = {
    "binomial": (OverflowError, lambda r: r.binomial(2**31, 0.5, 5)),
    "choice": (ValueError, lambda r: r.choice(2**31 + 1, 5)),
    "poisson": (ValueError, lambda r: r.poisson(2.0**31, 5)),
    "randint": (ValueError, lambda r: r.randint(2**31 + 1, size=5)),
}


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr(random.RandomState, "_integer", np.dtype(np.int32))
    with running_in("cpu"):
        yield random.RandomState(random.Philox(0))


@pytest.mark.parametrize("call", (CALLS | ALWAYS_INT64).values(), ids=CALLS | ALWAYS_INT64)
def test_both_streams_have_numpys_dtypes(call):
    expected = call(np.random.RandomState(0))
    with running_in("cpu"):
        assert call(random.RandomState()).dtype == expected.dtype
    with running_in("fused"):
        np.testing.assert_array_equal(call(random.RandomState(0)), expected, strict=True)


def test_where_long_has_32_bits(as_on_windows):
    assert {call(as_on_windows).dtype.name for call in CALLS.values()} == {"int32"}
    assert {call(as_on_windows).dtype.name for call in ALWAYS_INT64.values()} == {"int64"}
    assert 2**30 < as_on_windows.tomaxint(99).max() < 2**31
    assert type(as_on_windows.tomaxint()) is type(as_on_windows.randint(9)) is int
    assert random.default_rng().integers(9, size=5, dtype=int).dtype == np.int64


@pytest.mark.parametrize(("error", "call"), BEYOND_INT32.values(), ids=BEYOND_INT32)
def test_what_32_bits_cannot_hold_is_refused(as_on_windows, error, call):
    with pytest.raises(error):
        call(as_on_windows)
    if np.dtype("long").itemsize == 4:
        with pytest.raises(error):
            call(np.random.RandomState(0))


def test_heavy_tails_end_with_32_bits(as_on_windows):
    """Zipf's law is cut off there, as in NumPy: a tenth of its weight would lie beyond."""
    samples = np.asarray(as_on_windows.zipf(1.1, 20_000))
    assert samples.min() == 1 and 2**30 < samples.max() < 2**31 - 1
    assert abs(np.mean(samples > 2**20) - (2**-2 - 2**-3.1) / (1.0584 - 2**-3.1)) < 0.01
    assert as_on_windows.geometric(1e-15, 5).tolist() == [2**31 - 1] * 5
