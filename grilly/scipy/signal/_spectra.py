"""Estimates of power spectra."""

from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import axis_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand
from grilly.scipy._conjugating import conjugated
from grilly.scipy._function import function
from grilly.scipy.signal import _smoothing
from grilly.scipy.signal._arguments import along, operands
from grilly.scipy.signal._segments import Segments, segments_of, window_of

_MODES = ("psd", "complex", "magnitude", "angle", "phase")


def _precision(*signals: Array) -> DType:
    dtypes = [x.dtype for x in signals]
    return _dtypes.real_dtype(
        _dtypes.defaulted(_dtypes.promote([*dtypes, _dtypes.float32]), dtypes)
    )


def _in_precision(x: Array, real: DType) -> Array:
    return cast(x, _dtypes.complex_dtype(real) if x.dtype.kind == "c" else real)


def _powers(spectra: Array) -> Array:
    return xp.real(spectra) ** 2 + xp.imag(spectra) ** 2


def _spectra(x: Array, samples: int, segments: Segments, detrend: Any) -> Array:
    """Of `x` with zeros up to so many samples. A function as `detrend` gets each segment alone."""
    if x.shape[-1] < samples:
        x = xp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, samples - x.shape[-1])])
    parts = segments.of(x)
    if callable(detrend):
        each = [
            xp.asarray(detrend(part.copy()), device=x.device) for part in xp.unstack(parts, axis=-2)
        ]
        parts = _in_precision(xp.stack(each, axis=-2), _dtypes.real_dtype(x.dtype))
    elif detrend is not None and detrend is not False:
        parts = _smoothing.detrend(parts, -1, detrend)
    return segments.spectra(parts)


def _averaged(name: str, powers: Array, average: str) -> Array:
    """Over the segments."""
    count = powers.shape[-2]
    if average == "mean" or count == 1:
        return xp.mean(powers, axis=-2)
    if average != "median":
        raise ValueError(f"Parameter average={average!r} must be 'median' or 'mean' in {name}")
    # The median of so many exponential variables of mean one is expected to be this.
    bias = float(np.sum(1 / np.arange((count + 1) // 2, (count + 1) // 2 * 2)))
    median = xp.median(xp.real(powers), axis=-2)
    if powers.dtype.kind == "c":
        median = median + 1j * xp.median(xp.imag(powers), axis=-2)
    return median / bias


@function
def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, Array]:
    """The frequencies, and the cross spectral density by Welch's method. Does not wait."""
    given = operands("csd", x) if x is y else operands("csd", x, y)
    signals = [xp.moveaxis(_in_precision(it, _precision(*given)), int(axis), -1) for it in given]
    try:
        outer = np.broadcast_shapes(*(it.shape[:-1] for it in signals))
    except ValueError as error:
        raise ValueError(f"x and y cannot be broadcast together: {error}") from error
    lengths = [it.shape[-1] for it in signals]
    if any(it.size == 0 for it in signals):
        nothing = xp.moveaxis(xp.empty((*outer, min(lengths)), device=given[0].device), -1, axis)
        return nothing, nothing
    weights = window_of("csd", window, nperseg, max(lengths))
    overlap = weights.size // 2 if noverlap is None else noverlap
    is_onesided = return_onesided and all(it.dtype.kind != "c" for it in signals)
    weights = conjugated(weights)
    segments = segments_of("csd", weights, overlap, nfft, is_onesided, scaling, float(fs))
    first, *other = [_spectra(it, max(lengths), segments, detrend) for it in signals]
    density = _averaged("csd", xp.conj(first) * other[0] if other else _powers(first), average)
    segments.add_negative_frequencies(density)
    return segments.frequencies(float(fs), density), xp.moveaxis(density, -1, int(axis))


@function
def welch(
    x: Operand,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, Array]:
    """The frequencies, and the average power spectrum of overlapping segments. Does not wait."""
    options = nperseg, noverlap, nfft, detrend, return_onesided, scaling, axis, average
    return csd(x, x, fs, window, *options)


@function
def periodogram(
    x: Operand,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Array, Array]:
    """The frequencies, and the power spectrum of the whole signal. Does not wait."""
    if x.size == 0:
        return xp.empty(x.shape, device=x.device), xp.empty(x.shape, device=x.device)
    x = along(x, axis_of("periodogram", axis, x.ndim), nfft)
    if getattr(window, "size", x.shape[axis]) != x.shape[axis]:
        raise ValueError(
            "periodogram: the size of the window must be the same size of the input along the"
            f" axis, unlike {window.size} and {x.shape[axis]}"
        )
    window = "boxcar" if window is None else window
    return welch(x, fs, window, x.shape[axis], 0, nfft, detrend, return_onesided, scaling, axis)


@function
def coherence(
    x: Operand,
    y: Operand,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    axis: int = -1,
) -> tuple[Array, Array]:
    """The frequencies, and the squared coherence by Welch's method. Does not wait."""
    options = fs, window, nperseg, noverlap, nfft, detrend, True, "density", axis
    frequencies, cross = csd(x, y, *options)
    return frequencies, abs(cross) ** 2 / welch(x, *options)[1] / welch(y, *options)[1]


@function
def spectrogram(
    x: Operand,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Any = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[Array, Array, Array]:
    """The frequencies, the times, and each segment's spectrum along a new last axis.

    Does not wait.
    """
    if mode not in _MODES:
        raise ValueError(f"spectrogram: unknown value for mode {mode!r}, must be one of {_MODES}")
    axis, fs = axis_of("spectrogram", axis, x.ndim), float(fs)
    if x.size == 0:
        nothing = xp.empty(x.shape, device=x.device)
        return nothing, nothing, nothing
    weights = window_of("spectrogram", window, nperseg, x.shape[axis])
    overlap = weights.size // 8 if noverlap is None else noverlap
    is_onesided = return_onesided and x.dtype.kind != "c"
    segments = segments_of("spectrogram", weights, overlap, nfft, is_onesided, scaling, fs)
    if return_onesided and not is_onesided:
        warn("Input data is complex, switching to return_onesided=False", UserWarning)
    parts = segments.of(xp.moveaxis(_in_precision(x, _precision(x)), axis, -1))
    if callable(detrend):
        place = -1 if axis == x.ndim - 1 else axis
        detrended = xp.asarray(detrend(xp.moveaxis(parts, -1, place)), device=x.device)
        parts = _in_precision(xp.moveaxis(detrended, place, -1), _precision(x))
    elif detrend:
        parts = _smoothing.detrend(parts, -1, detrend)
    result = segments.spectra(parts)
    if mode == "psd":
        segments.add_negative_frequencies(result := _powers(result))
    elif mode == "magnitude":
        result = abs(result)
    elif mode != "complex":
        result = xp.unwrap(xp.angle(result)) if mode == "phase" else xp.angle(result)
    starts = xp.arange(parts.shape[-2], device=x.device) * segments.step
    times = (starts + weights.size / 2) / fs
    return segments.frequencies(fs, x), times, xp.moveaxis(result, -1, axis)
