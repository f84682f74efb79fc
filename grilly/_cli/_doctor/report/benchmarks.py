"""Speeds of a device beside NumPy's. Sizes grow only while a run is short, so none takes long."""

import functools
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

import grilly
import grilly.array as xp
from grilly._runtime._device import Device
from grilly.array import fused

_SHORT_SECONDS = 0.03  # the next size is up to eight times the work
_SHORT_SECONDS_OF_NUMPY = 0.02
# A size that may be the last runs this long, as a GPU raises its clock only under lasting work.
_TIMED_SECONDS = 0.25
_LENGTHS = tuple(1 << power for power in (16, 19, 22, 25))
_SIDES = (256, 512, 1024, 2048, 4096)
_STEPS = 100


@functools.cache
def _samples() -> Any:
    """Operands repeat these, which is quicker than drawing. Their number is prime."""
    return np.random.default_rng(0).random(1_000_003, np.float32)


class Benchmark(NamedTuple):
    subject: str
    dtype: str
    shapes: Callable[[int], list[tuple[int, ...]]]  # of the operands, for a size
    function: Callable[..., Any]  # of the namespace and the operands
    sizes: tuple[int, ...]
    amount: Callable[[int], float]  # of work, in the unit
    unit: str
    on_cpu: bool = False  # as in a check

    @property
    def name(self) -> str:
        return f"speed: {self.subject}, {self.dtype}"

    def _operands(self, size: int, device: Device | None) -> list[Any]:
        dtype = np.dtype(ml_dtypes.bfloat16 if self.dtype == "bfloat16" else self.dtype)
        if dtype.itemsize == 2 and (device is None or device.kind == "host"):
            dtype = np.dtype(np.float32)  # NumPy has no quick 16-bit arithmetic
        arrays = [np.resize(_samples(), shape) for shape in self.shapes(size)]
        if device is None:
            return [it.astype(dtype, copy=False) for it in arrays]
        placed = [xp.asarray(it, device=device).astype(dtype) for it in arrays]
        grilly.evaluate(*placed)
        return placed

    def _least_seconds(self, operands: list[Any], device: Device | None, seconds: float) -> float:
        def run() -> float:
            start = time.perf_counter()
            result = self.function(np if device is None else xp, *operands)
            if device is not None and isinstance(result, xp.ndarray):
                grilly.evaluate(result)
                grilly.synchronize(device)
            return time.perf_counter() - start

        least = min(run(), run())  # the first compiles
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            least = min(least, run())
        return least

    def _rate(self, device: Device | None, short: float) -> tuple[float, int]:
        """The work in a second, at the largest size that is reached."""
        room = device.limits.get("memory_bytes", 2**63) // 8 if device else 2**63
        for size in self.sizes:
            operands = self._operands(size, device)
            seconds = self._least_seconds(operands, device, 0)
            is_last = size == self.sizes[-1] or 8 * sum(it.nbytes for it in operands) > room
            if (is_last or seconds > short) and seconds < _TIMED_SECONDS:
                seconds = min(seconds, self._least_seconds(operands, device, _TIMED_SECONDS))
            if is_last or seconds > short:
                break
        return self.amount(size) / seconds, size

    def measure(self, device: Device) -> str:
        rate, size = self._rate(device, _SHORT_SECONDS)
        host = Device("cpu") if self.on_cpu else None
        numpys, its_size = self._rate(host, _SHORT_SECONDS_OF_NUMPY)
        return (
            f"{rate:,.1f} {self.unit} at size {size:,};"
            f" NumPy on one thread {numpys:,.1f} at {its_size:,}; ratio {rate / numpys:.3g}"
        )


def _on_vectors(subject: str, dtype: str, count: int, function: Callable[..., Any]) -> Benchmark:
    def shapes(length: int) -> list[tuple[int, ...]]:
        return [(length,)] * count

    return Benchmark(subject, dtype, shapes, function, _LENGTHS, lambda n: n / 1e6, "M elements/s")


def _on_matrices(subject: str, dtype: str, flops: float, function: Callable[..., Any]) -> Benchmark:
    def shapes(side: int) -> list[tuple[int, ...]]:
        return [(side, side)] * 2

    return Benchmark(
        subject, dtype, shapes, function, _SIDES, lambda n: flops * n**3 / 1e9, "GFLOP/s"
    )


def _in_steps(subject: str, step: Callable[[Any, Any], Any]) -> Benchmark:
    def function(namespace: Any, x: Any) -> Any:
        for _ in range(_STEPS):
            x = step(namespace, x)
        return x

    return Benchmark(
        subject, "float32", lambda n: [(n,)], function, (4096,), lambda n: _STEPS / 1e3, "k steps/s"
    )


def _there_and_back(namespace: Any, x: Any) -> Any:
    return x.copy().copy() if namespace is np else xp.asarray(xp.asnumpy(x + 1))


BENCHMARKS = (
    _on_vectors("a * b + c", "float32", 3, lambda xp, a, b, c: a * b + c),
    _on_matrices("product", "float32", 2, lambda xp, a, b: a @ b),
    _on_matrices("product", "float64", 2, lambda xp, a, b: a @ b),
    _on_matrices("product", "float16", 2, lambda xp, a, b: a @ b),
    _on_vectors("a * b + c", "float64", 3, lambda xp, a, b, c: a * b + c),
    _in_steps("small dependent launches", lambda xp, x: x / xp.max(x)),
    _in_steps("small launches, each read", lambda xp, x: x / float(xp.max(x))),
    _on_vectors("download and upload", "float32", 1, _there_and_back),
    _on_vectors("sum", "float32", 1, lambda xp, x: xp.sum(x)),
    _on_vectors("exp", "float32", 1, lambda xp, x: xp.exp(x)),
    _on_vectors("exp", "float64", 1, lambda xp, x: xp.exp(x)),
    _on_vectors("cumsum", "float32", 1, lambda xp, x: xp.cumsum(x)),
    _on_vectors("sort", "float32", 1, lambda xp, x: xp.sort(x)),
    _on_vectors("fft", "complex64", 1, lambda xp, x: xp.fft.fft(x)),
    _on_matrices("product", "bfloat16", 2, lambda xp, a, b: a @ b),
    _on_matrices("solve", "float32", 8 / 3, lambda xp, a, b: xp.linalg.solve(a, b)),
    Benchmark(
        "3 x 3 convolution, 64 channels",
        "float16",
        lambda batch: [(batch, 64, 56, 56), (64, 64, 3, 3)],
        lambda xp, x, weight: fused.convolution(x, weight, padding=1),
        (1, 8, 64),
        lambda batch: 2 * batch * 56 * 56 * 64 * 64 * 9 / 1e9,
        "GFLOP/s",
        on_cpu=True,
    ),
    Benchmark(
        "attention, 8 heads of 64",
        "float16",
        lambda length: [(1, 8, length, 64)] * 3,
        lambda xp, *operands: fused.attention(*operands)[0],
        _SIDES,
        lambda length: 4 * 8 * length * length * 64 / 1e9,
        "GFLOP/s",
        on_cpu=True,
    ),
)
