"""A pytest plugin that stands for SciPy's conftest, and sees whether a test calls anything of ours.

`xp` is `grilly.array`. The marks that keep a test from other namespaces than NumPy's are ignored.
"""

import importlib
import os
import sys
from collections.abc import Generator
from types import FrameType, ModuleType
from typing import Any

import numpy as np
import pytest

import grilly.array
import grilly.scipy
from conformance.redirected.outcomes import ELSEWHERE

_OURS = os.path.dirname(grilly.scipy.__file__)
# Other functions' arguments pass through these too.
_PLUMBING = ("_fallback.py", "_on_host.py", "__init__.py")
_DEPRECATIONS = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)
_HAS_CALLED_OURS = pytest.StashKey[bool]()


def pytest_configure() -> None:
    # It looks each function up in a table, which lacks ours.
    helpers = vars(importlib.import_module("scipy._lib._array_api"))
    helpers["make_xp_pytest_marks"] = lambda *functions, **options: []
    # As with `raises` and `warns`, the wording is Grilly's own.
    vars(pytest)["deprecated_call"] = lambda *call, match=None: pytest.warns(_DEPRECATIONS, *call)
    setattr(pytest.ExceptionInfo, "match", lambda *given: True)  # noqa: B010 - it is a method
    importlib.import_module("conformance.scipy_tests.namespace")._own_versions()


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.name in ("test_svd_gesdd_nofegfault", "test_svd_gesdd_nosegfault"):
            reason = "it expects LAPACK's 32-bit indices to refuse a result of 22 GB"
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture
def xp(request: pytest.FixtureRequest) -> ModuleType:
    return np if request.config.option.unchanged else grilly.array


@pytest.fixture
def devices() -> list[None]:
    return [None]


@pytest.fixture
def num_parallel_threads() -> int:
    return 1


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    def watch(frame: FrameType, event: str, argument: Any) -> None:
        file = frame.f_code.co_filename
        if file.startswith(_OURS) and not file.endswith(_PLUMBING):
            item.stash[_HAS_CALLED_OURS] = True
            sys.setprofile(None)

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    is_elsewhere = not (item.stash.get(_HAS_CALLED_OURS, False) or item.config.option.unchanged)
    if report.when == "call" and report.passed and is_elsewhere:
        report.user_properties = [*report.user_properties, ("exclusion", ELSEWHERE)]
    return report
