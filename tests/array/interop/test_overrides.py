"""A program's own array classes are handed the functions that the program knows as NumPy's."""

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
