"""docs/reference/ and its generator."""

import enum
import re
import sys

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn as nn
from tools import reference
from tools import reference_names as names

ADVICE = "run ./dev python -m tools.reference"


@pytest.fixture(scope="module")
def pages():
    return reference.pages()


def test_the_pages_are_current(pages):
    found = {path.name: path.read_text(encoding="utf-8") for path in reference.FOLDER.iterdir()}
    assert found.keys() == pages.keys(), ADVICE
    assert [name for name, text in pages.items() if text not in (None, found[name])] == [], ADVICE


def test_every_public_name_is_on_its_modules_page(pages):
    for name, module in names.modules().items():
        shown = set(re.findall(r"`(\w+)", pages[f"{module.__name__}.md"]))
        assert names.exports(module).keys() - shown == set(), name


def test_an_object_is_described_once_whatever_its_names(pages):
    def homes(name):
        return [file for file, text in pages.items() if f"\n## {name}\n" in (text or "")]

    assert homes("Linear") == ["grilly_nn.modules.md"]
    assert homes("DataLoader") == ["grilly_nn.data.md"]
    assert homes("Variable") == []
    assert "also named `Variable`" in pages["grilly_nn.md"]


def test_the_pages_hold_nothing_of_this_process(pages):
    for name, text in pages.items():
        assert not re.search(r" at 0x|<class |<function |typing\.", text or ""), name
        assert str(names.ROOT) not in (text or ""), name


def test_signatures_have_defaults_and_no_annotations():
    mode = enum.Enum("Mode", ["FAST"]).FAST
    dtype, sentinel = np.dtype("int8"), object()

    def function(a: int, /, b=(1, dtype), *, c=xp.float32, d=sentinel, e=mode) -> int: ...

    assert reference.signature(function) == "(a, /, b=(1, int8), *, c=float32, d=..., e=Mode.FAST)"
    assert reference.signature(nn.Parameter) == "(data=(), requires_grad=True)"


def test_only_a_missing_dependency_excuses_a_module(tmp_path, monkeypatch):
    sources = {
        "needs_a_package": "import a_package_that_is_absent",
        "gives_advice": "try:\n import absent_one\nexcept ImportError:\n raise ImportError",
        "has_a_fault": "import grilly_nn.nothing",
    }
    for name, source in sources.items():
        (tmp_path / f"{name}.py").write_text(source)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    assert names.load("needs_a_package") is None
    assert names.load("gives_advice") is None
    with pytest.raises(ModuleNotFoundError, match=r"grilly_nn\.nothing"):
        names.load("has_a_fault")
