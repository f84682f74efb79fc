"""Reading through index arrays.

Negative indices count from the end. One out of bounds raises IndexError: at once on the host, and
on a device when the result is read. An empty result checks nothing.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.indexing.keys import numpy_key, selected_shape
from grilly._ops.on_host import unguarded
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views


def _take(x: Array, axes: Sequence[int], indices: Sequence[Array], shape: Sequence[int]) -> Array:
    """For each axis of `x`, `axes` has the result's axis that walks it, or -1 if an index picks."""
    if x.size == 0:
        # Every index is out of bounds, and reads the first element in place of its own.
        x = _native.view(_native.full(x.device._context, (), x.dtype, 0), x.shape, [0] * x.ndim)
    result = _views.allocate(x, shape, x.dtype)
    _native.define_gather(result, x, axes, [_views.broadcast(index, shape) for index in indices])
    return result


def _gather_rule(x: Array, indices: tuple[Array, ...], axis: int) -> Outline:
    """`x[:, ..., :, *indices]`, where the integer arrays broadcast and the first is for `axis`."""
    shape = selected_shape(x, indices, axis)
    return Outline(Result(shape, x.dtype), math.prod(shape))


def _gather_on_host(data: NDArray[Any], indices: tuple[NDArray[Any], ...], axis: int) -> Any:
    # `take` is quicker, but would copy all of an array that has gaps.
    if len(indices) == 1 and data.flags.c_contiguous and indices[0].dtype != _dtypes.uint64:
        return data.take(unguarded(indices[0]), axis)
    return data[numpy_key(indices, axis)]


def _gather_on_device(x: Array, indices: tuple[Array, ...], axis: int) -> Array:
    shape, after = selected_shape(x, indices, axis), x.ndim - axis - len(indices)
    axes = [*range(axis), *[-1] * len(indices), *range(len(shape) - after, len(shape))]
    return _take(x, axes, [index[(..., *(None,) * after)] for index in indices], shape)


gather = primitive("gather", _gather_rule, host=_gather_on_host, device=_gather_on_device)


def _along_rule(x: Array, index: Array, axis: int) -> Outline:
    """What `index` picks from each line along `axis`. The two have the same other extents."""
    return Outline(Result(index.shape, x.dtype), index.size)


def _along_on_device(x: Array, index: Array, axis: int) -> Array:
    return _take(x, [-1 if at == axis else at for at in range(x.ndim)], [index], index.shape)


def indices_along(x: Array, index: Array, axis: int) -> tuple[Array, ...]:
    """An index array for each axis of `x`: `index` for `axis`, and every position of the others."""
    return tuple(
        index if at == axis else counting(extent, x.device)[(..., *(None,) * (x.ndim - 1 - at))]
        for at, extent in enumerate(x.shape)
    )


def _along_composed(x: Array, index: Array, axis: int) -> Array:
    return gather(x, indices_along(x, index, axis), 0)


gather_along = primitive(
    "gather_along",
    _along_rule,
    host=np.take_along_axis,
    device=_along_on_device,
    composed=_along_composed,
)
