"""Pooling in NumPy, which has none: one step for each place in a window."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._ops.layers.geometry import Windows


def _axis(windows: Windows, axis: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Each window's first pixel, the end of its pixels, and the count that it is divided by."""
    size, pooled, taps, stride, padding, step = (pair[axis] for pair in windows[:6])
    at = np.arange(pooled)
    if windows.adaptive:
        begin, end = at * size // pooled, -(-(at + 1) * size // pooled)
        return begin, end, end - begin
    first = at * stride - padding
    padded_end = np.minimum(first + (taps - 1) * step + 1, size + padding)
    begin, end = np.where(first < 0, first % step, first), np.minimum(padded_end, size)
    return begin, end, padded_end - first if windows.counts_padding else end - begin


def _steps(windows: Windows) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """The next pixel of every window as a place in the image, and whether the window has one."""
    (top, bottom, _), (left, right, _) = _axis(windows, 0), _axis(windows, 1)
    for down in range(0, max((bottom - top).max(), 1), windows.dilation[0]):
        for across in range(0, max((right - left).max(), 1), windows.dilation[1]):
            y, x = top[:, None] + down, left + across
            yield y * windows.input_size[1] + x, (y < bottom[:, None]) & (x < right)


def _averaged(sums: NDArray[Any], windows: Windows) -> NDArray[Any]:
    divisors = windows.divisor or np.outer(_axis(windows, 0)[2], _axis(windows, 1)[2])
    return np.asarray(sums / np.asarray(divisors, sums.dtype))


def _pixels(x: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    return np.take(x.reshape(*x.shape[:2], -1), places, axis=-1, mode="clip")


def maxima(x: NDArray[Any], windows: Windows) -> tuple[NDArray[Any], NDArray[Any]]:
    best = np.full((*x.shape[:2], *windows.pooled_size), -np.inf, x.dtype)
    indices = np.zeros(best.shape, np.int64) + next(_steps(windows))[0]
    for places, present in _steps(windows):
        values = _pixels(x, places)
        wins = ((values > best) | np.isnan(values)) & present
        best, indices = np.where(wins, values, best), np.where(wins, places, indices)
    return best, indices


def averages(x: NDArray[Any], windows: Windows) -> NDArray[Any]:
    terms = (np.where(present, _pixels(x, places), 0) for places, present in _steps(windows))
    return _averaged(sum(terms, next(terms)), windows)


def spread(
    gradient: NDArray[Any], indices: NDArray[Any] | None = None, *, windows: Windows
) -> NDArray[Any]:
    result = np.zeros((*gradient.shape[:2], *windows.input_size), gradient.dtype)
    planes = np.arange(0, result.size, result[0, 0].size).reshape(*gradient.shape[:2], 1, 1)
    shares = _averaged(gradient, windows) if indices is None else gradient
    for places, present in _steps(windows):
        chosen = np.broadcast_to(
            present if indices is None else present & (places == indices), shares.shape
        )
        np.add.at(result.reshape(-1), (planes + places)[chosen], shares[chosen])
    return result
