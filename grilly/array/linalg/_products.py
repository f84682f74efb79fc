"""The standard's spellings of diagonals, traces and products of vectors. None waits."""

from grilly._native import Array
from grilly.array._common._arguments import DTypeLike, axis_of
from grilly.array._common._function import Operand, function
from grilly.array._manipulation._shapes import moveaxis
from grilly.array._products import _dot, _trace


@function
def diagonal(x: Operand, /, *, offset: int = 0) -> Array:
    """A read-only view of each matrix's diagonal. A positive `offset` is above the main one.

    >>> diagonal(asarray([[1, 2, 3], [4, 5, 6]]), offset=1).tolist()
    [2, 6]
    """
    return _trace.diagonal_view("diagonal", x, offset)


@function
def trace(x: Operand, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of each matrix's diagonal. Integers and booleans widen to 64 bits."""
    return _trace.trace(x, offset, -2, -1, dtype)


@function
def outer(x1: Operand, x2: Operand, /) -> Array:
    """The matrix of the products of each element of one vector with each of another."""
    if x1.ndim != 1 or x2.ndim != 1:
        raise ValueError(f"outer: needs two vectors, not shapes {x1.shape} and {x2.shape}")
    return _dot.outer(x1, x2)


@function
def cross(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three along `axis`, broadcast over the other axes.

    >>> cross(asarray([1, 0, 0]), asarray([0, 1, 0])).tolist()
    [0, 0, 1]
    """
    a, b = (moveaxis(x, axis_of("cross", axis, x.ndim), -1) for x in (x1, x2))
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cross: needs vectors of three, not of {a.shape[-1]} and {b.shape[-1]}")
    return _dot.cross(a, b, axisc=axis)
