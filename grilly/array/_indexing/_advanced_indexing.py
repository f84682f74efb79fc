"""Reading and assigning through the keys that basic indexing passes on.

Integer arrays wait for nothing. A mask waits for the device, since the number of its true elements
decides a shape, except where the same value is assigned to all of them.
"""

import functools
import operator
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing import gather, scatter
from grilly._ops.indexing.compact import Selection
from grilly._runtime import _dtypes, _views
from grilly._runtime._warnings import is_ours
from grilly.array._common._casting import assigned
from grilly.array._common._conversion import as_arrays, asarray, cast, is_number
from grilly.array._indexing._index_keys import (
    AdvancedKey,
    is_basic,
    is_mask,
    joint_shape,
    parse,
    read_items,
)


def _find_offsets(key: AdvancedKey) -> Array:
    """The element offset of each pick along the key's axes, as a new contiguous array."""
    view, axis = key.view, key.axes.start
    terms: list[Array] = []
    integers: list[tuple[Array, int, int]] = []
    shapes = []
    for index in key.indices:
        if is_mask(index):
            terms.append(Selection(index).offsets(view._strides[axis : axis + index.ndim]))
            shapes.append(terms[-1].shape)
            axis += index.ndim
        else:
            integers.append((index, view.shape[axis], view._strides[axis]))
            shapes.append(index.shape)
            axis += 1
    shape = joint_shape(shapes)
    if 0 in shape:
        # As in NumPy, an empty selection excuses index arrays from their bounds, but not scalars.
        for index, extent, stride in integers:
            if index.ndim == 0:
                gather.check_now(gather.locate(index, extent, stride))
        return _views.allocate(view, shape, _dtypes.int64)
    terms += [gather.locate(*arguments) for arguments in integers]
    offsets = _views.contiguous(functools.reduce(operator.add, terms))
    if view.size == 0:
        gather.check_now(offsets)
    return offsets


def _numpy_key(first_axis: int, indices: list[NDArray[Any]]) -> tuple[Any, ...]:
    return (*(slice(None),) * first_axis, *indices)


def _read_on_host(view: NDArray[Any], first_axis: int, indices: list[NDArray[Any]]) -> Any:
    return view[_numpy_key(first_axis, indices)]


def get_item(x: Array, given: Any) -> Array:
    items = read_items(given)
    if is_basic(items):
        return x[items]
    key = parse(x, items)
    if _host.takes("indexing", key.view, *key.indices, elements=key.estimate_elements()):
        result: Array = _host.call(_read_on_host, key.view, key.axes.start, key.indices)
        return _native.as_scalar(result)
    mask = key.only_mask
    if mask is not None and mask.ndim == key.view.ndim:
        return Selection(mask).compact(key.view)
    return _native.as_scalar(gather.gather_slices(key.view, key.axes, _find_offsets(key)))


def _read_value(x: Array, value: Any) -> Array:
    """The value in the dtype of `x`, without leading axes of one element."""
    if is_number(value):
        return _native.full(x.device._context, (), x.dtype, value)
    if type(value) is Array:
        values = cast(as_arrays("assignment", x, value)[1], x.dtype)
    else:
        values = asarray(value, x.dtype, device=x.device)
    ones = next((axis for axis, extent in enumerate(values.shape) if extent != 1), values.ndim)
    return _native.view(values, values.shape[ones:], values._strides[ones:]) if ones else values


def _broadcast_value(values: Array, shape: tuple[int, ...]) -> Array:
    pairs = zip(reversed(values.shape), reversed(shape), strict=False)
    if values.ndim > len(shape) or any(own not in (1, wanted) for own, wanted in pairs):
        raise ValueError(
            f"shape mismatch: value array of shape {values.shape} could not be broadcast to"
            f" indexing result of shape {shape}"
        )
    return _views.broadcast(values, shape)


def _assign_on_host(key: AdvancedKey, values: Array) -> None:
    sources = [_native.read_host(array) for array in (values, *key.indices)]
    target = _native.write_host(key.view)
    # NumPy goes through its operands in the order of their memory, which decides among duplicates.
    data, *indices = (
        np.array(source, order="C", copy=np.may_share_memory(source, target) or None)
        for source in sources
    )
    if key.only_mask is not None and len(key.axes) == target.ndim and data.ndim > 1:
        _broadcast_value(values, (int(np.count_nonzero(indices[0])),))
    target[_numpy_key(key.axes.start, indices)] = data


def set_item(x: Array, given: Any, value: Any) -> None:
    items = read_items(given)
    if is_basic(items):
        x[items] = value
        return
    key = parse(x, items)
    view, mask = key.view, key.only_mask
    if type(value) is Array and value.dtype != x.dtype and not is_ours(sys._getframe(1)):
        value = assigned(value, x.dtype)
    values = _read_value(x, value)
    elements = key.estimate_elements()
    if _host.takes("assignment", values, *key.indices, elements=elements, target=view):
        _assign_on_host(key, values)
        return
    if mask is not None and values.ndim <= len(key.after):
        spread = mask[(..., *(None,) * len(key.after))]
        OPERATIONS["where"].into(view, spread, _broadcast_value(values, key.after), view)
        return
    offsets = _find_offsets(key)
    if _native.shares_storage(values, view):
        values = _native.convert(values, values.dtype)
    shape = (*key.before, *offsets.shape, *key.after)
    values = _broadcast_value(values, shape)
    if values.size:
        if mask is None:
            scatter.drop_duplicates(offsets, view, key.axes)
        scatter.scatter(view, key.axes, offsets, values)
