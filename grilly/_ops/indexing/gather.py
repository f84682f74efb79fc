"""Reading through index arrays: indices become element offsets, and offsets become elements."""

from collections.abc import Sequence

from grilly import _native
from grilly._compiler.shader import ceiling_divide, shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _dtypes, _views

# Each invocation has this many elements in flight.
_ITEMS = 4
# Elements are only moved, so one kernel serves all dtypes of a size.
_MOVED_AS = {
    dtype.itemsize: dtype
    for dtype in (_dtypes.uint8, _dtypes.uint16, _dtypes.uint32, _dtypes.uint64, _dtypes.complex128)
}


def locate(indices: Array, extent: int, stride: int) -> Array:
    """The element offset of each index along an axis. Offsets of several axes can be added.

    An index out of bounds gives the result an IndexError, and its offset reaches nothing.
    """
    offsets = _views.allocate(indices, indices.shape, _dtypes.int64)
    shader("index/locate.comp", FETCHED=_dtypes.int64).launch_fused(
        workgroups_for(indices.size), indices, False, offsets=offsets, extent=extent, stride=stride
    )
    return offsets


def positions(beside: Array, shape: Sequence[int], strides: Sequence[int]) -> Array:
    """The element offsets of a layout, as a pending array that takes no memory."""
    return _native.positions(beside.device._context, shape, strides)


def diagonal_numbers(beside: Array, shape: Sequence[int]) -> Array:
    """Each element's column less its row, for matrices of this shape, as a pending array."""
    return positions(beside, shape, (*(0,) * (len(shape) - 2), -1, 1))


def gather(x: Array, offsets: Array) -> Array:
    """The elements at `offsets` from the first element of `x`."""
    result = _views.allocate(x, offsets.shape, x.dtype)
    kernel = shader(
        "index/gather.comp", T=_MOVED_AS[x.itemsize], FETCHED=_dtypes.int64, ITEMS=_ITEMS
    )
    workgroups = workgroups_for(ceiling_divide(result.size, _ITEMS))
    kernel.launch_fused(workgroups, offsets, False, result=result, array=x)
    return result


def gather_slices(x: Array, axes: range, offsets: Array) -> Array:
    """The slices of `x` at `offsets` along neighbouring axes, which those of `offsets` replace."""
    before, after = x.shape[: axes.start], x.shape[axes.stop :]
    if not before and not after:
        return gather(x, offsets)
    strides = (*x._strides[: axes.start], *(0,) * offsets.ndim, *x._strides[axes.stop :])
    within = positions(x, (*before, *offsets.shape, *after), strides)
    return gather(x, offsets[(..., *(None,) * len(after))] + within)


def check_now(offsets: Array) -> None:
    """Waits, and raises for an index out of bounds. An empty result has no read that would."""
    _native.read_host(offsets)


def take(x: Array, indices: Array, axis: int) -> Array:
    offsets = locate(indices, x.shape[axis], x._strides[axis])
    if x.size == 0:
        check_now(offsets)
    return gather_slices(x, range(axis, axis + 1), offsets)


def take_along_axis(x: Array, indices: Array, axis: int) -> Array:
    """`x` and `indices` have the same extents, but for `axis`."""
    offsets = locate(indices, x.shape[axis], x._strides[axis])
    if x.ndim == 1:
        return gather(x, offsets)
    strides = (*x._strides[:axis], 0, *x._strides[axis + 1 :])
    return gather(x, offsets + positions(x, indices.shape, strides))
