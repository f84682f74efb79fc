"""Finding, reading and writing the elements that a mask selects, in C order.

Their number decides a shape, so a device waits for it, unless it has counted that mask lately.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.counted_mask import counted
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.keys import apart_from, fitted, misfit, numpy_key, steps_for_mask
from grilly._ops.indexing.offsets import read_at, write_at
from grilly._ops.indexing.scatter import scatter
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._runtime import _dtypes


def _nonzero_rule(x: Array) -> Outline:
    """For each of one or more axes, the indices of the elements that are not zero."""
    return Outline((Result(None, _dtypes.int64),) * x.ndim)


def _nonzero_on_host(data: NDArray[Any]) -> Any:
    return data.astype(np.bool_, copy=False).nonzero()


def _nonzero_on_device(x: Array) -> tuple[Array, ...]:
    bits, axes = counted(x), range(x.ndim)
    return tuple([bits.new_offsets([int(axis == chosen) for axis in axes]) for chosen in axes])


nonzero = primitive("nonzero", _nonzero_rule, host=_nonzero_on_host, device=_nonzero_on_device)


def _count_rule(mask: Array) -> Outline:
    """The number of true elements of a mask that is not empty. Nothing waits for it."""
    return Outline(Result((), _dtypes.int64))


def _count_composed(mask: Array) -> Array:
    return reduce("add", mask, tuple(range(mask.ndim)), False, _dtypes.int64)


count = primitive("count", _count_rule, host=np.count_nonzero, composed=_count_composed)


def _compact_rule(x: Array, mask: Array, axis: int) -> Outline:
    """`x[:, ..., :, mask]`, where the mask has the shape of one or more axes from `axis` on."""
    return Outline(Result(None, x.dtype), steps_for_mask(x, mask, axis))


def _compact_on_host(data: NDArray[Any], mask: NDArray[Any], axis: int) -> Any:
    return data[numpy_key((mask,), axis)]


def _compact_on_device(x: Array, mask: Array, axis: int) -> Array:
    bits, end = counted(mask), axis + mask.ndim
    if mask.ndim == x.ndim:
        return bits.compact(x)
    return read_at(x, range(axis, end), bits.offsets(x._strides[axis:end]))


def _compact_composed(x: Array, mask: Array, axis: int) -> Array:
    return gather(x, nonzero(mask), axis)


compact = primitive(
    "compact",
    _compact_rule,
    host=_compact_on_host,
    device=_compact_on_device,
    composed=_compact_composed,
)


def _masked_rule(target: Array, mask: Array, axis: int, values: Array) -> Outline:
    """Assigns to what `compact` would read. `values` has the target's dtype.

    Nothing waits if every selected slice gets the same values.
    """
    return Outline(None, steps_for_mask(target, mask, axis), [target])


def _masked_on_host(
    target: NDArray[Any], mask: NDArray[Any], axis: int, values: NDArray[Any]
) -> None:
    if mask.ndim == target.ndim and values.ndim > 1:
        # NumPy would raise TypeError.
        raise misfit(values.shape, (int(np.count_nonzero(mask)),))
    target[numpy_key((apart_from(target, mask),), axis)] = apart_from(target, values)


def _assign_alike(target: Array, mask: Array, after: tuple[int, ...], values: Array) -> None:
    spread = mask[(..., *(None,) * len(after))]
    OPERATIONS["where"].into(target, spread, fitted(values, after), target)


def _masked_on_device(target: Array, mask: Array, axis: int, values: Array) -> None:
    end = axis + mask.ndim
    if values.ndim <= len(after := target.shape[end:]):
        _assign_alike(target, mask, after, values)
        return
    offsets = counted(mask).offsets(target._strides[axis:end])
    values = fitted(values, (*target.shape[:axis], offsets.size, *after))
    if values.size:
        write_at(target, range(axis, end), offsets, values)


def _masked_composed(target: Array, mask: Array, axis: int, values: Array) -> None:
    if values.ndim <= len(after := target.shape[axis + mask.ndim :]):
        _assign_alike(target, mask, after, values)
        return
    indices = nonzero(mask)
    if fitted(values, (*target.shape[:axis], indices[0].size, *after)).size:
        scatter(target, indices, axis, values)


scatter_masked = primitive(
    "scatter_masked",
    _masked_rule,
    host=_masked_on_host,
    device=_masked_on_device,
    composed=_masked_composed,
)
