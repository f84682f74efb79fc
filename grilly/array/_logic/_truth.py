"""Utility functions."""

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, Axes
from grilly.array._common._conversion import as_array
from grilly.array._common._function import function
from grilly.array._common._reduction import fold


@function
def all(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether no element is zero, over these axes."""
    return fold("all", "logical_and", as_array(a), axis, _dtypes.bool_, out, keepdims, None, where)


@function
def any(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element is not zero, over these axes."""
    return fold("any", "logical_or", as_array(a), axis, _dtypes.bool_, out, keepdims, None, where)
