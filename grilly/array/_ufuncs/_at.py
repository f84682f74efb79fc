"""`ufunc.at`, which applies an operation in place once for each time that an element is picked."""

from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.runs import loop_for
from grilly._ops.indexing.scatter_with import scatter_with
from grilly._runtime import _views
from grilly._runtime._dtypes import DType, kind_of
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import as_arrays, asarray
from grilly.array._common._deprecations import numpy_is_at_least
from grilly.array._common._function import planned
from grilly.array._indexing._index_keys import is_basic, parse, read_items
from grilly.array._ufuncs._method import Method


def _adapts(given: Any, dtype: DType) -> bool:
    """Whether this is a Python scalar that `dtype` can stand for."""
    if type(given) is int and dtype.kind in "iu":
        # One that does not fit raises OverflowError from NumPy 2.6 on, and wraps around before.
        return numpy_is_at_least("2.6") or np.iinfo(dtype).min <= given <= np.iinfo(dtype).max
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


@planned
def _update(name: str, operation: str, a: Array, indices: Any, *given: Any) -> None:
    if not a._writable:
        raise ValueError(f"{name}: the array is read-only")
    operands = [_as_values(name, a, values) for values in given]
    loop = loop_for(operation, a.dtype, *[values.dtype for values in operands])
    if loop.output.kind == "c" and a.dtype.kind != "c":
        raise TypeError(f"{name}: {a.dtype} cannot hold the {loop.output} results")
    if loop.check is not None:
        loop.check(a, *operands)
    items = read_items(indices)
    if is_basic(items):
        part = a[items]
        a[items] = OPERATIONS[operation](part, *[_spread(name, x, part.shape) for x in operands])
        return
    key = parse(a, items)
    picks, shape = key.resolved()
    values = _spread(name, operands[0], shape) if operands else None
    if 0 not in shape:
        scatter_with(operation, key.view, picks, key.axis, values)


def at(method: Method, a: Any, indices: Any, *given: Any) -> None:
    if isinstance(a, np.ndarray):
        at(method, copy := asarray(a, copy=True), indices, *given)
        a[...] = _native.read_host(copy)
    elif type(a) is Array:
        _update(method.name, method.operation, a, indices, *given)
    else:
        kind = type(a).__name__
        raise TypeError(f"{method.name}: the first operand must be an array, not {kind}")
