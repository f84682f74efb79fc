import doctest
import inspect

import numpy as np
import pytest

import grilly
import grilly.array as xp

PUBLIC = {
    f"{module.__name__}.{name}": member
    for module in (grilly, xp, xp.linalg, xp.fft)
    for name, member in vars(module).items()
    if not name.startswith("_") and (inspect.isfunction(member) or member is grilly.Device)
}


def test_every_public_function_has_a_docstring():
    assert [name for name, member in PUBLIC.items() if not member.__doc__] == []


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_example(relaxed, name):
    names = vars(xp) | vars(inspect.getmodule(PUBLIC[name])) | {"xp": xp, "np": np}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0
