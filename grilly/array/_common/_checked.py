"""Checks of an array's values that wait for nothing."""

import numpy as np

from grilly import _host, _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._runtime import _dtypes, _views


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
    if valid.size == 0 or _host.takes("checked", valid):
        if valid.size and not np.all(_native.read_host(valid)):
            raise error
        return x.copy("K")
    token = _views.allocate(valid, (), _dtypes.bool_)
    shader("index/check.comp", FETCHED=_dtypes.bool_).launch_fused(
        workgroups_for(valid.size), valid, False, token=token, fault=error
    )
    return OPERATIONS["where"](token, x, x)
