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
