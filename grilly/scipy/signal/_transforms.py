"""What is done by editing a signal's spectrum."""

import operator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.signal._arguments import along, designed, inexact, operands, table


@function
def hilbert(x: Operand, N: int | None = None, axis: int = -1) -> Array:
    """The analytic signal of real `x`, cut or padded to `N` samples. Does not wait."""
    if x.dtype.kind == "c":
        raise ValueError(f"hilbert: x must be real, not {x.dtype}")
    axis = axis_of("hilbert", axis, x.ndim)
    points = x.shape[axis] if N is None else operator.index(N)
    if points <= 0:
        raise ValueError(f"hilbert: N must be positive, not {points}")
    half = xp.fft.rfft(x, points, axis)
    positive = along(half, axis, 1, (points + 1) // 2)
    positive *= 2
    return xp.fft.ifft(half, points, axis)


def _spectral_window(window: Any, x: Array) -> Array:
    """A weight for each frequency of the last axis."""
    points = x.shape[-1]
    if callable(window):
        return operands("resample", x, window(xp.fft.fftfreq(points, device=x.device)))[1]
    if not hasattr(window, "shape"):
        weights = np.fft.fftshift(designed("get_window", window, points))
        return table(weights, x, _dtypes.default_float())
    if window.shape != (points,):
        raise ValueError(
            f"resample: window.shape={window.shape} != ({points},), the number of frequencies"
        )
    return operands("resample", x, window)[1]


def _real_resampled(x: Array, num: int, weights: Array | None) -> Array:
    points = x.shape[-1]
    common = min(num, points)
    half = xp.fft.rfft(x)[..., : common // 2 + 1]
    if weights is not None:
        both_signs = (weights + xp.roll(xp.flip(weights), 1)) / 2
        half *= both_signs[: half.shape[-1]]
    if common % 2 == 0 and num != points:
        # One bin stands for the two highest frequencies of the shorter signal.
        half[..., -1] *= 2 if num < points else 0.5
    return xp.fft.irfft(half * (num / points), num)


def _complex_resampled(spectrum: Array, num: int) -> Array:
    points = spectrum.shape[-1]
    common = min(num, points)
    rising, falling = (common + 1) // 2, common // 2
    wanted = xp.zeros((*spectrum.shape[:-1], num), spectrum.dtype, device=spectrum.device)
    wanted[..., :rising] = spectrum[..., :rising]
    wanted[..., num - falling :] = spectrum[..., points - falling :]
    if common % 2 == 0 and num < points:
        wanted[..., falling] += spectrum[..., falling]
    elif common % 2 == 0 and num > points:
        wanted[..., falling] = wanted[..., -falling] = spectrum[..., falling] / 2
    return xp.fft.ifft(wanted * (num / points))


@function
def resample(
    x: Operand, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time"
) -> Any:
    """`num` samples of a periodic signal, by cutting or padding its spectrum. Does not wait.

    With the times `t`, the new times come back too.
    """
    if domain not in ("time", "freq"):
        raise ValueError(f"Parameter domain={domain!r} not in ('time', 'freq')!")
    axis, num = axis_of("resample", axis if x.ndim > 1 else 0, x.ndim), operator.index(num)
    if num < 1 or x.shape[axis] == 0:
        raise ValueError(f"resample: cannot make {num} samples from {x.shape[axis]}")
    x = xp.moveaxis(cast(x, inexact(x.dtype)), axis, -1)
    weights = None if window is None else _spectral_window(window, x)
    if domain == "time" and x.dtype.kind != "c":
        y = _real_resampled(x, num, weights)
    else:
        spectrum = xp.fft.fft(x) if domain == "time" else x
        y = _complex_resampled(spectrum if weights is None else spectrum * weights, num)
    y = xp.moveaxis(y, -1, axis)
    if t is None:
        return y
    times = operands("resample", x, t[:2])[1]
    step = (times[1] - times[0]) * (x.shape[-1] / num)
    return y, times[0] + step * xp.arange(num, device=x.device)
