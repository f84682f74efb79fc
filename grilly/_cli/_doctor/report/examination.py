"""One device's part of the report: its checks, those again on plain kernels, and its speeds."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from grilly._cli._doctor.report.output import Output
from grilly._cli._doctor.report.supervisor import NoAnswer, Worker
from grilly._runtime._settings import settings

JOB_SECONDS = 60.0
# Verdicts in capitals are failures.
_PASSED = ("ok", "measured")
_OPENED, _UNFINISHED, _NOT_RUN = "opened", "out of time", "not run"
# Each may have reset the GPU, and with it the user's screen.
_RESETS = ("HUNG", "LOST THE DEVICE")
_MOST_RESETS = 3
# Without these, kernels take their plain forms, and float64 is emulated.
_OPTIONAL = ("cooperative_matrix", "subgroups", "small_storage", "float64")
# On a busy machine, NumPy's threads have made its linear algebra a hundred times slower.
_THREAD_COUNTS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# The share of the time after which no more checks, and no more plain checks, are begun.
_CHECKS_SHARE, _PLAIN_SHARE = 0.65, 0.8


class Examination:
    def __init__(self, label: str, output: Output, cache_folder: str, seconds: float) -> None:
        self.label, self._output = label, output
        self._start, self._seconds = time.monotonic(), seconds
        self.verdicts: dict[str, str] = {}
        self._variables = {
            "GRILLY_CACHE_DIR": cache_folder,
            "GRILLY_STRICT": "1",
            "GRILLY_DEFAULT_DTYPE": "float64",
            **dict.fromkeys(_THREAD_COUNTS, "1"),
        }
        self._worker: Worker | None = None
        self._greeting: dict[str, Any] = {}
        self._stopped = ""  # why no more jobs are run

    @property
    def failures(self) -> dict[str, str]:
        return {name: verdict for name, verdict in self.verdicts.items() if verdict.isupper()}

    def summary(self) -> str:
        counts = ", ".join(
            f"{n} {verdict}" for verdict, n in Counter(self.verdicts.values()).items()
        )
        lines = [f"{self.label}: {counts or 'nothing ran'}. {self._stopped}".rstrip()]
        return "\n".join(
            lines + [f"  {verdict}: {name}" for name, verdict in self.failures.items()]
        )

    def run(self) -> None:
        try:
            self._output.heading(f"Device {self.label}")
            if not self._open():
                return
            device = self._greeting["device"]
            self._output.facts(device | {"float64": "native" if device["float64"] else "emulated"})
            self._stage("Checks", self._greeting["checks"], _CHECKS_SHARE)
            if present := [name for name in _OPTIONAL if device[name]]:
                # A fault that goes away here lies with one of these features.
                again = dict.fromkeys([*self.failures, *self._greeting["portable"]])
                names = [name for name in again if name in self._greeting["checks"]]
                self._close()
                self._stage(
                    f"Plain checks, without {', '.join(present)},", names, _PLAIN_SHARE, present
                )
                self._close()
            self._stage("Speeds", self._greeting["benchmarks"], 1)
        finally:
            self._close()

    def _seconds_left(self, share: float = 1) -> float:
        return self._start + share * self._seconds - time.monotonic()

    def _stage(self, title: str, names: list[str], share: float, off: Sequence[str] = ()) -> None:
        self._output.heading(f"{title} on {self.label}")
        suffix = " (plain)" if off else ""
        self.verdicts |= {name + suffix: _NOT_RUN for name in names}
        for number, name in enumerate(names):
            if self._stopped or self._seconds_left(share) <= 0 or not self._open(off):
                self._output.line(f"{len(names) - number} more were not run.")
                break
            self._attempt(name + suffix, name)
            if sum(verdict in _RESETS for verdict in self.verdicts.values()) >= _MOST_RESETS:
                self._stopped = f"Stopped, as it hung or was lost {_MOST_RESETS} times."

    def _open(self, off: Sequence[str] = ()) -> bool:
        if self._worker is None:
            features = ",".join(settings.disabled.union(off))
            self._worker = Worker(self.label, self._variables | {"GRILLY_DISABLE": features})
            name = "opening the device" + (" (plain)" if off else "")
            self._attempt(name, None)
            if name in self.failures and not off:
                self._stopped = "Stopped, as it does not open."
        return self._worker is not None

    def _attempt(self, name: str, job: str | None) -> None:
        """Runs a job, or without one waits for a new worker."""
        assert self._worker is not None
        self._output.begin(name)
        start, seconds = time.monotonic(), min(JOB_SECONDS, self._seconds_left())
        try:
            answer = self._worker.ask(job, seconds)
            verdict, text = answer if job else (_OPENED, "")
            self._greeting = self._greeting or answer
        except NoAnswer as silence:
            verdict, text = "HUNG" if silence.is_late else "CRASHED", str(silence)
            if silence.is_late and seconds < JOB_SECONDS:
                verdict, text = _UNFINISHED, ""
        self._output.finish(verdict, time.monotonic() - start, text)
        if verdict != _OPENED:
            self.verdicts[name] = verdict
        if verdict not in (*_PASSED, _OPENED, "WRONG"):
            self._close()  # the next job must not inherit a lost device, or an unread error

    def _close(self) -> None:
        if self._worker is not None:
            self._worker.end()
            self._worker = None
