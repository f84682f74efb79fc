"""A float64 product from exact products of bytes. See shaders/matmul/residues/moduli.glsl."""

import functools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.pieces import Work, long_shader
from grilly._ops.product.halves import padded
from grilly._ops.product.residue_plan import PLANES, RUN_BYTES, Geometry, geometry_of
from grilly._ops.product.tiling import LONGEST_SPLIT
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

# The largest that share no factor and fit a byte. Their product is 2.6 * 2 ** (2 * _NORM_BITS).
_MODULI = 256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197, 193
_NORM_BITS = 62
_LIMB_BITS = 21
_SHARE_BITS = 19
# A sum is trusted if its terms' magnitudes add up to 2 ** 55 times what rounding the operands
# typically changes it by. That error is then a quarter of one rounding in the plain kernel.
_TRUSTED_BITS = _NORM_BITS + 55
# In the plane of magnitudes, a line's root mean square is at most about 2 ** this.
_MAGNITUDE_BITS = 6
# Blocks of this workspace spend a tenth of their time outside the int8 products (H200).
_MOST_WORKSPACE_BYTES = 1 << 30
_MOST_MEMORY_SHARE = 1 / 8


class _Planes(NamedTuple):
    planes: Array
    squares: Array
    notes: Array
    tiles: int


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(f"{number}u" for number in numbers)


def _words(number: int) -> str:
    return f"uvec4({_listed(number >> shift & 0xFFFFFFFF for shift in range(0, 128, 32))})"


@functools.cache
def _choices(geometry: Geometry) -> dict[str, Any]:
    product = math.prod(_MODULI)
    weights = [product // modulus * pow(product // modulus, -1, modulus) for modulus in _MODULI]
    limb_weights = 1 << _LIMB_BITS, 1 << 2 * _LIMB_BITS, 128 - (1 << _NORM_BITS)
    return {name.upper(): value for name, value in geometry._asdict().items()} | {
        "NORM_BITS": _NORM_BITS,
        "MODULI": _listed(_MODULI),
        "RECIPROCALS": _listed(ceiling_divide(1 << 39, modulus) for modulus in _MODULI),
        "LIMB_WEIGHTS": ", ".join(
            f"uvec3({_listed(weight % modulus for weight in limb_weights)})" for modulus in _MODULI
        ),
        "WEIGHTS": ", ".join(map(_words, weights)),
        "SHARES": _listed(round(weight / product * 2**_SHARE_BITS) for weight in weights),
        "SHARE_BITS": _SHARE_BITS,
        "NEGATED_PRODUCT": _words(-product),
    }


def _split(x: Array, geometry: Geometry, magnitude_shift: int) -> _Planes:
    """Of a stack of matrices whose last axis is the depth."""
    *batch_shape, lines, depth = x.shape
    batches = math.prod(batch_shape)
    tiles, slabs = ceiling_divide(lines, geometry.tile), ceiling_divide(depth, geometry.slab_depth)
    along_depth = abs(x._strides[-1]) < abs(x._strides[-2])
    source = x if along_depth else _views.transposed(x)
    depth_axis = x.ndim - (1 if along_depth else 2)
    squares = reduce_on_device("add", source * source, (depth_axis,), x.shape[:-1], x.dtype)
    notes = _native.full(x.device._context, (batches, tiles * geometry.tile), _dtypes.uint32, 0)
    plane_bytes = notes.size * slabs * geometry.slab_depth
    planes = _views.allocate(x, (PLANES * plane_bytes,), _dtypes.uint8)
    kernel = shader(
        "matmul/residues/split.comp", FETCHED=x.dtype, ALONG_DEPTH=along_depth, **_choices(geometry)
    )
    kernel.launch_fused(
        workgroups_for(plane_bytes // RUN_BYTES),
        source,
        along_depth and depth % 4 == 0,
        squares=squares,
        notes=notes,
        planes=planes,
        batches=batches,
        lines=lines,
        depth=depth,
        tiles=tiles,
        slabs=slabs,
        magnitude_shift=magnitude_shift,
    )
    return _Planes(planes, squares, notes, tiles)


def _multiply_block(a: Array, b: Array, c: Array, geometry: Geometry) -> None:
    *batch_shape, rows, columns = c.shape
    batches, depth = math.prod(batch_shape), a.shape[-1]
    shift = _NORM_BITS - (depth - 1).bit_length() // 2 - _MAGNITUDE_BITS
    left, right = _split(a, geometry, shift), _split(_views.transposed(b), geometry, shift)
    tiles = batches * left.tiles * right.tiles
    doubts = _native.full(a.device._context, (tiles,), _dtypes.uint32, 0)
    remainders = _views.allocate(a, (tiles, len(_MODULI), geometry.tile**2), _dtypes.uint8)
    common = {
        "doubts": doubts,
        "remainders": remainders,
        "batches": batches,
        "row_tiles": left.tiles,
        "column_tiles": right.tiles,
    }
    path = f"matmul/residues/{'cooperative' if geometry.matrix_depth else 'tiled'}.comp"
    for first_plane, plane_count in (len(_MODULI), 1), (0, len(_MODULI)):
        work = Work(tiles * plane_count * geometry.tile**2 * depth, geometry.unit)
        multiply = long_shader(path, work, geometry.invocations, **_choices(geometry))
        multiply.launch(
            tiles * plane_count,
            a=left.planes,
            b=right.planes,
            a_notes=left.notes,
            b_notes=right.notes,
            slabs=ceiling_divide(depth, geometry.slab_depth),
            plane_count=plane_count,
            first_plane=first_plane,
            least_magnitude=1 << _TRUSTED_BITS - 2 * shift,
            **common,
        )
    shader("matmul/residues/combine.comp", **_choices(geometry)).launch(
        workgroups_for(tiles * geometry.tile**2 // 4),
        a_squares=left.squares,
        b_squares=right.squares,
        c=c,
        rows=rows,
        columns=columns,
        batch_stride=rows * columns,
        row_stride=c._strides[-2],
        **common,
    )


def _multiply_in_blocks(a: Array, b: Array, c: Array, geometry: Geometry) -> None:
    """Halves the stack, and then the matrices, until the workspace is small enough."""
    *batch_shape, rows, columns = c.shape
    lines = padded(rows, geometry.tile), padded(columns, geometry.tile)
    needed = PLANES * math.prod(batch_shape) * (sum(lines) * a.shape[-1] + math.prod(lines))
    share = _MOST_MEMORY_SHARE * a.device.limits["memory_bytes"]
    is_one_tile = not batch_shape and max(rows, columns) <= geometry.tile
    if needed <= min(_MOST_WORKSPACE_BYTES, share) or is_one_tile:
        _multiply_block(a, b, c, geometry)
        return
    if batch_shape:
        middle = batch_shape[0] // 2
        keys = (slice(middle), slice(middle, None)) if middle else (0,)
        blocks = [(a[key], b[key], c[key]) for key in keys]
    else:
        middle = ceiling_divide(max(rows, columns), 2 * geometry.tile) * geometry.tile
        blocks = [
            (a[half], b, c[half]) if rows >= columns else (a, b[:, half], c[:, half])
            for half in (slice(middle), slice(middle, None))
        ]
    for block in blocks:
        _multiply_in_blocks(*block, geometry)


def from_residues(a: Array, b: Array) -> tuple[Array, int]:
    """The parts of a float64 product, with NaN where it is in doubt, and the depth of a part."""
    geometry = geometry_of(a.device)
    _native.evaluate(a, b)
    depth = a.shape[-1]
    step = geometry.slab_depth
    part_depth = ceiling_divide(depth, ceiling_divide(depth, LONGEST_SPLIT) * step) * step
    firsts = range(0, depth, part_depth)
    parts = _views.allocate(a, (len(firsts), *a.shape[:-1], b.shape[-1]), a.dtype)
    for at, first in enumerate(firsts):
        inner = slice(first, first + part_depth)
        _multiply_in_blocks(a[..., inner], b[..., inner, :], parts[at], geometry)
    return parts, part_depth
