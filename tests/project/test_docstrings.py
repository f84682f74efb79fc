"""The docstrings of both packages: that they are there, and that their examples hold."""

import builtins
import doctest
import inspect
import re

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from support import running_in
from tools.public_names import PACKAGES, ROOT, exports, is_ours, modules


def members(cls):
    """The public methods and attributes that these packages give a class."""
    owners = [owner for owner in reversed(cls.__mro__) if is_ours(owner)]
    found = {name: value for owner in owners for name, value in vars(owner).items()}
    return {
        name: value
        for name, value in found.items()
        if name[0] != "_" or name == "__call__"
        if inspect.isroutine(value)
        or isinstance(value, property)
        or inspect.isgetsetdescriptor(value)
    }


def described():
    """The module, the dotted name and the value of everything that is public."""
    for name, module in modules().items():
        yield name, name, module
        for key, value in exports(module).items():
            if is_ours(value) or is_ours(type(value)):
                yield name, f"{name}.{key}", value
            if inspect.isclass(value):
                yield from ((name, f"{name}.{key}.{m}", it) for m, it in members(value).items())


def examples():
    """A docstring that several names share runs once, with the innermost module that has it."""
    found = {}
    for module, path, value in described():
        if ">>>" in (text := inspect.cleandoc(value.__doc__ or "")):
            home = str(getattr(value, "__module__", "")).startswith(module), len(module)
            found[text] = max(found.get(text, ()), (home, module, path))
    return [pytest.param(module, text, id=path) for text, (_, module, path) in found.items()]


EXAMPLES = examples()


def names_for_examples(module):
    """What CONTRIBUTING.md says that an example may assume."""
    found = {}
    if module.partition(".")[0] == "grilly":
        # Only within the main namespace do `any`, `round` and their like mean its functions.
        found = {key: value for key, value in exports(xp).items() if key not in vars(builtins)}
    found[module.rpartition(".")[2]] = modules()[module]
    found |= exports(modules()[module])
    return found | {"np": np, "grilly": grilly, "xp": xp, "nn": nn, "F": nn.functional}


def test_every_public_module_function_and_class_has_a_docstring():
    def is_bare(value):
        # Python writes one for a record.
        return not value.__doc__ or (
            inspect.isclass(value) and value.__doc__.startswith(f"{value.__name__}(")
        )

    bare = [name for name, module in modules().items() if is_bare(module)]
    for name, module in modules().items():
        bare += [
            f"{name}.{key}" for key, it in exports(module).items() if is_ours(it) and is_bare(it)
        ]
    assert bare == []


@pytest.mark.parametrize("cls", [xp.ndarray, xp.random.Generator, nn.Tensor])
def test_every_member_of_a_central_class_has_a_docstring(cls):
    assert [name for name, it in members(cls).items() if not it.__doc__] == []


@pytest.mark.parametrize(("module", "text"), EXAMPLES)
def test_example(request, tmp_path, monkeypatch, module, text):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        text, names_for_examples(module), module, None, None
    )
    # A layer's kernels take a software driver seconds to compile, and have tests of their own.
    on_cpu = module.startswith("grilly_nn") and not request.config.getoption("--full-size")
    with running_in("cpu" if on_cpu else "relaxed"):
        assert doctest.DocTestRunner().run(example).failed == 0


def test_no_example_in_the_source_is_left_out():
    run = "\n".join(example.values[1] for example in EXAMPLES).replace("\\", "")
    left_out = [
        f"{path.name}: {line}"
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for line in re.findall(r"^ *(>>> .*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        if line.replace("\\", "") not in run
    ]
    assert left_out == []
