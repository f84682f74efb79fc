"""Tensors with a chosen order in memory, or with chosen strides."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly import locate
from grilly_nn._runtime._layouts import checked_format, contiguous_format, order_of, preserve_format
from grilly_nn._tensor.arguments import extents_of
from grilly_nn.autograd import _conversion
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._rules.helpers import zeros_beside
from grilly_nn.autograd._rules.indexing import added_at, assigned, read_key
from grilly_nn.autograd._tensor import Tensor
from grilly_nn.autograd._views import mark_view

# The extents, the strides and the offset of a view, in elements.
Geometry = tuple[tuple[int, ...], tuple[int, ...], int]


def in_format(input: Tensor, memory_format: Any) -> Tensor:
    """`input` if it has this order in memory, else a copy that has."""
    if memory_format is None or checked_format(memory_format) is preserve_format:
        return input
    if memory_format is contiguous_format:
        return _conversion.contiguous(input)
    if (order := order_of(memory_format, input.ndim)) is None:
        raise RuntimeError(f"{memory_format.name} is no format for shape {input.shape}")
    if input.is_contiguous(memory_format=memory_format):
        return input
    return ops.moveaxis(_conversion.contiguous(ops.permute_dims(input, order)), -1, 1).clone()


def contiguous(input: Tensor, memory_format: Any = contiguous_format) -> Tensor:
    """The tensor itself if it is in C order, or in this format; else a copy that is."""
    return in_format(input, memory_format)


def storage_offset(input: Tensor) -> int:
    """How many elements of its memory come before the first."""
    return locate(input.array).first_byte // input.array.itemsize


def checked_geometry(name: str, size: Any, stride: Any, offset: int) -> Geometry:
    extents, steps = (tuple(map(operator.index, given)) for given in (size, stride))
    if len(extents) != len(steps) or min((*extents, *steps, offset)) < 0:
        raise RuntimeError(f"{name}: no view has size {size}, stride {stride} and offset {offset}")
    return extents, steps, offset


def reach_of(geometry: Geometry) -> int:
    """The elements of memory that a view needs."""
    extents, steps, offset = geometry
    spans = ((extent - 1) * step for extent, step in zip(extents, steps, strict=True))
    return 0 if 0 in extents else offset + sum(spans) + 1


def _places(geometry: Geometry, device: Any) -> Any:
    """The key that picks a view's elements from its memory."""
    extents, steps, offset = geometry
    places = xp.asarray(offset, device=device)
    for extent, step in zip(extents, steps, strict=True):
        places = places[..., None] + xp.arange(extent, device=device) * step
    return read_key(places.reshape(-1))


def _viewed(x: xp.ndarray, geometry: Geometry, own: Geometry, count: int) -> xp.ndarray:
    extents, steps, offset = geometry
    if 0 in extents:
        return xp.empty(extents, x.dtype, device=x.device)
    first_byte = (offset - own[2]) * x.itemsize
    place = locate(x)._replace(first_byte=first_byte, shape=extents, strides_elements=steps)
    view = place.view_of(x)
    view.setflags(write=x.flags.writeable)
    return view


def _viewed_rule(g: Tensor, geometry: Geometry, own: Geometry, count: int) -> Any:
    """Elements of the operand that are one in memory share its gradient."""
    zeros, ours = zeros_beside(g, (count,)), _places(own, g.array.device)
    sums = added_at(zeros, g.reshape(-1), key=_places(geometry, g.array.device))
    return (sums[ours] / added_at(zeros, 1, key=ours)[ours]).reshape(own[0])


_strided = primitive("as_strided", _viewed, _viewed_rule)


def _within(name: str, input: Tensor, size: Any, stride: Any, offset: int | None) -> dict[str, Any]:
    own = input.array.shape, input.stride(), storage_offset(input)
    geometry = checked_geometry(name, size, stride, own[2] if offset is None else offset)
    count = locate(input.array).memory_bytes // input.array.itemsize
    if reach_of(geometry) > count:
        raise RuntimeError(f"{name}: the view needs {reach_of(geometry)} elements of {count}")
    return {"geometry": geometry, "own": own, "count": count}


def as_strided(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """A view of the tensor's memory. A write through it cannot be recorded for backward."""
    view = _strided(input, **_within("as_strided", input, size, stride, storage_offset))
    mark_view(view, input, None, {})
    return view


def as_strided_scatter(
    input: Tensor,
    src: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    storage_offset: int | None = None,
) -> Tensor:
    """A copy of `input` with `src` in place of that view of `as_strided`."""
    found = _within("as_strided_scatter", input, size, stride, storage_offset)
    if src.shape != found["geometry"][0]:
        raise RuntimeError(f"as_strided_scatter: src has shape {src.shape}, not {tuple(size)}")
    memory = _strided(input, **found | {"geometry": ((found["count"],), (1,), 0)})
    memory = assigned(memory, src.reshape(-1), key=_places(found["geometry"], input.array.device))
    return memory[_places(found["own"], input.array.device)].reshape(input.shape)


def resize_(tensor: Tensor, *sizes: Any, memory_format: Any = None) -> Tensor:
    """Gives the tensor this shape over its memory, which moves if it has to grow."""
    x, shape = tensor.array, extents_of(sizes)
    if shape == x.shape:
        return tensor
    if tensor.requires_grad or min(shape, default=0) < 0:
        raise RuntimeError(f"resize_: needs a tensor without grad, and a shape, not {shape}")
    count, room = math.prod(shape), locate(x).memory_bytes // x.itemsize - storage_offset(tensor)
    line = _viewed(x, ((max(min(count, room), 0),), (1,), 0), ((), (), 0), room)
    if count > room:
        line = xp.concat([line, xp.empty(count - len(line), x.dtype, device=x.device)])
    resized = tensor.detach()
    resized.array = xp.reshape(line, shape)
    tensor.data = in_format(resized, memory_format)
    return tensor


def resize_as_(tensor: Tensor, the_template: Tensor, *, memory_format: Any = None) -> Tensor:
    """`resize_` to the shape of another tensor."""
    return resize_(tensor, the_template.shape, memory_format=memory_format)
