"""Adding values into the rows of a matrix by integer atomics, whose order cannot matter."""

from typing import NamedTuple

from grilly import _native
from grilly._compiler.glsl_types import conversion
from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.indexing.picks import Picks
from grilly._runtime import _dtypes
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType

# The words of a float's total; see shaders/tally/fixed_point.glsl.
_FIXED_POINT_WORDS = 4
# The table has a total for every element of the target, picked or not. It may take this much in
# all, or for each value. On an H200, 3e7 floats into as many elements take as long as by sorting.
_SMALL_TABLE_BYTES, _TABLE_BYTES_FOR_A_VALUE = 2**24, 20
_MOST_BINS = 2**31
# Wider rows share the cost of sorting their indices.
_WIDEST_ROW = 4
# Each workgroup adds all its slots to the table, so there are few. The most steps bound their time.
_WANTED_WORKGROUPS = 512
_FEWEST_STEPS, _MOST_STEPS = 8, 1024
# One for each bank of shared memory.
_MOST_COPIES = 32
# The loads that an invocation has in flight. Software drivers gain nothing by them.
_IN_FLIGHT, _IN_FLIGHT_IN_SOFTWARE = 4, 1


class _Workgroup(NamedTuple):
    size: int
    cells: int  # words of shared memory


_SMALL = _Workgroup(size=WORKGROUP_SIZE, cells=4096)
_LARGE = _Workgroup(size=512, cells=12288)


def _words_for_a_bin(dtype: DType) -> int:
    """A float's total has a mark beside it."""
    return _FIXED_POINT_WORDS + 1 if dtype.kind == "f" else ceiling_divide(dtype.itemsize, 4)


def is_worth_tallying(target: Array, values: Array, dtype: DType) -> bool:
    """Whether `tally` can sum in `dtype`, and is quicker than sorting the picks."""
    if dtype.kind not in "iuf" or target.shape[1] > _WIDEST_ROW or target.size > _MOST_BINS:
        return False
    allowed_bytes = max(_SMALL_TABLE_BYTES, _TABLE_BYTES_FOR_A_VALUE * values.size)
    return 4 * _words_for_a_bin(dtype) * target.size <= allowed_bytes


def _workgroup_for(target: Array) -> _Workgroup:
    limits = target.device.limits
    fits = (
        limits["workgroup_invocations"] >= _LARGE.size
        and limits["shared_memory_bytes"] >= 4 * _LARGE.cells
    )
    return _LARGE if fits else _SMALL


def _slots(bins: int, words: int, cells: int) -> dict[str, int]:
    """How a workgroup uses its shared memory; see shaders/tally/table.glsl."""
    if not (room := cells // (bins * words)):
        return {"slots": cells // (words + 1), "copies": 0}
    copies = min(1 << room.bit_length() - 1, _MOST_COPIES)
    return {"slots": bins * copies, "copies": copies}


def _join(
    table: Array, marks: Array | None, target: Array, picks: Picks, values: Array, dtype: DType
) -> None:
    """Sums into `table`. Floats without `marks` leave their marks there instead."""
    workgroup, words = _workgroup_for(target), table.size // target.size
    steps = ceiling_divide(values.size, _WANTED_WORKGROUPS * workgroup.size)
    part_length = workgroup.size * min(max(steps, _FEWEST_STEPS), _MOST_STEPS)
    shader(
        "tally/tally.comp",
        workgroup.size,
        FETCHED=dtype,
        FINDS_MARKS=int(dtype.kind == "f" and marks is None),
        WORDS=words,
        CELLS=workgroup.cells,
        WANTED_IN_FLIGHT=_IN_FLIGHT_IN_SOFTWARE if target.device.kind == "software" else _IN_FLIGHT,
        **picks.choices,
    ).launch_fused(
        ceiling_divide(values.size, part_length),
        values,
        False,
        table=table,
        marks=marks,
        part_length=part_length,
        reach=2 * (values.size + part_length),
        columns=target.shape[1],
        reports=int(not picks.are_checked),
        **_slots(target.size, words, workgroup.cells),
        **picks.arguments,
    )


def tally(target: Array, picks: Picks, values: Array, dtype: DType) -> None:
    """Adds rows of `values` to rows of the matrix `target`, as sums of `dtype`."""
    bins, marks = target.size, None
    words = _words_for_a_bin(dtype) * bins
    table = _native.full(target.device._context, (words,), _dtypes.uint32, 0)
    if dtype.kind == "f":
        table, marks = table[:-bins], table[-bins:]
        _join(marks, None, target, picks, values, dtype)
    _join(table, marks, target, picks, values, dtype)
    shader(
        "tally/settle.comp",
        FETCHED=dtype,
        TARGET=target.dtype,
        TOTAL=_dtypes.uint64 if dtype.itemsize == 8 else _dtypes.uint32,
        FROM_HELD=conversion("held", target.dtype, dtype),
        FROM_JOINED=conversion("joined", dtype, target.dtype),
    ).launch(
        workgroups_for(bins),
        target=target,
        table=table,
        marks=marks,
        bins=bins,
        row_stride=target._strides[0],
        column_stride=target._strides[1],
        columns=target.shape[1],
    )
