"""NumPy's masked arrays as operands of the special functions."""

import functools
import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from grilly._native import Array
from grilly.array._common._conversion import asnumpy


def is_masked(x: Any) -> bool:
    # NumPy imports `ma` on first use, which ordinary arrays should not cause.
    return type(x) is not np.ndarray and isinstance(x, np.ndarray) and np.ma.isMaskedArray(x)


def filled(x: Any, value: float = -math.inf) -> Any:
    """`x`, with `value` for any masked elements. The default adds nothing to a sum of `exp`."""
    return np.where(x.mask, value, x.data) if is_masked(x) else x


def keeping_masks(function: Callable[..., Any], *operands: Any) -> Array:
    """Calls a function whose result has the operands' joint shape, and masks it where they are."""
    result = function(*map(filled, operands))
    if masks := [x.mask for x in operands if is_masked(x)]:
        result = np.ma.asanyarray(asnumpy(result) if type(result) is Array else result)
        result[np.broadcast_to(functools.reduce(np.logical_or, masks), result.shape)] = np.ma.masked
    return cast(Array, result)
