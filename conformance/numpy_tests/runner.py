"""Runs the tests that NumPy installs for _core, lib, linalg, fft and random, on grilly.array.

Other arguments go to pytest, such as -k, -n and --tb=short. The run fails if a failure is not in
known_failures.toml, or if more than 1% of the tests that count fail in a whole default run.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from conformance.redirected.outcomes import read_causes
from conformance.redirected.runner import Suite, run

_ROOT = Path(np.__file__).parent
_PACKAGES = ("_core", "lib", "linalg", "fft", "random")
# These test NumPy's C interfaces, its build or its private helpers, and not the namespace.
_LEFT_OUT = """
    _core/test__exceptions _core/test_argparse _core/test_array_interface _core/test_arraymethod
    _core/test_casting_unittests _core/test_conversion_utils _core/test_cpu_dispatcher
    _core/test_cpu_features _core/test_custom_dtypes _core/test_cython _core/test_extint128
    _core/test_hashtable _core/test_limited_api _core/test_mem_policy _core/test_reduction_loop
    _core/test_simd _core/test_simd_module lib/test__datasource lib/test__iotools lib/test__version
    random/test_extending
"""


def suite() -> Suite:
    modules = [
        f"{package}/{file.stem}"
        for package in _PACKAGES
        for file in sorted((_ROOT / package / "tests").glob("test_*.py"))
        if f"{package}/{file.stem}" not in _LEFT_OUT.split()
    ]
    return Suite(
        name="NumPy",
        version=np.__version__,
        description=__doc__,
        root=_ROOT,
        modules=dict.fromkeys(modules, ()),
        causes=read_causes(Path(__file__).with_name("known_failures.toml")),
        for_pytest=["--namespace=conformance.numpy_tests.namespace"],
    )


def main(arguments: Sequence[str]) -> int:
    return run(suite(), arguments)
