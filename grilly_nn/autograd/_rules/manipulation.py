"""Gradient rules of the functions that rearrange elements."""

import itertools
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import complex_of
from grilly_nn.autograd._composition import composed, defines
from grilly_nn.autograd._graph import Gradients, is_recorded, record
from grilly_nn.autograd._primitive import on_one_device, ops, primitive
from grilly_nn.autograd._rules.helpers import along, arrays_of, axes_of, checked_axis, zeros_beside
from grilly_nn.autograd._rules.indexing import index, sliced
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Operation, Tensor
from grilly_nn.autograd._views import mark_view


def _restore_shape(g: Tensor, shape: tuple[int, ...]) -> Any:
    return reshape(g, shape)


def _inverse(axes: Sequence[int]) -> tuple[int, ...]:
    return tuple(sorted(range(len(axes)), key=axes_of(axes, len(axes)).__getitem__))


_reshape_view = primitive(
    "view", lambda x, extents, copy: xp.reshape(x, extents, copy=copy), _restore_shape, view=True
)
_reshape_copy = primitive(
    "reshape", lambda x, extents: xp.reshape(x, extents, copy=True), _restore_shape
)
_broadcast = primitive(
    "expand", lambda x, extents: xp.broadcast_to(x, extents), lambda g: g, view=True
)
_expand_dims = primitive("unsqueeze", xp.expand_dims, _restore_shape, view=True)
_squeeze = primitive("squeeze", xp.squeeze, _restore_shape, view=True)
_flip = primitive("flip", xp.flip, lambda g, axis: ops.flip(g, axis=axis), view=True)
_permute = primitive(
    "permute", xp.permute_dims, lambda g, axes: ops.permute_dims(g, _inverse(axes)), view=True
)
_move = primitive(
    "moveaxis",
    lambda x, source, destination: xp.moveaxis(x, source, destination),
    lambda g, source, destination: ops.moveaxis(g, destination, source),
    view=True,
)
repeat, roll, tile = composed(xp.repeat), composed(xp.roll), composed(xp.tile)
matrix_transpose = ops.matrix_transpose = primitive(
    "matrix_transpose", xp.matrix_transpose, lambda g: ops.matrix_transpose(g), view=True
)


def has_pairs(x: xp.ndarray) -> bool:
    """Whether the two floats along the last axis lie as the parts of a complex number do."""
    try:
        x.view(complex_of(x.dtype))
    except (TypeError, ValueError):
        return False
    return True


def _pairs(x: xp.ndarray) -> xp.ndarray:
    # A gradient, or the base of a step that is replayed, may have any layout.
    numbers: xp.ndarray = (x if has_pairs(x) else x.copy()).view(complex_of(x.dtype))
    return numbers[..., 0]


as_parts: Operation = primitive(
    "view_as_real", lambda x: x[..., None].view(x.real.dtype), lambda g: as_pairs(g), view=True
)
as_pairs: Operation = primitive("view_as_complex", _pairs, lambda g: as_parts(g), view=True)


@defines(ops)
def reshape(x: Tensor, /, shape: Any, *, copy: bool | None = None) -> Tensor:
    if not copy:
        options = {"extents": shape, "copy": False}
        try:
            view = _reshape_view(x, **options)
        except ValueError:
            if copy is False:
                raise
        else:
            if view._view is not None and view._view.steps is not None:
                # The step is replayed on arrays of other layouts, where it may need a copy.
                view._view.steps[2]["copy"] = None
            return view
    return _reshape_copy(x, extents=shape)


@defines(ops)
def broadcast_to(x: Tensor, /, shape: Any) -> Tensor:
    return _broadcast(x, extents=shape)


@defines(ops)
def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    tensors = [ops.asarray(x) for x in arrays]
    shape = xp.broadcast_shapes(*(x.shape for x in tensors))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in tensors)


@defines(ops)
def expand_dims(x: Tensor, /, axis: Any = 0) -> Tensor:
    return _expand_dims(x, axis=axis)


@defines(ops)
def squeeze(x: Tensor, /, axis: Any) -> Tensor:
    return _squeeze(x, axis=axis)


@defines(ops)
def flip(x: Tensor, /, *, axis: Any = None) -> Tensor:
    return _flip(x, axis=axis)


@defines(ops)
def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    return _permute(x, axes=tuple(axes))


@defines(ops)
def moveaxis(x: Tensor, source: Any, destination: Any, /) -> Tensor:
    return _move(x, source=source, destination=destination)


def _spans(extents: Sequence[int]) -> list[slice]:
    ends = list(itertools.accumulate(extents))
    return [slice(end - extent, end) for end, extent in zip(ends, extents, strict=True)]


def _parts_of_whole(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    pairs = zip(values["items"], needs, strict=True)
    return [index(grads[0], along(values["axis"], item)) if need else None for item, need in pairs]


@defines(ops)
def concat(arrays: Sequence[Tensor], /, *, axis: int | None = 0) -> Tensor:
    if axis is None:
        arrays, axis = [reshape(x, (-1,)) for x in arrays], 0
    arrays = on_one_device(*arrays)
    result = Tensor(xp.concat(arrays_of(arrays), axis=axis))
    if is_recorded(*arrays):
        items = _spans([ops.asarray(x).shape[axis] for x in arrays])
        record("CatBackward", _parts_of_whole, arrays, (result,), axis=axis, items=items)
    return result


@defines(ops)
def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Tensor:
    arrays = on_one_device(*arrays)
    result = Tensor(xp.stack(arrays_of(arrays), axis=axis))
    record("StackBackward", _parts_of_whole, arrays, (result,), axis=axis, items=range(len(arrays)))
    return result


def _whole_of_parts(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    like = next(grad for grad in grads if grad is not None)
    pairs = zip(grads, values["shapes"], strict=True)
    parts = [zeros_beside(like, shape) if grad is None else grad for grad, shape in pairs]
    return (values["join"](parts, axis=values["axis"]),)


def _cut(x: Tensor, axis: int, items: Sequence[Any], join: Any) -> tuple[Tensor, ...]:
    """Views along an axis, as one node: a node for each would make a full gradient for each."""
    keys = [(*along(axis, item), ...) for item in items]
    parts = tuple(Tensor(x.array[key]) for key in keys)
    shapes = [part.shape for part in parts]
    record("SplitBackward", _whole_of_parts, (x,), parts, axis=axis, shapes=shapes, join=join)
    for part, key in zip(parts, keys, strict=True):
        mark_view(part, x, sliced, {"key": key})
    return parts


def split(x: Tensor, extents: Sequence[int], axis: int) -> tuple[Tensor, ...]:
    """Consecutive views with these extents, which add up to the axis's."""
    return _cut(x, axis, _spans(extents), concat)


@defines(ops)
def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    x = ops.asarray(x)
    axis = checked_axis("unstack", axis, x.ndim)
    return _cut(x, axis, range(x.shape[axis]), stack)


define(
    "concatenate",
    "arrays axis",
    arrays=lambda g, arrays_shape, axis: [
        g[(slice(None),) * axis + (span,)]
        for span in _spans([shape[axis] for shape in arrays_shape])
    ],
)
