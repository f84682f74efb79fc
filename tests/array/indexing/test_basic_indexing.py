import numpy as np
import pytest
from numpy import s_

import grilly.array as xp
from support import ALL, check, sample

KEYS = [
    s_[1],
    s_[-1, 2],
    s_[1, 2, 3],
    s_[1, 2, 3, ...],
    s_[...],
    (),
    s_[..., 0],
    s_[None, 1:, None, ..., None],
    s_[::-1, 4:0:-2, ::3],
    s_[3:1],
    s_[-100:100, : 10**30],
    s_[:: 10**18],
    s_[np.int8(1), np.uint64(2) :],
]


def assign(key, value):
    def function(xp, x):
        x[key] = value(x)

    return function


@pytest.mark.parametrize("key", KEYS, ids=str)
def test_reading_and_writing(mode, key):
    x = sample((4, 6, 8), "int16")
    check(lambda xp, x: (x[key], x[key] + 1), x)
    check(assign(key, lambda x: 7), x)
    check(assign(key, lambda x: -x[key]), x)


@pytest.mark.parametrize("dtype", ALL)
@pytest.mark.parametrize("start", [0, 1, 4])
def test_a_write_leaves_its_neighbours_alone(mode, dtype, start):
    for length in (1, 2, 3, 4, 5, 515):
        check(assign(slice(start, start + length), lambda x: 1), sample(540, dtype))


@pytest.mark.parametrize("size", [6, 100, 1500])
def test_overlapping_writes_read_the_right_side_first(mode, size):
    def program(xp, x):
        x += x.T
        x[1:] = x[:-1]
        x[:, :-1] -= x[:, 1:]
        x[::-1] = x
        x[1:-1, 1:-1] = x[2:, 1:-1] + x[:-2, 1:-1] - x[1:-1, 1:-1]
        x *= x[0]
        x[::2] += x[1::2]

    check(program, sample((size, size), "int32"))


def test_values_are_broadcast_and_cast(mode):
    x = sample((3, 4), "int32")
    check(assign(s_[:], lambda x: [1, 2, 3, 4]), x)
    check(assign(s_[1], lambda x: np.array([[[1.9, -1.9, 2, 3]]])), x)
    check(assign(s_[:, 1], lambda x: x[:, 0] > 0), x)
    check(assign(s_[0, 0], lambda x: 2.9), x)


def test_a_full_index_is_an_independent_value(mode):
    def swap(xp, x):
        x[0], x[2] = x[2], x[0]
        first = x[0]
        x += 1
        return first

    check(swap, sample(3))


def test_views_share_writes(mode):
    def program(xp, x):
        row, flat = x[1], x.reshape(-1)
        row[::2] = 0
        flat[-1] = 5
        return row, flat, x.T

    check(program, sample((2, 6)))


def test_a_reduction_result_can_be_an_index(mode):
    check(lambda xp, x: (x[xp.argmax(x[:, 0])], x[: xp.argmin(x[0])]), sample((5, 3)))


def test_iteration(mode):
    x = xp.asarray([[1, 2], [3, 4]])
    assert [[int(value) for value in row] for row in x] == [[1, 2], [3, 4]]
    assert [int(value) for value in reversed(x[0])] == [2, 1]
    assert len(x) == 2 and 3 in x and 5 not in x
    for call in (len, iter):
        with pytest.raises(TypeError):
            call(x[0, 0])


@pytest.mark.parametrize("size", [3, 10**6])
def test_broadcast_views_are_read_only(mode, size):
    x = xp.broadcast_to(xp.ones(1), (1, size))
    with pytest.raises(ValueError, match="read-only"):
        x += 1
    with pytest.raises(ValueError, match="read-only"):
        x[0][...] = 1


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        (2, IndexError, "index 2 is out of bounds for axis 0 with size 2"),
        (s_[0, -4], IndexError, "axis 1 with size 3"),
        (10**30, IndexError, "cannot fit"),
        (s_[0, 0, 0], IndexError, "too many indices"),
        (s_[..., ...], IndexError, "single ellipsis"),
        (s_[::0], ValueError, "step cannot be zero"),
        (s_[0.5:], TypeError, "slice indices"),
        (1.0, IndexError, "integers"),
        ("a", IndexError, "integers"),
        ((None,) * 63, IndexError, "64 dimensions"),
    ],
)
def test_bad_keys_are_refused_by_the_call(mode, key, error, message):
    x = xp.ones((2, 3))
    with pytest.raises(error, match=message):
        x[key]
    with pytest.raises(error, match=message):
        x[key] = 0


def test_bad_values_change_nothing(mode):
    x = xp.ones(3, dtype="int8")
    for value, error in [
        (xp.ones(2), ValueError),
        (300, OverflowError),
        (float("nan"), ValueError),
        (None, TypeError),
    ]:
        with pytest.raises(error):
            x[:] = value
    with pytest.raises(ValueError, match="cannot delete"):
        del x[0]
    assert x.tolist() == [1, 1, 1]
