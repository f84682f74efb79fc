"""Batched matrix products: tiles in shared memory, or a fused reduction for thin shapes."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from grilly import _native
from grilly._native import Array
from grilly._ops.pieces import long_shader
from grilly._ops.product.halves import halve, halves_gain, padded
from grilly._ops.product.product_tuning import planner
from grilly._ops.product.residue_plan import residues_gain
from grilly._ops.product.residues import from_residues
from grilly._ops.product.tiling import LONGEST_SPLIT, choose_split, matrix_shape, sum_parts
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, kind_of
from grilly._runtime._precision import allows_halves

# Up to these extents of the result, tiles would be mostly padding.
_THIN_SIDE = 4
_TINY_SIDE = 8
# From this size a thin product may be tiled after all, since a reduction reads its matrix again for
# each vector. In float32 that is quicker up to the most rereads (H200, 4096 squared).
_TILE_WORTHY_SIDE = 64
_MOST_REREADS = 2
# Gathering float16 operands is eight times slower than loading aligned runs (H200, 2047 cubed).
_COPY_WORTHY_PRODUCTS = 1 << 28
_COPY_WORTHY_USES = 128
# From here on, the parts of a product would be over twice its size and over 192 MiB.
_BANDED_DEPTH, _BANDED_RESULTS = 2 * LONGEST_SPLIT, 1 << 24
_BAND_ROWS = 128  # of the largest tile
# Deeper, a second pass over the result takes too little time to repay another compilation.
# Matrix units take no epilogue: too few of their invocations run at once to hide its loads.
_EPILOGUE_WORTHY_DEPTH = 1024
# Elements in the widest load of any kernel.
_ALIGNMENT = 8


class Activation(NamedTuple):
    glsl: str  # of `x`, in the dtype of the sums
    function: Callable[[Array], Array]


class _Layout(NamedTuple):
    """An operand, whose outer axis is the rows of the first or the columns of the second."""

    batch_strides: tuple[int, ...]
    outer_stride: int
    depth_stride: int
    misalignment: int
    padded: bool = False  # with zeros, to whole runs along the denser axis

    def describe(self, name: str, extent: int, depth: int, cooperative: bool) -> dict[str, bool]:
        along_depth = abs(self.depth_stride) < abs(self.outer_stride)
        dense, sparse = sorted((self.outer_stride, self.depth_stride), key=abs)
        run = 8 if cooperative else 4
        steps = (self.misalignment, sparse, *self.batch_strides)
        vector = dense == 1 and not any(step % run for step in steps)
        if cooperative:
            vector &= self.padded or (depth if along_depth else extent) % run == 0
            # Gathered runs cross the denser axis, so that neighbouring invocations follow it.
            return {f"{name}_ALONG_DEPTH": along_depth == vector, f"{name}_GATHERED": not vector}
        vector &= not (along_depth and depth % run)
        return {f"{name}_ALONG_DEPTH": along_depth, f"{name}_VECTOR": vector}


class _Plan(NamedTuple):
    kernel: _native.Kernel
    workgroups: int
    splits: int
    stored_shape: tuple[int, ...]
    stored_dtype: DType
    split_depth: int
    takes_epilogue: bool


@planner
def _plan(
    device: Device,
    dtype: DType,
    a_shape: tuple[int, ...],
    columns: int,
    strides: tuple[tuple[int, ...], tuple[int, ...]],
    misalignments: tuple[int, int],
    has_bias: bool,
    activation: str,
    padding: tuple[bool, bool] = (False, False),
    halves: bool = False,
    repaired_depth: int = 0,
) -> _Plan:
    """With `repaired_depth`, the kernel mends a product that has parts of that depth."""
    *batch_shape, rows, depth = a_shape
    a = _Layout(strides[0][:-2], strides[0][-2], strides[0][-1], misalignments[0], padding[0])
    b = _Layout(strides[1][:-2], strides[1][-1], strides[1][-2], misalignments[1], padding[1])
    # A vector's outer stride is never used, and must not hide that it lies along the depth.
    a, b = (
        x if extent > 1 else x._replace(outer_stride=_ALIGNMENT * abs(x.depth_stride))
        for x, extent in ((a, rows), (b, columns))
    )
    kind = "halves" if halves else "matmul"
    split = choose_split(kind, device, dtype, math.prod(batch_shape), rows, columns, depth)
    if repaired_depth:
        splits = ceiling_divide(depth, repaired_depth)
        split = split._replace(
            workgroups=split.workgroups // split.splits * splits,
            splits=splits,
            arguments=split.arguments | {"split_depth": repaired_depth},
        )
    choices = dict(split.choices)
    if halves:
        choices["C"] = _dtypes.float32
    cooperative = choices["COOPERATIVE"]
    if not cooperative:
        ends = depth, split.arguments["split_depth"]
        choices["WHOLE_SLABS"] = not any(end % choices["TILE_DEPTH"] for end in ends)
    batch_axes = _views.merged_axes(batch_shape, a.batch_strides, b.batch_strides) or [(1, (0, 0))]
    kernel = long_shader(
        "matmul/cooperative.comp" if cooperative else "matmul/tiled.comp",
        split.work,
        split.invocations,
        BATCH_AXES=len(batch_axes),
        C_VECTOR=columns % 4 == 0,
        HAS_BIAS=int(has_bias),
        BIAS=_dtypes.float32 if halves else dtype,
        ACTIVATION=activation if split.splits == 1 else "x",
        HALVES=int(halves),
        REPAIRS=int(repaired_depth > 0),
        **a.describe("A", rows, depth, cooperative),
        **b.describe("B", columns, depth, cooperative),
        **choices,
    )
    arguments = split.arguments | {
        "rows": rows,
        "columns": columns,
        "depth": depth,
        "a_outer_stride": a.outer_stride,
        "a_depth_stride": a.depth_stride,
        "b_outer_stride": b.outer_stride,
        "b_depth_stride": b.depth_stride,
        "batch_shape": [extent for extent, _ in batch_axes],
        "a_batch_strides": [steps[0] for _, steps in batch_axes],
        "b_batch_strides": [steps[1] for _, steps in batch_axes],
    }
    if not halves:
        arguments |= dict.fromkeys(("a_largest", "b_largest", "a_losses", "b_losses"))
    shape = (*batch_shape, rows, columns)
    stored_shape = shape if split.splits == 1 else (split.splits, *shape)
    return _Plan(
        kernel.preset(**arguments),
        split.workgroups,
        split.splits,
        stored_shape,
        choices["C"],
        split.arguments["split_depth"],
        split.splits == 1 and depth <= _EPILOGUE_WORTHY_DEPTH and not cooperative,
    )


def _finish(sums: Array, activation: Activation | None, dtype: DType) -> Array:
    result = activation.function(sums) if activation else sums
    return result if result.dtype == dtype else _native.convert(result, dtype)


def _plan_for(
    a: Array, b: Array, bias: Array | None, activation: Activation | None, **role: Any
) -> _Plan:
    return _plan(
        a.device,
        a.dtype,
        a.shape,
        b.shape[-1],
        (a._strides, b._strides),
        (a._offset % _ALIGNMENT, b._offset % _ALIGNMENT),
        bias is not None,
        activation.glsl if activation else "x",
        **role,
    )


def from_halves(
    a: Array, b: Array, bias: Array | None = None, activation: Activation | None = None
) -> tuple[Array, int]:
    """The parts of a float32 product, with NaN where it is in doubt, and the depth of a part."""
    _native.evaluate(a, b)
    left, right = halve(a), halve(_views.transposed(b))
    a, b = left.parts, _views.transposed(right.parts)
    a_view, b_view = a[..., : left.largest.shape[-1], :], b[..., : right.largest.shape[-1]]
    plan = _plan_for(a_view, b_view, bias, activation, padding=(True, True), halves=True)
    c = _views.allocate(a, plan.stored_shape, plan.stored_dtype)
    plan.kernel.launch(
        plan.workgroups,
        a=a,
        b=b,
        bias=bias,
        c=c,
        a_largest=left.largest,
        b_largest=right.largest,
        a_losses=left.losses,
        b_losses=right.losses,
    )
    return c, plan.split_depth // 2


def _has_whole_runs(x: Array) -> bool:
    """Whether cooperative matrices can be fed from `x` without gathering."""
    *batch_strides, outer_stride, depth_stride = x._strides
    layout = _Layout(tuple(batch_strides), outer_stride, depth_stride, x._offset % _ALIGNMENT)
    return not layout.describe("X", x.shape[-2], x.shape[-1], cooperative=True)["X_GATHERED"]


def _aligned(x: Array, uses: int) -> Array:
    """`x`, or if each element is read often enough to repay it, a copy padded to whole runs."""
    if uses < _COPY_WORTHY_USES or 0 in x._strides or _has_whole_runs(x):
        return x
    if abs(x._strides[-2]) < abs(x._strides[-1]):
        return _views.transposed(_aligned(_views.transposed(x), uses))
    copy = _native.full(x.device._context, (*x.shape[:-1], padded(x.shape[-1])), x.dtype, 0)
    copy[..., : x.shape[-1]] = x
    return copy


def _in_bands(a: Array, b: Array, bias: Array | None, activation: Activation | None) -> Array:
    """A band of rows at a time. The parts of each take about as much memory as the result."""
    *batch_shape, rows, depth = a.shape
    c = _views.allocate(a, (*batch_shape, rows, b.shape[-1]), a.dtype)
    height = max(rows // ceiling_divide(depth, LONGEST_SPLIT) // _BAND_ROWS, 1) * _BAND_ROWS
    for first in range(0, rows, height):
        band = ..., slice(first, first + height), slice(None)
        c[band] = _at_once(a[band], b, bias, activation)
        _native.evaluate(c)  # a pending write would keep the parts
    return c


def _through_residues(a: Array, b: Array) -> Array:
    parts, part_depth = from_residues(a, b)
    plan = _plan_for(a, b, None, None, repaired_depth=part_depth)
    plan.kernel.launch(plan.workgroups, a=a, b=b, bias=None, c=parts)
    return sum_parts(parts, a.dtype)


def _at_once(a: Array, b: Array, bias: Array | None, activation: Activation | None) -> Array:
    depth, columns = b.shape[-2:]
    if a.dtype is _dtypes.float64 and residues_gain(a.device, a.shape, columns):
        sums = _through_residues(a, b)
        return _finish(sums if bias is None else sums + bias, activation, a.dtype)
    in_halves = (
        a.dtype is _dtypes.float32 and allows_halves() and halves_gain(a.device, a.shape, columns)
    )
    if in_halves:
        c, part_depth = from_halves(a, b, bias, activation)
        plan = _plan_for(a, b, bias, activation, repaired_depth=part_depth)
    elif a.size * columns >= _COPY_WORTHY_PRODUCTS and matrix_shape(a.device, a.dtype):
        rows = a.shape[-2]
        left, right = _aligned(a, columns), _aligned(b, rows)
        views = left[..., :rows, :depth], right[..., :depth, :columns]
        plan = _plan_for(*views, bias, activation, padding=(left is not a, right is not b))
        a, b, c = left, right, _views.allocate(a, plan.stored_shape, plan.stored_dtype)
    else:
        plan = _plan_for(a, b, bias, activation)
        c = _views.allocate(a, plan.stored_shape, plan.stored_dtype)
    takes_epilogue = plan.takes_epilogue and not in_halves
    if takes_epilogue:
        plan.kernel.launch_later(plan.workgroups, columns % 4 == 0, a=a, b=b, bias=bias, c=c)
    else:
        plan.kernel.launch(plan.workgroups, a=a, b=b, bias=bias, c=c)
    return c if plan.splits == 1 else _finish(sum_parts(c, c.dtype), activation, a.dtype)


def tiled(
    a: Array, b: Array, bias: Array | None = None, activation: Activation | None = None
) -> Array:
    depth = a.shape[-1]
    # A long inner axis is cut, and each part of it gives a whole matrix of sums.
    parts_are_large = depth > _BANDED_DEPTH and a.size // depth * b.shape[-1] >= _BANDED_RESULTS
    return (_in_bands if parts_are_large else _at_once)(a, b, bias, activation)


def _sum(terms: Array, axis: int, dtype: DType) -> Array:
    shape = terms.shape[:axis] + terms.shape[axis + 1 :]
    return reduce_on_device("add", terms, (axis,), shape, dtype)


def pending_products(a: Array, b: Array) -> Array:
    """`a * b` in the dtype of long sums. The cast comes last, so that no cast copy is stored."""
    computing = _dtypes.computing_dtype(a.dtype)
    if computing == a.dtype:
        return a * b
    shape = [max(extents) for extents in zip(a.shape, b.shape, strict=True)]
    return _native.convert(_views.broadcast(a, shape), computing) * b


def _thin(a: Array, b: Array, dtype: DType) -> Array:
    """Sums the products as a pending expression, in the order that walks `b`, the larger."""
    if b.shape[-1] > 1 and abs(b._strides[-1]) < abs(b._strides[-2]):
        return _sum(
            pending_products(_views.transposed(a)[..., None], b[..., None, :]), a.ndim - 2, dtype
        )
    terms = pending_products(a[..., None, :, :], _views.transposed(b)[..., None, :])
    return _views.transposed(_sum(terms, a.ndim, dtype))


def _side_by_side(x: Array) -> Array:
    """Complex matrices as real ones, with the two parts of a column next to each other."""
    if x._strides[-1] != 1:
        once = tuple(slice(None if stride else 1) for stride in x._strides[:-2])
        x = _views.broadcast(_native.convert(x[once], x.dtype), x.shape)
    real = _views.complex_part(x, False)
    return _native.view(real, (*x.shape[:-1], 2 * x.shape[-1]), (*real._strides[:-1], 1))


def _complex(a: Array, b: Array) -> Array:
    """One real product gives the four sums of each result."""
    sums = tiled(_views.transposed(_side_by_side(_views.transposed(a))), _side_by_side(b))
    by_real, by_imaginary = sums[..., ::2, :], sums[..., 1::2, :]
    c = _views.allocate(a, (*a.shape[:-1], b.shape[-1]), a.dtype)
    _views.complex_part(c, False)[...] = by_real[..., ::2] - by_imaginary[..., 1::2]
    _views.complex_part(c, True)[...] = by_real[..., 1::2] + by_imaginary[..., ::2]
    return c


def _is_thin(a: Array, b: Array) -> bool:
    rows, depth = a.shape[-2:]
    columns = b.shape[-1]
    if min(rows, columns) > _THIN_SIDE:
        return max(rows, columns) <= _TINY_SIDE
    if min(max(rows, columns), depth) < _TILE_WORTHY_SIDE:
        return True
    if matrix_shape(a.device, a.dtype):
        # Matrix units multiply the padding for nothing, and save converting each element.
        return not _has_whole_runs(a if rows > columns else b)
    return a.dtype != _dtypes.float32 or min(rows, columns) <= _MOST_REREADS


def _thin_product(a: Array, b: Array, dtype: DType) -> Array:
    if a.shape[-2] > b.shape[-1]:
        product = _views.transposed(_thin(_views.transposed(b), _views.transposed(a), dtype))
        return _views.contiguous(product)
    return _views.contiguous(_thin(a, b, dtype))


def affine(a: Array, b: Array, bias: Array | None, activation: Activation | None) -> Array:
    """`activation(a @ b + bias)` for non-empty real matrices and a contiguous row, rounded once."""
    if not _is_thin(a, b):
        return tiled(a, b, bias, activation)
    sums = _thin_product(a, b, _dtypes.computing_dtype(a.dtype))
    return _finish(sums if bias is None else sums + bias, activation, a.dtype)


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
    if _is_thin(a, b):
        return _thin_product(a, b, a.dtype)
    return _complex(a, b) if kind_of(a.dtype) == "c" else tiled(a, b)
