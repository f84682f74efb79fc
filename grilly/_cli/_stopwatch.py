"""Times kernels by the device's own timestamps, with its clock at full speed."""

import time
from collections.abc import Callable

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._execution import synchronize
from grilly._runtime._profile import profile

# Work is doubled until it takes this long, so that a slow device is never kept busy for long.
ENOUGH_SECONDS = 0.002
MOST_ELEMENTS = 1 << 25
_REPEATS = 3
# A busy GPU takes this long to raise its clock.
_WARMING_SECONDS = 0.5
_WARMING_BATCH = 16
# The fixed load takes this much longer only if the clock has dropped.
_DROPPED_SLOWDOWN = 1.25


class Stopwatch:
    """A GPU lowers its clock under work as light as short trials: an H200 to about a sixth.

    So a fixed load is timed before each trial, and repeated for a while if it has become slower.
    """

    def __init__(self, device: Device) -> None:
        self.device = device
        self._operand = xp.ones(1 << 16, dtype=xp.float32, device=device)
        while self._least(self._load) < ENOUGH_SECONDS and self._operand.size < MOST_ELEMENTS:
            self._operand = xp.ones(2 * self._operand.size, dtype=xp.float32, device=device)
        self._warm()

    def seconds(self, work: Callable[[], Array], kernel: str = "") -> float:
        """The least time of the kernels of `work` whose names start with `kernel`."""
        _native.evaluate(work())  # the device idles while this compiles
        if self._least(self._load) > _DROPPED_SLOWDOWN * self._load_seconds:
            self._warm()
        return self._least(work, kernel)

    def _load(self) -> Array:
        _native.evaluate(self._operand)
        return xp.sin(self._operand)

    def _warm(self) -> None:
        warm_at = time.perf_counter() + _WARMING_SECONDS
        while time.perf_counter() < warm_at:
            for _ in range(_WARMING_BATCH):
                _native.evaluate(self._load())
            synchronize(self.device)
        self._load_seconds = self._least(self._load)

    def _least(self, work: Callable[[], Array], kernel: str = "") -> float:
        times = []
        for _ in range(_REPEATS):
            with profile(self.device) as profiled:
                _native.evaluate(work())
            kernels = [event for event in profiled.events if event.kind == "kernel"]
            times.append(sum(event.seconds for event in kernels if event.name.startswith(kernel)))
        return min(times)
