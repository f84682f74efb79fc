"""A program's own array classes are handed the functions that the program knows as NumPy's."""

import pickle
import textwrap

import numpy as np
import pytest

import grilly.array as xp

DUCK = """
    class Duck:
        def __array_function__(self, func, types, args, kwargs):
            handlers = {np.sum: "sum", np.concatenate: "joined", np.zeros: "zeros"}
            handlers[np.fromiter] = "iterated"
            return (handlers[func], sorted(kwargs)) if func in handlers else NotImplemented
"""


@pytest.mark.parametrize("its_numpy", [xp, np])
def test_a_class_finds_the_functions_that_its_module_imported(fused, its_numpy):
    variables = {"np": its_numpy, "__name__": "program"}
    exec(textwrap.dedent(DUCK), variables)
    duck = variables["Duck"]()
    assert xp.sum(duck, axis=0) == ("sum", ["axis"])
    assert xp.concatenate([xp.ones(2), duck]) == ("joined", [])
    assert xp.zeros(3, like=duck) == ("zeros", [])
    assert xp.fromiter([1], int, like=duck) == ("iterated", [])
    with pytest.raises(TypeError, match="no implementation found"):
        xp.mean(duck)
    with pytest.raises(TypeError, match="colour"):
        xp.zeros(3, colour="red", like=duck)


class Labelled(xp.ndarray):
    """Calls its base by name, as older programs do."""

    def __array_finalize__(self, obj):
        xp.ndarray.__array_finalize__(self, obj)
        self.label = getattr(obj, "label", None)

    def __array_wrap__(self, array, context=None, return_scalar=False):
        return xp.ndarray.__array_wrap__(self, array, context, return_scalar)

    def __reduce__(self):
        rebuild, arguments, state = xp.ndarray.__reduce__(self)
        return rebuild, arguments, (state, self.label)

    def __setstate__(self, state):
        xp.ndarray.__setstate__(self, state[0])
        self.label = state[1]


def test_a_subclass_may_call_its_base_by_name(fused):
    x = xp.arange(3).view(Labelled)
    x.label = "metres"
    restored = pickle.loads(pickle.dumps(x * 2))
    assert (type(restored), restored.label, restored.tolist()) == (Labelled, "metres", [0, 2, 4])
    assert xp.ndarray.sum(x) == 3


class Metres(xp.ndarray):
    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        plain = [xp.asarray(it) for it in inputs]
        return super().__array_ufunc__(ufunc, method, *plain, **options).view(Metres)


def test_a_subclass_may_pass_our_arrays_to_its_bases_ufunc_hook(fused):
    total = xp.arange(3).view(Metres) + xp.ones(3, int)
    assert (type(total), total.tolist()) == (Metres, [1, 2, 3])


def test_an_output_in_a_tuple_may_override(fused):
    class Sink:
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return ufunc.__name__

    assert xp.sin(xp.ones(2), out=(Sink(),)) == "sin"


def test_numpy_takes_an_object_whose_array_is_ours(fused):
    class Box:
        def __array__(self, dtype=None, copy=None):
            return xp.arange(3)

        def __array_wrap__(self, array, context=None, return_scalar=False):
            return "boxed", array.tolist()

    assert xp.negative(Box()) == ("boxed", [0, -1, -2])
    xp.testing.assert_array_equal(Box(), [0, 1, 2])


def test_a_list_that_holds_itself_reaches_numpy(fused):
    endless = []
    endless.append(endless)
    assert xp.array([endless, [None]], dtype=object).shape == (2, 1)


def test_an_old_wrapping_method_works_and_warns(fused):
    class Box:
        def __array__(self, dtype=None, copy=None):
            return np.arange(3)

        def __array_wrap__(self, array):
            return array.tolist()

    with pytest.warns(DeprecationWarning, match="__array_wrap__"):
        assert xp.negative(Box()) == [0, -1, -2]
