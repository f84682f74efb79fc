"""A float32 operand as float16 high and low parts. See shaders/matmul/halves.glsl."""

import math
from typing import NamedTuple

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.product import tiling
from grilly._ops.product.product_tuning import planner, tuning_of
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device

_RUN = 8
# Beyond that of the product itself.
_LAUNCHES = 8


class Halves(NamedTuple):
    parts: Array  # batches by padded outer axis by twice the padded depth
    largest: Array
    losses: Array


def padded(count: int, step: int = _RUN) -> int:
    return ceiling_divide(count, step) * step


@planner
def halves_gain(device: Device, a_shape: tuple[int, ...], columns: int) -> bool:
    """Whether the model finds a float32 product quicker from halves, their making included."""
    half = _dtypes.float16
    if not tiling.matrix_shape(device, half) or not tiling.candidates("halves", device, half):
        return False
    *batch_shape, rows, depth = a_shape
    sizes = math.prod(batch_shape), rows, columns
    plain = tiling.choose_split("matmul", device, _dtypes.float32, *sizes, depth)
    halved = tiling.choose_split("halves", device, half, *sizes, 2 * depth)
    # The operands are read twice and written once, and the result is read again.
    moved_bytes = 4 * sizes[0] * (3 * (rows + columns) * depth + halved.splits * rows * columns)
    tuning = tuning_of(device)
    extra = _LAUNCHES * tuning.summing_cycles + moved_bytes / tuning.summing_bytes_per_cycle
    return halved.cycles + extra < plain.cycles


def halve(x: Array) -> Halves:
    """Splits a stack of matrices whose last axis is the depth. The denser axis stays the denser."""
    *batch_shape, outer, depth = x.shape
    batches, block = math.prod(batch_shape), x.device.limits["matrix_depth"]
    along_depth = abs(x._strides[-1]) < abs(x._strides[-2])
    order = 1 if along_depth else -1
    source = x if along_depth else _views.transposed(x)
    depth_axis = x.ndim - (1 if along_depth else 2)
    largest = reduce_on_device("maximum", abs(source), (depth_axis,), x.shape[:-1], x.dtype)
    losses = _native.full(x.device._context, largest.shape, _dtypes.uint32, 0)
    lines, extent = (padded(outer), padded(depth, block))[::order]
    stored = (padded(outer), 2 * padded(depth, block))[::order]
    parts = _views.allocate(x, (*batch_shape, *stored), _dtypes.float16)
    kernel = shader(
        "matmul/halve.comp",
        FETCHED=x.dtype,
        HALF=parts.dtype,
        ALONG_DEPTH=along_depth,
        BLOCK=block,
    )
    kernel.launch_fused(
        workgroups_for(batches * lines * extent // 4),
        source,
        source.shape[-1] % 4 == 0,
        largest=largest,
        losses=losses,
        halves=parts,
        batches=batches,
        lines=source.shape[-2],
        extent=source.shape[-1],
        padded_lines=lines,
        padded_quads=extent // 4,
    )
    return Halves(parts if along_depth else _views.transposed(parts), largest, losses)
