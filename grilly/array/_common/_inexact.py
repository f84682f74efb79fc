"""The floats that NumPy computes in where a function of integers has no integer result."""

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import default_float, kind_of
from grilly.array._common._conversion import cast


def is_inexact(x: Array) -> bool:
    return kind_of(x.dtype) in "fc"


def inexact(x: Array) -> Array:
    """`x`, with integers and booleans as the default float."""
    return x if is_inexact(x) else cast(x, default_float())


def widest(x: Array) -> Array:
    """`x` in at least the default float, as NumPy computes what it fits or interpolates."""
    return cast(x, _dtypes.promote([inexact(x).dtype, default_float()]))
