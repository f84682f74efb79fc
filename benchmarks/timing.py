"""Timing one workload on one library, in the same way for all of them."""

import functools
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.checks import Arrays
from benchmarks.libraries import Library
from benchmarks.results import Timing
from benchmarks.workload import Workload

# An idle NVIDIA H200 drops to 345 MHz, and kernels then run five times slower for about 0.2 s.
GPU_WARM_UP_SECONDS = 0.5
BATCH_SECONDS = 0.02
BATCHES = 5
# Slow calls get fewer batches: no new one starts after this long.
TIMING_SECONDS = 0.5
# Sustained arithmetic can take a card to its power limit, which slows the more efficient kernel
# more. So such work is also timed in short batches, each after a pause too brief to idle the clock.
REST_SECONDS = 0.1
RESTS = 3
# NumPy compiles nothing, so a first call this slow is a fair measurement.
SINGLE_CALL_SECONDS = 0.2


def settled(run: Callable[[], float], seconds: float) -> float:
    """Repeat `run` for this long, and return the median of the later half of the times it gives."""
    start = time.perf_counter()
    samples = [run()]
    while time.perf_counter() - start < seconds:
        samples.append(run())
    return statistics.median(samples[len(samples) // 2 :])


class NotOnDevice(Exception):
    """The calls were not computed by shaders, so their time means nothing."""


class Trial:
    """A workload whose inputs are on one library's device. Making it runs the first call."""

    def __init__(
        self,
        library: Library,
        workload: Workload,
        inputs: Arrays,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._clock = clock
        self._library = library
        self._workload = workload
        self._function = library.bind(workload)
        self._changed = 1 if workload.in_place else workload.updates
        # A library on the host shares memory with its inputs, which the others still need.
        inputs = [*(array.copy() for array in inputs[: self._changed]), *inputs[self._changed :]]
        self._arguments = inputs if workload.uploads else [*map(library.upload, inputs)]
        if workload.prepare:
            self._arguments = [*workload.prepare(library.xp, *self._arguments)]
        if workload.waits:
            self._function = functools.partial(self._waited, self._function)
        self._result: Any = None
        self._counts: dict[str, int] = {}
        self._first_call_seconds = self.run_batch(1)

    def outputs(self) -> tuple[Any, ...]:
        """Return the outputs of the latest call, as the library's own arrays."""
        return self._result if isinstance(self._result, tuple) else (self._result,)

    def drop_result(self) -> None:
        self._result = None

    def answer(self) -> Arrays:
        """Return the outputs of the latest call."""
        arrays = [self._library.download(output) for output in self.outputs()]
        return [array.copy() for array in arrays] if self._changed else arrays

    def measure(self, rests: bool = True) -> Timing:
        """Return the median time of one operation over batches of back-to-back calls."""
        if self._library.name == "numpy" and self._first_call_seconds >= SINGLE_CALL_SECONDS:
            return self._timing([self._first_call_seconds], calls=1)

        warm_up_seconds = GPU_WARM_UP_SECONDS if self._library.on_gpu else BATCH_SECONDS
        if self._workload.waits:
            # Enough for the clock to rise. The rest is for a sustained load, and these calls pause.
            warm_up_seconds /= 2
        calls = 1
        elapsed = 0.0
        while elapsed < warm_up_seconds:
            seconds = self.run_batch(calls)
            if calls == 1 and seconds >= 2 * GPU_WARM_UP_SECONDS:
                # Cold clocks matter little to a call this long, and another would cost as much.
                return self._timing([seconds], calls)
            elapsed += seconds
            calls = math.ceil(calls * BATCH_SECONDS / seconds)

        batches: list[float] = []
        while len(batches) < BATCHES and sum(batches) < TIMING_SECONDS:
            batches.append(self.run_batch(calls))
        timing = self._timing(batches, calls)
        if rests and self._library.on_gpu and self._workload.flops:
            timing["rested_seconds"] = min(self._rested(calls) for _ in range(RESTS))
        return timing

    def _rested(self, calls: int) -> float:
        time.sleep(REST_SECONDS)
        calls = math.ceil(calls / 2)
        return self.run_batch(calls) / (calls * self._workload.operations)

    def _waited(self, function: Callable[..., Any], *arguments: Any) -> Any:
        library, workload = self._library, self._workload
        result = function(*(map(library.upload, arguments) if workload.uploads else arguments))
        if workload.downloads:
            return library.download(result)
        if library.evaluate is not None:
            library.evaluate(*(result if isinstance(result, tuple) else (result,)))
        library.wait(result)
        return result

    def run_batch(self, calls: int) -> float:
        """Return the seconds of back-to-back calls, and of one wait after the last."""
        function, arguments = self._function, self._arguments
        evaluate = None if self._workload.waits else self._library.evaluate
        updates = self._workload.updates
        feeds_back = self._workload.feeds_back or self._workload.in_place
        reads_back = self._workload.reads_back
        result = self._result = None
        before = self._library.counters()

        start = self._clock()
        for _ in range(calls):
            result = function(*arguments)
            if reads_back:
                float(result)
            elif evaluate is not None:
                if isinstance(result, tuple):
                    evaluate(*result)
                else:
                    evaluate(result)
            if feeds_back:
                arguments[0] = result
            elif updates:
                arguments[:updates] = result
        self._library.wait(result)
        seconds = self._clock() - start

        self._result = result
        after = self._library.counters()
        if before is not None and after is not None:
            self._counts = {name: after[name] - before[name] for name in before}
            self._require_shaders(calls)
        return seconds

    def _require_shaders(self, calls: int) -> None:
        counts = self._counts
        if counts["host_ops"] or counts["fallbacks"]:
            raise NotOnDevice(f"{counts['host_ops']} host_ops and {counts['fallbacks']} fallbacks")
        if counts["dispatches"] < calls:
            raise NotOnDevice(f"{counts['dispatches']} dispatches for {calls} calls")

    def _timing(self, batches: list[float], calls: int) -> Timing:
        samples = [seconds / (calls * self._workload.operations) for seconds in batches]
        return Timing(
            seconds=statistics.median(samples),
            samples=samples,
            calls_per_batch=calls,
            first_call_seconds=self._first_call_seconds,
            counts_per_call={name: count / calls for name, count in self._counts.items()},
        )
