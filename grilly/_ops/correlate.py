"""Sums of products of a short vector with each stretch of a long one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce


def _margins(width: int, mode: str) -> tuple[int, int]:
    """How many zeros stand before and after the signal."""
    if mode == "same":
        return width // 2, (width - 1) // 2
    return (width - 1, width - 1) if mode == "full" else (0, 0)


def _rule(signal: Array, taps: Array, mode: str) -> Outline:
    """As `numpy.correlate` without the conjugate, for one dtype and no more taps than samples."""
    length = signal.size + sum(_margins(taps.size, mode)) - taps.size + 1
    return Outline(Result((length,), signal.dtype), steps=signal.size * taps.size)


def _on_host(signal: NDArray[Any], taps: NDArray[Any], mode: Any) -> NDArray[Any]:
    return np.correlate(signal, taps.conj(), mode)


def _composed(signal: Array, taps: Array, mode: str) -> Array:
    before, after = _margins(taps.size, mode)
    padded = signal
    if before:
        padded = _native.full(
            signal.device._context, (before + signal.size + after,), signal.dtype, 0
        )
        padded[before : before + signal.size] = signal
    shape = (padded.size - taps.size + 1, taps.size)
    stretches = _native.view(padded, shape, padded._strides * 2, writable=False)
    # The products exist only inside the reduction.
    return reduce("add", stretches * taps, (1,), False, signal.dtype)


correlate = primitive("correlate", _rule, host=_on_host, composed=_composed)
