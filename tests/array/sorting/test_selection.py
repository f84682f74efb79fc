"""nonzero, searchsorted and repeat."""

import numpy as np
import pytest

import grilly.array as xp
from support import ALL, assert_same, check, counting, on_device, sample
from tricky_values import comparable, with_ties


@pytest.mark.parametrize("shape", [(0,), (3, 0), (1,), (4096,), (4097,), (90, 101), (7, 1, 30, 50)])
def test_nonzero(mode, shape):
    check(lambda xp, x: xp.nonzero(x), sample(shape, bool))
    check(lambda xp, x: xp.nonzero(x), np.zeros(shape, bool))


@pytest.mark.parametrize("dtype", ALL)
def test_nonzero_counts_subnormals_and_nans(mode, dtype):
    x = with_ties(3000, dtype)
    assert_same(xp.nonzero(xp.asarray(x)), np.nonzero(comparable(x)))


def test_nonzero_of_a_pending_view(mode):
    check(lambda xp, x: xp.nonzero(x.T[::-1] > 1), sample((70, 80)))


def test_nonzero_needs_an_axis(mode):
    with pytest.raises(ValueError, match="0-d"):
        xp.nonzero(xp.asarray(1))


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_of_every_dtype(mode, dtype, side):
    edges, x = with_ties(1000, dtype), with_ties((20, 30), dtype, seed=1)
    edges = edges[np.argsort(comparable(edges))]
    expected = np.searchsorted(comparable(edges), comparable(x), side)
    assert_same(xp.searchsorted(xp.asarray(edges), xp.asarray(x), side=side), expected)


@pytest.mark.parametrize("size", [0, 1, 2, 3, 7, 8, 9, 70_000])
@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_sizes(mode, size, side):
    edges = np.arange(size, dtype="int32")
    check(lambda xp, a, x: xp.searchsorted(a, x, side=side), edges, np.arange(-1, size + 2))


def test_searchsorted_operands(mode):
    edges, x = sample(500), sample((30, 9), seed=1)
    check(lambda xp, a, x, s: xp.searchsorted(a, x.T * 2, sorter=s), edges, x, np.argsort(edges))
    check(lambda xp, a, x: xp.searchsorted(a[::-2], x), -np.sort(edges), x)
    check(lambda xp, a, x: xp.searchsorted(a, x), np.arange(-3, 3, dtype="int8"), x)
    for scalar in (2, 2.5, 1000):
        check(lambda xp, a, x: xp.searchsorted(a, x), np.arange(5, dtype="int8"), scalar)


def test_searchsorted_checks_its_arguments(mode):
    x = xp.arange(4)
    with pytest.raises(ValueError, match="side"):
        xp.searchsorted(x, x, side="middle")
    with pytest.raises(ValueError, match="one axis"):
        xp.searchsorted(x[None], x)
    with pytest.raises(ValueError, match="sorter"):
        xp.searchsorted(x, x, sorter=x[1:])
    with pytest.raises(TypeError, match="sorter"):
        xp.searchsorted(x, x, sorter=x > 0)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((), None), ((20_000,), 0), ((9, 11), None), ((9, 11), 0), ((4, 50, 3), -2), ((0, 3), 1)],
)
def test_repeat(mode, shape, axis):
    x = sample(shape)
    uneven = sample(x.size if axis is None else shape[axis], "uint8") % 4
    for counts in (0, 1, 3, np.array(2), np.array([2]), uneven, uneven * 0, uneven.tolist()):
        check(lambda xp, x, counts: xp.repeat(x.T.T, counts, axis=axis), x, counts)


def test_repeat_of_a_view_is_a_copy(mode):
    def change(xp, x, counts):
        xp.repeat(x, 1)[0] = 5
        return xp.repeat(x.T[::-1], counts, axis=0)

    check(change, sample((5, 3)), np.array([5000, 0, 1]))


def test_repeat_by_an_integer_does_not_wait(fused):
    x = on_device(sample(100))
    with counting() as counts:
        xp.repeat(x, 3)
    assert counts["downloads"] == 0


@pytest.mark.parametrize(
    "counts", [-1, [-1], np.array([5, -1, 5], "int8"), [1, 2], [[1, 2, 3]], [2**63 - 1] * 3]
)
def test_repeat_refuses_bad_counts(mode, counts):
    with pytest.raises(ValueError, match="repeat"):
        xp.repeat(xp.arange(3), counts)


def test_repeat_refuses_fractions(mode):
    with pytest.raises(TypeError, match="integers"):
        xp.repeat(xp.arange(3), 1.5)
