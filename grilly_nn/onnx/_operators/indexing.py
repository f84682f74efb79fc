"""Operators that read and write through indices."""

# mypy: warn-return-any=False

from typing import Any, Literal

import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING, int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._composition import composed
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import widened
from grilly_nn.autograd._rules.indexing import added_at, assigned, index, key_along
from grilly_nn.onnx._operators.helpers import axis_of, counting, part
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Value, as_tensor, cast, is_constant_scalar

Reduction = Literal["none", "add", "mul", "max", "min", "mean"]
_COMBINERS = {"mul": xp.multiply, "max": xp.maximum, "min": xp.minimum}


@operator("Gather", folds=True)
def gather(x: Tensor, indices: Value, *, axis: int, context: Context) -> Tensor:
    if is_constant_scalar(indices):
        return part(x, axis, indices.items[0])
    return ops.take(x, as_tensor(indices, context), axis=axis)


@operator("GatherElements", folds=True)
def gather_elements(x: Tensor, indices: Tensor, *, axis: int) -> Tensor:
    return x.gather(axis, indices)


@operator("GatherND", folds=True)
def gather_slices(x: Tensor, indices: Tensor, *, batch_dims: int = 0) -> Tensor:
    batches = [counting(n, x, indices.ndim - 2 - at) for at, n in enumerate(x.shape[:batch_dims])]
    return index(x, (*batches, *ops.unstack(indices, axis=-1)))


@composed
def _combined_at(x: xp.ndarray, values: xp.ndarray, key: Any, reduction: str) -> xp.ndarray:
    result = x.copy()
    _COMBINERS[reduction].at(result, tuple(key), values)
    return result


def _scattered(x: Tensor, key: Group, values: Tensor, reduction: str) -> Tensor:
    if reduction in _COMBINERS:
        return _combined_at(x, values, list(key), reduction)
    if reduction != "mean":
        return (assigned if reduction == "none" else added_at)(x, values, key=key)
    is_floating = x.dtype.kind in FLOATING
    wide = widened(x) if is_floating else cast(x, xp.uint64 if x.dtype.kind == "u" else int64)
    total = added_at(wide, cast(values, wide.dtype), key=key)
    count = added_at(ops.ones_like(wide), 1, key=key)
    return cast(total / count if is_floating else total // count, x.dtype)


@operator("ScatterElements", "Scatter", folds=True)
def scatter_elements(
    x: Tensor, indices: Tensor, updates: Tensor, *, axis: int, reduction: Reduction = "none"
) -> Tensor:
    key = key_along(indices, axis_of(axis, x.ndim), indices.shape)
    return _scattered(x, key, updates, reduction)


@operator("ScatterND", folds=True)
def scatter_slices(
    x: Tensor, indices: Tensor, updates: Tensor, *, reduction: Reduction = "none"
) -> Tensor:
    # A leading axis keeps the key from being empty, and its arrays from being 0-d.
    first = Tensor(xp.zeros((1, *indices.shape[:-1]), dtype=int64, device=x.array.device))
    key = Group((first, *ops.unstack(indices, axis=-1)))
    return _scattered(x[None], key, updates[None], reduction)[0]


@operator("TensorScatter")
def update_cache(
    cache: Tensor,
    update: Tensor,
    starts: Tensor | None = None,
    *,
    axis: int,
    mode: Literal["linear", "circular"],
) -> Tensor:
    axis = axis_of(axis, cache.ndim)
    places = counting(update.shape[axis], cache)[None]
    places = places if starts is None else places + starts[:, None]
    places = places % cache.shape[axis] if mode == "circular" else places
    key = Group((counting(len(cache), cache, 1), places))
    return assigned(cache.movedim(axis, 1), update.movedim(axis, 1), key=key).movedim(1, axis)


@operator("NonZero", folds=True)
def nonzero(x: Tensor) -> Tensor:
    return x.nonzero().T


@operator("Compress", folds=True)
def compress(x: Tensor, condition: Tensor, *, axis: int | None = None) -> Tensor:
    return ops.take(x, ops.nonzero(condition)[0], axis=axis)


@operator("OneHot", keeps="values")
def one_hot(indices: Tensor, depth: int, values: Tensor, *, axis: int) -> Tensor:
    axis, depth = axis_of(axis, indices.ndim + 1), int(depth)
    indices = ops.expand_dims(cast(indices, int64), axis)
    places = counting(depth, indices, indices.ndim - 1 - axis)
    return ops.where((places == indices) | (places - depth == indices), values[1], values[0])


@operator("ReverseSequence")
def reversed_within(x: Tensor, lengths: Tensor, *, batch_axis: int, time_axis: int) -> Tensor:
    times = counting(x.shape[time_axis], x, x.ndim - 1 - time_axis)
    lengths = lengths.reshape(-1, *(1,) * (x.ndim - 1 - batch_axis))
    places = ops.where(times < lengths, lengths - 1 - times, times)
    return ops.take_along_axis(x, places, axis=time_axis)
