"""Diagonals along any two axes, and their sums. Neither waits for the device."""

import operator

from grilly import _native
from grilly._native import Array
from grilly.array._common._arguments import DTypeLike, axes_of
from grilly.array._common._function import Operand, Out, function
from grilly.array._common._reduction import reduce, total_dtype
from grilly.array._manipulation._shapes import moveaxis


def diagonal_view(
    name: str, x: Array, offset: int, axes: tuple[int, int] = (-2, -1), writable: bool = False
) -> Array:
    if x.ndim < 2:
        raise ValueError(f"{name}: needs at least two dimensions, not shape {x.shape}")
    offset = operator.index(offset)
    matrices = moveaxis(x, axes_of(name, axes, x.ndim), (-2, -1))
    corner = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    *batch_strides, down, across = corner._strides
    shape = (*corner.shape[:-2], min(corner.shape[-2:]))
    return _native.view(corner, shape, (*batch_strides, down + across), writable=writable)


@function
def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view without `axis1` and `axis2`, and with their diagonal as its last axis.

    >>> diagonal(asarray([[1, 2, 3], [4, 5, 6]]), 1).tolist()
    [2, 6]
    """
    return diagonal_view("diagonal", a, offset, (axis1, axis2))


@function
def trace(
    a: Operand,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Out = None,
) -> Array:
    """The sums along `diagonal(a, offset, axis1, axis2)`. Integers widen to 64 bits."""
    elements = diagonal_view("trace", a, offset, (axis1, axis2))
    return reduce("trace", "add", elements, -1, False, total_dtype(elements, dtype))
