"""A check: a function that runs on the device and on NumPy, whose results must agree."""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

import grilly
import grilly.array
from grilly._cli._doctor.report.checks.agreement import Bound, disagreement
from grilly._runtime._device import Device

Function = Callable[[Any, "Data"], Any]

INTEGERS = ("int32", "uint8", "int64", "int16", "uint64", "int8", "uint32", "uint16")
WIDE_FLOATS = ("float32", "float64")
FLOATS = (*WIDE_FLOATS, "float16", "bfloat16")
COMPLEX = ("complex64", "complex128")
EVERY_DTYPE = (*FLOATS, *INTEGERS, *COMPLEX, "bool")
_FEWEST_RUNS = 3  # the third is answered by a plan
# More runs than that end after this time, so that a slow device is not taken for one that hangs.
_REPEATING_SECONDS = 5


class Data:
    """Seeded operands of one dtype. A seed gives the same values on every side."""

    def __init__(self, dtype: str, seed: int, device: Device | None, widens: bool) -> None:
        """Without a device they are NumPy's. If it `widens`, floats come as doubles."""
        self.dtype = np.dtype(ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype)
        self.seed, self.device, self._widens = seed, device, widens
        self._generator = np.random.default_rng(seed)

    def given(self, values: Any, dtype: Any = None) -> Any:
        data = np.asarray(values).astype(dtype or self.dtype)
        if self._widens and data.dtype.kind not in "biu":
            data = data.astype(np.complex128 if data.dtype.kind == "c" else np.float64)
        return data if self.device is None else grilly.array.asarray(data, device=self.device)

    def spread(self, *shape: int) -> Any:
        """Normal samples, or for integers and booleans any values."""
        if self.dtype.kind in "biu":
            bits = self._generator.integers(2**64, size=shape, dtype=np.uint64)
            return self.given(bits & 1 if self.dtype.kind == "b" else bits)
        real = self._generator.standard_normal(shape)
        is_complex = self.dtype.kind == "c"
        return self.given(
            real + 1j * self._generator.standard_normal(shape) if is_complex else real
        )

    def between(self, low: float, high: float, *shape: int) -> Any:
        return self.given(self._generator.uniform(low, high, shape))

    def whole(self, end: int, *shape: int, dtype: Any = None) -> Any:
        """Whole numbers below `end`, whose sums are the same in any order."""
        return self.given(self._generator.integers(end, size=shape), dtype)

    def indices(self, end: int, *shape: int) -> Any:
        return self.whole(end, *shape, dtype=np.int64)


class Check(NamedTuple):
    family: str
    subject: str
    dtype: str
    function: Function  # of the namespace and the data. It returns an array, or a sequence of them
    bound: Bound | None  # without one, the bits must be NumPy's
    on_cpu: bool = False  # NumPy lacks the function, so Grilly's `cpu` device gives the reference
    runs: int = _FEWEST_RUNS
    needs: str = ""  # a capability
    portable: bool = False  # whether optional features change its kernels

    @property
    def name(self) -> str:
        return f"{self.family}: {self.subject}, {self.dtype}"

    def results(self, device: Device | None, seed: int, widens: bool = False) -> list[Any]:
        namespace = np if device is None else grilly.array
        with np.errstate(all="ignore"):
            found = self.function(namespace, Data(self.dtype, seed, device, widens))
            parts = found if isinstance(found, tuple | list) else [found]
            return [np.array(grilly.array.asnumpy(part)) for part in parts if part is not None]

    def expected(self, seed: int) -> list[Any]:
        return self.results(Device("cpu") if self.on_cpu else None, seed, self.bound is not None)

    def fault(self, device: Device) -> str:
        """What is wrong, if anything. Runs take turns at two seeds, so stale memory never helps."""
        expected = [self.expected(seed) for seed in (0, 1)]
        start = time.monotonic()
        for run in range(self.runs):
            if run >= _FEWEST_RUNS and time.monotonic() - start > _REPEATING_SECONDS:
                break
            launched = grilly.stats()["dispatches"]
            actual = self.results(device, run % 2)
            if fault := disagreement(actual, expected[run % 2], self.bound, self.dtype):
                return f"in run {run + 1} of {self.runs}, {fault}{self._kernels(device)}"
            if grilly.stats()["dispatches"] == launched:
                return "no kernel ran"
        return ""

    def _kernels(self, device: Device) -> str:
        try:
            with grilly.profile(device) as profiled:
                self.results(device, 0)
        except RuntimeError as error:
            return f"\nits kernels could not be listed: {error}"
        names = dict.fromkeys(event.name for event in profiled.events if event.kind == "kernel")
        return f"\nkernels: {'; '.join(names)}"


CHECKS: list[Check] = []


def check(
    family: str, dtypes: Iterable[str], bound: Bound | None = None, **options: Any
) -> Callable[[Function], Function]:
    """Adds a check for each dtype. The function's name says what it computes."""

    def add(function: Function) -> Function:
        subject = function.__name__.replace("_", " ")
        CHECKS.extend(Check(family, subject, it, function, bound, **options) for it in dtypes)
        return function

    return add
