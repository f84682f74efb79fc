"""Sums and products. They absorb pending elementwise operands, and wait for nothing."""

from typing import Any

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import ArrayLike, Axes, DTypeLike
from grilly.array._common._conversion import as_array
from grilly.array._common._function import function
from grilly.array._common._reduction import _WIDENED, fold


def _accumulating_dtype(x: Array, dtype: DTypeLike | None, out: Any) -> DType:
    """A wider `out` widens the arithmetic too."""
    if dtype is not None:
        return _dtypes.as_dtype(dtype)
    own = _WIDENED.get(x.dtype.kind, x.dtype)
    if out is None or not hasattr(out, "dtype"):
        return own
    return _dtypes.promote([own, _dtypes.as_dtype(out.dtype)])


@function
def sum(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum over these axes; by default, all. Integers and booleans widen to 64 bits.

    It starts from `initial`, and takes only the elements at which `where` is true.

    >>> sum(asarray([[1, 2], [3, 4]]), axis=0).tolist()
    [4, 6]
    """
    x = as_array(a)
    dtype = _accumulating_dtype(x, dtype, out)
    return fold("sum", "add", x, axis, dtype, out, keepdims, initial, where)


@function
def prod(
    a: ArrayLike,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product over these axes; by default, all. Integers and booleans widen to 64 bits."""
    x = as_array(a)
    dtype = _accumulating_dtype(x, dtype, out)
    return fold("prod", "multiply", x, axis, dtype, out, keepdims, initial, where)
