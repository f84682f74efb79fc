"""Gradient rules of the Fourier transforms and of correlation."""

from typing import Any

import grilly.array as xp
from grilly_nn.autograd._rules.factorizations import conjugate
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Array

Shape = tuple[int, ...]

_INVERSES = {
    "fft": "ifft",
    "ifft": "fft",
    "rfft": "ifft",
    "ihfft": "fft",
    "irfft": "rfft",
    "hfft": "ihfft",
}
_OPPOSITE_NORMS = {"backward": "forward", None: "forward", "forward": "backward", "ortho": "ortho"}


def _resized(g: Array, extent: int) -> Array:
    """Undoes the cropping or padding of the last axis."""
    missing = extent - g.shape[-1]
    return xp.pad(g, [(0, 0)] * (g.ndim - 1) + [(0, missing)]) if missing > 0 else g[..., :extent]


def _fourier(g: Array, kind: str, x_shape: Shape, points: int, axis: int, norm: str | None) -> Any:
    """The transform in the other direction."""
    inverse = getattr(xp.fft, _INVERSES[kind])
    lines = xp.moveaxis(inverse(g, points, axis, _OPPOSITE_NORMS[norm]), axis, -1)
    if kind in ("irfft", "hfft"):
        # Each frequency but the first and the middle one also stood for its mirror image.
        frequencies = xp.arange(lines.shape[-1], device=g.device)
        lines = xp.where((frequencies == 0) | (2 * frequencies == points), lines, 2 * lines)
    return xp.moveaxis(_resized(lines, x_shape[axis]), -1, axis)


def _zeros_before(width: int, mode: str) -> int:
    return {"full": width - 1, "same": width // 2, "valid": 0}[mode]


def _signal(g: Array, signal_shape: Shape, taps: Array, mode: str) -> Any:
    start = _zeros_before(taps.size, mode)
    return xp.convolve(g, conjugate(taps))[start : start + signal_shape[0]]


def _taps(g: Array, signal: Array, taps_shape: Shape, mode: str) -> Any:
    before = _zeros_before(taps_shape[0], mode)
    after = g.size + taps_shape[0] - 1 - before - signal.size
    return conjugate(xp.correlate(xp.pad(signal, (before, after)), g))


define("fourier", "kind x points axis norm", x=_fourier)
define("correlate", "signal taps mode", signal=_signal, taps=_taps)
