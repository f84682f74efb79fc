"""Searching functions."""

from grilly import _dtypes
from grilly._kernels.operations import OPERATIONS
from grilly._native import Array
from grilly.array._arguments import ArrayLike, Axes
from grilly.array._conversion import as_array, cast
from grilly.array._reduction import find_extreme, reduce

__all__ = ["argmax", "argmin", "count_nonzero", "where"]


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first largest element, or of the first NaN, along `axis` or in C order.

    >>> int(argmax(asarray([3, 9, 9])))
    1
    """
    return find_extreme("argmax", "maximum", as_array(x), axis, keepdims)


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The position of the first smallest element, or of the first NaN, as in `argmax`."""
    return find_extreme("argmin", "minimum", as_array(x), axis, keepdims)


def count_nonzero(x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """The number of elements that are not zero, over these axes."""
    mask = cast(as_array(x), _dtypes.bool_)
    return reduce("count_nonzero", "add", mask, axis, keepdims, _dtypes.int64)


def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """`x1` where `condition` is true and `x2` elsewhere. It fuses like an elementwise function."""
    return OPERATIONS["where"](condition, x1, x2)
