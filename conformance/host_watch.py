"""A pytest plugin that notes, on each report, what has run on the host and on the device."""

from collections.abc import Generator

import pytest

import grilly


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport() -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    # Reports carry these from a worker process to the one that judges.
    report.user_properties = [*report.user_properties, ("grilly", grilly.stats())]
    grilly.reset_stats()
    return report
