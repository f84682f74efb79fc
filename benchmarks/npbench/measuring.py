"""Timing one kernel on every library, and validating the answers."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.harness import describe
from benchmarks.libraries import Library, NumPy
from benchmarks.npbench.suite import Kernel
from benchmarks.npbench.timing import Runs
from benchmarks.table import LABELS


@dataclass
class Row:
    name: str
    reference: str
    seconds: dict[str, float] = field(default_factory=dict)  # of the libraries that were right
    wrong_seconds: dict[str, float] = field(default_factory=dict)  # and of the others
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    profile: str = ""

    def ratio(self, peer: str) -> float | None:
        both = peer in self.seconds and "grilly" in self.seconds
        return self.seconds[peer] / self.seconds["grilly"] if both else None


def measure(
    kernel: Kernel,
    libraries: Sequence[Library],
    arguments: Sequence[Any],
    timed: Container[str],
    profile: bool = False,
) -> Row:
    """Run a kernel on each library; only once on those that are not among the `timed`.

    The first gives the reference answer. If it is not NumPy and ours differs, NumPy decides.
    """
    row = Row(kernel.name, reference=libraries[0].name)
    answers: dict[str, list[Any]] = {}
    arrays = [at for at, value in enumerate(arguments) if isinstance(value, np.ndarray)]
    written = kernel.outputs() or arrays

    def run(library: Library) -> None:
        nonlocal written
        runs = Runs(library, kernel.function(library.name, library.xp), arguments)
        seconds = runs.find_written() if library.name == "numpy" else runs.once()
        if library.name == libraries[0].name == "numpy":
            written = runs.written
        seconds = runs.median(seconds) if library.name in timed else seconds
        answers[library.name] = runs.answer(kernel.outputs(), written)
        row.seconds[library.name] = seconds
        row.counts |= runs.counts
        if profile and library.name == "grilly":
            row.profile = runs.profile()

    def attempt(library: Library) -> None:
        try:
            run(library)
        except Exception as error:
            row.notes.append(f"{LABELS[library.name]}: {describe(error)}")
        library.free_memory()

    def disagreeing() -> list[str]:
        expected = answers.get(row.reference)
        others = [name for name in answers if name != row.reference]
        return [it for it in others if expected is None or not kernel.agrees(answers[it], expected)]

    for library in libraries:
        attempt(library)
    wrong = disagreeing()
    if "grilly" in wrong and row.reference != "numpy":
        row.reference = "numpy"
        attempt(NumPy())
        wrong = disagreeing()
    for name in wrong:
        row.wrong_seconds[name] = row.seconds.pop(name)
        row.notes.append(f"{LABELS[name]}: the answer does not validate")
    return row
