"""The `overwrite_` options, which take effect for the arrays that LAPACK could work in."""

from typing import Any

import numpy as np

from grilly._native import Array
from grilly.array._common._sharing import shared


def _target(given: Any, beside: Array, orders: str) -> Array | None:
    if not isinstance(given, Array | np.ndarray) or given.dtype != beside.dtype:
        return None
    flags = given.flags
    is_dense = flags.f_contiguous or ("C" in orders and flags.c_contiguous)
    if not (is_dense and flags.writeable and given.size and given.ndim in (1, 2)):
        return None
    target = shared(given, beside.device)
    return target if type(target) is Array else None


def in_place_of(given: Any, overwrite: Any, result: Array, orders: str = "F") -> Array:
    """The result, in the leading rows and columns of the caller's array if that may hold it."""
    target = _target(given, result, orders) if overwrite else None
    if target is None or target.ndim != result.ndim:
        return result
    if any(needed > room for needed, room in zip(result.shape, target.shape, strict=True)):
        return result
    if target.shape != result.shape:
        target = target[tuple(map(slice, result.shape))]
    target[...] = result
    return target
