"""Householder reductions of square matrices to real tridiagonal and bidiagonal form.

The matrices must be finite, with largest elements near one. See linalg/spectral/condense.glsl.
"""

from typing import NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.product.matmul import matmul
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._dtypes import real_dtype

# A lane of update.comp holds this many rows by this many columns at a time.
_UPDATE_ROWS, _SHORT_UPDATE_ROWS = 4, 2
_UPDATE_TURNS = 4
# One workgroup makes a reflector, so a long one gets a large workgroup. With short ones, more
# lanes share an update.
_LONG_REFLECTOR = 256
_LARGE_WORKGROUP = 512
# The most reflectors that are applied as one block.
_BLOCK_WIDTH = 64


class Reflectors(NamedTuple):
    """A product of reflectors I - tau h h', in whole blocks. Each h is a row of `vectors`."""

    vectors: Array
    taus: Array
    block_width: int

    def times(self, x: Array) -> Array:
        """The product with these square matrices, which may be real."""
        batch, count, size = self.vectors.shape
        width, dtype = self.block_width, self.vectors.dtype
        shape = (batch, count // width, width, size)
        rows = _views.reshaped(self.vectors, shape)
        adjoints = OPERATIONS["conj"](rows) if dtype.kind == "c" else rows
        overlaps = matmul(adjoints, _views.transposed(rows))
        factors = _views.allocate(x, overlaps.shape, dtype)
        shader("linalg/spectral/block_reflector.comp", T=dtype).launch(
            workgroups_for(batch * count),
            overlaps=overlaps,
            taus=_views.contiguous(self.taus),
            transposed=factors,
            count=batch * count,
            width=width,
        )
        scaled = _views.transposed(matmul(factors, rows))
        result = _native.convert(x, dtype)
        for block in reversed(range(count // width)):
            first = block * width
            lower = result[:, first:]
            lower -= matmul(scaled[:, block, first:], matmul(adjoints[:, block, :, first:], lower))
        return result


def _condense(matrices: Array) -> tuple[Array | None, Array, list[Reflectors]]:
    """Overwrites `matrices`, which holds one Hermitian matrix or two copies along axis 1."""
    batch, copies, size, _ = matrices.shape
    dtype, real, context = matrices.dtype, real_dtype(matrices.dtype), matrices.device._context
    hermitian = copies == 1
    blocks = ceiling_divide(size, _BLOCK_WIDTH)
    width = 4 * ceiling_divide(size, 4 * blocks)
    steps = copies * blocks * width
    reflectors = _native.full(context, (batch, steps + 2, size), dtype, 0)
    taus = _native.full(context, (batch, steps), dtype, 0)
    diagonal = _native.full(context, (batch, steps), real, 0) if hermitian else None
    off_diagonal = _native.full(context, (batch, steps), real, 0)
    state = {
        "matrices": matrices,
        "reflectors": reflectors,
        "products": _native.full(context, (batch, 3, size), dtype, 0),
        "taus": taus,
        "batch": batch,
        "size": size,
        "steps": steps,
    }
    is_large = (
        size > _LONG_REFLECTOR
        and matrices.device.limits["workgroup_invocations"] >= _LARGE_WORKGROUP
    )
    reflect = shader(
        "linalg/spectral/reflect.comp",
        _LARGE_WORKGROUP if is_large else WORKGROUP_SIZE,
        T=dtype,
        REAL=real,
        HERMITIAN=int(hermitian),
    )
    rows_each = _UPDATE_ROWS if size > _LONG_REFLECTOR else _SHORT_UPDATE_ROWS
    update = shader(
        "linalg/spectral/update.comp",
        T=dtype,
        HERMITIAN=int(hermitian),
        ROWS=rows_each,
        TURNS=_UPDATE_TURNS,
    )
    for step in range(copies * (size - 1) + 1):
        reflect.launch(batch, diagonal=diagonal, off_diagonal=off_diagonal, step=step, **state)
        if rows := size - 1 - step // copies:
            teams = ceiling_divide(rows, rows_each)
            lanes = min(next_power_of_two(rows // _UPDATE_TURNS), WORKGROUP_SIZE)
            update.launch(
                workgroups_for(batch * teams * lanes),
                step=step,
                teams_per_matrix=teams,
                lane_bits=lanes.bit_length() - 1,
                **state,
            )
    sides = [
        Reflectors(reflectors[:, 2 + side :: copies], taus[:, side::copies], width)
        for side in range(copies)
    ]
    return diagonal, off_diagonal, sides


def tridiagonalise(a: Array) -> tuple[Array | None, Array, Reflectors]:
    """The diagonal and off-diagonal of T, padded with zeros, and Q, where the Hermitian `a` is
    Q T Q'.
    """
    matrices = _views.allocate(a, (a.shape[0], 1, *a.shape[1:]), a.dtype)
    matrices[:, 0] = a
    diagonal, off_diagonal, (q,) = _condense(matrices)
    return diagonal, off_diagonal, q


def bidiagonalise(a: Array) -> tuple[Array, Reflectors, Reflectors]:
    """The elements of an upper bidiagonal B, row by row and padded with zeros, and Q and P, where
    `a` is Q B P'.
    """
    matrices = _views.allocate(a, (a.shape[0], 2, *a.shape[1:]), a.dtype)
    matrices[:, 0] = _views.transposed(OPERATIONS["conj"](a) if a.dtype.kind == "c" else a)
    matrices[:, 1] = a
    _, elements, (left, right) = _condense(matrices)
    return elements, left, right
