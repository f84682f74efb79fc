"""Householder QR with LAPACK's signs: one launch for small matrices, else a panel at a time."""

from typing import NamedTuple

import numpy as np

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.offsets import diagonal_numbers
from grilly._ops.linalg.blocking import panels, working_copy
from grilly._ops.linalg.teams import launch_teams, tile_fits, workgroup_size
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.product.matmul import matmul
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType

_TALLEST_SMALL = 64
_WIDTH = 16
# Of a panel, in one invocation's registers.
_HELD_BYTES = 128
_PANEL_INVOCATIONS = 1024
# Every part of a split panel adds up the sums of all parts. More are added beforehand.
_MOST_MEASURED_PARTS = 128
_REFLECT_INVOCATIONS = 512
# One workgroup reflects whole columns up to this height. Taller ones go through matmul, in parts.
_TALLEST_UNSPLIT = 4096
_PART_ROWS = 1024


class _Reflectors(NamedTuple):
    """Those of one panel, as linalg/qr_panel.comp leaves them."""

    vectors: Array
    couplings: Array
    width: int


def _column_exponent(dtype: DType) -> int:
    """As high as leaves room for the sum of a long column's squares."""
    return 480 if _dtypes.needs_float64(dtype) else 40


def _qr_small(a: Array, q_columns: int, tile_shape: tuple[int, int]) -> tuple[Array, Array]:
    matrices, rows, columns = a.shape
    q = _views.allocate(a, (matrices, rows, q_columns), a.dtype)
    r = _views.allocate(a, (matrices, q_columns, columns), a.dtype)
    launch_teams(
        "linalg/qr_small.comp",
        matrices,
        tile_shape,
        {"a": a, "q": q, "r": r},
        {"COLUMN_EXPONENT": _column_exponent(a.dtype)},
        rows=rows,
        columns=columns,
        q_columns=q_columns,
    )
    return q, r


def _factor_panel(panel: Array) -> _Reflectors:
    matrices, rows, width = panel.shape
    dtype = panel.dtype
    own_rows = _HELD_BYTES // dtype.itemsize
    invocations = workgroup_size(panel.device, _PANEL_INVOCATIONS)
    if not WORKGROUP_SIZE * own_rows < rows * _WIDTH <= invocations * own_rows:
        invocations = WORKGROUP_SIZE
    parts = ceiling_divide(rows * _WIDTH, invocations * own_rows)
    kernel = shader(
        "linalg/qr_panel.comp",
        invocations,
        T=dtype,
        WIDTH=_WIDTH,
        OWN_ROWS=own_rows,
        COLUMN_EXPONENT=_column_exponent(dtype),
    )
    vectors = _views.allocate(panel, (matrices, rows, _WIDTH), dtype)
    couplings = _views.allocate(panel, (matrices, _WIDTH, _WIDTH), dtype)
    measured = measured_heads = None
    for launch in range(1 if parts == 1 else width + 1):
        sums = heads = None
        if parts > 1 and launch < width:
            sums = _views.allocate(panel, (matrices, parts, _WIDTH), dtype)
            heads = _views.allocate(panel, (matrices, _WIDTH), dtype)
        kernel.launch(
            matrices * parts,
            panel=panel,
            vectors=vectors,
            couplings=couplings,
            measured=measured,
            measured_heads=measured_heads,
            sums=sums,
            heads=heads,
            matrices=matrices,
            matrix_stride=panel._strides[0],
            row_stride=panel._strides[1],
            rows=rows,
            parts=parts,
            measured_parts=0 if measured is None else measured.shape[1],
            width=width,
            first_turn=max(launch - 1, 0),
        )
        if sums is not None and parts > _MOST_MEASURED_PARTS:
            sums = reduce_on_device("add", sums, (1,), (matrices, 1, _WIDTH), dtype)
        measured, measured_heads = sums, heads
    return _Reflectors(vectors, couplings, width)


def _reflect(c: Array, reflectors: _Reflectors, adjoint: bool) -> None:
    matrices, rows, columns = c.shape
    vectors = reflectors.vectors
    products, part_rows = None, rows
    if rows > _TALLEST_UNSPLIT:
        conjugates = OPERATIONS["conj"](vectors) if c.dtype.kind == "c" else vectors
        products, part_rows = matmul(conjugates.mT, c), _PART_ROWS
    strips = ceiling_divide(columns, _WIDTH)
    parts = ceiling_divide(rows, part_rows)
    invocations = workgroup_size(c.device, _REFLECT_INVOCATIONS)
    work = work_in(c.dtype, 2 * _WIDTH * c.size)
    long_shader("linalg/qr_reflect.comp", work, invocations, T=c.dtype, WIDTH=_WIDTH).launch(
        matrices * parts * strips,
        c=c,
        vectors=vectors,
        couplings=reflectors.couplings,
        products=products,
        matrices=matrices,
        matrix_stride=c._strides[0],
        row_stride=c._strides[1],
        rows=rows,
        columns=columns,
        strips=strips,
        parts=parts,
        part_rows=part_rows,
        width=reflectors.width,
        adjoint=int(adjoint),
    )


def _column_scales(a: Array) -> Array:
    """For each column, a normal power of two that is near its largest modulus."""
    matrices, _, columns = a.shape
    real = _dtypes.real_dtype(a.dtype)
    limits = np.finfo(real)
    largest = reduce_on_device("maximum", abs(a), (1,), (matrices, 1, columns), real)
    integer = _dtypes.int32 if real == _dtypes.float32 else _dtypes.int64
    bits = _native.view(largest, largest.shape, largest._strides, dtype=integer)
    fields = (bits >> limits.nmant).clip(1, 2 * limits.maxexp - 3) << limits.nmant
    _native.evaluate(fields)
    return _native.view(fields, fields.shape, fields._strides, dtype=real)


def _factor_blocked(a: Array, r_rows: int) -> tuple[Array, list[tuple[int, _Reflectors]]]:
    """R, and each panel's first column and reflectors."""
    matrices, rows, columns = a.shape
    # Scaling columns by powers of two changes neither Q nor any rounding.
    scales, raised = _column_scales(a), 2.0 ** _column_exponent(a.dtype)
    work = working_copy(a * (1 / scales) * raised)
    factored = []
    for first, last in panels(0, min(rows, columns), _WIDTH):
        reflectors = _factor_panel(work[:, first:, first:last])
        if last < columns:
            _reflect(work[:, first:, last:], reflectors, adjoint=True)
        factored.append((first, reflectors))
    in_triangle = diagonal_numbers(a, (matrices, r_rows, columns)) >= 0
    return OPERATIONS["where"](in_triangle, work[:, :r_rows] * (1 / raised) * scales, 0), factored


def _qr_blocked(a: Array, q_columns: int) -> tuple[Array, Array]:
    r, factored = _factor_blocked(a, q_columns)
    q = _native.convert(diagonal_numbers(a, (*a.shape[:2], q_columns)) == 0, a.dtype)
    _native.evaluate(q, r)
    for first, reflectors in reversed(factored):
        _reflect(q[:, first:, first:], reflectors, adjoint=False)
    return q, r


def qr(a: Array, complete: bool) -> tuple[Array, Array]:
    """Q and R, both in C order. Q is square if `complete`, else no wider than `a`."""
    _, rows, columns = a.shape
    q_columns = rows if complete else min(rows, columns)
    tile_shape = rows + 3, columns + q_columns
    if rows <= _TALLEST_SMALL and tile_fits(a, *tile_shape):
        return _qr_small(a, q_columns, tile_shape)
    return _qr_blocked(a, q_columns)


def triangle(a: Array) -> Array:
    """The reduced R alone."""
    _, rows, columns = a.shape
    return qr(a, False)[1] if rows <= _TALLEST_SMALL else _factor_blocked(a, min(rows, columns))[0]


def packed(a: Array) -> tuple[Array, Array]:
    """LAPACK's form: R with each reflector's tail below its diagonal, and the reflectors' tau."""
    matrices, rows, columns = a.shape
    result, factored = _factor_blocked(a, rows)
    taus = _views.allocate(a, (matrices, min(rows, columns)), a.dtype)
    for first, (vectors, couplings, width) in factored:
        panel = result[:, first:, first : first + width]
        in_tail = diagonal_numbers(a, panel.shape) < 0
        panel[...] = OPERATIONS["where"](in_tail, vectors[:, :, :width], panel)
        diagonals = _native.view(couplings, (matrices, width), (_WIDTH * _WIDTH, _WIDTH + 1))
        taus[:, first : first + width] = diagonals
    return result, taus
