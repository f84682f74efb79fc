"""The public names change only on purpose, and show no private path."""

import inspect

from tools.public_names import SNAPSHOT, exports, is_ours, modules, snapshot


def test_the_names_are_those_of_the_snapshot():
    advice = "if that is meant, run ./dev python -m tools.public_names"
    assert snapshot() == SNAPSHOT.read_text(encoding="utf-8"), advice


def test_a_public_class_reports_a_public_module_that_has_it():
    hidden = {
        f"{value.__module__}.{value.__name__}"
        for module in modules().values()
        for value in exports(module).values()
        if inspect.isclass(value) and is_ours(value)
        if getattr(modules().get(value.__module__), value.__name__, None) is not value
    }
    assert hidden == set()
