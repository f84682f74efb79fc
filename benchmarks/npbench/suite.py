"""Reading a checkout of spcl/npbench."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import ported

# In each of these, or in its CuPy port, a pass of the innermost loop picks single elements by its
# index and works on no more than a row or a tiny block. They time Python, whatever the library.
ELEMENT_LOOPS = frozenset(
    {
        "cholesky",
        "crc16",
        "durbin",
        "floyd_warshall",
        "go_fast",
        "gramschmidt",
        "lu",
        "ludcmp",
        "nussinov",
        "scattering_self_energies",
        "seidel_2d",
        "spmv",
        "symm",
        "syr2k",
        "syrk",
        "trisolv",
        "trmm",
    }
)


class Kernel:
    def __init__(self, checkout: Path, description: Path) -> None:
        self.name = description.stem
        self._info = json.loads(description.read_bytes())["benchmark"]
        self._folder = checkout / "npbench" / "benchmarks" / self._info["relative_path"]

    def _path(self, suffix: str) -> Path:
        return Path(self._folder, f"{self._info['module_name']}{suffix}.py")

    def _load(self, suffix: str, name: str, numpy: Any = np) -> Callable[..., Any]:
        """Return a function of an unchanged file, in which ``import numpy`` gives `numpy`."""
        # Left alone, `from numpy.random import ...` in the suite's own set-up stays NumPy's.
        module = ported.load_file(
            "npbench", self._path(suffix), {} if numpy is np else {"numpy": numpy}
        )
        function: Callable[..., Any] = getattr(module, name)
        return function

    def function(self, library: str, namespace: Any) -> Callable[..., Any]:
        """Return the NumPy kernel on `namespace`; for CuPy, the suite's own port if it has one."""
        if library == "cupy" and self._path("_cupy").exists():
            return self._load("_cupy", self._info["func_name"])
        return self._load("_numpy", self._info["func_name"], namespace)

    def arguments(self, preset: str) -> list[Any]:
        values = dict(self._info["parameters"][preset])
        if recipe := self._info.get("init"):
            made = self._load("", recipe["func_name"])(*map(values.get, recipe["input_args"]))
            names = recipe["output_args"]
            values.update(zip(names, made if len(names) > 1 else [made], strict=True))
        return [values[name] for name in self._info["input_args"]]

    def outputs(self) -> list[int]:
        """Return the places of the arguments that NPBench validates besides the result."""
        return [self._info["input_args"].index(name) for name in self._info["output_args"]]

    def agrees(self, actual: Sequence[Any], expected: Sequence[Any]) -> bool:
        """Apply NPBench's rule and its tolerances for this kernel: close, or close in norm."""
        rtol, atol = self._info.get("rtol", 1e-5), self._info.get("atol", 1e-8)
        norm_error = self._info.get("norm_error", 1e-5)

        def close(ours: Any, theirs: Any) -> bool:
            return np.shape(ours) == np.shape(theirs) and bool(
                np.allclose(theirs, ours, rtol, atol)
                or np.linalg.norm(theirs - ours) < norm_error * np.linalg.norm(theirs)
            )

        return len(actual) == len(expected) and all(map(close, actual, expected))


def kernels(checkout: Path) -> list[Kernel]:
    descriptions = sorted((checkout / "bench_info").glob("*.json"))
    if not descriptions:
        raise FileNotFoundError(
            f"{checkout} is no checkout of NPBench: it has no bench_info/*.json"
        )
    return [Kernel(checkout, description) for description in descriptions]
