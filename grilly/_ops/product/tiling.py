"""Chooses the tile of a matrix product or a convolution, and how its inner axis is split."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.arithmetic import follows_ieee
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array, convert
from grilly._ops.pieces import Work, work_in
from grilly._ops.product.matrix_check import FEWEST_SUBGROUPS, trusts_matrices
from grilly._ops.product.product_tuning import SPARE_TILINGS, Tiling, Tuning, planner, tuning_of
from grilly._ops.product.tile_spills import tile_spills
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, kind_of
from grilly._runtime._recording import unrecorded
from grilly._runtime._statistics import uncounted

# Bound an invocation's time and its rounding error. Matrix units are quicker, and their 16-bit
# results hide more of it.
LONGEST_SPLIT, _LONGEST_MATRIX_SPLIT = 8192, 32768
# Up to this many parts are summed as a pending expression, which joins the kernel that uses it.
_MOST_PENDING_PARTS = 8
# The host's time to add one of them to that expression.
_PART_CYCLES = 1500
# Fewer invocations leave some of a multiprocessor's four schedulers idle.
_BUSY_INVOCATIONS = 128
# Larger operands come from memory, not the cache, and take longer to arrive (H200, thin products).
_CACHED_BYTES = 25 << 20
_UNCACHED_SLOWDOWN = 2.4
_MATRIX_SIDE = 16

# A tiling in the device's own matrices, and its invocations.
Fitted = tuple[Tiling, int]


class Split(NamedTuple):
    """A way to run one product: what its shader needs, and its grid."""

    invocations: int
    choices: dict[str, Any]
    workgroups: int
    splits: int
    arguments: dict[str, int]
    cycles: float
    work: Work


def sum_dtype_of(dtype: DType) -> DType:
    if kind_of(dtype) in "biu" and dtype.itemsize < 4:
        return _dtypes.uint32 if dtype.kind == "u" else _dtypes.int32
    return _dtypes.computing_dtype(dtype)


def matrix_shape(device: Device, dtype: DType) -> tuple[int, ...] | None:
    """The rows, columns and depth of the cooperative matrices that multiply `dtype`, if any do."""
    needs = ("cooperative_matrix", "small_storage", "subgroups")
    in_bfloat16 = _dtypes.is_bfloat16(dtype) and device.capabilities["bfloat16_matrix"]
    if not (dtype == _dtypes.float16 or in_bfloat16):
        return None
    if not all(device.capabilities[need] for need in needs):
        return None
    if FEWEST_SUBGROUPS * device.limits["subgroup_size"] > device.limits["workgroup_invocations"]:
        return None
    shape = tuple(device.limits[f"matrix_{side}"] for side in ("rows", "columns", "depth"))
    is_usual = all(side in (8, _MATRIX_SIDE) for side in shape)
    return shape if is_usual and trusts_matrices(device, dtype, shape) else None


@functools.cache
def _packs_exactly(device: Device) -> bool:
    """Whether the driver's own conversion to float16, which is quicker, rounds as NumPy's does."""
    if follows_ieee(device):
        return True
    with uncounted(), unrecorded():
        differs = _native.full(device._context, (), _dtypes.uint32, 0)
        shader("matmul/probe_packing.comp").launch(workgroups_for(1 << 16), differs=differs)
        return not _native.read_host(differs)


def tile_loop(device: Device) -> str:
    """The attribute of a loop over a tile's multiplications."""
    return "[[unroll]]" if device._traits.unrolls_tiles else "[[dont_unroll]]"


def _sum_registers(dtype: DType, candidate: Fitted) -> int:
    tiling, invocations = candidate
    return tiling.tile_rows * tiling.tile_columns * sum_dtype_of(dtype).itemsize // 4 // invocations


def fitted(device: Device, dtype: DType, tiling: Tiling) -> Fitted | None:
    """Nothing if the tiling is beyond the device's limits, or what is known of its registers."""
    rows, columns, depth, own_rows, own_columns = tiling[:5]
    invocations = rows * columns // (own_rows * own_columns)
    if shape := matrix_shape(device, dtype):
        sides = zip(tiling[:5], (*shape, *shape[:2]), strict=True)
        rows, columns, depth, own_rows, own_columns = (
            extent * side // _MATRIX_SIDE for extent, side in sides
        )
        slab_bytes = 2 * sum(side * depth + 8 * max(side, depth) for side in (rows, columns))
        shared_bytes = max(slab_bytes, 4 * invocations * shape[0] * own_columns)
        invocations *= device.limits["subgroup_size"]
    else:
        shared_bytes = depth * (rows + columns + 8) * sum_dtype_of(dtype).itemsize
    found = Tiling(rows, columns, depth, own_rows, own_columns, *tiling[5:]), invocations
    if (
        shared_bytes > device.limits["shared_memory_bytes"]
        or invocations > device.limits["workgroup_invocations"]
        or _sum_registers(dtype, found) > device._traits.sum_registers
    ):
        return None
    return found


def _list_name(kind: str, device: Device, dtype: DType) -> str:
    if matrix_shape(device, dtype):
        return f"cooperative {kind}"
    return "wide matmul" if kind == "matmul" and dtype.itemsize == 8 else kind


def _spares(kind: str, device: Device, dtype: DType) -> list[Fitted]:
    name = _list_name(kind, device, dtype)
    if (spare := SPARE_TILINGS.get(name)) is None:
        return []
    rate = spare.products_per_cycle * tuning_of(device).tilings[name][-1].products_per_cycle
    found = fitted(device, dtype, spare._replace(products_per_cycle=rate))
    return [found] if found else []


@planner
def candidates(kind: str, device: Device, dtype: DType) -> Sequence[Fitted]:
    listed = tuning_of(device).tilings[_list_name(kind, device, dtype)]
    within = [found for tiling in listed if (found := fitted(device, dtype, tiling))]
    return within or _spares(kind, device, dtype)


def _estimate_cycles(
    tuning: Tuning, tiling: Tiling, invocations: int, workgroups: int, slabs: int
) -> float:
    results = tiling.tile_rows * tiling.tile_columns
    slab_cycles = results * tiling.tile_depth / tiling.products_per_cycle
    alone = slab_cycles * max(1, _BUSY_INVOCATIONS / invocations) + tuning.slab_latency_cycles
    turns = ceiling_divide(workgroups, tuning.multiprocessors)
    return slabs * max(turns * slab_cycles, alone) + turns * results * tuning.tile_cycles_per_result


def _part_counts(tuning: Tuning, tiles: int, fewest: int) -> set[int]:
    filling = (turns * tuning.multiprocessors // tiles for turns in (1, 2, 4, 8))
    return {max(fewest, count) for count in (1, _MOST_PENDING_PARTS, *filling)}


def choose_split(kind: str, device: Device, dtype: DType, *extents: int) -> Split:
    """The quickest plan that keeps to registers, for so many batches, rows, columns and depth.

    A tile that spills gives way to those with fewer sums, and to the spare one. If all spill, the
    least does. The choice depends only on the arguments, the tuning and the driver.
    """
    left, spares = list(candidates(kind, device, dtype)), _spares(kind, device, dtype)
    spilling = []
    while left:
        split, chosen = _quickest(left, kind, device, dtype, *extents)
        count = tile_spills(device, kind, split.invocations, split.choices)
        if count == 0:
            return split
        spilling.append((count, split))
        spares = [it for it in spares if it != chosen]
        most = _sum_registers(dtype, chosen)
        left = [it for it in left if _sum_registers(dtype, it) < most] + spares
    return min(spilling, key=lambda tried: tried[0])[1]


def _quickest(
    among: Sequence[Fitted], kind: str, device: Device, dtype: DType, *extents: int
) -> tuple[Split, Fitted]:
    batches, rows, columns, depth = extents
    tuning, sum_dtype = tuning_of(device), sum_dtype_of(dtype)
    if batches * (rows + columns) * depth * dtype.itemsize > _CACHED_BYTES:
        latency = _UNCACHED_SLOWDOWN * tuning.slab_latency_cycles
        tuning = tuning._replace(slab_latency_cycles=latency)
    part_cycles = 2 * batches * rows * columns * sum_dtype.itemsize / tuning.summing_bytes_per_cycle
    shape = matrix_shape(device, dtype)
    longest = _LONGEST_MATRIX_SPLIT if shape and kind == "matmul" else LONGEST_SPLIT
    fewest_cycles = math.inf
    for tiling, invocations in among:
        grid = ceiling_divide(rows, tiling.tile_rows), ceiling_divide(columns, tiling.tile_columns)
        tiles = batches * grid[0] * grid[1]
        for wanted in _part_counts(tuning, tiles, ceiling_divide(depth, longest)):
            slabs = ceiling_divide(depth, wanted * tiling.tile_depth)
            splits = ceiling_divide(depth, slabs * tiling.tile_depth)
            cycles = _estimate_cycles(tuning, tiling, invocations, tiles * splits, slabs)
            if splits > 1:
                launches = 1 if splits <= _MOST_PENDING_PARTS else 2
                cycles += launches * tuning.summing_cycles + splits * part_cycles
                cycles += min(splits, _MOST_PENDING_PARTS) * _PART_CYCLES
            if cycles < fewest_cycles:
                fewest_cycles, best = cycles, (tiling, invocations, grid, tiles, slabs, splits)

    tiling, invocations, grid, tiles, slabs, splits = best
    choices: dict[str, Any] = {
        "T": dtype,
        "SUM": sum_dtype,
        "C": sum_dtype if splits > 1 else dtype,
    }
    choices |= {name.upper(): getattr(tiling, name) for name in Tiling._fields[:5]}
    choices["FETCHES_EARLY"] = int(tiling.fetches_early)
    choices["TILE_LOOP"] = tile_loop(device)
    choices["COOPERATIVE"] = int(shape is not None)
    packs = kind != "halves" and choices["C"] == _dtypes.float16 and _packs_exactly(device)
    choices["PACKS_RESULTS"] = int(packs)
    if shape:
        choices |= zip(("MATRIX_ROWS", "MATRIX_COLUMNS", "MATRIX_DEPTH"), shape, strict=True)
        choices["SUBGROUP_SIZE"] = device.limits["subgroup_size"]
    arguments = {
        "row_tiles": grid[0],
        "column_tiles": grid[1],
        "split_depth": slabs * tiling.tile_depth,
    }
    products = tiles * tiling.tile_rows * tiling.tile_columns * depth
    work = Work(products, "float16_matrix") if shape else work_in(dtype, products)
    split = Split(invocations, choices, tiles * splits, splits, arguments, fewest_cycles, work)
    return split, (tiling, invocations)


def _in_pairs(parts: Array, first: int, end: int) -> Array:
    """A chain would be so deep that fusion cut it off from the kernel that uses it."""
    middle = (first + end) // 2
    if middle == first:
        return parts[first]
    return _in_pairs(parts, first, middle) + _in_pairs(parts, middle, end)


def sum_parts(parts: Array, dtype: DType) -> Array:
    """The sum over the first axis, in a fixed order."""
    count = parts.shape[0]
    if count > _MOST_PENDING_PARTS:
        total = reduce_on_device("add", parts, (0,), parts.shape[1:], parts.dtype)
    else:
        total = _in_pairs(parts, 0, count)
    return total if total.dtype == dtype else convert(total, dtype)
