"""Operators that measure, make and rearrange tensors."""

# mypy: warn-return-any=False

import math
from typing import Any, Literal

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import HALVES, DType, float32, int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._rules.indexing import index
from grilly_nn.onnx._operators.helpers import axis_of, part
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Known, Value, as_number, cast


@operator("Shape", measures=True)
def shape_of(shape: Value, *, start: int = 0, end: int | None = None) -> Known:
    return Known.of(shape[start:end], int64)


@operator("Size", measures=True)
def size_of(shape: Value) -> Known:
    return Known.of(math.prod(shape), int64)


@operator("ConstantOfShape", folds=True, size=lambda shape: math.prod(shape.items))
def filled(shape: list[int], *, value: Known | None = None, context: Context) -> Tensor:
    value = value or Known.of(0, float32)
    value = value if context.dtype(value.dtype) == value.dtype else Known(value.on(context))
    return Tensor(xp.full(tuple(shape), as_number(value), dtype=value.dtype, device=context.device))


def _range_length(*bounds: Value) -> int:
    start, limit, delta = map(as_number, bounds)
    if delta == 0:
        raise ValueError("the step of a range must not be zero")
    count = -((start - limit) // delta) if type(delta) is int else (limit - start) / delta
    return max(math.ceil(count), 0)


@operator("Range", folds=True, size=_range_length, ignores="stash_type", keeps="start limit delta")
def evenly_spaced(start: Value, limit: Value, delta: Value, *, context: Context) -> Tensor:
    dtype = context.dtype(start.dtype)
    wide = float32 if dtype in HALVES else dtype
    steps = xp.arange(_range_length(start, limit, delta), dtype=wide, device=context.device)
    return cast(Tensor(steps * as_number(delta) + as_number(start)), dtype)


@operator("EyeLike")
def eye(x: Value, *, dtype: DType | None = None, k: int, context: Context) -> Tensor:
    rows, columns = x.shape
    dtype = context.dtype(x.dtype if dtype is None else dtype)
    return Tensor(xp.eye(rows, columns, k=k, dtype=dtype, device=context.device))


@operator("Reshape", folds=True)
def reshape(x: Tensor, shape: list[int], *, allowzero: int = 0) -> Tensor:
    if 0 in shape and not allowzero:
        shape = [extent or x.shape[axis] for axis, extent in enumerate(shape)]
    return ops.reshape(x, tuple(shape))


@operator("Flatten", folds=True)
def flatten(x: Tensor, *, axis: int) -> Tensor:
    axis = axis if axis == x.ndim else axis_of(axis, x.ndim)
    return ops.reshape(x, (math.prod(x.shape[:axis]), math.prod(x.shape[axis:])))


@operator("Squeeze", folds=True)
def squeeze(x: Tensor, axes: list[int] | None = None) -> Tensor:
    return ops.squeeze(x, tuple(axes or (axis for axis, n in enumerate(x.shape) if n == 1)))


@operator("Unsqueeze", folds=True)
def unsqueeze(x: Tensor, axes: list[int]) -> Tensor:
    return ops.expand_dims(x, tuple(axes))


@operator("Transpose", folds=True)
def transpose(x: Tensor, *, perm: list[int] | None = None) -> Tensor:
    return ops.permute_dims(x, perm or range(x.ndim)[::-1])


def _expanded(x: Value, shape: list[int]) -> tuple[int, ...]:
    return xp.broadcast_shapes(tuple(x.shape), tuple(shape))


@operator("Expand", folds=True, size=lambda x, shape: math.prod(_expanded(x, shape.items)))
def expand(x: Tensor, shape: list[int]) -> Tensor:
    return ops.broadcast_to(x, _expanded(x, shape))


@operator("Tile", folds=True, size=lambda x, repeats: x.size * math.prod(repeats.items))
def tile(x: Tensor, repeats: list[int]) -> Tensor:
    if len(repeats) != x.ndim:
        raise ValueError(f"the repeats {repeats} are not one for each axis")
    return ops.tile(x, tuple(repeats))


@operator("Concat", folds=True)
def concatenate(*parts: Tensor, axis: int) -> Tensor:
    # Exports start a cache with an empty tensor whose other extents are anything.
    return ops.concat([x for x in parts if x.array.size or x.shape[axis]] or parts, axis=axis)


@operator("Split", folds=True, outputs=None, ignores="num_outputs")
def split(x: Tensor, split: list[int] | None = None, *, axis: int, outputs: int) -> list[Tensor]:
    if not split:
        total = x.shape[axis_of(axis, x.ndim)]
        size = -(-total // outputs)
        split = [max(min(size, total - size * at), 0) for at in range(outputs)]
    if len(split) != outputs:
        raise ValueError(f"the sizes {split} are not one for each of {outputs} outputs")
    return list(x.split(split, axis))


@operator("Slice", folds=True)
def cut(
    x: Tensor,
    starts: list[int],
    ends: list[int],
    axes: list[int] | None = None,
    steps: list[int] | None = None,
) -> Tensor:
    key = [slice(None)] * x.ndim
    given = axes or range(len(starts)), starts, ends, steps or [1] * len(starts)
    for axis, start, end, step in zip(*given, strict=True):
        axis = axis_of(axis, x.ndim)
        # Going backwards from before the first element, Python takes nothing and ONNX takes that.
        key[axis] = slice(max(start, -x.shape[axis]), end, step)
    return index(x, tuple(key))


def padded(x: Tensor, sides: list[tuple[int, int]], value: Any = 0) -> Tensor:
    """With these margins before and after each of the last axes. A negative one crops."""
    counts = [count for pair in sides[::-1] for count in pair]
    if max(counts, default=0) > 0:
        return F.pad(x, counts, value=value)
    for axis, (before, after) in enumerate(sides, x.ndim - len(sides)):
        x = part(x, axis, slice(-before, after or None)) if before or after else x
    return x


@operator("Pad")
def pad(
    x: Tensor,
    pads: list[int],
    value: float | None = None,
    axes: list[int] | None = None,
    *,
    mode: Literal["constant", "reflect", "edge", "wrap"],
) -> Tensor:
    chosen = [axis_of(axis, x.ndim) for axis in axes or range(x.ndim)]
    if len(pads) != 2 * len(chosen):
        raise ValueError(f"the pads {pads} are not two for each of {len(chosen)} axes")
    sides = [(0, 0)] * x.ndim
    for at, axis in enumerate(chosen):
        sides[axis] = pads[at], pads[at + len(chosen)]
    if mode == "constant":
        return padded(x, sides, value or 0)
    cropped = padded(x, [(min(before, 0), min(after, 0)) for before, after in sides])
    return ops.pad(cropped, tuple((max(before, 0), max(after, 0)) for before, after in sides), mode)


@operator("Trilu", folds=True)
def triangle(x: Tensor, k: int | None = None, *, upper: int) -> Tensor:
    return (ops.triu if upper else ops.tril)(x, k=k or 0)


@operator("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    batch, channels, height, width = x.shape
    side, depth = blocksize, channels // blocksize**2
    if mode == "DCR":
        blocks = x.reshape(batch, side, side, depth, height, width).permute(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(batch, depth, side, side, height, width).permute(0, 1, 4, 2, 5, 3)
    return blocks.reshape(batch, depth, height * side, width * side)


@operator("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: Literal["DCR", "CRD"] = "DCR") -> Tensor:
    batch, channels, height, width = x.shape
    side, rows, columns = blocksize, height // blocksize, width // blocksize
    order = (0, 3, 5, 1, 2, 4) if mode == "DCR" else (0, 1, 3, 5, 2, 4)
    blocks = x.reshape(batch, channels, rows, side, columns, side).permute(order)
    return blocks.reshape(batch, channels * side * side, rows, columns)
