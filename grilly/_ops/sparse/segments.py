"""Folding values by keys that are sorted. Each invocation gets as many, however long a run is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.runs import Runs, fold, loop_for
from grilly._ops.indexing.scatter_with import scatter_with
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes


def _rule(operation: str, start: Array, keys: Array, values: Array) -> Outline:
    """The vector `start`, with each of one or more `values` of its dtype joined in at its key.

    Equal keys are side by side. One that is out of bounds is left out.
    """
    return Outline(Result(start.shape, start.dtype))


@np.errstate(all="ignore")
def _on_host(operation: str, start: NDArray[Any], keys: NDArray[Any], values: NDArray[Any]) -> Any:
    ufunc, result = getattr(np, operation), start.copy()
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    places, folded = keys[firsts], ufunc.reduceat(values, firsts, dtype=values.dtype)
    inside = (places >= 0) & (places < start.size)
    result[places[inside]] = ufunc(start[places[inside]], folded[inside])
    return result


def _on_device(operation: str, start: Array, keys: Array, values: Array) -> Array:
    result = _native.convert(start, start.dtype)
    wide = _native.convert(keys, _dtypes.int64)
    inside = OPERATIONS["where"]((wide >= 0) & (wide < start.size), wide, start.size)
    # Narrower keys would save little, and each width is another kernel to compile.
    keys = _native.convert(inside, _dtypes.uint32 if start.size < 2**32 else _dtypes.uint64)
    loop = loop_for(operation, start.dtype, start.dtype)
    fold(operation, loop, result[:, None], Runs(keys, None), values)
    return result


def _composed(operation: str, start: Array, keys: Array, values: Array) -> Array:
    result = _native.convert(start, start.dtype)
    scatter_with(operation, result, (keys,), 0, values)
    return result


fold_sorted = primitive("fold_sorted", _rule, host=_on_host, device=_on_device, composed=_composed)
