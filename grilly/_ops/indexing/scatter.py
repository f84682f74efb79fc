"""Writing through element offsets."""

from grilly import _native
from grilly._compiler.shader import next_power_of_two, shader, workgroups_for
from grilly._native import Array
from grilly._runtime import _dtypes, _views

# The table of claims holds positions as 32-bit words, with zero for none.
_MOST_OFFSETS = 2**32 - 1
# A slot for every possible offset is used while that is at most this many times a hash table.
_DIRECT_TABLE_RATIO = 2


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


def scatter(target: Array, axes: range, offsets: Array, values: Array) -> None:
    """Writes `values`, whose shape is the target's with that of `offsets` in place of `axes`.

    `offsets` is contiguous and has no duplicates. `values` may not be a view of the target.
    """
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
