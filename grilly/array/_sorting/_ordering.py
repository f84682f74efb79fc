"""NumPy's further sorts. None waits for the device."""

from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.sorting import partition as ops
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_arrays, asnumpy, cast
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import with_axis
from grilly.array._common._order import along_in_order
from grilly.array._indexing._taking import take_along_axis
from grilly.array._sorting._searching import argmax
from grilly.array._sorting._sorts import argsort, refuse_fields, sort


def _places(
    name: str, x: Array, kth: ArrayLike, axis: int, kind: str, order: None
) -> tuple[int, ...]:
    """The distinct places that `kth` names, counted from the start."""
    extent, places = x.shape[axis], asnumpy(kth)
    refuse_fields(name, order)
    if kind != "introselect":
        error = ValueError if isinstance(kind, str) else TypeError
        raise error(f"{name}: kind must be 'introselect', not {kind!r}")
    if places.dtype.kind not in "iu":
        raise TypeError(f"{name}: kth must hold integers, not {places.dtype}")
    if places.ndim > 1 or (x.size and np.any((places < -extent) | (places >= extent))):
        raise ValueError(f"{name}: kth {kth} is out of bounds for an axis of {extent}")
    return tuple(sorted({place % extent for place in places.ravel().tolist()})) if x.size else ()


@function
def partition(
    a: Operand,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool | None = False,
) -> Array:
    """A copy with the elements `kth` in their sorted places, and the rest on their proper sides.

    >>> int(partition(asarray([7, 1, 9, 4]), 1)[1])
    4
    """
    x, axis = with_axis("partition", a, axis)
    places = _places("partition", x, kth, axis, kind, order)
    return along_in_order(lambda x, axis: ops.partition(x, places, axis, bool(descending)), x, axis)


@function
def argpartition(
    a: Operand,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool | None = False,
) -> Array:
    """The positions that give a `partition`. Ties at `kth` fall as in a stable `argsort`."""
    x, axis = with_axis("argpartition", a, axis)
    places = _places("argpartition", x, kth, axis, kind, order)
    return ops.argpartition(x, places, axis, bool(descending))


@function
def lexsort(keys: Any, axis: int = -1) -> Array:
    """The positions that sort by the last key, with ties decided by the ones before it.

    >>> lexsort([asarray([2, 1, 0]), asarray([5, 5, 9])]).tolist()
    [1, 0, 2]
    """
    columns = as_arrays("lexsort", *keys)
    if not columns:
        raise TypeError("lexsort: needs at least one key")
    if len({key.shape for key in columns}) > 1:
        raise ValueError("lexsort: all keys need to be the same shape")
    if columns[0].ndim == 0:
        return argmax(columns[0], axis)
    order = argsort(columns[0], axis)
    for key in columns[1:]:
        refinement = argsort(take_along_axis(key, order, axis=axis), axis)
        order = take_along_axis(order, refinement, axis=axis)
    return order


@function
def sort_complex(a: Operand) -> Array:
    """A sorted complex copy."""
    x = sort(a)
    if x.dtype.kind == "c":
        return x
    if x.dtype.kind in "iu" and x.itemsize <= 2:
        return cast(x, _dtypes.complex64)
    return cast(x, _dtypes.defaulted(_dtypes.complex128, [x.dtype]))
