"""NumPy's `out` argument, for functions that compute a result and then store it."""

from typing import Any, cast

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime._dtypes import can_cast


def deliver(name: str, result: Array, out: Any, casting: str = "same_kind") -> Array:
    """`result`, or `out` once `result` has been written to it. A NumPy array as `out` waits."""
    if out is None:
        return result
    if isinstance(out, tuple) and len(out) == 1:
        return deliver(name, result, out[0], casting)
    if not isinstance(out, Array | np.ndarray):
        raise TypeError(f"{name}: out must be an array, not {type(out).__name__}")
    if out.shape != result.shape:
        raise ValueError(f"{name}: out has shape {out.shape}, not {result.shape}")
    if not can_cast(result.dtype, out.dtype, casting):
        raise TypeError(
            f"{name}: cannot cast the result from {result.dtype} to out's {out.dtype}"
            f" by the rule {casting!r}"
        )
    out[...] = result if type(out) is Array else _native.read_host(result)
    return cast(Array, out)
