"""The forward transform of a smooth length, in one pass over memory or a few."""

import functools
import struct
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import shader
from grilly._native import Array
from grilly._ops.fft import factors, tables
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

# Options for the source or the result. columns.glsl has the result's six bits above the source's.
REAL = 1  # Only real parts are in memory.
HALF = 2  # Only the first half of the spectrum of a real signal is in memory.
SWAP = 4  # Real and imaginary parts change places. At both ends, this inverts the transform.
_ALONG = 8  # A column, and not a row of the tile, is contiguous.
_FACTORS = 16  # The points are multiplied by a table.
_SHORT = 32  # Fewer points are in memory than are transformed.
_RESULT_SHIFT = 6
# An option of the pass as a whole: it follows another.
_JOINS = 1 << 2 * _RESULT_SHIFT


class End(NamedTuple):
    """What happens to the points as the first pass loads them, or as the last stores them."""

    options: int = 0
    factors: Array | None = None


_PLAIN = End()


class _Tiling(NamedTuple):
    tile_bytes: int
    invocations: int


_LARGE = _Tiling(tile_bytes=32768, invocations=256)
# Fits every Vulkan device.
_SMALL = _Tiling(tile_bytes=16384, invocations=128)
# By item size. Sixteen complex128 values would take too many registers.
_LARGEST_RADIX = {8: 16, 16: 8}
_LOAD_BATCH = 8
_STORE_BATCH = 4
# What a tile should read or write in one piece: across its columns, and along one.
_ACROSS_BYTES = 32
_ALONG_BYTES = 64
_FEWEST_ROWS_PER_LANE = 4
# Tiles are narrowed to fill a large GPU, while each invocation keeps this many elements.
_ENOUGH_WORKGROUPS = 512
_FEWEST_ELEMENTS = 8


# register_pass.comp is compiled for each shape of tile, which small arrays would never repay.
_FEWEST_FOR_REGISTERS = 1 << 20
# On an H200, 2^24 complex64 points take a fifth longer in workgroups of 256.
_REGISTER_INVOCATIONS = 128
_REGISTER_ACROSS_BYTES = 64


class _Pass(NamedTuple):
    workgroups: int
    options: int
    radices: frozenset[int]
    arguments: dict[str, Any]
    # The shader's choices, if it is register_pass.comp.
    register_choices: dict[str, Any] | None


@functools.cache
def _tiling_for(device: Device) -> _Tiling:
    fits = (
        _LARGE.tile_bytes <= device.limits["shared_memory_bytes"]
        and _LARGE.invocations <= device.limits["workgroup_invocations"]
    )
    return _LARGE if fits else _SMALL


@functools.cache
def _kernel(tiling: _Tiling, dtype: DType, radices: int) -> _native.Kernel:
    return shader(
        "fft/pass.comp",
        tiling.invocations,
        T=dtype,
        REAL=_dtypes.real_dtype(dtype),
        TILE_ELEMENTS=tiling.tile_bytes // dtype.itemsize,
        RADICES=radices,
        LOAD_BATCH=_LOAD_BATCH,
        STORE_BATCH=_STORE_BATCH,
    )


def _radices_to_compile(device: Device, dtype: DType, one: _Pass) -> int:
    """A bit for each. Emulated butterflies are too long to compile those that are not used."""
    if dtype == _dtypes.complex128 and not device._has_float64:
        return sum(1 << radix for radix in one.radices)
    return (1 << 14) - 1 | 1 << _LARGEST_RADIX[dtype.itemsize]


def _register_kernel(dtype: DType, choices: dict[str, Any], options: int) -> _native.Kernel:
    real = _dtypes.real_dtype(dtype)
    return shader("fft/register_pass.comp", T=dtype, REAL=real, OPTIONS=options, **choices)


def _suits_registers(item_bytes: int, rows: int, columns: int, along: bool) -> bool:
    lanes = rows // _LARGEST_RADIX[item_bytes]
    return (
        rows.bit_count() == 1
        and rows * columns >= _FEWEST_FOR_REGISTERS
        and lanes >= (_ACROSS_BYTES // item_bytes if along else 2)
    )


def _register_columns(tiling: _Tiling, item_bytes: int, rows: int, along: bool) -> int:
    preferred = _REGISTER_INVOCATIONS * _LARGEST_RADIX[item_bytes] // rows
    coalescing = 1 if along else _REGISTER_ACROSS_BYTES // item_bytes
    return min(max(preferred, coalescing), tiling.tile_bytes // item_bytes // rows)


def tile_points(device: Device, dtype: DType) -> int:
    """The longest contiguous line that takes one pass."""
    return _tiling_for(device).tile_bytes // dtype.itemsize


def _tile_columns(tiling: _Tiling, item_bytes: int, rows: int, columns: int, along: bool) -> int:
    # Invocations that share a column coalesce, but too many would leave the tile nearly empty.
    busy_lanes = ceiling_divide(next_power_of_two(rows), _FEWEST_ROWS_PER_LANE)
    lanes = min(_ALONG_BYTES // item_bytes, busy_lanes) if along else 1
    width = min(
        tiling.tile_bytes // item_bytes // next_power_of_two(rows),
        tiling.invocations // lanes,
        next_power_of_two(columns),
    )
    while (
        columns < width * _ENOUGH_WORKGROUPS
        and width * item_bytes > _ACROSS_BYTES
        and width * rows >= 2 * _FEWEST_ELEMENTS * tiling.invocations
    ):
        width //= 2
    return width


@functools.lru_cache(maxsize=256)
def _plan(tiling: _Tiling, item_bytes: int, outer: int, points: int, inner: int) -> list[_Pass]:
    radix = _LARGEST_RADIX[item_bytes]
    narrowest = _ACROSS_BYTES // item_bytes
    capacity = tiling.tile_bytes // item_bytes
    fits = points * min(next_power_of_two(inner), narrowest) <= capacity
    lengths = [points] if fits else factors.pass_lengths(points, capacity // narrowest)
    passes, done = [], 1
    for rows in lengths:
        columns = outer * (points // rows) * inner
        loads_along, stores_along = inner == 1 and fits, inner == 1 and done == 1
        choices = None
        if _suits_registers(item_bytes, rows, columns, stores_along):
            radices = factors.greedy_radices(rows, radix)
            width = _register_columns(tiling, item_bytes, rows, loads_along)
            choices = {
                "workgroup_size": rows * width // radix,
                "ROWS": rows,
                "COLUMN_BITS": width.bit_length() - 1,
                "RADIX": radix,
                "LAST_RADIX": radices[-1],
            }
        else:
            radices = factors.balanced_radices(rows, radix)
            width = _tile_columns(tiling, item_bytes, rows, columns, stores_along)
        arguments = {
            "rows": rows,
            "radices": factors.packed_radices(radices),
            "column_bits": width.bit_length() - 1,
            "columns": columns,
            "inner": inner,
            "done": done,
            "groups": points // (done * rows),
            **tables.unit_of(done * rows),
        }
        options = (
            _ALONG * loads_along | _ALONG * stores_along << _RESULT_SHIFT | _JOINS * (done > 1)
        )
        workgroups = ceiling_divide(columns, width)
        passes.append(_Pass(workgroups, options, frozenset(radices), arguments, choices))
        done *= rows
    return passes


def _bits_of(value: float, dtype: DType) -> int:
    return int.from_bytes(struct.pack("<f" if dtype.itemsize == 8 else "<d", value), "little")


def _options_of(end: End, x: Array, points: int) -> int:
    return end.options | _FACTORS * (end.factors is not None) | _SHORT * (x.shape[1] < points)


def run(
    x: Array,
    points: int,
    source: End = _PLAIN,
    result: End = _PLAIN,
    result_points: int | None = None,
    scale: float = 1.0,
    signal_points: int | None = None,
) -> Array:
    """The first `result_points` of the transform along the middle of three axes, in C order.

    `x` is padded with zeros to `points`. HALF and the source's factors refer to a signal of
    `signal_points`, which `x` may not exceed. Both other counts are `points` by default.
    """
    device, dtype = x.device, _dtypes.complex_dtype(x.dtype)
    outer, _, inner = x.shape
    tiling = _tiling_for(device)
    passes = _plan(tiling, dtype.itemsize, outer, points, inner)
    for one in passes:
        is_last = one is passes[-1]
        start = source if one is passes[0] else _PLAIN
        end = result if is_last else _PLAIN
        twiddles, places = tables.kept(
            tables.stage_tables, device, dtype, one.arguments["rows"], one.arguments["radices"]
        )
        shape = (outer, result_points if is_last and result_points else points, inner)
        y = _views.allocate(x, shape, _dtypes.real_dtype(dtype) if end.options & REAL else dtype)
        outer_stride, point_stride, inner_stride = x._strides
        options = one.options | _options_of(start, x, points)
        options |= _options_of(end, y, points) << _RESULT_SHIFT
        if one.register_choices is None:
            kernel = _kernel(tiling, dtype, _radices_to_compile(device, dtype, one))
        else:
            kernel = _register_kernel(dtype, one.register_choices, options)
        kernel.launch(
            one.workgroups,
            source=x,
            result=y,
            twiddles=twiddles,
            places=places,
            source_factors=start.factors,
            result_factors=end.factors,
            scale=_bits_of(scale if is_last else 1.0, dtype),
            options=options,
            outer_stride=outer_stride,
            point_stride=point_stride,
            inner_stride=inner_stride,
            source_points=x.shape[1],
            result_points=shape[1],
            signal_points=signal_points or points,
            **one.arguments,
        )
        x = y
    return x
