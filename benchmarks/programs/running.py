"""Running a program on one library. As a command, this is the fresh process of a first run."""

import builtins
import os
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.checks import Arrays
from benchmarks.libraries import PEER_LIBRARIES, Grilly, Library
from benchmarks.programs.source import KEEP, Case, Program
from benchmarks.programs.stand_ins import Null, importer

# Ours, those of NVIDIA's and Mesa's Vulkan drivers, CuPy's and CUDA's.
CACHE_VARIABLES = (
    "GRILLY_CACHE_DIR",
    "__GL_SHADER_DISK_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "CUPY_CACHE_DIR",
    "CUDA_CACHE_PATH",
)
# Two of these fit in a row's time, so that no process outlives the worker that started it.
FIRST_RUN_SECONDS = 40


class Runs:
    """Runs of one case of a program, from its first line to its last, on any library."""

    def __init__(self, program: Program, case: Case) -> None:
        self._code = program.code(case)
        self._drawn: list[Any] = []
        self._results: list[Any] = []
        self.counts: dict[str, int] = {}

    def once(self, library: Library) -> float:
        """Return the seconds until the device has computed the results."""
        self._results.clear()
        changed = {"__import__": importer(library, self._drawn), "print": Null()}
        names = {
            "__name__": "__main__",
            "__builtins__": vars(builtins) | changed,
            KEEP: lambda *results: self._results.extend(results),
        }
        before = library.counters() or {}
        start = time.perf_counter()
        exec(self._code, names)
        # Its functions and its globals refer to each other, which would keep its arrays alive.
        names.clear()
        library.compute(self._results)
        seconds = time.perf_counter() - start
        after = library.counters() or {}
        self.counts = {name: after[name] - count for name, count in before.items()}
        if not self._results:
            raise ValueError("the program ended without results: is its function called?")
        return seconds

    def take_answer(self, library: Library) -> Arrays:
        """Return the results of the latest run on the host, and let go of the device's."""
        answer = [library.download(result) for result in self._results]
        self._results.clear()
        return answer


class FirstRun(NamedTuple):
    start_seconds: float  # to import the library and open the device
    seconds: float
    counts: dict[str, int]
    answer: Arrays


def first_run(library: str, program: Program, case: Case) -> FirstRun:
    """Run a program in a new process, whose caches of compiled code are all empty."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: tempfile.mkdtemp(dir=folder) for name in CACHE_VARIABLES}
        exchange = Path(folder, "exchange")
        exchange.write_bytes(pickle.dumps((library, program, case)))
        process = subprocess.run(
            [sys.executable, "-m", __name__, exchange],
            env=os.environ | caches | {"PYTHONPATH": os.pathsep.join(sys.path)},
            capture_output=True,
            text=True,
            timeout=FIRST_RUN_SECONDS,
            check=False,
        )
        if process.returncode:
            raise RuntimeError(f"status {process.returncode}: {process.stderr[-250:]}")
        return FirstRun(*pickle.loads(exchange.read_bytes()))


def _serve_first_run(exchange: Path) -> None:
    name, program, case = pickle.loads(exchange.read_bytes())
    runs = Runs(program, case)
    start = time.perf_counter()
    library = Grilly(strict=False) if name == "grilly" else PEER_LIBRARIES[name]()
    library.open()
    start_seconds = time.perf_counter() - start
    seconds = runs.once(library)
    reply = start_seconds, seconds, runs.counts, runs.take_answer(library)
    exchange.write_bytes(pickle.dumps(reply))


if __name__ == "__main__":
    _serve_first_run(Path(sys.argv[1]))
