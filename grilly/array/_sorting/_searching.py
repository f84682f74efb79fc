"""Finding the elements that are largest, smallest, not zero, or next in order."""

import contextlib
from typing import Any, Literal, overload

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing import compact
from grilly._ops.sorting.search import search
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, Axes, common_dtype, reduced_axes
from grilly.array._common._checked import checked
from grilly.array._common._conversion import as_array, as_arrays, asarray, cast
from grilly.array._common._function import Operand, function, with_shortcut
from grilly.array._common._out import deliver
from grilly.array._common._reduction import find_extreme, reduce
from grilly.array._indexing._bounds import outside
from grilly.array._indexing._taking import take


def _position(
    name: str, operation: str, x: Array, axis: int | None, out: Array | None, keepdims: bool
) -> Array:
    found = find_extreme(name, operation, x, reduced_axes(axis, x.ndim), keepdims)
    return deliver(name, found, out)


@with_shortcut(_native.small_argmax)
@function
def argmax(
    a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The position of the first largest element, or of the first NaN, along `axis` or in C order.

    >>> int(argmax(asarray([3, 9, 9])))
    1
    """
    return _position("argmax", "maximum", a, axis, out, keepdims)


@with_shortcut(_native.small_argmin)
@function
def argmin(
    a: Operand, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The position of the first smallest element, or of the first NaN, as in `argmax`."""
    return _position("argmin", "minimum", a, axis, out, keepdims)


@function
def count_nonzero(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of elements that are not zero, over these axes."""
    mask = cast(a, _dtypes.bool_)
    if axis is None and not keepdims and mask.size:
        return _native.as_scalar(compact.count(mask))
    axis = reduced_axes(axis, mask.ndim)
    return reduce("count_nonzero", "add", mask, axis, keepdims, _dtypes.int64)


@function
def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the int64 indices of the elements that are not zero, in C order.

    Waits for the device.

    >>> [indices.tolist() for indices in nonzero(asarray([[0, 5], [6, 0]]))]
    [[0, 1], [1, 0]]
    """
    x = as_array(a)
    if x.ndim == 0:
        raise ValueError("nonzero: a 0-d array has no indices; reshape it to (1,) first")
    return compact.nonzero(x)


def as_compared(name: str, x1: ArrayLike, x2: ArrayLike, rounds: bool = False) -> list[Array]:
    """Two operands as arrays. A Python scalar adapts to the other's dtype, if that can hold it.

    Only with `rounds` may that change its value.
    """

    def adapt(value: ArrayLike, other: ArrayLike) -> ArrayLike:
        if type(value) in (bool, int, float, complex) and type(other) is Array:
            promoted = _dtypes.promote([other.dtype, type(value)])
            with contextlib.suppress(OverflowError), np.errstate(over="ignore"):
                dtype = _dtypes.defaulted(promoted, [other.dtype])
                if rounds or np.asarray(value, dtype).item() == value:
                    return asarray(value, dtype, device=other.device)
        return value

    return as_arrays(name, adapt(x1, x2), adapt(x2, x1))


@function
def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each element of `v` would go in the sorted 1-d array `a`, as int64. Does not wait.

    `side` chooses between the first and the last place among equal elements. `sorter` holds the
    indices that sort `a`, if it is not in the order of `sort` already.

    >>> searchsorted(asarray([1, 3, 3, 5]), asarray([3, 9]), side="right").tolist()
    [3, 4]
    """
    ordered, x = as_compared("searchsorted", a, v)
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    if ordered.ndim != 1:
        raise ValueError(f"searchsorted: the sorted array has shape {ordered.shape}, not one axis")
    if sorter is not None:
        order = as_arrays("searchsorted", ordered, sorter)[1]
        if order.dtype.kind not in "iu":
            raise TypeError(f"searchsorted: sorter must hold integers, not {order.dtype}")
        if order.shape != ordered.shape:
            raise ValueError(f"searchsorted: sorter has shape {order.shape}, not {ordered.shape}")
        error = ValueError(f"searchsorted: sorter has an index outside 0 to {ordered.size - 1}")
        order = checked(order, ~outside(order, ordered.size), error)
        ordered = take(ordered, order, mode="clip")
    if ordered.size == 0 or x.size == 0:
        return _native.as_scalar(_native.full(x.device._context, x.shape, _dtypes.int64, 0))
    return _native.as_scalar(search(cast(ordered, common_dtype(ordered, x)), x, side == "right"))


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
@function
def where(condition: ArrayLike, x1: Any = ..., x2: Any = ..., /) -> Any:
    """`x1` where `condition` is true and `x2` elsewhere. It fuses like an elementwise function.

    With the condition alone it is `nonzero`, which waits.
    """
    if x1 is not ... and x2 is not ...:
        return OPERATIONS["where"](condition, x1, x2)
    if x1 is not ... or x2 is not ...:
        raise ValueError("where: give both of the values to choose from, or neither")
    return nonzero(condition)
