"""Arrays with elements added or removed."""

import math
import operator
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    ShapeLike,
    axes_of,
    integers_of,
)
from grilly.array._common._conversion import as_array, as_arrays, asarray, asnumpy, cast
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import along, flat, with_axis, with_ndim
from grilly.array._creation._filled import empty_like, ones, zeros
from grilly.array._creation._ranges import arange
from grilly.array._indexing._taking import take
from grilly.array._manipulation._joining import concat, stack
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._manipulation._turning import flip
from grilly.array._sorting._searching import argmax, nonzero, searchsorted, where
from grilly.array._sorting._sorts import argsort


def _is_integer(value: Any) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _place(name: str, index: int, extent: int, last: int) -> int:
    if not -extent <= index <= last:
        raise IndexError(f"{name}: index {index} is out of bounds for an axis with size {extent}")
    return index + extent if index < 0 else index


def _check_integers(name: str, given: Any, indices: Array) -> None:
    """An empty list is read as floats, and passes."""
    if indices.dtype.kind not in "biu" and (indices.size or hasattr(given, "dtype")):
        raise IndexError(f"{name}: indices must be integers, not {indices.dtype}")


def _without(x: Array, axis: int, start: int, count: int) -> Array:
    return concat(
        [x[along(axis, part)] for part in (slice(start), slice(start + count, None))], axis
    )


@function
def delete(arr: Operand, obj: ArrayLike | slice, axis: int | None = None) -> Array:
    """A new array without the slices at `obj` along `axis`; by default, of `arr` flattened.

    `obj` is an integer, a slice, indices or a mask. All but an integer or a slice without gaps
    wait for the device.

    >>> delete(asarray([5, 6, 7]), 1).tolist()
    [5, 7]
    """
    x, axis = with_axis("delete", arr, axis)
    extent = x.shape[axis]
    if _is_integer(obj):
        return _without(x, axis, _place("delete", int(obj), extent, extent - 1), 1)  # type: ignore[arg-type]
    key: Array | slice
    if isinstance(obj, slice):
        key, gone = obj, range(extent)[obj]
        if not gone:
            return x.copy("A")
        if abs(gone.step) == 1:
            return _without(x, axis, min(gone[0], gone[-1]), len(gone))
    else:
        key = as_arrays("delete", x, obj)[1]
        if key.dtype == _dtypes.bool_ and key.shape != (extent,):
            raise ValueError(f"delete: a mask must have shape {(extent,)}, not {key.shape}")
        if key.size == 0:
            _check_integers("delete", obj, key)
            return x.copy("A")
    kept = ones(extent, _dtypes.bool_, device=x.device)
    kept[key] = False
    result = x[along(axis, kept)]
    len(result)  # counts now, so that this call is the one to raise for an index out of bounds
    return result


def _lengthened(x: Array, axis: int, count: int) -> Array:
    shape = (*x.shape[:axis], x.shape[axis] + count, *x.shape[axis + 1 :])
    return empty_like(x, order="A", shape=shape)


def _insert_together(x: Array, axis: int, index: int, values: Array) -> Array:
    start, count = _place("insert", index, x.shape[axis], x.shape[axis]), values.shape[axis]
    result = _lengthened(x, axis, count)
    result[along(axis, slice(start))] = x[along(axis, slice(start))]
    result[along(axis, slice(start, start + count))] = values
    result[along(axis, slice(start + count, None))] = x[along(axis, slice(start, None))]
    return result


def _insert_apart(x: Array, axis: int, indices: Array, values: Array) -> Array:
    extent = x.shape[axis]
    if ((indices < -extent) | (indices > extent)).any():
        raise IndexError(f"insert: an index is out of bounds for an axis with size {extent}")
    indices = where(indices < 0, indices + extent, indices)
    order = argsort(indices, stable=True)
    old = arange(extent, device=x.device)
    result = _lengthened(x, axis, indices.size)
    result[along(axis, indices + argsort(order))] = values
    result[along(axis, old + searchsorted(take(indices, order), old, "right"))] = x
    return result


@function
def insert(
    arr: Operand, obj: ArrayLike | slice, values: ArrayLike, axis: int | None = None
) -> Array:
    """A new array with `values` before the slices at `obj`; by default, of `arr` flattened.

    `obj` is an integer, a slice, indices or a mask. All but an integer wait for the device.

    >>> insert(asarray([5, 7]), 1, 6).tolist()
    [5, 6, 7]
    """
    x, axis = with_axis("insert", arr, axis)
    values = asarray(values, x.dtype, device=x.device)
    if isinstance(obj, slice):
        obj = arange(*obj.indices(x.shape[axis]), device=x.device)
    indices = as_arrays("insert", x, obj)[1]
    if indices.ndim > 1 or (indices.dtype == _dtypes.bool_ and indices.ndim == 0):
        raise ValueError(f"insert: obj must have one dimension, not shape {indices.shape}")
    if indices.dtype == _dtypes.bool_:
        (indices,) = nonzero(indices)
    if indices.size == 1:
        values = with_ndim(values, x.ndim)
        values = values if indices.ndim else moveaxis(values, 0, axis)
        return _insert_together(x, axis, operator.index(indices.item()), values)
    _check_integers("insert", obj, indices)
    return _insert_apart(x, axis, cast(indices, _dtypes.int64), values)


@function
def resize(a: ArrayLike, new_shape: ShapeLike) -> Array:
    """A new array filled with the elements of `a` in C order, repeated as needed. Does not wait.

    >>> resize(asarray([1, 2]), 5).tolist()
    [1, 2, 1, 2, 1]
    """
    x, shape = flat(as_array(a)), integers_of(new_shape)
    if min(shape, default=0) < 0:
        raise ValueError(f"resize: the shape {shape} has a negative extent")
    size = math.prod(shape)
    if x.size == 0 or size == 0:
        return zeros(shape, x.dtype, device=x.device)
    if x.size == 1:
        return _views.broadcast(_views.reshaped(x, ()), shape).copy()
    x = x[:size]
    repeated = _views.broadcast(x, (-(-size // x.size), x.size)).copy()
    return _views.reshaped(flat(repeated)[:size], shape)


def _without_zero_ends(x: Array, axis: int, trim: str) -> slice:
    if x.size == 0:
        return slice(0)
    used = x.any(tuple([other for other in range(x.ndim) if other != axis]))
    front, back, found = asnumpy(stack([argmax(used), argmax(flip(used)), used.any()])).tolist()
    if not found:
        return slice(0)
    return slice(front if "f" in trim else 0, used.size - back if "b" in trim else None)


@function
def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Axes = None) -> Any:
    """A view without the zeros at the front ("f") and back ("b") of these axes; by default, all.

    Waits for the device. A list or tuple of numbers comes back as one.
    """
    x = as_array(filt)
    if (trim := trim.lower()) not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: trim is 'f', 'b' or 'fb', not {trim!r}")
    axes = axes_of("trim_zeros", axis, x.ndim)
    key = [_without_zero_ends(x, at, trim) if at in axes else slice(None) for at in range(x.ndim)]
    return filt[key[0]] if isinstance(filt, list | tuple) and x.ndim == 1 else x[(*key, ...)]
