"""Gives each test that did not pass its cause, from a list of known failures."""

import re
import tomllib
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Self

import pytest

UNLISTED = "UNLISTED"
SKIPPED = "The suite skips it, or marks it as failing"
FAILS_UNCHANGED = "It fails here without Grilly too"
PRIVATE = "Private names and C test modules"
REFERENCES = "Reference counts"
ELSEWHERE = "It calls nothing of Grilly's"


def short_name(nodeid: str) -> str:
    """`lib/test_io::TestSaveTxt::test_1D` for `lib/tests/test_io.py::TestSaveTxt::test_1D`."""
    return nodeid.replace("/tests/", "/", 1).replace(".py::", "::", 1)


def function_of(test: str) -> str:
    return test.partition("[")[0]


def module_of(test: str) -> str:
    return test.partition("::")[0]


@dataclass(frozen=True)
class Outcome:
    """A line of the report."""

    verdict: str  # passed, failed or excluded
    test: str
    cause: str = ""
    error: str = ""
    line: str = ""

    def __str__(self) -> str:
        return "\t".join(" ".join(field.split()) for field in vars(self).values())

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*text.split("\t"))


@dataclass(frozen=True)
class Cause:
    """A failure has this cause if it is among `tests`, and `error` is in its error or line."""

    name: str
    error: str
    tests: list[str]
    excluded: bool = False

    def explains(self, outcome: Outcome) -> bool:
        names = function_of(outcome.test), outcome.test
        is_listed = any(fnmatchcase(name, pattern) for name in names for pattern in self.tests)
        return is_listed and re.search(self.error, f"{outcome.error} @ {outcome.line}") is not None


def read_causes(path: Path) -> list[Cause]:
    return [Cause(**entry) for entry in tomllib.loads(path.read_text("utf-8")).get("cause", ())]


def explained(outcome: Outcome, causes: list[Cause]) -> Outcome:
    cause = next((cause for cause in causes if cause.explains(outcome)), None)
    if cause is None:
        return replace(outcome, verdict="failed", cause=UNLISTED)
    return replace(outcome, verdict="excluded" if cause.excluded else "failed", cause=cause.name)


def judge(report: pytest.TestReport | pytest.CollectReport, causes: list[Cause]) -> Outcome:
    test = short_name(report.nodeid)
    details = {name: str(value) for name, value in getattr(report, "user_properties", ())}
    if report.passed:
        exclusion = details.get("exclusion")
        return Outcome("excluded", test, exclusion) if exclusion else Outcome("passed", test)
    if report.skipped or report.longreprtext.startswith("[XPASS(strict)]"):
        reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else "xfail"
        return Outcome("excluded", test, SKIPPED, reason)
    # A worker that crashed, or a module that could not be collected, sends no details.
    error = details.get("error", report.longreprtext[-600:])
    outcome = Outcome(
        "excluded", test, details.get("exclusion", ""), error, details.get("line", "")
    )
    return outcome if outcome.cause else explained(outcome, causes)
