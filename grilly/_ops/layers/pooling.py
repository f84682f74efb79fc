"""Maxima and averages over windows of images, and their gradients.

The host takes one step for each place in a window.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.layers import steps
from grilly._ops.layers.geometry import Windows
from grilly._ops.pieces import UNTILED_WORK, long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views

# One invocation walks a whole window, so a global one of more pixels is a reduction instead.
_MOST_WALKED_PIXELS = 1 << 14
_LARGEST_INDEX = 2**63 - 1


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


def _places(windows: Windows) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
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


def _reach(windows: Windows) -> int:
    """A bound on the positions that windows.glsl computes. They run past the image's end."""
    reach = max(windows.input_size) + 2 * max(windows.padding) + max(windows.stride)
    scaled = max(windows.input_size) * (max(windows.pooled_size) + 1) if windows.adaptive else 0
    if max(reach, scaled) > _LARGEST_INDEX:
        raise ValueError(f"the positions of pooling windows must fit 64 bits, unlike {windows}")
    return reach


def _is_large_and_global(windows: Windows) -> bool:
    size = windows.input_size
    covers = windows.adaptive or (windows.kernel_size == size and not any(windows.padding))
    return covers and windows.pooled_size == (1, 1) and math.prod(size) > _MOST_WALKED_PIXELS


def _global_maxima(x: Array) -> tuple[Array, Array]:
    shape, pixels = (*x.shape[:2], 1, 1), x.shape[2] * x.shape[3]
    first, from_end = (
        reduce_on_device("maximum", images, (2, 3), shape, x.dtype, finds_position=True)
        for images in (x, x[:, :, ::-1, ::-1])
    )
    largest = reduce_on_device("maximum", x, (2, 3), shape, x.dtype)
    return largest, OPERATIONS["where"](largest != largest, pixels - 1 - from_end, first)


def _global_averages(x: Array, divisor: int) -> Array:
    sums = reduce_on_device(
        "add", x, (2, 3), (*x.shape[:2], 1, 1), _dtypes.computing_dtype(x.dtype)
    )
    return _native.convert(sums / (divisor or x.shape[2] * x.shape[3]), x.dtype)


def _launch(
    path: str,
    source: Array,
    size: tuple[int, ...],
    windows: Windows,
    found_indices: Array | None,
    indices: Array | None,
) -> Array:
    result = _views.allocate(source, (*source.shape[:2], *size), source.dtype)
    maximum = found_indices is not None or indices is not None
    pooled_count = math.prod((*source.shape[:2], *windows.pooled_size))
    long_shader(
        path,
        work_in(source.dtype, UNTILED_WORK * pooled_count * math.prod(windows.kernel_size)),
        T=source.dtype,
        PLACE=_dtypes.int64,
        MAXIMUM=maximum,
        ADAPTIVE=windows.adaptive,
    ).launch(
        workgroups_for(result.size),
        source=source,
        result=result,
        found_indices=found_indices,
        indices=indices,
        source_strides=source._strides,
        result_shape=result.shape[1:],
        images=source.shape[0],
        reach=_reach(windows),
        **windows._asdict(),
    )
    return result


def _maxima_rule(x: Array, windows: Windows) -> Outline:
    """The maximum of each window, and its place in the flattened image."""
    shape = (*x.shape[:2], *windows.pooled_size)
    return Outline((Result(shape, x.dtype), Result(shape, _dtypes.int64)))


def _maxima_on_host(x: NDArray[Any], windows: Windows) -> tuple[NDArray[Any], NDArray[Any]]:
    x = steps.widened_on_host(x)
    best = np.full((*x.shape[:2], *windows.pooled_size), -np.inf, x.dtype)
    indices = np.zeros(best.shape, np.int64) + next(_places(windows))[0]
    for places, present in _places(windows):
        values = _pixels(x, places)
        wins = ((values > best) | np.isnan(values)) & present
        best, indices = np.where(wins, values, best), np.where(wins, places, indices)
    return best, indices


def _maxima_on_device(x: Array, windows: Windows) -> tuple[Array, Array]:
    if _is_large_and_global(windows):
        return _global_maxima(x)
    indices = _views.allocate(x, (*x.shape[:2], *windows.pooled_size), _dtypes.int64)
    return _launch("pooling/forward.comp", x, windows.pooled_size, windows, indices, None), indices


maxima = primitive("max_pool", _maxima_rule, host=_maxima_on_host, device=_maxima_on_device)


def _averages_rule(x: Array, windows: Windows) -> Outline:
    """The average of each window."""
    return Outline(Result((*x.shape[:2], *windows.pooled_size), x.dtype))


def _averages_on_host(x: NDArray[Any], windows: Windows) -> NDArray[Any]:
    x = steps.widened_on_host(x)
    terms = (np.where(present, _pixels(x, places), 0) for places, present in _places(windows))
    return _averaged(sum(terms, next(terms)), windows)


def _averages_on_device(x: Array, windows: Windows) -> Array:
    if _is_large_and_global(windows):
        return _global_averages(x, windows.divisor)
    return _launch("pooling/forward.comp", x, windows.pooled_size, windows, None, None)


averages = primitive(
    "average_pool", _averages_rule, host=_averages_on_host, device=_averages_on_device
)


def _unpool_rule(gradient: Array, indices: Array | None, windows: Windows) -> Outline:
    """The gradient of `maxima` if there are indices, else that of `averages`."""
    return Outline(Result((*gradient.shape[:2], *windows.input_size), gradient.dtype))


def _unpool_on_host(
    gradient: NDArray[Any], indices: NDArray[Any] | None, windows: Windows
) -> NDArray[Any]:
    gradient = steps.widened_on_host(gradient)
    result = np.zeros((*gradient.shape[:2], *windows.input_size), gradient.dtype)
    planes = np.arange(0, result.size, result[0, 0].size).reshape(*gradient.shape[:2], 1, 1)
    shares = _averaged(gradient, windows) if indices is None else gradient
    for places, present in _places(windows):
        chosen = np.broadcast_to(
            present if indices is None else present & (places == indices), shares.shape
        )
        np.add.at(result.reshape(-1), (planes + places)[chosen], shares[chosen])
    return result


def _unpool_on_device(gradient: Array, indices: Array | None, windows: Windows) -> Array:
    indices = None if indices is None else _views.contiguous(indices)
    return _launch("pooling/backward.comp", gradient, windows.input_size, windows, None, indices)


unpool = primitive("unpool", _unpool_rule, host=_unpool_on_host, device=_unpool_on_device)
