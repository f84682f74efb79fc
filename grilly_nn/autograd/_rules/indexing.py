"""Gradient rules of indexing, and of the functions that pick elements by their indices."""

import operator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime import _pytorch
from grilly_nn._runtime._dtypes import HALVES, float32
from grilly_nn.autograd._composition import defines
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import on_one_device, ops, primitive
from grilly_nn.autograd._rules.helpers import along
from grilly_nn.autograd._tensor import Array, Operation, Tensor

_BASIC = frozenset((int, slice, type(None), type(...)))


def _read_item(item: Any) -> Any:
    if type(item) is slice:
        bounds = (item.start, item.stop, item.step)
        if _BASIC.issuperset(map(type, bounds)):
            return item
        return slice(*(None if bound is None else operator.index(bound) for bound in bounds))
    if type(item) in _BASIC or isinstance(item, Tensor):
        return item
    if type(item) is Array:
        return Tensor(item)
    if isinstance(item, np.integer):
        return int(item)
    if isinstance(item, list | tuple | range | np.ndarray | bool | np.bool_):
        # A copy on the host, since the caller may change its own, and the device is not known here.
        return np.array(item, dtype=None if np.size(item) else np.int64)
    if _pytorch.is_its_tensor(item):
        return np.array(_pytorch.values_of(item))
    raise IndexError(f"{type(item).__name__} cannot index a tensor")


def is_basic(key: Any) -> bool:
    """Whether the key has only Python's integers, slices, None and `...`."""
    return _BASIC.issuperset(map(type, key)) if type(key) is tuple else type(key) in _BASIC


def read_key(key: Any) -> Group:
    """A key as a tuple of integers, slices, None, `...`, tensors and NumPy arrays."""
    return Group(map(_read_item, key if isinstance(key, tuple) else (key,)))


def raw_key(key: Group, indexed: xp.ndarray) -> tuple[Any, ...]:
    """The key for an array, on its device."""
    return tuple(x.array.to_device(indexed.device) if isinstance(x, Tensor) else x for x in key)


def _placed(values: xp.ndarray, key: Any, extents: tuple[int, ...]) -> xp.ndarray:
    result = xp.zeros(extents, dtype=values.dtype, device=values.device)
    result[key] = values
    return result


def _summed_into(values: xp.ndarray, key: Group, extents: tuple[int, ...]) -> xp.ndarray:
    items = raw_key(key, values)
    if all(type(item) in _BASIC or item.dtype.kind == "b" for item in items):
        return _placed(values, items, extents)
    return _added_at(xp.zeros(extents, dtype=values.dtype, device=values.device), values, key)


def _assigned(x: xp.ndarray, values: Any, key: Group) -> xp.ndarray:
    result = x.copy()
    result[raw_key(key, x)] = values
    return result


def _added_at(x: xp.ndarray, values: Any, key: Group) -> xp.ndarray:
    result = xp.astype(x, float32) if x.dtype in HALVES else x.copy()
    xp.add.at(result, raw_key(key, x), values)
    return result.astype(x.dtype, order="C", copy=False)


def _picked(x: xp.ndarray, key: Group) -> xp.ndarray:
    items = raw_key(key, x)
    picked = x[items]
    # With only 0-d integer arrays in the key, the result is a view.
    scalars = all(type(item) in _BASIC or item.ndim == 0 for item in items)
    return picked.copy() if scalars else picked


sliced: Operation = primitive(
    "slice",
    lambda x, key: x[key],
    lambda g, key, shape: _place(g, key=key, extents=shape),
    view=True,
)
_place: Operation = primitive("place", _placed, lambda g, key: sliced(g, key=key))
_pick: Operation = primitive(
    "index", _picked, lambda g, key, shape: _sum_into(g, key=key, extents=shape)
)
_sum_into: Operation = primitive("index_add", _summed_into, lambda g, key: index(g, key))
assigned: Operation = primitive(
    "index_put", _assigned, lambda g, key: assigned(g, 0, key=key), lambda g, key: index(g, key)
)
added_at = primitive("index_add", _added_at, lambda g: g, lambda g, key: index(g, key))


def _windows(x: xp.ndarray, axis: int, size: int, step: int) -> xp.ndarray:
    # Writes to windows that overlap would race.
    every = xp.lib.stride_tricks.sliding_window_view(x, size, axis, writeable=step >= size)
    return every[tuple(along(axis, slice(None, None, step)))]


def _windows_rule(g: Tensor, shape: tuple[int, ...], axis: int, size: int, step: int) -> Tensor:
    starts = xp.arange(0, shape[axis] - size + 1, step, device=g.array.device)
    places = Tensor(starts[:, None] + xp.arange(size, device=g.array.device))
    return _sum_into(ops.moveaxis(g, -1, axis + 1), key=along(axis, places), extents=shape)


windows = primitive("unfold", _windows, _windows_rule, view=True)


def index(x: Any, key: Any) -> Tensor:
    """`x[key]`. Without arrays in the key it is a view, even of one element."""
    items = read_key(key)
    if not _BASIC.issuperset(map(type, items)):
        # Indices go to the tensor, which may be a whole data set. A recording cannot read them.
        return _pick(on_one_device(x, *items)[0] if fused.is_recording() else x, key=items)
    return sliced(x, key=tuple(items) if ... in items else (*items, ...))


def key_along(indices: Tensor, axis: int, extents: tuple[int, ...]) -> Group:
    """The key that takes `indices` on one axis, and counts up to `extents` on the others."""
    ndim, device = indices.ndim, indices.array.device
    return Group(
        indices
        if own == axis % ndim
        else Tensor(
            xp.reshape(xp.arange(extent, device=device), (extent, *(1,) * (ndim - own - 1)))
        )
        for own, extent in enumerate(extents)
    )


_take = primitive(
    "take",
    xp.take,
    lambda g, y, axis, shape: _sum_into(g, key=along(axis % len(shape), y), extents=shape),
    None,
)
_take_along = primitive(
    "gather",
    xp.take_along_axis,
    lambda g, y, axis, shape: _sum_into(g, key=key_along(y, axis, shape), extents=shape),
    None,
)


@defines(ops)
def take(x: Tensor, indices: Any, /, *, axis: int | None = None) -> Tensor:
    if axis is None:
        x, axis = ops.reshape(x, (-1,)), 0
    return _take(x, indices, axis=axis)


@defines(ops)
def take_along_axis(x: Tensor, indices: Any, /, *, axis: int = -1) -> Tensor:
    return _take_along(x, indices, axis=axis)
