"""Convolutions of images and their gradients, as matrix products whose operands are not stored.

Every array has four axes and one floating dtype, and none is empty.
"""

import math
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import ceiling_divide, workgroups_for
from grilly._native import Array
from grilly._ops.layers.geometry import Geometry
from grilly._ops.pieces import UNTILED_WORK, LongKernel, long_shader
from grilly._ops.product.matmul import pending_products
from grilly._ops.product.product_tuning import planner
from grilly._ops.product.tiling import choose_split, matrix_shape, sum_parts
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

# With this few filters in a group, a tile would be mostly padding.
_FEW_FILTERS = 4
_MOST_DIRECT_TERMS = 4096


class _Plan(NamedTuple):
    kernel: LongKernel
    workgroups: int
    stored_shape: tuple[int, ...]
    stored_dtype: DType
    arguments: dict[str, Any]
    packed_shape: tuple[int, ...] | None = None  # of the weights


def _run_length(device: Device, dtype: DType) -> int:
    return 8 if matrix_shape(device, dtype) else 4


def _padded(count: int, run: int) -> int:
    return ceiling_divide(count, run) * run


def _source_arguments(geometry: Geometry, x_shape: tuple[int, ...], filters: int) -> dict[str, Any]:
    return {
        "x_size": x_shape[2:],
        "stride": geometry.stride,
        "padding": geometry.padding,
        "dilation": geometry.dilation,
        "channels": x_shape[1] // geometry.groups,
        "filters": filters,
        "groups": geometry.groups,
    }


@planner
def _plan_convolution(
    device: Device,
    dtype: DType,
    geometry: Geometry,
    x_shape: tuple[int, ...],
    shape: tuple[int, ...],
    transposed: bool,
) -> _Plan:
    kernel_size, stride, _, dilation, groups = geometry
    images, channels, filters = shape[0], x_shape[1] // groups, shape[1] // groups
    phases = stride if transposed else (1, 1)
    spacing = [count // math.gcd(count, step) for count, step in zip(phases, dilation, strict=True)]
    most_taps = list(map(ceiling_divide, kernel_size, spacing))
    arguments = _source_arguments(geometry, x_shape, filters)
    arguments |= {"kernel_size": kernel_size, "tap_spacing": spacing, "images": images}
    terms = channels * math.prod(most_taps)
    if filters <= _FEW_FILTERS and terms <= _MOST_DIRECT_TERMS:
        arguments["result_shape"] = (groups, filters, *shape[2:])
        work = UNTILED_WORK * terms * math.prod(shape)
        kernel = long_shader("convolution/direct.comp", work, T=dtype, TRANSPOSED=transposed)
        return _Plan(kernel, workgroups_for(math.prod(shape)), shape, dtype, arguments)

    run = _run_length(device, dtype)
    padded_channels = _padded(channels, run)
    phase_size = list(map(ceiling_divide, shape[2:], phases))
    pixels, depth = images * math.prod(phase_size), math.prod(most_taps) * padded_channels
    batches = groups * math.prod(phases)
    split = choose_split("convolution", device, dtype, batches, filters, pixels, depth)
    stores_quads = phases == (1, 1) and math.prod(shape[2:]) % 4 == 0
    kernel = long_shader(
        "convolution/tiled.comp",
        split.work,
        split.invocations,
        TRANSPOSED=transposed,
        WHOLE_RUNS=channels == padded_channels,
        C_VECTOR=stores_quads and bool(split.choices["COOPERATIVE"]),
        **split.choices,
    )
    arguments |= split.arguments | {
        "result_size": shape[2:],
        "splits": split.splits,
        "phase_size": phase_size,
        "padded_channels": padded_channels,
        "taps_across": (most_taps[1], max(most_taps[1] - 1, 1)),
    }
    stored_shape = shape if split.splits == 1 else (split.splits, *shape)
    packed_shape = (groups, *kernel_size, padded_channels, _padded(filters, run))
    return _Plan(
        kernel, split.workgroups, stored_shape, split.choices["C"], arguments, packed_shape
    )


def _packed(by_filters: Array, shape: tuple[int, ...]) -> Array:
    by_taps = _views.permuted(by_filters, (0, 3, 4, 2, 1))
    if by_taps.shape == shape:
        return _native.convert(by_taps, by_taps.dtype)
    packed = _native.full(by_taps.device._context, shape, by_taps.dtype, 0)
    packed[..., : by_taps.shape[3], : by_taps.shape[4]] = by_taps
    return packed


def convolve(
    x: Array,
    weight: Array,
    bias: Array | None,
    shape: tuple[int, ...],
    geometry: Geometry,
    transposed: bool,
) -> Array:
    """The convolution, or if `transposed` its input gradient for the gradient `x`."""
    plan = _plan_convolution(x.device, x.dtype, geometry, x.shape, shape, transposed)
    outputs, inputs, *kernel_size = weight.shape
    output_stride, input_stride, *tap_strides = weight._strides
    outputs //= geometry.groups
    sides = [(outputs, output_stride), (inputs, input_stride)][:: -1 if transposed else 1]
    strides = (outputs * output_stride, sides[0][1], sides[1][1], *tap_strides)
    weight = _native.view(
        weight, (geometry.groups, sides[0][0], sides[1][0], *kernel_size), strides
    )
    if plan.packed_shape is None:
        weights: dict[str, Any] = {"weight": weight, "weight_strides": strides}
    else:
        weights = {"weight": _packed(weight, plan.packed_shape)}
    c = _views.allocate(x, plan.stored_shape, plan.stored_dtype)
    plan.kernel.launch(
        plan.workgroups, x=x, x_strides=x._strides, bias=bias, c=c, **weights, **plan.arguments
    )
    return c if c.ndim == 4 else sum_parts(c, x.dtype)


@planner
def _plan_weight_gradient(
    device: Device,
    dtype: DType,
    geometry: Geometry,
    x_shape: tuple[int, ...],
    gradient_shape: tuple[int, ...],
) -> _Plan:
    kernel_size, groups = geometry.kernel_size, geometry.groups
    channels, filters = x_shape[1] // groups, gradient_shape[1] // groups
    run = _run_length(device, dtype)
    padded_channels = _padded(channels, run)
    columns = math.prod(kernel_size) * padded_channels
    depth = gradient_shape[0] * math.prod(gradient_shape[2:])
    split = choose_split("convolution", device, dtype, groups, filters, columns, depth)
    kernel = long_shader(
        "convolution/weight_gradient.comp",
        split.work,
        split.invocations,
        WHOLE_RUNS=channels == padded_channels and filters % run == 0,
        **split.choices,
    )
    arguments = _source_arguments(geometry, x_shape, filters) | split.arguments
    arguments |= {
        "columns": columns,
        "depth": depth,
        "gradient_size": gradient_shape[2:],
        "padded_channels": padded_channels,
        "taps_across": kernel_size[1],
    }
    stored_shape = (split.splits, gradient_shape[1], *kernel_size, padded_channels)
    return _Plan(kernel, split.workgroups, stored_shape, split.choices["C"], arguments)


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


def weight_gradient(gradient: Array, x: Array, geometry: Geometry) -> Array:
    if gradient.shape[1] <= _FEW_FILTERS * geometry.groups:
        return _reduced_weight_gradient(gradient, x, geometry)
    plan = _plan_weight_gradient(x.device, x.dtype, geometry, x.shape, gradient.shape)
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
    by_taps = sum_parts(c[..., : x.shape[1] // geometry.groups], c.dtype)
    return _native.convert(_views.permuted(by_taps, (0, 3, 1, 2)), x.dtype)
