"""Marks in time, as scripts use them to measure the device."""

import time
from typing import Any

import grilly
from grilly_nn._runtime._naming import public


@public("grilly_nn.cuda")
class Event:
    """The moment at which the work before `record` has finished. To time it, `record` waits."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._is_timed = enable_timing
        self._seconds: float | None = None

    def record(self, stream: Any = None) -> None:
        """Marks this moment."""
        if self._is_timed:
            grilly.synchronize()
            self._seconds = time.perf_counter()

    def synchronize(self) -> None:
        """Waits for the device."""
        grilly.synchronize()

    def elapsed_time(self, end_event: "Event") -> float:
        """The milliseconds from this event to the other."""
        if self._seconds is None or end_event._seconds is None:
            raise RuntimeError("elapsed_time: both events must be recorded, with enable_timing")
        return (end_event._seconds - self._seconds) * 1000
