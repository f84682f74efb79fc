"""The convolution of images and its transpose.

A device computes them as matrix products whose operands are not stored, and the host as one product
for each tap of the kernel.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array, Kernel
from grilly._ops.layers import steps
from grilly._ops.layers.convolution_runs import (
    GATHERED_CHANNELS,
    PIXELS,
    padded_copy,
    readable,
    run_length,
    table_for,
    whole_runs,
)
from grilly._ops.layers.geometry import Geometry
from grilly._ops.pieces import UNTILED_WORK, long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product.product_tuning import planner
from grilly._ops.product.tiling import choose_split, sum_parts
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

# With this few filters in a group, a tile would be mostly padding.
FEW_FILTERS = 4
_MOST_DIRECT_TERMS = 4096


def _rule(
    x: Array,
    weight: Array,
    bias: Array | None,
    shape: tuple[int, ...],
    geometry: Geometry,
    transposed: bool,
) -> Outline:
    """The convolution, or if `transposed` its input gradient for the gradient `x`, plus the bias.

    The result has `shape`. The operands have one floating dtype, and none is empty.
    """
    return Outline(Result(shape, x.dtype), steps=x.size * weight.size // x.shape[1])


def padded_on_host(x: NDArray[Any], geometry: Geometry) -> NDArray[Any]:
    return np.pad(x, [(0, 0), (0, 0), *((side, side) for side in geometry.padding)])


def taps(geometry: Geometry, size: tuple[int, ...]) -> Iterator[tuple[Any, Any]]:
    """For each tap, its index in the weights and that of the padded pixels which it multiplies."""
    for tap in itertools.product(*map(range, geometry.kernel_size)):
        axes = zip(tap, geometry.dilation, geometry.stride, size, strict=True)
        window = [slice(at * gap, at * gap + count * step, step) for at, gap, step, count in axes]
        yield (..., *tap), (..., *window)


def grouped(x: NDArray[Any], groups: int) -> NDArray[Any]:
    """Groups by channels by the pixels of all images."""
    return x.swapaxes(0, 1).reshape(groups, x.shape[1] // groups, -1)


def _ungrouped(x: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return x.reshape(-1, shape[0], *shape[2:]).swapaxes(0, 1)


def _sum_of_taps(
    x: NDArray[Any],
    weight: NDArray[Any],
    shape: tuple[int, ...],
    geometry: Geometry,
    transposed: bool,
) -> NDArray[Any]:
    groups = geometry.groups
    weight = weight.reshape(groups, -1, *weight.shape[1:])
    if not transposed:
        padded = padded_on_host(x, geometry)
        products = (
            np.ascontiguousarray(weight[tap]) @ grouped(padded[window], groups)
            for tap, window in taps(geometry, shape[2:])
        )
        return _ungrouped(sum(products, next(products)), shape)
    padded, gradient = padded_on_host(np.zeros(shape, x.dtype), geometry), grouped(x, groups)
    for tap, window in taps(geometry, x.shape[2:]):
        padded[window] += _ungrouped(np.ascontiguousarray(weight[tap]).mT @ gradient, x.shape)
    top, left = geometry.padding
    return padded[..., top : top + shape[2], left : left + shape[3]]


def _on_host(
    x: NDArray[Any], weight: NDArray[Any], bias: NDArray[Any] | None, *options: Any
) -> Any:
    sums = _sum_of_taps(steps.widened_on_host(x), steps.widened_on_host(weight), *options)
    return sums if bias is None else sums + steps.widened_on_host(bias)[:, None, None]


class Plan(NamedTuple):
    kernel: Kernel
    workgroups: int
    stored_shape: tuple[int, ...]
    stored_dtype: DType
    arguments: dict[str, Any]
    packed_shape: tuple[int, ...] | None = None  # of the weights


def source_arguments(geometry: Geometry, x_shape: tuple[int, ...], filters: int) -> dict[str, Any]:
    return {
        "x_size": x_shape[2:],
        "stride": geometry.stride,
        "padding": geometry.padding,
        "dilation": geometry.dilation,
        "channels": x_shape[1] // geometry.groups,
        "filters": filters,
        "groups": geometry.groups,
    }


def is_pointwise(geometry: Geometry) -> bool:
    return tuple(geometry.kernel_size) == (1, 1) and not any(geometry.padding)


@planner
def _plan_convolution(
    device: Device,
    dtype: DType,
    geometry: Geometry,
    x_shape: tuple[int, ...],
    shape: tuple[int, ...],
    transposed: bool,
    reading: int,
) -> Plan:
    kernel_size, stride, _, dilation, groups = geometry
    images, channels, filters = shape[0], x_shape[1] // groups, shape[1] // groups
    phases = stride if transposed else (1, 1)
    spacing = [count // math.gcd(count, step) for count, step in zip(phases, dilation, strict=True)]
    most_taps = list(map(ceiling_divide, kernel_size, spacing))
    arguments = source_arguments(geometry, x_shape, filters)
    arguments |= {"kernel_size": kernel_size, "tap_spacing": spacing, "images": images}
    arguments["plane"] = math.prod(x_shape[2:])
    terms = channels * math.prod(most_taps)
    if filters <= FEW_FILTERS and terms <= _MOST_DIRECT_TERMS:
        arguments["result_shape"] = (groups, filters, *shape[2:])
        work = work_in(dtype, UNTILED_WORK * terms * math.prod(shape))
        kernel = long_shader("convolution/direct.comp", work, T=dtype, TRANSPOSED=transposed)
        return Plan(kernel, workgroups_for(math.prod(shape)), shape, dtype, arguments)

    run = run_length(device, dtype)
    padded_channels = whole_runs(channels, run)
    phase_size = list(map(ceiling_divide, shape[2:], phases))
    pixels, depth = images * math.prod(phase_size), math.prod(most_taps) * padded_channels
    batches = groups * math.prod(phases)
    table = table_for(device, dtype, reading)
    split = choose_split(table, device, dtype, batches, filters, pixels, depth)
    stores_quads = phases == (1, 1) and math.prod(shape[2:]) % 4 == 0
    kernel = long_shader(
        "convolution/tiled.comp",
        split.work,
        split.invocations,
        TRANSPOSED=transposed,
        WHOLE_RUNS=channels == padded_channels,
        X_READING=reading,
        C_VECTOR=stores_quads and (reading == PIXELS or bool(split.choices["COOPERATIVE"])),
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
    packed_shape = (groups, *kernel_size, padded_channels, whole_runs(filters, run))
    return Plan(kernel, split.workgroups, stored_shape, split.choices["C"], arguments, packed_shape)


def _on_device(
    x: Array,
    weight: Array,
    bias: Array | None,
    shape: tuple[int, ...],
    geometry: Geometry,
    transposed: bool,
) -> Array:
    bias = None if bias is None else _views.contiguous(bias)
    source, reading = x, GATHERED_CHANNELS
    if shape[1] > FEW_FILTERS * geometry.groups:
        phases = geometry.stride if transposed else (1, 1)
        phase_size = tuple(map(ceiling_divide, shape[2:], phases))
        is_in_step = phase_size == x.shape[2:] and (transposed or max(geometry.stride) == 1)
        products = shape[0] * math.prod((x.shape if transposed else shape)[2:]) * weight.size
        source, reading = readable(
            x, geometry.groups, products, is_pointwise(geometry) and is_in_step
        )
    plan = _plan_convolution(x.device, x.dtype, geometry, x.shape, shape, transposed, reading)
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
        weights = {
            "weight": padded_copy(_views.permuted(weight, (0, 3, 4, 2, 1)), plan.packed_shape)
        }
    c = _views.allocate(x, plan.stored_shape, plan.stored_dtype)
    plan.kernel.launch(
        plan.workgroups,
        x=source,
        x_strides=source._strides,
        bias=bias,
        c=c,
        **weights,
        **plan.arguments,
    )
    return c if c.ndim == 4 else sum_parts(c, x.dtype)


convolve = primitive("convolve", _rule, host=_on_host, device=_on_device)
