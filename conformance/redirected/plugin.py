"""A pytest plugin that loads a library's tests on Grilly, and notes where each failure arose."""

import importlib
import zlib
from collections.abc import Generator
from pathlib import Path
from types import ModuleType

import hypothesis
import pytest

from conformance.redirected import expectations
from conformance.redirected.outcomes import PRIVATE, REFERENCES, function_of, short_name
from conformance.redirected.source import Source


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--namespace", help="the module that has the REDIRECTION")
    parser.addoption("--one-in", type=int, default=1, help="run a fixed sample of the tests")
    parser.addoption("--unchanged", action="store_true", help="leave the tests' imports alone")
    parser.addoption("--functions", type=Path, help="a file naming the test functions to run")


def pytest_configure() -> None:
    hypothesis.settings.register_profile(
        "seeded",
        deadline=None,
        database=None,
        derandomize=True,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    hypothesis.settings.load_profile("seeded")
    expectations.install()


class _Module(pytest.Module):
    source: Source

    def _getobj(self) -> ModuleType:
        option = self.config.option
        redirection = importlib.import_module(option.namespace).REDIRECTION
        self.source = Source(self.path, self.config.rootpath, redirection, option.unchanged)
        return self.source.module


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.Module:
    return _Module.from_parent(parent, path=module_path)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.option.functions:
        wanted = set(config.option.functions.read_text("utf-8").splitlines())
        items[:] = [item for item in items if function_of(short_name(item.nodeid)) in wanted]
    items[:] = [it for it in items if zlib.crc32(it.nodeid.encode()) % config.option.one_in == 0]
    for item in items:
        if item.get_closest_marker("slow") or item.get_closest_marker("xslow"):
            item.add_marker(pytest.mark.skip(reason="the library's test() leaves out slow tests"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    expectations.missed_warnings.clear()
    yield
    if expectations.missed_warnings:
        raise expectations.missed_warnings[0]


def _details(item: pytest.Item, error: pytest.ExceptionInfo[BaseException]) -> dict[str, str]:
    details = {"error": " ".join(error.exconly().split())[:600]}
    module = item.getparent(_Module)
    lines = [entry.lineno + 1 for entry in error.traceback if entry.path == item.path]
    if module is None or not lines:
        return details
    source, line = module.source, lines[-1]
    details["line"] = f"{line}: {source.lines[line - 1].strip()}"
    if source.counts_references(line):
        details["exclusion"] = REFERENCES
    elif source.uses_private_name(line):
        details["exclusion"] = PRIVATE
    return details


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and call.excinfo:
        # Reports carry these from a worker process to the one that judges.
        report.user_properties = [*report.user_properties, *_details(item, call.excinfo).items()]
    return report
