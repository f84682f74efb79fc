"""Trends and local fits."""

import functools
import itertools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import grilly.array as xp
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import axis_of
from grilly.array._common._checked import checked
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.ndimage._correlation import convolve1d
from grilly.scipy.ndimage._ranks import rank_filter
from grilly.scipy.signal._arguments import along, designed, read, table, with_extent
from grilly.scipy.signal._convolution import correlate


def _without_line(x: Array, axis: int) -> Array:
    samples, dtype = x.shape[axis], _dtypes.real_dtype(x.dtype)
    mean = xp.mean(x, axis=axis, keepdims=True)
    # The times are centred, so the slope does not depend on the mean.
    times = (xp.arange(samples, dtype=dtype, device=x.device) - (samples - 1) / 2) / samples
    times = times.reshape(with_extent((1,) * x.ndim, axis, samples))
    variance = (1 - samples**-2.0) / 12
    slope = xp.mean((x - mean) * times, axis=axis, keepdims=True) / (variance or 1)
    error = ValueError("detrend: the data must not contain infs or NaNs")
    return x - mean - checked(slope, xp.isfinite(slope), error) * times


@function
def detrend(
    data: Operand, axis: int = -1, type: str = "linear", bp: Any = 0, overwrite_data: bool = False
) -> Array:
    """A new array without the mean, or without the best line between each two breakpoints `bp`.

    Does not wait, so a NaN or an infinity in a line's data is an error when the result is read.
    """
    if type not in ("linear", "l", "constant", "c"):
        raise ValueError(f"detrend: type must be 'linear' or 'constant', not {type!r}")
    if type in ("constant", "c"):
        return data - xp.mean(data, axis=axis, keepdims=True)
    axis = axis_of("detrend", axis, data.ndim)
    samples = data.shape[axis]
    bounds = sorted({0, samples, *map(operator.index, read(bp).ravel().tolist())})
    if bounds[0] < 0 or bounds[-1] > samples or samples == 0:
        raise ValueError(f"detrend: the breakpoints {bounds} must lie within the {samples} samples")
    x = data if data.dtype.char in "fdFD" else cast(data, _dtypes.default_float())
    parts = [_without_line(along(x, axis, *span), axis) for span in itertools.pairwise(bounds)]
    return parts[0] if len(parts) == 1 else xp.concat(parts, axis=axis)


def _extents(size: Any, ndim: int) -> list[int]:
    given = read(3 if size is None else size)
    return [int(extent) for extent in (given.repeat(ndim) if given.ndim == 0 else given)]


def _medians(name: str, x: Array, size: Any, warns: bool) -> Array:
    if x.dtype.kind not in "iu" and x.dtype.char not in "fd":
        raise ValueError(f"dtype={x.dtype} is not supported by {name}")
    extents = _extents(size, x.ndim)
    if any(extent % 2 != 1 for extent in extents):
        raise ValueError(f"{name}: each element of kernel_size should be odd, unlike {extents}")
    if warns and any(map(operator.gt, extents, x.shape)):
        warn("kernel_size exceeds volume extent, so the volume is padded with zeros", UserWarning)
    medians: Array = rank_filter(x, math.prod(extents) // 2, extents, mode="constant")
    return medians


@function
def medfilt(volume: Operand, kernel_size: Any = None) -> Array:
    """The median of each window, with zeros beyond the edges. Does not wait."""
    return _medians("medfilt", xp.atleast_1d(volume), kernel_size, True)


@function
def medfilt2d(input: Operand, kernel_size: Any = 3) -> Array:
    """`medfilt` for a matrix."""
    if input.dtype.char not in "Bfd":
        return medfilt(input, kernel_size)
    if input.ndim != 2:
        raise ValueError(f"medfilt2d: the input must be a matrix, not of shape {input.shape}")
    return _medians("medfilt2d", input, kernel_size, False)


@function
def wiener(im: Operand, mysize: Any = None, noise: Any = None) -> Array:
    """Draws each element to its window's mean, the more so the nearer its variance is to `noise`.

    By default that is the mean of the windows' variances. Does not wait.
    """
    ones = np.ones(_extents(mysize, im.ndim), _dtypes.default_float())
    mean = correlate(im, ones, "same") / ones.size
    variance = correlate(im**2, ones, "same") / ones.size - mean**2
    noise = xp.mean(variance) if noise is None else noise
    return xp.where(variance < noise, mean, (im - mean) * (1 - noise / variance) + mean)


@functools.lru_cache(maxsize=32)
def _savgol_weights(width: int, degree: int, deriv: int, delta: float) -> NDArray[Any]:
    return np.asarray(designed("savgol_coeffs", width, degree, deriv, delta))


@functools.lru_cache(maxsize=32)
def _polynomial_fit(width: int, degree: int, deriv: int, delta: float) -> tuple[NDArray[Any], ...]:
    """Matrices from a window to a polynomial's coefficients, and from those to its derivative."""
    legendre, places = np.polynomial.legendre, np.linspace(-1, 1, width)
    scale = 2 / (max(width - 1, 1) * delta)
    derivatives = legendre.legval(places, legendre.legder(np.eye(degree + 1), deriv, scale))
    return np.linalg.pinv(legendre.legvander(places, degree)).T, derivatives


@function
def savgol_filter(
    x: Operand,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Array:
    """The value, or a derivative, of the polynomial that fits each window best. Does not wait."""
    if mode not in ("mirror", "constant", "nearest", "interp", "wrap"):
        raise ValueError(
            "savgol_filter: mode must be 'mirror', 'constant', 'nearest', 'wrap' or 'interp', not"
            f" {mode!r}"
        )
    x = x if x.dtype.char in "fd" else x.astype(_dtypes.default_float())
    width, axis = operator.index(window_length), axis_of("savgol_filter", axis, x.ndim)
    design = width, operator.index(polyorder), operator.index(deriv), float(delta)
    weights = _savgol_weights(*design)
    y: Array
    if mode != "interp":
        y = convolve1d(x, weights, axis, mode=mode, cval=cval)
        return y
    if width > x.shape[axis]:
        raise ValueError(
            f"savgol_filter: if mode is 'interp', window_length must be less than or equal to the"
            f" size of x, unlike {width} and {x.shape[axis]}"
        )
    y = convolve1d(x, weights, axis, mode="constant")
    fit, values = (table(matrix, x, x.dtype) for matrix in _polynomial_fit(*design))
    rows, results, half = xp.moveaxis(x, axis, -1), xp.moveaxis(y, axis, -1), width // 2
    if half:
        results[..., :half] = rows[..., :width] @ fit @ values[:, :half]
        results[..., -half:] = rows[..., -width:] @ fit @ values[:, -half:]
    return y
