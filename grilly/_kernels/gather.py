"""Reading through index arrays: indices become element offsets, and offsets become elements."""

from collections.abc import Sequence

from grilly import _dtypes, _native, _views
from grilly._kernels.shader import shader, workgroups_for
from grilly._native import Array


def locate(indices: Array, extent: int, stride: int) -> Array:
    """The element offset of each index along an axis. Offsets of several axes can be added.

    An index out of bounds raises IndexError at the next wait, and its offset reaches nothing.
    """
    offsets = _views.allocate(indices, indices.shape, _dtypes.int64)
    shader("index/locate.comp", FETCHED=_dtypes.int64).launch_fused(
        workgroups_for(indices.size), indices, False, offsets=offsets, extent=extent, stride=stride
    )
    return offsets


def positions(beside: Array, shape: Sequence[int], strides: Sequence[int]) -> Array:
    """The element offsets of a layout, as a pending array that takes no memory."""
    return _native.positions(beside.device._context, shape, strides, 0)


def gather(x: Array, offsets: Array) -> Array:
    """The elements at `offsets` from the first element of `x`."""
    result = _views.allocate(x, offsets.shape, x.dtype)
    shader("index/gather.comp", T=x.dtype, FETCHED=_dtypes.int64).launch_fused(
        workgroups_for(result.size), offsets, False, result=result, array=x
    )
    return result


def take(x: Array, indices: Array, axis: int) -> Array:
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    strides = (*x._strides[:axis], *(0,) * indices.ndim, *x._strides[axis + 1 :])
    along = locate(indices, x.shape[axis], x._strides[axis])[(..., *(None,) * len(after))]
    return gather(x, along + positions(x, (*before, *indices.shape, *after), strides))
