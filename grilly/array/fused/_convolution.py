"""Convolution of signals and images, and its two gradients. None waits for the device."""

import operator
from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.layers.convolution import convolve
from grilly._ops.layers.convolution_weights import weight_gradient
from grilly._ops.layers.geometry import Geometry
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


def _check(
    name: str,
    x_shape: tuple[int, ...],
    weight_shape: tuple[int, ...],
    gradient_shape: tuple[int, ...] | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    groups: int,
) -> tuple[Geometry, tuple[int, ...]]:
    """The geometry of a convolution of these shapes, and the shape of its result as images."""
    axes = count_spatial_axes(name, x_shape)
    if len(weight_shape) != len(x_shape):
        raise ValueError(f"{name}: weights of shape {weight_shape} do not suit input {x_shape}")
    if operator.index(groups) < 1 or weight_shape[0] % groups:
        raise ValueError(f"{name}: {weight_shape[0]} filters cannot form {groups} groups")
    if x_shape[1] != groups * weight_shape[1]:
        raise ValueError(
            f"{name}: with groups={groups}, weights of shape {weight_shape} need"
            f" {groups * weight_shape[1]} channels, but the input has shape {x_shape}"
        )
    geometry = Geometry(
        pair_of(name, "the kernel's size", weight_shape[2:], axes, 1),
        pair_of(name, "stride", stride, axes, 1),
        pair_of(name, "padding", padding, axes, 0),
        pair_of(name, "dilation", dilation, axes, 1),
        operator.index(groups),
    )
    size = [
        (extent + 2 * side - gap * (taps - 1) - 1) // step + 1
        for extent, taps, step, side, gap in zip(
            image_shape(x_shape)[2:], *geometry[:4], strict=True
        )
    ]
    if min(size) < 1 or min(x_shape[2:]) < 1:
        raise ValueError(
            f"{name}: a kernel of size {weight_shape[2:]} with dilation {dilation} does not fit"
            f" in an input of size {x_shape[2:]} with padding {padding}"
        )
    expected = (x_shape[0], weight_shape[0], *size[-axes:])
    if gradient_shape not in (None, expected):
        raise ValueError(f"{name}: the gradient must have shape {expected}, not {gradient_shape}")
    return geometry, image_shape(expected)


def _convolve(
    name: str, operands: list[Any], shape: tuple[int, ...], geometry: Geometry, transposed: bool
) -> Array:
    x, weight = as_images(operands[0]), as_images(operands[1])
    bias = operands[2]
    if bias is not None and bias.shape != shape[1:2]:
        raise ValueError(f"{name}: the bias must have shape {shape[1:2]}, not {bias.shape}")
    if x.size and weight.size:
        return like_input(convolve(x, weight, bias, shape, geometry, transposed), operands[0])
    result = _native.full(x.device._context, shape, x.dtype, 0)
    return like_input(result if bias is None else result + bias[:, None, None], operands[0])


@planned
def convolution(
    x: Operand,
    weight: Operand,
    bias: Operand | None = None,
    *,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """A convolution layer, as PyTorch's `conv1d` and `conv2d`: the filters are not flipped.

    `x` is a batch by channels by one or two spatial axes, and `weight` is filters by the channels
    of a group by the kernel's size. `padding` adds that many zeros to each side.

    >>> fused.convolution([[[1.0, 2.0, 4.0]]], [[[-1.0, 1.0]]]).tolist()
    [[[1.0, 2.0]]]
    """
    name = "convolution"
    operands = in_one_float(name, x, weight, bias)
    geometry, shape = _check(
        name, operands[0].shape, operands[1].shape, None, stride, padding, dilation, groups
    )
    return _convolve(name, operands, shape, geometry, transposed=False)


@planned
def convolution_input_gradient(
    gradient: Operand,
    weight: Operand,
    input_size: Sizes,
    bias: Operand | None = None,
    *,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """The gradient of `convolution` for an input whose spatial axes have `input_size`.

    This is also the transposed convolution, for which `bias` is added to the result's channels.
    """
    name = "convolution_input_gradient"
    operands = in_one_float(name, gradient, weight, bias)
    gradient_shape, weight_shape = operands[0].shape, operands[1].shape
    axes = count_spatial_axes(name, gradient_shape)
    count_spatial_axes(name, weight_shape)
    size = pair_of(name, "the input's size", input_size, axes, 1)[-axes:]
    shape = (gradient_shape[0], weight_shape[1] * groups, *size)
    geometry, _ = _check(
        name, shape, weight_shape, gradient_shape, stride, padding, dilation, groups
    )
    return _convolve(name, operands, image_shape(shape), geometry, transposed=True)


@planned
def convolution_weight_gradient(
    gradient: Operand,
    x: Operand,
    kernel_size: Sizes,
    *,
    stride: Sizes = 1,
    padding: Sizes = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Array:
    """The gradient of `convolution` for its weights. It repeats bit for bit on one device."""
    name = "convolution_weight_gradient"
    gradient, x = in_one_float(name, gradient, x)
    axes = count_spatial_axes(name, x.shape)
    count_spatial_axes(name, gradient.shape)
    size = pair_of(name, "kernel_size", kernel_size, axes, 1)[-axes:]
    shape = (gradient.shape[1], x.shape[1] // max(groups, 1), *size)
    geometry, _ = _check(name, x.shape, shape, gradient.shape, stride, padding, dilation, groups)
    if gradient.size == 0 or x.size == 0:
        return _native.full(x.device._context, shape, x.dtype, 0)
    return like_input(weight_gradient(as_images(gradient), as_images(x), geometry), x)
