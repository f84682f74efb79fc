"""Convolutions in NumPy, which has none for images: one matrix product for each tap."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._ops.layers.geometry import Geometry


def _padded(x: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    return np.pad(x, [(0, 0), (0, 0), *((side, side) for side in geometry.padding)])


def _taps(geometry: Geometry, size: tuple[int, ...]) -> Iterator[tuple[Any, Any]]:
    """For each tap, its index in the weights and that of the padded pixels which it multiplies."""
    for tap in itertools.product(*map(range, geometry.kernel_size)):
        axes = zip(tap, geometry.dilation, geometry.stride, size, strict=True)
        window = [slice(at * gap, at * gap + count * step, step) for at, gap, step, count in axes]
        yield (..., *tap), (..., *window)


def _grouped(x: NDArray[Any], groups: int) -> NDArray[Any]:
    """Groups by channels by the pixels of all images."""
    return x.swapaxes(0, 1).reshape(groups, x.shape[1] // groups, -1)


def _ungrouped(x: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return x.reshape(-1, shape[0], *shape[2:]).swapaxes(0, 1)


def convolve(
    x: NDArray[Any],
    weight: NDArray[Any],
    shape: tuple[int, ...],
    geometry: Geometry,
    transposed: bool,
) -> NDArray[Any]:
    groups = geometry.groups
    weight = weight.reshape(groups, -1, *weight.shape[1:])
    if not transposed:
        padded = _padded(x, geometry)
        products = (
            np.ascontiguousarray(weight[tap]) @ _grouped(padded[window], groups)
            for tap, window in _taps(geometry, shape[2:])
        )
        return _ungrouped(sum(products, next(products)), shape)
    padded, gradient = _padded(np.zeros(shape, x.dtype), geometry), _grouped(x, groups)
    for tap, window in _taps(geometry, x.shape[2:]):
        padded[window] += _ungrouped(np.ascontiguousarray(weight[tap]).mT @ gradient, x.shape)
    top, left = geometry.padding
    return padded[..., top : top + shape[2], left : left + shape[3]]


def weight_gradient(gradient: NDArray[Any], x: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    padded, grouped = _padded(x, geometry), _grouped(gradient, geometry.groups)
    by_taps = [
        grouped @ _grouped(padded[window], geometry.groups).mT
        for _, window in _taps(geometry, gradient.shape[2:])
    ]
    return np.stack(by_taps, axis=-1).reshape(gradient.shape[1], -1, *geometry.kernel_size)
