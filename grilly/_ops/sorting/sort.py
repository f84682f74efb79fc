"""Stable sorts of rows: in shared memory if they are short, else by radix, a byte to a pass."""

import functools
from typing import Any, NamedTuple

from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.indexing.gather import gather_along
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.scan import scan
from grilly._ops.sorting import on_host
from grilly._ops.sorting.sort_keys import Keys, keys_of
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._device import Device

_DIGITS = 256
# A radix pass counts columns in 32 bits.
_LONGEST_ROW = 2**32 - 1
# The slots of the bitonic sort, for keys of up to 4 bytes and of 8. Either fills at most 16 KiB.
_SHORT_TILE, _SHORT_TILE_WIDE_KEYS = 2048, 1024
# The elements that an invocation of a radix pass holds, likewise. On an H200, 2^26 float32 take
# 15% longer with 8 and 25% longer with 16.
_ITEMS, _ITEMS_WIDE_KEYS = 12, 8
# Software drivers take many seconds to compile that many unrolled steps, and gain nothing by them.
_ITEMS_IN_SOFTWARE = 3
# A pass aims at this many workgroups. More would lengthen its table; the most tiles bound their
# running time. On an H200, 1,024 to 8,192 are within 5% of one another.
_WANTED_WORKGROUPS = 4096
_MOST_TILES = 64
_MOST_TEAMS = 8
# A team has a bit of a word for each lane.
_WIDEST_TEAM = 32
_ROOMY_SHARED_BYTES = 32 * 1024


class _Sorted(NamedTuple):
    """What is wanted of a sort."""

    values: Array | None
    positions: Array | None


class _Teams(NamedTuple):
    # Zero if subgroups are not used.
    subgroup_size: int
    size: int
    workgroup_size: int


@functools.cache
def _teams(device: Device) -> _Teams:
    """The shape of a workgroup of shaders/sort/distribute.comp. Shared memory grows with it."""
    limits = device.limits
    by_subgroups = device.capabilities["subgroups"] and 8 <= limits["subgroup_size"] <= 64
    subgroup_size = limits["subgroup_size"] if by_subgroups else 0
    size = min(subgroup_size or _WIDEST_TEAM, _WIDEST_TEAM)
    if limits["shared_memory_bytes"] >= _ROOMY_SHARED_BYTES:
        widest = _DIGITS if limits["workgroup_invocations"] >= _DIGITS else WORKGROUP_SIZE
        return _Teams(subgroup_size, size, min(_MOST_TEAMS * size, widest))
    return _Teams(subgroup_size, size, min(_MOST_TEAMS // 2 * size, WORKGROUP_SIZE))


def _items(x: Array) -> int:
    if x.device.kind == "software":
        return _ITEMS_IN_SOFTWARE
    return _ITEMS_WIDE_KEYS if x.itemsize == 8 else _ITEMS


def short_tile(x: Array) -> int:
    """The longest row that is sorted in one launch."""
    return _SHORT_TILE_WIDE_KEYS if x.itemsize == 8 else _SHORT_TILE


def _sort_short_rows(x: Array, keys: Keys, result: _Sorted) -> None:
    extent, tile = x.shape[-1], short_tile(x)
    rows, padded = x.size // extent, next_power_of_two(extent)
    shader("sort/bitonic.comp", TILE=tile, **keys.choices).launch(
        ceiling_divide(rows, tile // padded),
        source=x,
        values=result.values,
        positions=result.positions,
        rows=rows,
        extent=extent,
        row_bits=padded.bit_length() - 1,
        **keys.arguments,
    )


def _sort_long_rows(x: Array, keys: Keys, result: _Sorted, passes: int = 0) -> None:
    extent = x.shape[-1]
    if extent > _LONGEST_ROW:
        raise ValueError(f"an axis of {extent:,} is too long to sort; the most is {_LONGEST_ROW:,}")
    rows, teams, items = x.size // extent, _teams(x.device), _items(x)
    tile = items * teams.workgroup_size
    part_length = tile * min(ceiling_divide(x.size, tile * _WANTED_WORKGROUPS), _MOST_TILES)
    parts = ceiling_divide(extent, part_length)
    cut = {"rows": rows, "extent": extent, "part_length": part_length, "parts": parts}
    with_positions = result.positions is not None
    count_digits = shader("sort/count_digits.comp", **keys.choices)
    distribute = shader(
        "sort/distribute.comp",
        teams.workgroup_size,
        SUBGROUP_SIZE=teams.subgroup_size,
        TEAM_SIZE=teams.size,
        ITEMS=items,
        WITH_POSITIONS=int(with_positions),
        **keys.choices,
    )

    counts = _views.allocate(x, (rows, _DIGITS * parts), _dtypes.uint32)
    source: Array | None = x
    source_positions = None
    passes = passes or x.itemsize
    for byte in range(passes):
        last = byte == passes - 1
        common = {"source": source, "shift": 8 * byte, **cut, **keys.arguments}
        count_digits.launch(rows * parts, counts=counts, **common)
        values = result.values if last else _views.allocate(x, x.shape, x.dtype)
        carries_positions = with_positions and not last
        positions = _views.allocate(x, x.shape, _dtypes.uint32) if carries_positions else None
        distribute.launch(
            rows * parts,
            source_positions=source_positions,
            ends=scan("add", counts, 1, _dtypes.uint32),
            values=values,
            positions=positions,
            final_positions=result.positions if last else None,
            **common,
        )
        source, source_positions = values, positions


def _sort_reals(x: Array, axis: int, descending: bool, gives_positions: bool) -> Array:
    swap = list(range(x.ndim))
    swap[axis], swap[-1] = swap[-1], swap[axis]
    rows = _views.contiguous(_views.permuted(x, swap))
    result = _views.allocate(x, rows.shape, _dtypes.int64 if gives_positions else x.dtype)
    wanted = _Sorted(None, result) if gives_positions else _Sorted(result, None)
    run = _sort_short_rows if x.shape[axis] <= short_tile(x) else _sort_long_rows
    run(rows, keys_of(x.dtype, descending), wanted)
    return _views.permuted(result, swap)


def _argsort_rule(x: Array, axis: int, descending: bool, stable: bool) -> Outline:
    """The positions along `axis` that put `x` in the order of `sort`."""
    return Outline(Result(x.shape, _dtypes.int64))


def _argsort_on_device(x: Array, axis: int, descending: bool, stable: bool) -> Array:
    if x.dtype.kind != "c":
        return _sort_reals(x, axis, descending, gives_positions=True)
    # By each key in turn, from the least significant; see shaders/sort/compare.glsl.
    real, imaginary = _views.complex_part(x, False), _views.complex_part(x, True)
    nans = _native.convert(real != real, _dtypes.uint8) * 2 + (imaginary != imaginary)
    order = argsort(imaginary, axis, descending, True)
    for key, reverse in ((real, descending), (nans, False)):
        step = argsort(gather_along(key, order, axis), axis, reverse, True)
        order = gather_along(order, step, axis)
    return order


argsort = primitive("argsort", _argsort_rule, host=on_host.argsort, device=_argsort_on_device)


def _sort_rule(x: Array, axis: int, descending: bool, stable: bool) -> Outline:
    """Sorts along `axis`, with NaNs last. Unless it is `stable`, the host may reorder ties."""
    return Outline(Result(x.shape, x.dtype))


def _sort_composed(x: Array, axis: int, descending: bool, stable: bool) -> Array:
    return gather_along(x, argsort(x, axis, descending, stable), axis)


def _sort_on_device(x: Array, axis: int, descending: bool, stable: bool) -> Array:
    if x.dtype.kind == "c":
        return _sort_composed(x, axis, descending, stable)
    return _sort_reals(x, axis, descending, gives_positions=False)


sort = primitive(
    "sort", _sort_rule, host=on_host.sort, device=_sort_on_device, composed=_sort_composed
)


def _sort_below_rule(x: Array, bound: int) -> Outline:
    """A vector of integers from 0 up to `bound` in stable order, and the positions they came from.

    Only the bytes that `bound` needs are sorted, so other numbers land anywhere.
    """
    return Outline((Result(x.shape, x.dtype), Result(x.shape, _dtypes.int64)))


def _sort_below_on_host(data: NDArray[Any], bound: int) -> Any:
    order = data.argsort(kind="stable")
    return data[order], order


def _sort_below_on_device(x: Array, bound: int) -> tuple[Array, Array]:
    if x.size <= short_tile(x):
        return _sort_below_composed(x, bound)
    values, order = (_views.allocate(x, x.shape, it) for it in (x.dtype, _dtypes.int64))
    x, keys = _views.contiguous(x), keys_of(x.dtype)
    passes = ceiling_divide(max(bound - 1, 1).bit_length(), 8)
    _sort_long_rows(x, keys, _Sorted(values, order), min(passes, x.itemsize))
    return values, order


def _sort_below_composed(x: Array, bound: int) -> tuple[Array, Array]:
    order = argsort(x, 0, False, True)
    return gather_along(x, order, 0), order


sort_below = primitive(
    "sort_below",
    _sort_below_rule,
    host=_sort_below_on_host,
    device=_sort_below_on_device,
    composed=_sort_below_composed,
)
