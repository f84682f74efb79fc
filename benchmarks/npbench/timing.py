"""Timing one kernel on one library."""

import contextlib
import importlib
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.libraries import Library
from benchmarks.timing import settled

MOST_RUNS = 5
# No further run starts once this much time has been measured.
ENOUGH_SECONDS = 0.2
# A GPU runs for this long instead, since an idle one is slow for a moment.
GPU_SECONDS = 0.3


@contextlib.contextmanager
def _on_device(library: Library) -> Iterator[None]:
    """Keep Grilly from copying on the host, as it would if the last run has ended there."""
    if library.name != "grilly":
        yield
        return
    options = importlib.import_module("grilly._native").options
    before, options.strict = options.strict, True
    try:
        yield
    finally:
        options.strict = before


class Runs:
    """Calls of a kernel, each on fresh copies of its arrays that are on the device alone."""

    def __init__(
        self, library: Library, function: Callable[..., Any], arguments: Sequence[Any]
    ) -> None:
        self._library = library
        self._function = function
        self._originals = {
            place: library.upload(value)
            for place, value in enumerate(arguments)
            if isinstance(value, np.ndarray)
        }
        self._arguments = list(arguments)
        self._result: Any = None
        self.written: list[int] = []
        self.counts: dict[str, int] = {}

    def once(self) -> float:
        self._copy_arguments()
        return self._call()

    def profile(self) -> str:
        self._copy_arguments()
        return self._library.profile(self._call)

    def _copy_arguments(self) -> None:
        self._result = None
        with _on_device(self._library):
            for place, original in self._originals.items():
                if self._library.name != "numpy" or place in self.written:
                    self._arguments[place] = original.copy()
            self._library.compute(self._arguments)

    def _call(self) -> float:
        before = self._library.counters() or {}
        start = time.perf_counter()
        self._result = self._function(*self._arguments)
        self._library.compute([*self._returned(), *self._arguments])
        seconds = time.perf_counter() - start
        after = self._library.counters() or {}
        self.counts = {name: after[name] - count for name, count in before.items()}
        return seconds

    def _returned(self) -> Sequence[Any]:
        return self._result if isinstance(self._result, tuple | list) else [self._result]

    def find_written(self) -> float:
        """Run NumPy once, on read-only arrays where that works, to learn which ones it writes."""
        views = {place: original.view() for place, original in self._originals.items()}
        for place, view in views.items():
            view.flags.writeable = False
            self._arguments[place] = view
        with contextlib.suppress(ValueError):
            self.written = []
            return self.once()
        self.written = list(views)
        seconds = self.once()
        self.written = [at for at in views if not np.array_equal(views[at], self._arguments[at])]
        return seconds

    def median(self, first: float) -> float:
        """Return the median time. The first run may have compiled, so only NumPy's can count."""
        if self._library.on_gpu:
            return settled(self.once, GPU_SECONDS)
        samples = [first] if first > ENOUGH_SECONDS and self._library.name == "numpy" else []
        while len(samples) < MOST_RUNS and sum(samples) < ENOUGH_SECONDS:
            samples.append(self.once())
        return statistics.median(samples)

    def answer(self, outputs: Sequence[int], written: Sequence[int]) -> list[Any]:
        """Return the latest result and the `outputs`; without a result, all that was written.

        NPBench's own list would leave a few kernels with nothing to validate.
        """
        values = [value for value in self._returned() if value is not None]
        values += [self._arguments[place] for place in (outputs if values else written)]
        return [self._library.download(value) for value in values]
