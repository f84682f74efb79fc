"""Batched matrix products: tiles in shared memory, or a fused reduction for thin shapes."""

import math
from typing import NamedTuple

from grilly import _dtypes, _native, _views
from grilly._device import Device
from grilly._dtypes import DType, kind_of
from grilly._kernels.reduce import reduce
from grilly._kernels.shader import ceiling_divide, shader
from grilly._native import Array


class _Tiling(NamedTuple):
    tile_rows: int
    tile_columns: int
    tile_depth: int
    row_quads: int
    column_quads: int
    buffers: int

    @property
    def invocations(self) -> int:
        return self.tile_rows * self.tile_columns // (16 * self.row_quads * self.column_quads)

    def count_tiles(self, rows: int, columns: int) -> int:
        return ceiling_divide(rows, self.tile_rows) * ceiling_divide(columns, self.tile_columns)

    def fits(self, device: Device, item_bytes: int) -> bool:
        line = self.tile_rows + self.tile_columns + 8
        return (
            self.buffers * self.tile_depth * line * item_bytes
            <= device.limits["shared_memory_bytes"]
            and self.invocations <= device.limits["workgroup_invocations"]
        )


# On an H100 at 4096 cubed in float32, this reaches 43 TFLOP/s and the medium one 41.
_LARGE = _Tiling(
    tile_rows=128, tile_columns=128, tile_depth=16, row_quads=4, column_quads=2, buffers=1
)
_MEDIUM = _Tiling(
    tile_rows=64, tile_columns=64, tile_depth=16, row_quads=2, column_quads=1, buffers=1
)
# Fits every Vulkan device, in any dtype.
_SMALL = _Tiling(
    tile_rows=32, tile_columns=32, tile_depth=16, row_quads=1, column_quads=1, buffers=1
)
# By the size of a sum, largest tile first.
_TILINGS = {4: (_LARGE, _MEDIUM, _SMALL), 8: (_MEDIUM, _SMALL)}

# A tiling must fill a large GPU, and waste at most this much on the matrices' edges.
_ENOUGH_WORKGROUPS = 256
_MOST_PADDING = 1.4
# The inner axis is split to fill the GPU, and to bound an invocation's time and rounding error.
_SHORTEST_SPLIT = 256
_LONGEST_SPLIT = 8192
# Up to these extents of the result, tiles would be mostly padding.
_THIN_SIDE = 4
_TINY_SIDE = 8


def _choose_tiling(
    device: Device, item_bytes: int, batches: int, rows: int, columns: int
) -> _Tiling:
    for tiling in _TILINGS[item_bytes]:
        tiles = tiling.count_tiles(rows, columns)
        padding = tiles * tiling.tile_rows * tiling.tile_columns / (rows * columns)
        fills = batches * tiles >= _ENOUGH_WORKGROUPS
        if fills and padding <= _MOST_PADDING and tiling.fits(device, item_bytes):
            return tiling
    return _SMALL


def _sum_dtype(dtype: DType) -> DType:
    if kind_of(dtype) in "biu" and dtype.itemsize < 4:
        return _dtypes.uint32 if dtype.kind == "u" else _dtypes.int32
    return _dtypes.computing_dtype(dtype)


def _is_vector(x: Array, outer_axis: int, along_depth: bool) -> bool:
    """Whether the denser axis is contiguous and aligned. The inner one must also end on a quad."""
    depth_axis = -3 - outer_axis
    strides = list(x._strides)
    contiguous = strides.pop(depth_axis if along_depth else outer_axis) == 1
    aligned = not any(step % 4 for step in (x._offset, *strides))
    return contiguous and aligned and not (along_depth and x.shape[depth_axis] % 4)


def _tiled(a: Array, b: Array) -> Array:
    *batch_shape, rows, depth = a.shape
    columns = b.shape[-1]
    batches = math.prod(batch_shape)
    sum_dtype = _sum_dtype(a.dtype)
    tiling = _choose_tiling(a.device, sum_dtype.itemsize, batches, rows, columns)
    unsplit = batches * tiling.count_tiles(rows, columns)
    wanted_splits = 4 * _ENOUGH_WORKGROUPS // unsplit if unsplit < _ENOUGH_WORKGROUPS else 1
    split_depth = min(max(depth // wanted_splits, _SHORTEST_SPLIT), _LONGEST_SPLIT)
    split_depth = ceiling_divide(split_depth, tiling.tile_depth) * tiling.tile_depth
    splits = ceiling_divide(depth, split_depth)

    shape = (*batch_shape, rows, columns)
    c = _views.allocate(a, *((shape, a.dtype) if splits == 1 else ((splits, *shape), sum_dtype)))
    batch_axes = _views.merged_axes(batch_shape, a._strides[:-2], b._strides[:-2]) or [(1, (0, 0))]
    a_outer_stride, a_depth_stride = a._strides[-2:]
    b_depth_stride, b_outer_stride = b._strides[-2:]
    a_along_depth = abs(a_depth_stride) < abs(a_outer_stride)
    b_along_depth = abs(b_depth_stride) < abs(b_outer_stride)
    shader(
        "matmul/tiled.comp",
        tiling.invocations,
        T=a.dtype,
        SUM=sum_dtype,
        C=c.dtype,
        BATCH_AXES=len(batch_axes),
        A_ALONG_DEPTH=a_along_depth,
        B_ALONG_DEPTH=b_along_depth,
        A_VECTOR=_is_vector(a, -2, a_along_depth),
        B_VECTOR=_is_vector(b, -1, b_along_depth),
        C_VECTOR=columns % 4 == 0,
        **{name.upper(): value for name, value in tiling._asdict().items()},
    ).launch(
        unsplit * splits,
        a=a,
        b=b,
        c=c,
        rows=rows,
        columns=columns,
        depth=depth,
        split_depth=split_depth,
        a_outer_stride=a_outer_stride,
        a_depth_stride=a_depth_stride,
        b_outer_stride=b_outer_stride,
        b_depth_stride=b_depth_stride,
        column_tiles=ceiling_divide(columns, tiling.tile_columns),
        row_tiles=ceiling_divide(rows, tiling.tile_rows),
        batch_shape=[extent for extent, _ in batch_axes],
        a_batch_strides=[strides[0] for _, strides in batch_axes],
        b_batch_strides=[strides[1] for _, strides in batch_axes],
    )
    return c if splits == 1 else _sum(c, 0, a.dtype)


def _sum(terms: Array, axis: int, dtype: DType) -> Array:
    shape = terms.shape[:axis] + terms.shape[axis + 1 :]
    return reduce("add", terms, (axis,), shape, dtype)


def _thin(a: Array, b: Array) -> Array:
    """Sums the products as a pending expression, in the order that walks `b`, the larger."""
    dtype = a.dtype
    if (computing := _dtypes.computing_dtype(dtype)) != dtype:
        a, b = _native.convert(a, computing), _native.convert(b, computing)
    if b.shape[-1] > 1 and abs(b._strides[-1]) < abs(b._strides[-2]):
        return _sum(_views.transposed(a)[..., None] * b[..., None, :], a.ndim - 2, dtype)
    terms = a[..., None, :, :] * _views.transposed(b)[..., None, :]
    return _views.transposed(_sum(terms, a.ndim, dtype))


def _complex(a: Array, b: Array) -> Array:
    a_real, a_imaginary, b_real, b_imaginary = (
        _views.complex_part(x, imaginary) for x in (a, b) for imaginary in (False, True)
    )
    c = _views.allocate(a, (*a.shape[:-1], b.shape[-1]), a.dtype)
    _views.complex_part(c, False)[...] = _tiled(a_real, b_real) - _tiled(a_imaginary, b_imaginary)
    _views.complex_part(c, True)[...] = _tiled(a_real, b_imaginary) + _tiled(a_imaginary, b_real)
    return c


def matmul(a: Array, b: Array) -> Array:
    """The C-ordered product of non-empty stacks of matrices with one dtype and one batch shape."""
    *batch_shape, rows, depth = a.shape
    columns = b.shape[-1]
    # A stack times one matrix is one taller product.
    if batch_shape and not any(b._strides[:-2]):
        tall = _views.reshaped_view(a, (a.size // depth, depth))
        if tall is not None:
            product = matmul(tall, b[(0,) * len(batch_shape)])
            return _views.reshaped(product, (*batch_shape, rows, columns))
    if min(rows, columns) <= _THIN_SIDE or max(rows, columns) <= _TINY_SIDE:
        if rows > columns:
            return _views.contiguous(
                _views.transposed(_thin(_views.transposed(b), _views.transposed(a)))
            )
        return _views.contiguous(_thin(a, b))
    return _complex(a, b) if kind_of(a.dtype) == "c" else _tiled(a, b)
