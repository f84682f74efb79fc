"""Pooling of signals and images, and its gradients. None waits for the device."""

import operator
from typing import NamedTuple

from grilly._native import Array
from grilly._ops.layers.geometry import Windows
from grilly._ops.layers.pooling import averages, maxima, unpool
from grilly._runtime import _dtypes
from grilly.array._common._function import Operand, planned
from grilly.array.fused._images import (
    Sizes,
    as_images,
    count_spatial_axes,
    image_shape,
    like_input,
    pair_of,
)
from grilly.array.fused._operands import in_one_float


class Pooling(NamedTuple):
    """The windows of a pooling layer. The fields are PyTorch's arguments of the same names.

    Give either `kernel_size`, or `output_size` alone for adaptive windows. `dilation` is only for
    maxima, and the last two fields are only for averages.
    """

    kernel_size: Sizes | None = None
    stride: Sizes | None = None
    padding: Sizes = 0
    dilation: Sizes = 1
    ceil_mode: bool = False
    output_size: Sizes | None = None
    count_include_pad: bool = True
    divisor_override: int | None = None


Pooling.__module__ = "grilly.array.fused"


def _pooled_extent(size: int, span: int, stride: int, padding: int, ceil_mode: bool) -> int:
    last = (size + 2 * padding - span + (stride - 1 if ceil_mode else 0)) // stride
    # A window may run past the end, but must not start in the padding there.
    return last if ceil_mode and last * stride >= size + padding else last + 1


def _windows(name: str, shape: tuple[int, ...], pooling: Pooling, maximum: bool) -> Windows:
    axes = count_spatial_axes(name, shape)
    size = image_shape(shape)[2:]
    if min(size) < 1:
        raise ValueError(f"{name}: the spatial axes of {shape} must not be empty")
    if pooling.kernel_size is None or pooling.output_size is not None:
        if pooling.output_size is None or pooling != Pooling(output_size=pooling.output_size):
            raise ValueError(f"{name}: give kernel_size, or output_size alone, not {pooling}")
        return Windows(size, pair_of(name, "output_size", pooling.output_size, axes, 1))
    kernel_size = pair_of(name, "kernel_size", pooling.kernel_size, axes, 1)
    stride = pooling.kernel_size if pooling.stride is None else pooling.stride
    stride = pair_of(name, "stride", stride, axes, 1)
    padding = pair_of(name, "padding", pooling.padding, axes, 0)
    dilation = pair_of(name, "dilation", pooling.dilation, axes, 1)
    divisor = pooling.divisor_override
    if maximum and (divisor is not None or not pooling.count_include_pad):
        raise ValueError(f"{name}: count_include_pad and divisor_override are only for averages")
    if not maximum and dilation != (1, 1):
        raise ValueError(f"{name}: dilation is only for maxima")
    if divisor == 0:
        raise ValueError(f"{name}: divisor_override must not be zero")
    if any(2 * side > taps for side, taps in zip(padding, kernel_size, strict=True)):
        raise ValueError(
            f"{name}: padding {pooling.padding} is over half of kernel_size {pooling.kernel_size}"
        )
    pooled = tuple(
        _pooled_extent(extent, gap * (taps - 1) + 1, step, side, pooling.ceil_mode)
        for extent, taps, step, side, gap in zip(
            size, kernel_size, stride, padding, dilation, strict=True
        )
    )
    if min(pooled) < 1:
        raise ValueError(f"{name}: no window of {pooling} fits in an input of size {shape[2:]}")
    counting = operator.index(divisor or 0), bool(pooling.count_include_pad)
    return Windows(size, pooled, kernel_size, stride, padding, dilation, *counting)


@planned
def max_pool(x: Operand, pooling: Pooling) -> tuple[Array, Array]:
    """The maximum of each window, and its place in the flattened signal or image as int64.

    `x` is a batch by channels by one or two spatial axes. The first of equals wins, and NaN beats
    every number.

    >>> maxima, indices = fused.max_pool([[[1.0, 3.0, 2.0, 0.0]]], fused.Pooling(2))
    >>> maxima.tolist(), indices.tolist()
    ([[[3.0, 2.0]]], [[[1, 2]]])
    """
    (x,) = in_one_float("max_pool", x)
    values, indices = maxima(as_images(x), _windows("max_pool", x.shape, pooling, True))
    return like_input(values, x), like_input(indices, x)


@planned
def average_pool(x: Operand, pooling: Pooling) -> Array:
    """The average of each window. `x` is a batch by channels by one or two spatial axes."""
    (x,) = in_one_float("average_pool", x)
    windows = _windows("average_pool", x.shape, pooling, False)
    return like_input(averages(as_images(x), windows), x)


def _spread(
    name: str, gradient: Array, indices: Array | None, input_size: Sizes, pooling: Pooling
) -> Array:
    (gradient,) = in_one_float(name, gradient)
    axes = count_spatial_axes(name, gradient.shape)
    size = pair_of(name, "input_size", input_size, axes, 1)[-axes:]
    windows = _windows(name, (*gradient.shape[:2], *size), pooling, indices is not None)
    expected = (*gradient.shape[:2], *windows.pooled_size[-axes:])
    for given in (gradient, indices):
        if given is not None and given.shape != expected:
            raise ValueError(f"{name}: the pooled shape is {expected}, not {given.shape}")
    places = None if indices is None else as_images(indices)
    return like_input(unpool(as_images(gradient), places, windows), gradient)


@planned
def max_pool_backward(
    gradient: Operand, indices: Operand, input_size: Sizes, pooling: Pooling
) -> Array:
    """The gradient of `max_pool`, given its indices and the size of its input's spatial axes."""
    if indices.dtype != _dtypes.int64:
        raise TypeError(f"max_pool_backward: the indices must be int64, not {indices.dtype}")
    return _spread("max_pool_backward", gradient, indices, input_size, pooling)


@planned
def average_pool_backward(gradient: Operand, input_size: Sizes, pooling: Pooling) -> Array:
    """The gradient of `average_pool`, given the size of its input's spatial axes."""
    return _spread("average_pool_backward", gradient, None, input_size, pooling)
