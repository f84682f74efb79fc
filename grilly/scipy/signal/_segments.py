"""The spectra of a signal's overlapping segments."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import grilly.array as xp
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.scipy.signal._arguments import designed, read, table

_USUAL_LENGTH = 256


@functools.lru_cache(maxsize=8)
def _named_window(window: Any, length: int) -> NDArray[Any]:
    # SciPy 1.16 lacks this spelling of its default.
    name, *options = window if isinstance(window, tuple) else [window]
    name = name.removesuffix("_periodic")
    if name == "boxcar":
        return np.broadcast_to(1.0, length)
    return np.asarray(designed("get_window", (name, *options) if options else name, length))


def _is_flat(window: NDArray[Any]) -> bool:
    """Such a window can be as long as the signal, so it is neither summed nor uploaded."""
    return window.strides == (0,) and window.dtype.kind == "f"


def window_of(name: str, window: Any, nperseg: Any, samples: int) -> NDArray[Any]:
    if not isinstance(window, str | tuple):
        weights = read(window)
        if weights.ndim != 1:
            raise ValueError(f"{name}: window must be 1-D, not of shape {weights.shape}")
        if weights.size > samples:
            raise ValueError(
                f"{name}: window is longer than input signal, {weights.size} > {samples}"
            )
        if nperseg is not None and nperseg != weights.size:
            raise ValueError(f"{name}: nperseg={nperseg} does not equal len(win)={weights.size}")
        return weights
    length = _USUAL_LENGTH if nperseg is None else int(nperseg)
    if length < 1:
        raise ValueError(f"Parameter nperseg={length} is not a positive integer!")
    if length > samples:
        warn(
            f"nperseg={length} is greater than signal length {samples}, using nperseg = {samples}",
            UserWarning,
        )
    try:
        return _named_window(window, min(length, samples))
    except TypeError:  # the options hold an array
        return _named_window.__wrapped__(window, min(length, samples))


class Segments(NamedTuple):
    window: NDArray[Any]  # scaled, so that the squares of a spectrum are powers
    step: int
    points: int
    is_onesided: bool

    def of(self, x: Array) -> Array:
        """A view with the segments, and then their samples, in place of the last axis."""
        every = xp.lib.stride_tricks.sliding_window_view(x, self.window.size, -1)
        return every[..., :: self.step, :]

    def spectra(self, segments: Array) -> Array:
        is_complex = self.window.dtype.kind == "c"
        dtype = (_dtypes.complex_dtype if is_complex else _dtypes.real_dtype)(segments.dtype)
        weighted = segments * (
            float(self.window[0]) if _is_flat(self.window) else table(self.window, segments, dtype)
        )
        if self.is_onesided:
            return xp.fft.rfft(xp.real(weighted), self.points)
        return xp.fft.fft(weighted, self.points)

    def add_negative_frequencies(self, powers: Array) -> None:
        if self.is_onesided:
            powers[..., 1 : (self.points + 1) // 2] *= 2

    def frequencies(self, fs: float, beside: Array) -> Array:
        make: Callable[..., Array] = xp.fft.rfftfreq if self.is_onesided else xp.fft.fftfreq
        return make(self.points, 1 / fs, device=beside.device)


def segments_of(
    name: str,
    window: NDArray[Any],
    overlap: Any,
    nfft: Any,
    is_onesided: bool,
    scaling: str,
    fs: float,
) -> Segments:
    length, overlap = window.size, int(overlap)
    points = length if nfft is None else int(nfft)
    if points < length:
        raise ValueError(f"nfft={points} must be greater than or equal to nperseg={length}!")
    if overlap >= length:
        raise ValueError(f"noverlap={overlap} must be less than nperseg={length}!")
    if scaling not in ("density", "spectrum"):
        raise ValueError(f"Parameter scaling={scaling!r} not in ('density', 'spectrum') of {name}")
    if not fs > 0:
        raise ValueError(f"{name}: the sampling frequency fs must be positive, not {fs}")
    weights, repeats = (window[:1], length) if _is_flat(window) else (window, 1)
    if scaling == "spectrum":
        weights = weights / (repeats * abs(weights.sum()))
    else:
        weights = weights / (math.sqrt(repeats * fs) * np.linalg.norm(weights))
    return Segments(np.broadcast_to(weights, length), length - overlap, points, is_onesided)
