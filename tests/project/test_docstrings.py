"""The docstrings of both packages: that they are there, and that their examples hold."""

import builtins
import doctest
import re

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn
from support import running_in
from tools import reference_names as names

DOCSTRINGS = list(names.docstrings())
# A docstring that several names of one module share runs once.
EXAMPLES = {(module, text): path for module, path, text in reversed(DOCSTRINGS) if ">>>" in text}


def names_for_examples(module):
    """What docs/reference/README.md says that an example may assume."""
    found = {}
    if module.partition(".")[0] == "grilly":
        # Only within the main namespace do `any`, `round` and their like mean its functions.
        found = {
            key: value for key, value in names.exports(xp).items() if key not in vars(builtins)
        }
    found[module.rpartition(".")[2]] = names.modules()[module]
    found |= names.exports(names.modules()[module])
    return found | {"np": np, "grilly": grilly, "xp": xp, "nn": nn, "F": nn.functional}


def test_every_public_module_function_and_class_has_a_docstring():
    bare = [name for name in names.sources() if not names.module_docstring(name)]
    bare += [
        f"{it.module}.{it.name}" for it in names.entries().values() if not names.docstring(it.value)
    ]
    assert bare == []


@pytest.mark.parametrize("cls", [xp.ndarray, xp.random.Generator, nn.Tensor])
def test_every_member_of_a_central_class_has_a_docstring(cls):
    assert [name for name, it in names.members(cls).items() if not names.docstring(it)] == []


@pytest.mark.parametrize(("module", "text"), EXAMPLES, ids=EXAMPLES.values())
def test_example(request, tmp_path, monkeypatch, module, text):
    monkeypatch.chdir(tmp_path)
    path = EXAMPLES[module, text]
    example = doctest.DocTestParser().get_doctest(
        text, names_for_examples(module), path, None, None
    )
    # A layer's kernels take a software driver seconds to compile, and have tests of their own.
    on_cpu = module.startswith("grilly_nn") and not request.config.getoption("--full-size")
    with running_in("cpu" if on_cpu else "relaxed"):
        assert doctest.DocTestRunner().run(example).failed == 0


def test_no_example_in_the_source_is_left_out():
    run = "\n".join(text for _, text in EXAMPLES).replace("\\", "")
    absent = tuple(f"{name}." for name in names.sources().keys() - names.modules().keys())
    left_out = [
        f"{path.name}: {line}"
        for package in names.PACKAGES
        for path in (names.ROOT / package).rglob("*.py")
        if not ".".join(path.relative_to(names.ROOT).parts).startswith(absent)
        for line in re.findall(r"^ *(>>> .*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        if line.replace("\\", "") not in run
    ]
    assert left_out == []
