"""The operators of object detectors."""

# mypy: warn-return-any=False

import math
from typing import Any, Literal

import grilly.array as xp
from grilly_nn._runtime._dtypes import int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.autograd._rules.indexing import index
from grilly_nn.onnx._operators.helpers import counting
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._operators.windows import windows_of
from grilly_nn.onnx._values import cast

# Boxes are settled this many ranks at a time, and classes together up to this many pairs of boxes.
_BLOCK, _MOST_PAIRS = 1024, 2**25


def _overlaps(first: xp.ndarray, second: xp.ndarray, limit: float) -> xp.ndarray:
    """For each pair of boxes (class, rank, 4), whether they overlap too much."""
    a, b = xp.unstack(first[:, :, None], axis=-1), xp.unstack(second[:, None], axis=-1)
    sides = [xp.minimum(a[at + 2], b[at + 2]) - xp.maximum(a[at], b[at]) for at in (0, 1)]
    shared = xp.maximum(sides[0], 0) * xp.maximum(sides[1], 0)
    union = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared
    return shared / xp.where(union > 0, union, 1) > limit


def _survivors(boxes: xp.ndarray, valid: xp.ndarray, limit: float, most: int) -> xp.ndarray:
    """The first `most` of each class that no survivor of a better rank overlaps too much."""
    kept = xp.zeros_like(valid)
    for start in range(0, valid.shape[1], _BLOCK):
        ranks = slice(start, start + _BLOCK)
        earlier = _overlaps(boxes[:, :start], boxes[:, ranks], limit) & kept[:, :start, None]
        found = free = valid[:, ranks] & ~xp.any(earlier, axis=1)
        beats = xp.triu(_overlaps(boxes[:, ranks], boxes[:, ranks], limit), k=1)
        # Each round settles at least one more rank, and most settle in the first few.
        while True:
            before, found = found, free & ~xp.any(beats & found[:, :, None], axis=1)
            if xp.all(found == before):
                break
        kept[:, ranks] = found
        if xp.all(xp.sum(kept, axis=1) >= most):
            break
    return kept & (xp.cumulative_sum(kept, axis=1, dtype=int64) <= most)


@operator("NonMaxSuppression")
def suppress(
    boxes: Tensor,
    scores: Tensor,
    most: int | None = None,
    overlap: float | None = None,
    threshold: float | None = None,
    *,
    center_point_box: Literal[0, 1],
) -> Tensor:
    first, second = boxes.array[..., :2], boxes.array[..., 2:]
    if center_point_box:
        first, second = first - second / 2, first + second / 2
    batches, classes, count = scores.shape
    rows = xp.reshape(scores.array, (batches * classes, count))
    valid = ~xp.isnan(rows) if threshold is None else rows > threshold
    count = int(xp.max(xp.sum(valid, axis=1))) if rows.size and most else 0
    if not count:
        return Tensor(xp.empty((0, 3), dtype=int64, device=rows.device))
    order = xp.argsort(rows, axis=1, descending=True, stable=True)[:, :count]
    valid = xp.take_along_axis(valid, order, axis=1)
    key = xp.arange(len(rows), device=rows.device)[:, None] // classes, order
    ranked = xp.concat([xp.minimum(first, second), xp.maximum(first, second)], axis=2)[key]
    together = max(_MOST_PAIRS // (count * min(count, _BLOCK)), 1)
    groups = [slice(at, at + together) for at in range(0, len(rows), together)]
    kept = [_survivors(ranked[it], valid[it], overlap or 0, most or 0) for it in groups]
    row, rank = xp.nonzero(xp.concat(kept))
    return Tensor(xp.stack([row // classes, row % classes, order[row, rank]], axis=1))


def _neighbours(places: Tensor, extent: int) -> list[tuple[Tensor, Tensor]]:
    """The pixels on either side of each place and their weights, which are zero outside."""
    before = ops.floor(places.detach())
    found = []
    for pixel, weight in (before, 1 - (places - before)), (before + 1, places - before):
        inside = (pixel >= 0) & (pixel < extent)
        found.append((cast(ops.where(inside, pixel, 0), int64), ops.where(inside, weight, 0)))
    return found


def _corners(x: Tensor, leading: Any, rows: Tensor, columns: Tensor) -> list[Tensor]:
    """The four terms of bilinear samples of (..., row, column, channel)."""
    return [
        index(x, (*leading, row, column)) * (by_row * by_column)[..., None]
        for row, by_row in _neighbours(rows, x.shape[-3])
        for column, by_column in _neighbours(columns, x.shape[-2])
    ]


@operator("RoiAlign")
def align_regions(
    x: Tensor,
    regions: Tensor,
    batches: Tensor,
    *,
    coordinate_transformation_mode: Literal[
        "half_pixel", "output_half_pixel"
    ] = "output_half_pixel",
    mode: Literal["avg", "max"],
    output_height: int,
    output_width: int,
    sampling_ratio: int,
    spatial_scale: float,
) -> Tensor:
    shape = len(regions), x.shape[1], output_height, output_width
    if not len(regions):
        return Tensor(xp.empty(shape, dtype=x.dtype, device=x.array.device))
    is_centred = coordinate_transformation_mode == "half_pixel"
    edges = (widened(regions.detach()) * spatial_scale - 0.5 * is_centred)[:, :, None, None]
    axes = []
    for at, bins, extent in (1, output_height, x.shape[2]), (0, output_width, x.shape[3]):
        size = edges[:, at + 2] - edges[:, at]
        step = (size if is_centred else size.clamp(min=1)) / bins
        count = ops.full_like(step, sampling_ratio) if sampling_ratio > 0 else step.ceil()
        taps = counting(sampling_ratio or max(int(count.max()), 1), x, 0, step.dtype)
        places = counting(bins, x, 1, step.dtype) * step + (taps + 0.5) * step / count.clamp(min=1)
        places = edges[:, at] + places
        # A sample within a pixel of the image is moved into it, and one further out is zero.
        is_near = (places >= -1) & (places <= extent)
        places = ops.where(is_near, places.clamp(0, extent - 1), -2)
        axes.append((places, taps < count))
    (rows, has_row), (columns, has_column) = axes
    # The axes are region, bin's row, bin's column, sample's row, sample's column and channel.
    taken = (has_row[:, :, None, :, None] & has_column[:, None, :, None, :])[..., None]
    grid = rows[:, :, None, :, None], columns[:, None, :, None, :]
    first, *others = _corners(x.permute(0, 2, 3, 1), [batches.reshape(-1, 1, 1, 1, 1)], *grid)
    counts = taken.sum((3, 4))
    if mode == "avg":
        result = ops.where(taken, sum(others, first), 0).sum((3, 4)) / counts.clamp(min=1)
    else:
        largest = ops.where(taken, ops.stack([first, *others]).amax(0), -math.inf).amax((3, 4))
        result = ops.where(counts > 0, largest, 0)
    return cast(result.permute(0, 3, 1, 2), x.dtype)


@operator("DeformConv", ignores="kernel_shape", trains="weight bias")
def convolve_deformed(
    x: Tensor,
    weight: Tensor,
    offsets: Tensor,
    bias: Tensor | None = None,
    mask: Tensor | None = None,
    *,
    dilations: list[int] | None = None,
    group: int,
    offset_group: int,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    if x.ndim != 4:
        raise NotImplementedError(f"only images can be deformed, not shape {x.shape}")
    windows = windows_of(x.shape[2:], weight.shape[2:], strides, dilations, pads)
    # The axes are batch, offsets' group, the kernel's two, the result's two and channel.
    shape = len(x), offset_group, *weight.shape[2:], *offsets.shape[2:]
    moves = widened(offsets).reshape(*shape[:4], 2, *shape[4:]).unbind(4)
    places = [
        move
        + (counting(it.taps, x, 3 - at) * it.dilation - it.before)
        + counting(shape[4 + at], x, 1 - at) * it.stride
        for at, (it, move) in enumerate(zip(windows, moves, strict=True))
    ]
    image = x.unflatten(1, (offset_group, -1)).permute(0, 1, 3, 4, 2)
    first, *others = _corners(
        image, [counting(len(x), x, 5), counting(offset_group, x, 4)], *places
    )
    samples = sum(others, first)
    samples = samples if mask is None else samples * mask.reshape(*shape, 1)
    samples = cast(samples, x.dtype).movedim(-1, 2).reshape(len(x), group, -1, shape[4] * shape[5])
    result = weight.reshape(group, len(weight) // group, -1) @ samples
    result = result.reshape(len(x), len(weight), *shape[4:])
    return result if bias is None else result + bias[:, None, None]
