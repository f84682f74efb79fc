"""Radix selection: what sorted rows would hold at a few places, in a few reads of them."""

from typing import NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.sorting.sort_keys import keys_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

# The kernel has a bit of a word for each place, and counts in 32 bits.
MOST_PLACES = 32
_LONGEST_ROW = 2**32 - 1
# With fewer elements for each place, sorting a row is quicker.
_FEWEST_FOR_A_PLACE = 256
_SHORTEST_ROW = 512
# Few long rows are cut into about this many parts in all. The longest part bounds the running time.
_WANTED_PARTS = 512
_SHORTEST_PART, _LONGEST_PART = 2**13, 2**17
# Fewer parts would not make up for the further launches.
_FEWEST_PARTS = 4
# How many keys a workgroup can keep aside.
_ROOM = 512
# The loads that an invocation has in flight. Software drivers gain nothing by them.
_ITEMS, _ITEMS_IN_SOFTWARE = 8, 2


class _Workgroup(NamedTuple):
    size: int
    cells: int  # for the counts of all places and digits
    shared_bytes: int


_SMALL = _Workgroup(size=WORKGROUP_SIZE, cells=2048, shared_bytes=16 * 1024)
_LARGE = _Workgroup(size=512, cells=8192, shared_bytes=42 * 1024)


def is_worth_selecting(dtype: _dtypes.DType, extent: int, places: int) -> bool:
    """Whether `select` can take such rows, and is quicker than a sort."""
    shortest = max(_SHORTEST_ROW, _FEWEST_FOR_A_PLACE * places)
    return dtype.kind != "c" and 0 < places <= MOST_PLACES and shortest < extent <= _LONGEST_ROW


def _workgroup_for(rows: Array) -> _Workgroup:
    limits = rows.device.limits
    fits = (
        limits["workgroup_invocations"] >= _LARGE.size
        and limits["shared_memory_bytes"] >= _LARGE.shared_bytes
    )
    return _LARGE if fits and rows.shape[1] >= 2 * _SHORTEST_PART else _SMALL


def _part_length(count: int, extent: int) -> int:
    parts = min(_WANTED_PARTS // count, extent // _SHORTEST_PART)
    if parts < _FEWEST_PARTS and extent <= _LONGEST_PART:
        return extent
    parts = max(parts, ceiling_divide(extent, _LONGEST_PART))
    # Parts start at whole cache lines, if their row does.
    return ceiling_divide(extent, parts * WORKGROUP_SIZE) * WORKGROUP_SIZE


def select(rows: Array, places: Array, descending: bool, spreads_nan: bool) -> Array:
    """The launches of `order_statistics`, if it `is_worth_selecting`."""
    rows = rows if abs(rows._strides[1]) <= 1 else _views.contiguous(rows)
    (count, extent), place_count = rows.shape, places.shape[1]
    workgroup, keys = _workgroup_for(rows), keys_of(rows.dtype, descending)
    part_length = _part_length(count, extent)
    parts = ceiling_divide(extent, part_length)
    # Clearing and adding up the counts must stay less work than the counting.
    digits = min(workgroup.cells, max(extent // 2, _SHORTEST_ROW)) // place_count
    digit_bits = min(digits.bit_length() - 1, 8 * rows.itemsize)
    kernel = shader(
        "sort/select.comp",
        workgroup.size,
        CELLS=workgroup.cells,
        ROOM=_ROOM,
        ITEMS=_ITEMS_IN_SOFTWARE if rows.device.kind == "software" else _ITEMS,
        IN_PARTS=int(parts > 1),
        **keys.choices,
    )
    arguments = {
        "source": rows,
        "places": _views.contiguous(places),
        "rows": count,
        "extent": extent,
        "row_stride": rows._strides[0],
        "column_stride": rows._strides[1],
        "place_stride": place_count if len(places) > 1 else 0,
        "part_length": part_length,
        "place_count": place_count,
        "digit_bits": digit_bits,
        "spreads_nan": int(spreads_nan),
        **keys.arguments,
        **dict.fromkeys(("counts", "searches", "kept_keys", "kept_counts")),
    }
    passes = ceiling_divide(8 * rows.itemsize, digit_bits) if parts > 1 else 0
    if passes:
        cells = passes * count * ((place_count << digit_bits) + 1)
        arguments |= {
            "counts": _native.full(rows.device._context, (cells,), _dtypes.uint32, 0),
            "searches": _views.allocate(rows, (passes, count, place_count, 2), _dtypes.uint64),
            "kept_keys": _views.allocate(rows, (count, parts, _ROOM), rows.dtype),
            "kept_counts": _views.allocate(rows, (count, parts), _dtypes.uint32),
        }
    for number in range(passes):
        kernel.launch(count * parts, found=None, parts=parts, pass_number=number, **arguments)
    found = _views.allocate(rows, (count, place_count), rows.dtype)
    kernel.launch(count, found=found, parts=1, pass_number=passes, **arguments)
    return found
