"""The gradient of a convolution for its weights; see convolution.py."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.layers.convolution import (
    FEW_FILTERS,
    Plan,
    grouped,
    is_pointwise,
    padded_on_host,
    source_arguments,
    taps,
)
from grilly._ops.layers.convolution_runs import readable, run_length, table_for, whole_runs
from grilly._ops.layers.geometry import Geometry
from grilly._ops.pieces import long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product.matmul import pending_products
from grilly._ops.product.product_tuning import planner
from grilly._ops.product.tiling import choose_split, matrix_shape, sum_parts
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType


def _rule(gradient: Array, x: Array, geometry: Geometry) -> Outline:
    """From the gradient of the convolution of `x`. Neither may be empty."""
    shape = (gradient.shape[1], x.shape[1] // geometry.groups, *geometry.kernel_size)
    return Outline(Result(shape, x.dtype), steps=gradient.size * math.prod(shape[1:]))


def _on_host(gradient: NDArray[Any], x: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    gradient, x = steps.widened_on_host(gradient), steps.widened_on_host(x)
    padded, by_groups = padded_on_host(x, geometry), grouped(gradient, geometry.groups)
    by_taps = [
        by_groups @ grouped(padded[window], geometry.groups).mT
        for _, window in taps(geometry, gradient.shape[2:])
    ]
    return np.stack(by_taps, axis=-1).reshape(gradient.shape[1], -1, *geometry.kernel_size)


@planner
def _plan_weight_gradient(
    device: Device,
    dtype: DType,
    geometry: Geometry,
    x_shape: tuple[int, ...],
    gradient_shape: tuple[int, ...],
    x_reading: int,
    gradient_reading: int,
) -> Plan:
    kernel_size, groups = geometry.kernel_size, geometry.groups
    channels, filters = x_shape[1] // groups, gradient_shape[1] // groups
    run = run_length(device, dtype)
    padded_channels = whole_runs(channels, run)
    columns = math.prod(kernel_size) * padded_channels
    depth = gradient_shape[0] * math.prod(gradient_shape[2:])
    table = table_for(device, dtype, x_reading, gradient_reading)
    split = choose_split(table, device, dtype, groups, filters, columns, depth)
    kernel = long_shader(
        "convolution/weight_gradient.comp",
        split.work,
        split.invocations,
        WHOLE_RUNS=channels == padded_channels and filters % run == 0,
        X_READING=x_reading,
        GRADIENT_READING=gradient_reading,
        **split.choices,
    )
    arguments = source_arguments(geometry, x_shape, filters) | split.arguments
    arguments |= {
        "columns": columns,
        "depth": depth,
        "gradient_size": gradient_shape[2:],
        "plane": math.prod(gradient_shape[2:]),
        "padded_channels": padded_channels,
        "taps_across": kernel_size[1],
    }
    stored_shape = (split.splits, gradient_shape[1], *kernel_size, padded_channels)
    return Plan(kernel, split.workgroups, stored_shape, split.choices["C"], arguments)


def _reduced_weight_gradient(gradient: Array, x: Array, geometry: Geometry) -> Array:
    """Sums pending products of the gradient with a view of the padded images' windows."""
    kernel_size, stride, (top, left), dilation, groups = geometry
    images, channels, height, width = x.shape
    if top or left:
        padded_shape = (images, channels, height + 2 * top, width + 2 * left)
        padded = _native.full(x.device._context, padded_shape, x.dtype, 0)
        padded[:, :, top : top + height, left : left + width] = x
        x = padded
    channels //= groups
    image_step, channel_step, y_step, x_step = x._strides
    tap_steps = y_step * dilation[0], x_step * dilation[1]
    pixel_steps = image_step, y_step * stride[0], x_step * stride[1]
    pixels = (images, *gradient.shape[2:])
    windows = _native.view(
        x,
        (groups, 1, channels, *kernel_size, *pixels),
        (channels * channel_step, 0, channel_step, *tap_steps, *pixel_steps),
        writable=False,
    )
    by_filters = _views.reshaped(
        _views.permuted(gradient, (1, 0, 2, 3)),
        (groups, gradient.shape[1] // groups, 1, 1, 1, *pixels),
    )
    shape = (gradient.shape[1], channels, *kernel_size)
    return reduce_on_device("add", pending_products(by_filters, windows), (5, 6, 7), shape, x.dtype)


def _on_device(gradient: Array, x: Array, geometry: Geometry) -> Array:
    if gradient.shape[1] <= FEW_FILTERS * geometry.groups:
        return _reduced_weight_gradient(gradient, x, geometry)
    shapes, channels = (x.shape, gradient.shape), x.shape[1] // geometry.groups
    products = gradient.size * channels * math.prod(geometry.kernel_size)
    # Pixels lie along the depth here, which only matrix units can take in runs.
    has_units = matrix_shape(x.device, x.dtype) is not None
    is_in_step = is_pointwise(geometry) and max(geometry.stride) == 1
    x, x_reading = readable(x, geometry.groups, products, has_units and is_in_step)
    gradient, reading = readable(gradient, geometry.groups, products, has_units)
    plan = _plan_weight_gradient(x.device, x.dtype, geometry, *shapes, x_reading, reading)
    c = _views.allocate(x, plan.stored_shape, plan.stored_dtype)
    plan.kernel.launch(
        plan.workgroups,
        x=x,
        x_strides=x._strides,
        gradient=gradient,
        gradient_strides=gradient._strides,
        c=c,
        **plan.arguments,
    )
    by_taps = sum_parts(c[..., :channels], c.dtype)
    return _native.convert(_views.permuted(by_taps, (0, 3, 1, 2)), x.dtype)


weight_gradient = primitive("convolution_weight_gradient", _rule, host=_on_host, device=_on_device)
