import itertools

import numpy as np
import pytest

import grilly.array as xp
from support import ALL, SIGNED, check, sample

X = sample((4, 6, 5), "int32")

CASES = {
    "reshape": lambda xp, x: (xp.reshape(x, (-1, 5)), x.reshape(2, 2, 30), x.T.reshape(-1)),
    "reshape of a pending value": lambda xp, x: (x + 1).reshape(10, 12) + 1,
    "reshape of nothing": lambda xp, x: (x[:0].reshape(5, 0), x[0, 0, :1].reshape(())),
    "permute_dims": lambda xp, x: (xp.permute_dims(x, (1, -1, 0)) + 0, x.T, x.mT),
    "moveaxis": lambda xp, x: (xp.moveaxis(x, 0, -1), xp.moveaxis(x, (0, 1), (2, 0))),
    "expand_dims": lambda xp, x: (xp.expand_dims(x, -1), xp.expand_dims(x, (0, 3))),
    "squeeze": lambda xp, x: (xp.squeeze(x[:1, :, :1], 0), xp.squeeze(x[:1, :1, :1])),
    "flip": lambda xp, x: (xp.flip(x), xp.flip(x, axis=(0, 2)) + 0),
    "broadcast": lambda xp, x: (xp.broadcast_to(x[0], (2, 6, 5)), *xp.broadcast_arrays(x, x[0])),
    "unstack": lambda xp, x: xp.unstack(x, axis=1),
    "concat": lambda xp, x: xp.concat([x, x[:, :0], x[:, ::-2], x[:, :1] * 2], axis=1),
    "concat flattened": lambda xp, x: xp.concat([x.T, x[0], x[0, 0, 0]], axis=None),
    "concat promotes": lambda xp, x: xp.concat([x, xp.astype(x, "float32"), x > 0]),
    "stack": lambda xp, x: (xp.stack([x, -x], axis=-1), xp.stack([x[0, 0, 0], x[1, 1, 1]])),
    "roll": lambda xp, x: (xp.roll(x, 7), xp.roll(x, (1, -8), axis=(0, 2)), xp.roll(x, 4, (0, 0))),
    "tile": lambda xp, x: (xp.tile(x, 2), xp.tile(x[0], (2, 1, 3)), xp.tile(x, (0, 1))),
    "diff": lambda xp, x: (xp.diff(x, n=2, axis=1), xp.diff(x, prepend=x[..., :2]), xp.diff(x > 0)),
    "take": lambda xp, x: (xp.take(x, [5, -6, 2, 2], axis=1), xp.take(x.T, [[0], [-1]])),
    "take of views": lambda xp, x: xp.take(x[::-1, 1:], xp.abs(x[0, 0] % 4), axis=0),
    "take nothing": lambda xp, x: (xp.take(x, x[0, 0, :0], axis=2), xp.take(x, 1, axis=0)),
}


@pytest.mark.parametrize("case", CASES)
def test_matches_numpy(mode, case):
    check(CASES[case], X)


@pytest.mark.parametrize("dtype", ALL)
def test_joining_and_taking_in_every_dtype(mode, dtype):
    x = sample((5, 3), dtype)
    check(lambda xp, x: (xp.concat([x, x[:2]]), xp.take(x, [4, 0], axis=0)), x)


@pytest.mark.parametrize("dtype", SIGNED)
def test_negative_indices_of_any_width_count_from_the_end(mode, dtype):
    check(lambda xp, x, i: xp.take(x, i), sample(100), np.array([-1, 5, -100], dtype))


def test_millions_of_elements(mode):
    x, indices = sample(2_000_000), sample(2_000_000, "int32") % 2_000_000
    check(lambda xp, x, i: (xp.take(x, i), xp.stack([x, x[::-1]], axis=1)), x, indices)


def test_reshape_is_a_view_exactly_when_numpys_is(mode):
    keys = itertools.product([slice(None), slice(None, None, 2), slice(None, None, -1)], repeat=3)
    data = sample((4, 6, 2))
    for key, order in itertools.product(keys, [(0, 1, 2), (1, 0, 2), (2, 1, 0)]):
        theirs = data[key].transpose(order)
        ours = xp.permute_dims(xp.asarray(data)[key], order)
        for shape in [(-1,), (2, -1), (-1, 1, 2), (theirs.shape[0], -1), (-1, theirs.shape[2])]:
            if np.shares_memory(theirs.reshape(shape), data):
                assert (
                    xp.reshape(ours, shape, copy=False).tolist() == theirs.reshape(shape).tolist()
                )
            else:
                with pytest.raises(ValueError, match="needs a copy"):
                    xp.reshape(ours, shape, copy=False)


def test_copies_are_independent(mode):
    x = xp.zeros(4)
    copies = [xp.reshape(x, 4, copy=True), xp.roll(x, 0), xp.tile(x, 1), xp.concat([x]), x.copy()]
    x[...] = 1
    assert [copy.tolist() for copy in copies] == [[0] * 4] * 5


@pytest.mark.parametrize("index", [5, -6, 2**40])
def test_take_out_of_bounds_raises_by_the_next_read(mode, index):
    with pytest.raises(IndexError, match=f"index {index} is out of bounds"):
        xp.take(xp.arange(5), xp.asarray([0, index])).tolist()
    assert xp.take(xp.arange(5), xp.asarray([4])).tolist() == [4]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: x.reshape(4), ValueError, r"shape \(2, 3\) the shape \(4,\)"),
        (lambda x: x.reshape(-1, -1), ValueError, "reshape"),
        (lambda x: x[:0].reshape(0, -1), ValueError, "reshape"),
        (lambda x: xp.permute_dims(x, (0,)), ValueError, "do not match"),
        (lambda x: xp.squeeze(x, 0), ValueError, "extent one"),
        (lambda x: xp.expand_dims(x, 4), IndexError, "out of bounds"),
        (lambda x: xp.broadcast_to(x, (3,)), ValueError, "cannot broadcast"),
        (lambda x: xp.concat([]), ValueError, "at least one"),
        (lambda x: xp.concat([x, x.T]), ValueError, "differ off axis 0"),
        (lambda x: xp.stack([x, x.T]), ValueError, "shapes differ"),
        (lambda x: xp.take(x, xp.asarray([0.5])), TypeError, "integers"),
        (lambda x: xp.take(x[:0], [0], axis=0), IndexError, "empty axis"),
    ],
)
def test_bad_input_is_named(mode, call, error, message):
    with pytest.raises(error, match=message):
        call(xp.ones((2, 3)))
