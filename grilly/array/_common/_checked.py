"""Checks of an array's values that wait for nothing."""

from grilly._native import Array
from grilly._ops.checks import require
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes


def checked(x: Array, valid: Array, error: Exception, /) -> Array:
    """A new array with the values of `x`, which holds `error` unless all of `valid` is true.

    As with an index out of bounds, every read of the result, or of what is computed from it, raises
    the error, also after a replay by `grilly.jit`. Work that runs on the host raises it at once.

    >>> p = asarray([0.2, 0.8])
    >>> checked(p, p >= 0, ValueError("a probability is negative")).tolist()
    [0.2, 0.8]
    """
    if valid.dtype != _dtypes.bool_:
        raise TypeError(f"checked: valid must hold booleans, not {valid.dtype}")
    return OPERATIONS["where"](require(valid, error), x, x) if valid.size else x.copy("K")
