"""`ufunc.at`: picks are sorted by the element that they reach, and each run is folded into it."""

import functools
import math
import operator
from typing import Any

import numpy as np

from grilly import _host, _native
from grilly._compiler.loops import Loop
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing import gather
from grilly._ops.indexing.runs import Runs, key_dtype
from grilly._ops.sorting.sort import sorting_order
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, kind_of
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import as_arrays, asarray, asnumpy, cast
from grilly.array._indexing._index_keys import (
    AdvancedKey,
    is_basic,
    is_mask,
    joint_shape,
    parse,
    read_items,
)
from grilly.array._sorting._searching import nonzero
from grilly.array._ufuncs._folding import Method, fold, loop_for, with_axes_first


def _adapts(given: Any, dtype: DType) -> bool:
    """Whether this is a Python scalar that `dtype` can stand for."""
    if type(given) is int and dtype.kind in "iu":
        return np.iinfo(dtype).min <= given <= np.iinfo(dtype).max
    return type(given) in (bool, int, float) and kind_of(dtype) in "fc"


def _as_values(name: str, target: Array, given: Any) -> Array:
    if _adapts(given, target.dtype):
        return _native.full(target.device._context, (), target.dtype, given)
    values = as_arrays(name, target, given)[1]
    return (
        _native.convert(values, values.dtype) if _native.shares_storage(values, target) else values
    )


def _spread(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    if broadcast_shape(name, values.shape, shape) != shape:
        raise ValueError(f"{name}: values of shape {values.shape} do not broadcast to {shape}")
    return _views.broadcast(values, shape)


def _without_masks(key: AdvancedKey) -> AdvancedKey:
    indices = [
        one for index in key.indices for one in (nonzero(index) if is_mask(index) else [index])
    ]
    return key._replace(indices=indices)


def _on_host(method: Method, key: AdvancedKey, operands: list[Array]) -> None:
    indices = [asnumpy(index) for index in key.indices]
    values = [_native.read_host(operand) for operand in operands]
    with np.errstate(all="ignore"):
        whole_key: Any = (*[slice(None)] * key.axes.start, *indices)
        method.ufunc.at(_native.write_host(key.view), whole_key, *values)


def _rows_picked(key: AdvancedKey) -> Array:
    """The place of each pick among the indexed axes in C order; negative if out of bounds."""
    extents = key.view.shape[key.axes.start : key.axes.stop]
    terms = map(gather.locate, key.indices, extents, _views.contiguous_strides(extents))
    return functools.reduce(operator.add, terms)


def _on_device(operation: str, loop: Loop, key: AdvancedKey, values: Array) -> None:
    rows = _rows_picked(key)
    if key.view.size == 0:
        gather.check_now(rows)
        return
    view = with_axes_first(key.view, key.axes)
    slots = math.prod(view.shape[: len(key.axes)])
    keys = _views.reshaped(
        cast(OPERATIONS["where"](rows < 0, slots, rows), key_dtype(slots)), (rows.size,)
    )
    order = sorting_order(keys)
    runs = Runs(gather.gather(keys, order), order)
    values = with_axes_first(values, range(key.axes.start, key.axes.start + rows.ndim))
    target = _views.reshaped(view, (slots, view.size // slots))
    fold(operation, loop, target, runs, values)
    if not _native.shares_storage(target, view):
        view[...] = _views.reshaped(target, view.shape)


def at(method: Method, a: Any, indices: Any, *given: Any) -> None:
    name, operation = method.name, method.operation
    if isinstance(a, np.ndarray):
        copy = asarray(a, copy=True)
        at(method, copy, indices, *given)
        a[...] = _native.read_host(copy)
        return
    if type(a) is not Array:
        raise TypeError(f"{name}: the first operand must be an array, not {type(a).__name__}")
    if not a._writable:
        raise ValueError(f"{name}: the array is read-only")
    operands = [_as_values(name, a, values) for values in given]
    loop = loop_for(operation, a, a.dtype, *[values.dtype for values in operands])
    if loop.output.kind == "c" and a.dtype.kind != "c":
        raise TypeError(f"{name}: {a.dtype} cannot hold the {loop.output} results")
    if loop.check is not None:
        loop.check(a, *operands)
    items = read_items(indices)
    if is_basic(items):
        part = a[items]
        a[items] = OPERATIONS[operation](part, *[_spread(name, x, part.shape) for x in operands])
        return
    key = _without_masks(parse(a, items))
    picks = joint_shape([index.shape for index in key.indices])
    shape = (*key.before, *picks, *key.after)
    operands = [_spread(name, values, shape) for values in operands]
    if (elements := math.prod(shape)) == 0:
        return
    arrays = (*key.indices, *operands)
    with _native.Exclusive():
        if _host.takes(name, *arrays, elements=elements, dtype=loop.output, target=key.view):
            _on_host(method, key, operands)
            return
        if not operands:
            operands = [_native.full(a.device._context, shape, _dtypes.bool_, False)]
        _on_device(operation, loop, key, operands[0])
