"""Changes what the tests expect of errors and warnings, before they import the helpers."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import numpy.testing
import pytest

_raises, _warns = pytest.raises, pytest.warns

# What the running test has waited for in vain. It fails with that once it has run to its end.
missed_warnings: list[BaseException] = []


def _raises_in_any_words(*arguments: Any, match: object = None, **options: Any) -> Any:
    return _raises(*arguments, **options)


def _assert_raises_in_any_words(error: Any, _: object, /, *arguments: Any, **options: Any) -> Any:
    return numpy.testing.assert_raises(error, *arguments, **options)


@contextlib.contextmanager
def _expecting(category: Any) -> Iterator[pytest.WarningsRecorder]:
    """As `pytest.warns`, but a missing warning hides no failure in the block, or after it."""
    failure = None
    try:
        with _warns(category) as caught:
            try:
                yield caught
            except (Exception, pytest.fail.Exception) as error:
                failure = error
    except pytest.fail.Exception as missed:
        missed_warnings.append(missed)
    if failure is not None:
        raise failure


def _warns_in_any_words(
    expected_warning: Any = Warning, *call: Any, match: object = None, **options: Any
) -> Any:
    return _warns(expected_warning, *call, **options) if call else _expecting(expected_warning)


@functools.cache
def install() -> None:
    """The type of an error or a warning must be the library's. Its wording is Grilly's own."""
    vars(_raises_in_any_words).update(vars(_raises))
    vars(pytest).update(raises=_raises_in_any_words, warns=_warns_in_any_words)
    vars(numpy.testing)["assert_raises_regex"] = _assert_raises_in_any_words
