import numpy as np
import pytest

import grilly.array as xp
from support import ALL, assert_same, check, sample
from tricky_values import comparable, with_ties


def check_unique(x):
    _, indices, inverse, counts = np.unique(comparable(x), True, True, True, equal_nan=False)
    values, ours = x.reshape(-1)[indices], xp.asarray(x)
    assert_same(xp.unique_all(ours), (values, indices, inverse, counts))
    assert_same(xp.unique_counts(ours), (values, counts))
    assert_same(xp.unique_inverse(ours), (values, inverse))
    assert_same(xp.unique_values(ours), values)


@pytest.mark.parametrize("dtype", ALL)
def test_unique_of_every_dtype(mode, dtype):
    check_unique(with_ties((30, 20), dtype))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (1,), (2,), (3,), (4095,), (4096,), (300, 99)])
def test_unique_around_tiles(mode, shape):
    check_unique(with_ties(shape, "float32"))
    check_unique(np.ones(shape, "int32"))


def test_unique_results_have_names(mode):
    x = xp.asarray([1, 1])
    assert xp.unique_all(x)._fields == ("values", "indices", "inverse_indices", "counts")
    assert xp.unique_counts(x)._fields == ("values", "counts")
    assert xp.unique_inverse(x)._fields == ("values", "inverse_indices")


def test_unique_of_a_pending_view(mode):
    check(lambda xp, x: tuple(xp.unique_all(x.T[::-1] >> 27)), sample((60, 70), "int32"))


@pytest.mark.parametrize("dtype", ALL)
def test_isin_of_every_dtype(mode, dtype):
    x, members = with_ties((30, 20), dtype), with_ties((5, 8), dtype, seed=1)
    expected = (comparable(x)[..., None] == comparable(members).reshape(-1)).any(-1)
    assert_same(xp.isin(xp.asarray(x), xp.asarray(members)), expected)
    assert_same(xp.isin(xp.asarray(x), xp.asarray(members), invert=True), ~expected)


@pytest.mark.parametrize(("shape", "members"), [((0,), 3), ((3,), 0), ((), 1), ((20_000,), 5000)])
def test_isin_sizes(mode, shape, members):
    check(lambda xp, x, y: xp.isin(x, y), sample(shape, "int16"), sample(members, "int16", seed=1))


def test_isin_compares_signed_with_unsigned_exactly(mode):
    signed = xp.asarray([-1, 2**62 + 1, 2**62, 5])
    unsigned = xp.asarray([2**64 - 1, 2**62 + 1, 5], dtype="uint64")
    assert xp.isin(signed, unsigned).tolist() == [False, True, False, True]
    assert xp.isin(unsigned, signed).tolist() == [False, True, True]


def test_isin_with_scalars(mode):
    x = xp.asarray([44, 3], dtype="int8")
    assert xp.isin(x, 3).tolist() == [False, True]
    assert xp.isin(x, 300).tolist() == [False, False]
    assert xp.isin(3.5, x).tolist() is False
    assert xp.isin(0.5, xp.asarray([0.5], dtype="float32")).tolist() is True
