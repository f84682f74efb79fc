"""The report's file. Each line reaches the disk at once, in case a driver freezes the machine."""

import contextlib
import itertools
import os
import sys
import textwrap
from collections.abc import Callable, Mapping
from typing import Any, TextIO

_NAME_COLUMNS = 62


def create(path: str | None) -> TextIO:
    """A new file. Without a path it gets the first free name in the present folder."""
    numbered = (f"grilly-report-{number}.txt" for number in itertools.count(2))
    for name in [path] if path is not None else itertools.chain(["grilly-report.txt"], numbered):
        with contextlib.suppress(FileExistsError):
            return open(name, "x", encoding="utf-8", errors="replace")
    raise FileExistsError(f"{path} exists already; remove it, or name another file")


class Output:
    """Writes to the file and to the screen. What others wrote passes through `censor`."""

    def __init__(self, file: TextIO, censor: Callable[[str], str]) -> None:
        self._file, self.censor = file, censor

    def _write(self, text: str) -> None:
        self._file.write(text)
        self._file.flush()
        os.fsync(self._file.fileno())
        encoding = getattr(sys.stdout, "encoding", None) or "ascii"
        # The report goes on if whatever reads the screen's copy has stopped.
        with contextlib.suppress(OSError):
            print(text.encode(encoding, "replace").decode(encoding), end="", flush=True)

    def line(self, text: str) -> None:
        self._write(f"{text}\n")

    def heading(self, title: str) -> None:
        self.line(f"\n== {title}")

    def facts(self, facts: Mapping[str, Any]) -> None:
        for name, value in facts.items():
            shown = ("yes" if value else "no") if isinstance(value, bool) else value
            self.line(f"{name:<32}{shown}")

    def begin(self, job: str) -> None:
        self._write(f"{job:<{_NAME_COLUMNS}} ")

    def finish(self, verdict: str, seconds: float, text: str) -> None:
        # The figures of a benchmark are our own words.
        remarks = textwrap.indent(text if verdict == "measured" else self.censor(text), "    ")
        self.line(f"{seconds:5.1f} s  {verdict}\n{remarks}".rstrip())
