"""Runs SciPy's own tests of the functions that grilly.scipy has, on ours, in strict mode.

Each file in families/ names its test modules and their known failures. A test that passes without
calling anything of ours is not counted. Other arguments go to pytest, such as -k, -n and
--one-in N. The run fails if a failure is not listed, or if more than 1% of a whole run fails.
"""

import importlib
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from conformance.redirected.outcomes import read_causes
from conformance.redirected.runner import Suite, run

_FAMILIES = sorted(Path(__file__).with_name("families").glob("*.toml"))


def suite() -> Suite:
    scipy = importlib.import_module("scipy")
    root = Path(str(scipy.__file__)).parent
    modules = defaultdict(list)
    for family in _FAMILIES:
        for module in tomllib.loads(family.read_text("utf-8"))["modules"]:
            modules[module].append(family.stem)
    return Suite(
        name="SciPy",
        version=scipy.__version__,
        description=__doc__,
        root=root,
        modules=modules,
        causes=[cause for family in _FAMILIES for cause in read_causes(family)],
        for_pytest=[
            "--namespace=conformance.scipy_tests.namespace",
            *("-p", "conformance.scipy_tests.plugin"),
        ],
        is_strict=True,
    )


def main(arguments: Sequence[str]) -> int:
    return run(suite(), arguments)
