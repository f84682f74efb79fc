"""Diagonals, traces and products of vectors. None waits for the device."""

import operator

from grilly import _dtypes, _native
from grilly._native import Array
from grilly.array._arguments import ArrayLike, DTypeLike, axis_of, broadcast_shape, common_dtype
from grilly.array._conversion import as_array, as_arrays, cast
from grilly.array._manipulation import moveaxis, stack
from grilly.array._reduction import reduce
from grilly.array._statistical import total_dtype

__all__ = ["cross", "diagonal", "outer", "trace"]


def _diagonal(name: str, x: Array, offset: int) -> Array:
    if x.ndim < 2:
        raise ValueError(f"{name}: needs at least two dimensions, not shape {x.shape}")
    offset = operator.index(offset)
    corner = x[..., max(-offset, 0) :, max(offset, 0) :]
    *batch_strides, down, across = corner._strides
    shape = (*x.shape[:-2], min(corner.shape[-2:]))
    return _native.view(corner, shape, (*batch_strides, down + across), writable=False)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A read-only view of each matrix's diagonal. A positive `offset` is above the main one.

    >>> diagonal(asarray([[1, 2, 3], [4, 5, 6]]), offset=1).tolist()
    [2, 6]
    """
    return _diagonal("diagonal", as_array(x), offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of each matrix's diagonal. Integers and booleans widen to 64 bits."""
    x = as_array(x)
    return reduce("trace", "add", _diagonal("trace", x, offset), -1, False, total_dtype(x, dtype))


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of the products of each element of one vector with each of another."""
    a, b = as_arrays("outer", x1, x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: needs two vectors, not shapes {a.shape} and {b.shape}")
    return a[:, None] * b


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three along `axis`, broadcast over the other axes.

    >>> cross(asarray([1, 0, 0]), asarray([0, 1, 0])).tolist()
    [0, 0, 1]
    """
    a, b = (moveaxis(x, axis_of("cross", axis, x.ndim), -1) for x in as_arrays("cross", x1, x2))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross: needs vectors of three, not of {a.shape[-1]} and {b.shape[-1]}")
    broadcast_shape("cross", a.shape, b.shape)
    dtype = common_dtype(a, b)
    if dtype == _dtypes.bool_:
        raise TypeError("cross is not defined for bool")
    a, b = (cast(x, _dtypes.computing_dtype(dtype)) for x in (a, b))
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    return stack([cast(part, dtype) for part in parts], axis)
