"""The stubs are current, and the usage that type checkers accept does run."""

import ast

import pytest
import usage_array
import usage_nn

from tools import stubs

STUBS = stubs.stubs()


def statements(text):
    """Without the formatting, or the names that depend on NumPy's version."""
    return [ast.unparse(it) for it in ast.parse(text.partition(stubs.HOSTED)[0]).body]


@pytest.mark.parametrize("path", STUBS, ids=lambda path: path.parent.name)
def test_a_stub_is_current(path):
    stored = path.read_text(encoding="utf-8")
    assert statements(stored) == statements(STUBS[path]), "run python -m tools.stubs"


def test_no_stub_outlives_its_need():
    paths = stubs.ROOT.glob("grilly*/**/*.pyi")
    assert {it for it in paths if stubs.HEADER in it.read_text(encoding="utf-8")} == set(STUBS)


@pytest.mark.parametrize("usage", [usage_array, usage_nn])
def test_accepted_usage_runs(relaxed, usage):
    usage.accepted()
