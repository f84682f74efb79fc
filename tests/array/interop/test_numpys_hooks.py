"""What NumPy asks of an array, and what Grilly asks of a program's classes."""

import sys

import numpy as np
import pytest

import grilly.array as xp
from support import counting

NUMPY = np.lib.NumpyVersion(np.__version__)


class Wrapper:
    def __init__(self):
        self.held, self.copied = xp.ones((2, 3)), xp.ones((2, 3))

    def __array__(self, dtype=None, copy=None):
        self.told = copy
        return self.copied if copy else self.held


def test_a_wrapper_is_told_whether_to_copy(fused):
    wrapper = Wrapper()
    assert xp.array(wrapper) is wrapper.copied
    assert xp.asarray(wrapper) is xp.asarray(wrapper, copy=False) is wrapper.held
    assert xp.array(wrapper, order="F").flags.f_contiguous and wrapper.told


def test_a_wrapper_that_cannot_be_told_is_copied(fused):
    class Old(Wrapper):
        def __array__(self, dtype=None):
            return self.held

    old = Old()
    with pytest.warns(DeprecationWarning):
        assert not xp.shares_memory(xp.array(old), old.held)
    with pytest.warns(DeprecationWarning), pytest.raises(ValueError, match="copy=False"):
        xp.array(old, copy=False)


def test_a_fold_is_wrapped_by_its_operand(fused):
    class Wrapping(Wrapper):
        def __array_wrap__(self, array, context, return_scalar):
            return array.tolist(), context, return_scalar

    assert xp.add.reduce(Wrapping()) == ([2, 2, 2], None, False)
    assert xp.add.reduce(Wrapping(), None) == (6, None, True)
    assert xp.add.reduce(Wrapping(), out=(out := xp.zeros(3))) is out


@pytest.mark.skipif(NUMPY < "2.4.0", reason="NumPy asks for __numpy_dtype__ from 2.4 on")
def test_an_array_is_a_shape_and_no_dtype(fused):
    shape = xp.asarray([2, 3])
    assert np.dtype(("f8", shape)) == np.dtype(("f8", (2, 3)))
    assert np.dtype(shape[0]) == np.int64
    with pytest.raises(TypeError, match="no dtype"):
        np.dtype(shape)


def test_scalars_among_objects_are_cast_to_text(fused):
    objects = xp.asarray([None, "a"])
    objects[0] = xp.asarray([1.0, 1.5]).sum()
    assert xp.array([objects], dtype="S").tolist() == [[b"2.5", b"a"]]
    assert xp.astype(objects, str).tolist() == ["2.5", "a"]
    with pytest.raises(ValueError, match="with a sequence"):
        xp.array([["a"], "b"], dtype=str)


def test_an_array_of_objects_holds_what_it_was_given(fused):
    short, long, table = xp.ones(1), xp.ones(2), {"a": 1}
    ragged = xp.array([short, long], dtype=object)
    assert ragged[0] is short and ragged[1] is long
    assert xp.array([table, None])[0] is table


def test_the_size_of_an_array_counts_its_axes(fused):
    assert sys.getsizeof(xp.ones((4, 1))) == sys.getsizeof(xp.ones(4)) + 16


def test_broadcast_reads_nothing_for_a_shape(fused):
    column, row = xp.arange(2)[:, None] + 1, xp.arange(3) + 1
    with counting() as counts:
        both = xp.broadcast(xp.broadcast(column, 7), row)
        assert (both.shape, both.ndim, both.size, both.numiter) == ((2, 3), 2, 6, 3)
        assert both.iters[0].base is column
    assert counts["downloads"] == 0
    expected = list(np.broadcast([[1], [2]], 7, [1, 2, 3]))
    assert list(both) == expected and both.index == 6
    both.reset()
    assert next(both) == expected[0]
    assert isinstance(text := xp.broadcast(row, "a"), xp.broadcast) and text.shape == (3,)
    with pytest.raises(ValueError, match="broadcast"):
        xp.broadcast(row, xp.ones(2))


def test_folds_refuse_what_numpys_do(fused):
    with pytest.raises(ValueError, match="initial=None"):
        xp.add.reduce(xp.zeros(0), initial=None)
    assert xp.add.reduce(xp.ones(2), initial=None) == 2 and xp.add.reduce(xp.zeros(0)) == 0
    with pytest.raises(TypeError, match="keyword"):
        xp.add.reduce(xp.ones(2), 0, None, ...)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float64"])
def test_at_has_the_special_cases_of_the_operator(mode, dtype):
    x = xp.asarray([[1, np.inf], [64, 1]], dtype)
    values = xp.asarray([[0, 2], [2, 1], [2, 2], [4, -np.inf]], dtype)
    expected = xp.stack([x[0] // values[0] // values[2], x[1] // values[1] // values[3]])
    xp.floor_divide.at(x, [0, 1, 0, -1], values)
    assert x.tolist() == expected.tolist() == [[np.inf, np.inf], [8, 0]]
    integers = xp.asarray([0, -1, 2])
    xp.reciprocal.at(integers, [0, 1, 1, 2])
    assert integers.tolist() == [0, -1, 0]
