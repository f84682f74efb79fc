"""Element offsets, which indices become on a device, and the launches that go through them."""

import functools
import operator
from collections.abc import Sequence

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._dtypes import DType

# Each invocation of a reading kernel has this many elements in flight.
ITEMS = 4
_BY_ITEM_BYTES = {
    dtype.itemsize: dtype
    for dtype in (_dtypes.uint8, _dtypes.uint16, _dtypes.uint32, _dtypes.uint64, _dtypes.complex128)
}
# The table of claims holds positions as 32-bit words, with zero for none.
_MOST_OFFSETS = 2**32 - 1
# A slot for every possible offset is used while that is at most this many times a hash table.
_DIRECT_TABLE_RATIO = 2


def moved_as(x: Array) -> DType:
    """A kernel that only moves elements serves all dtypes of a size."""
    return _BY_ITEM_BYTES[x.itemsize]


def _locate_along(indices: Array, extent: int, stride: int) -> Array:
    offsets = _views.allocate(indices, indices.shape, _dtypes.int64)
    shader("index/locate.comp", FETCHED=_dtypes.int64).launch_fused(
        workgroups_for(indices.size), indices, False, offsets=offsets, extent=extent, stride=stride
    )
    return offsets


def locate(indices: Sequence[Array], extents: Sequence[int], strides: Sequence[int]) -> Array:
    """The element offset of each pick, from an array of indices for each of the leading axes.

    An index out of bounds gives the result an IndexError, and its offset reaches nothing.
    """
    return functools.reduce(operator.add, map(_locate_along, indices, extents, strides))


def positions(beside: Array, shape: Sequence[int], strides: Sequence[int]) -> Array:
    """The element offsets of a layout, as a pending array that takes no memory."""
    return _native.positions(beside.device._context, shape, strides)


def diagonal_numbers(beside: Array, shape: Sequence[int]) -> Array:
    """Each element's column less its row, for matrices of this shape, as a pending array."""
    return positions(beside, shape, (*(0,) * (len(shape) - 2), -1, 1))


def read_at(x: Array, axes: range, offsets: Array) -> Array:
    """The slices of `x` at `offsets` along neighbouring axes, which those of `offsets` replace."""
    before, after = x.shape[: axes.start], x.shape[axes.stop :]
    if before or after:
        strides = (*x._strides[: axes.start], *(0,) * offsets.ndim, *x._strides[axes.stop :])
        within = positions(x, (*before, *offsets.shape, *after), strides)
        offsets = offsets[(..., *(None,) * len(after))] + within
    result = _views.allocate(x, offsets.shape, x.dtype)
    kernel = shader("index/gather.comp", T=moved_as(x), FETCHED=_dtypes.int64, ITEMS=ITEMS)
    workgroups = workgroups_for(ceiling_divide(result.size, ITEMS))
    kernel.launch_fused(workgroups, offsets, False, result=result, array=x)
    return result


def drop_duplicates(offsets: Array, target: Array, axes: range) -> None:
    """Disables all but the last of equal offsets, or all of them if one is out of bounds.

    `offsets` is contiguous, and leads along these axes of `target`.
    """
    if offsets.size > _MOST_OFFSETS:
        raise ValueError(f"an assignment takes at most {_MOST_OFFSETS:,} indices; split it")
    reaches = [(target.shape[axis] - 1) * target._strides[axis] for axis in axes]
    span = sum(map(abs, reaches)) + 1
    hashed_slots = next_power_of_two(2 * offsets.size)
    direct = span <= _DIRECT_TABLE_RATIO * hashed_slots
    slots = span if direct else hashed_slots
    table = _native.full(offsets.device._context, (slots + 1,), _dtypes.uint32, 0)
    for claims in (1, 0):
        shader("index/duplicates.comp", CLAIMS=claims).launch(
            workgroups_for(offsets.size),
            offsets=offsets,
            table=table,
            lowest=sum([reach for reach in reaches if reach < 0]),
            count=offsets.size,
            slots=slots,
            hash_bits=0 if direct else slots.bit_length() - 1,
        )


def write_at(target: Array, axes: range, offsets: Array, values: Array) -> None:
    """Writes `values`, whose shape is the target's with that of `offsets` in place of `axes`.

    `offsets` is contiguous and has no duplicates.
    """
    if _native.shares_storage(values, target):
        values = _native.convert(values, values.dtype)
    before, after = target._strides[: axes.start], target._strides[axes.stop :]
    merged = _views.merged_axes(
        values.shape,
        (*before, *(0,) * offsets.ndim, *after),
        (*(0,) * len(before), *_views.contiguous_strides(offsets.shape), *(0,) * len(after)),
    ) or [(1, (0, 0))]
    shader("index/scatter.comp", FETCHED=target.dtype, RANK=len(merged)).launch_fused(
        workgroups_for(values.size),
        values,
        False,
        target=target,
        offsets=offsets,
        extents=[extent for extent, _ in merged],
        target_strides=[strides[0] for _, strides in merged],
        offset_strides=[strides[1] for _, strides in merged],
    )
