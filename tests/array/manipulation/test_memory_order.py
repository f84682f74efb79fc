"""Results follow their operands' memory order, as `order="K"` says."""

import copy
import itertools
import pickle

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, sample

CALLS = {
    "add": lambda xp, x: x + x,
    "scalar": lambda xp, x: 2 * x,
    "row": lambda xp, x: x - x[0, 0],
    "mixed": lambda xp, x: x + xp.ones(x.shape, "int32"),
    "reversed": lambda xp, x: -x[::-1, :, ::2],
    "compare": lambda xp, x: x > 0,
    "where": lambda xp, x: xp.where(x > 0, x, 0),
    "clip": lambda xp, x: xp.clip(x, 0, 9),
    "order C": lambda xp, x: xp.add(x, 1, order="C"),
    "order F": lambda xp, x: xp.add(x, 1, order="F"),
    "dtype": lambda xp, x: xp.add(x, 1, dtype="int64"),
    "astype": lambda xp, x: x.astype("int64"),
    "array": lambda xp, x: xp.array(x),
    "asarray": lambda xp, x: xp.asarray(x, "int64"),
    "copy": lambda xp, x: xp.copy(x),
    "copy method": lambda xp, x: x.copy(),
    "copy A": lambda xp, x: x.copy("A"),
    "deepcopy": lambda xp, x: copy.deepcopy(x),
    "zeros_like": lambda xp, x: xp.zeros_like(x),
    "other shape": lambda xp, x: xp.ones_like(x, shape=(2, 3, 4)),
    "other rank": lambda xp, x: xp.ones_like(x, shape=(2, 3)),
    "full_like": lambda xp, x: xp.full_like(x, x[0, 0]),
    "sum": lambda xp, x: x.sum(1),
    "keepdims": lambda xp, x: x.max(0, keepdims=True),
    "cumsum": lambda xp, x: x.cumsum(1),
    "sort": lambda xp, x: xp.sort(x, 0),
    "diff": lambda xp, x: xp.diff(x),
    "concatenate": lambda xp, x: xp.concatenate([x, x], 1),
    "roll": lambda xp, x: xp.roll(x, 1, 1),
    "pad": lambda xp, x: xp.pad(x, 1),
}


def layout(x):
    return [stride for stride, extent in zip(x.strides, x.shape, strict=True) if extent > 1]


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_layout_is_numpys(mode, call):
    data = sample((3, 4, 5), "int32")
    for axes in itertools.permutations(range(3)):
        theirs, ours = call(np, data.transpose(axes)), call(xp, xp.asarray(data).transpose(axes))
        assert_same(ours, theirs)
        assert layout(ours) == layout(theirs), axes


@pytest.mark.parametrize(
    "move",
    [
        xp.asarray,
        lambda data: xp.asarray(data, device="cpu").to_device(grilly.default_device()),
        lambda data: pickle.loads(pickle.dumps(xp.asarray(data))),
    ],
)
def test_fortran_order_travels(mode, move):
    data = np.asfortranarray(sample((3, 4)))
    assert_same(move(data), data)
    assert move(data).strides == data.strides


def test_transposed_operands_take_the_kernel_of_plain_ones(fused):
    a, b = on_device(sample((96, 80))), on_device(sample((96, 80), seed=1))
    grilly.evaluate(a + b)
    with counting() as counts:
        grilly.evaluate(a.T + b.T)
    assert (counts["dispatches"], counts["compilations"], counts["cache_hits"]) == (1, 0, 0)
