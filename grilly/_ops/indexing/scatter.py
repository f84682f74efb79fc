"""Writing through index arrays.

An index out of bounds writes nothing, and raises IndexError: at once on the host, and on a device
when the target is read.
"""

import math
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.indexing.keys import apart_from, numpy_key, selected_shape
from grilly._ops.indexing.picks import Picks, picks_of
from grilly._ops.primitive import Outline, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import next_power_of_two

# The table of claims holds positions as 32-bit words, with zero for none.
_MOST_PICKS = 2**32 - 1
# A slot for every row is used while that is at most this many times a hash table.
_DIRECT_TABLE_RATIO = 2
# Going through the rows in order is worth this many of them for each pick, if they are single
# elements. On an H200 it writes 3e7 float64 at random places four times as fast.
_ROWS_FOR_A_PICK = 4


def _rule(target: Array, indices: tuple[Array, ...], axis: int, values: Array) -> Outline:
    """Assigns to what `gather` would read, which is not empty. The last of duplicates stays.

    `values` has the target's dtype, and broadcasts to the selection.
    """
    return Outline(None, math.prod(selected_shape(target, indices, axis)), [target])


def _on_host(
    target: NDArray[Any], indices: tuple[NDArray[Any], ...], axis: int, values: NDArray[Any]
) -> None:
    key = numpy_key([apart_from(target, index) for index in indices], axis)
    target[key] = apart_from(target, values)


def _table_for(picks: Picks, are_alike: bool) -> dict[str, int]:
    """See shaders/index/claims.glsl. Picks whose values `are_alike` need no slots."""
    hashed_slots = next_power_of_two(2 * picks.indices.size)
    if are_alike or picks.extent <= _DIRECT_TABLE_RATIO * hashed_slots:
        return {"slots": 0 if are_alike else picks.extent, "hash_bits": 0}
    return {"slots": hashed_slots, "hash_bits": hashed_slots.bit_length() - 1}


def _claim(picks: Picks, table_shape: dict[str, int]) -> Array:
    indices = picks.indices
    if indices.size > _MOST_PICKS:
        raise ValueError(f"an assignment takes at most {_MOST_PICKS:,} indices; split it")
    table = _native.full(indices.device._context, (table_shape["slots"] + 1,), _dtypes.uint32, 0)
    shader("index/claim.comp", **picks.choices).launch(
        workgroups_for(indices.size),
        table=table,
        count=indices.size,
        reports=int(not picks.are_checked),
        **table_shape,
        **picks.arguments,
    )
    return table


def _on_device(target: Array, indices: tuple[Array, ...], axis: int, values: Array) -> None:
    end = axis + len(indices)
    picks = picks_of(target, indices, target.shape[axis:end], target._strides[axis:end])
    if _native.shares_storage(values, target):
        values = _native.convert(values, values.dtype)
    values = _views.broadcast(values, selected_shape(target, indices, axis))
    count, before, after = picks.indices.size, target.shape[:axis], target.shape[end:]
    table_shape = _table_for(picks, not any(values._strides[axis : axis + picks.indices.ndim]))
    most_rows = count * (_ROWS_FOR_A_PICK if math.prod(after) == 1 else 1)
    by_rows = 0 < table_shape["slots"] <= most_rows and not table_shape["hash_bits"]

    def around_lines(strides: Sequence[int], resumed: int) -> list[int]:
        return [*strides[:axis], 0, *strides[resumed:]]

    shape = (*before, picks.extent if by_rows else count, *after)
    merged = _views.merged_axes(
        shape,
        around_lines(target._strides, end),
        around_lines(_views.contiguous_strides((*before, count, *after)), axis + 1),
        [int(at == axis) for at in range(len(shape))],
    ) or [(1, (0, 0, 0))]
    kernel = shader("index/assign.comp", FETCHED=target.dtype, RANK=len(merged), **picks.choices)
    kernel.launch_fused(
        workgroups_for(math.prod(shape)),
        values,
        False,
        target=target,
        table=_claim(picks, table_shape),
        count=math.prod(shape),
        row_stride=picks.stride,
        inner=math.prod(after),
        by_rows=int(by_rows),
        extents=[extent for extent, _ in merged],
        target_strides=[strides[0] for _, strides in merged],
        value_strides=[strides[1] for _, strides in merged],
        line_strides=[strides[2] for _, strides in merged],
        **table_shape,
        **picks.arguments,
    )


scatter = primitive("scatter", _rule, host=_on_host, device=_on_device)
