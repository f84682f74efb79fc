"""How large triangular factorisations are cut up, and the update between their steps.

A matrix is cut into blocks, and a block into panels. A panel updates the rest of its block with
one in-place launch, and a block updates all that follows it through `matmul`.
"""

from collections.abc import Iterator

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.linalg.teams import tile_fits
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.product.matmul import matmul
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide

_PANEL_WIDTH = 32
_BLOCK_WIDTH = 512
# Up to this size launches cost more than arithmetic, so the rest of a matrix is one block.
_WIDEST_LAST_BLOCK = 2048

_TILE_ROWS = 32
_TILE_COLUMNS = 64


def panel_width(x: Array) -> int:
    """The side of a square of which a tile holds two."""
    fits = tile_fits(x, 2 * _PANEL_WIDTH, _PANEL_WIDTH)
    return _PANEL_WIDTH if fits else _PANEL_WIDTH // 2


def blocks(size: int) -> Iterator[tuple[int, int]]:
    """Where each block starts and ends."""
    start = 0
    while size - start > _WIDEST_LAST_BLOCK:
        yield start, start + _BLOCK_WIDTH
        start += _BLOCK_WIDTH
    yield start, size


def panels(start: int, end: int, width: int) -> list[tuple[int, int]]:
    """Where each panel of a block starts and ends."""
    return [(first, min(first + width, end)) for first in range(start, end, width)]


def subtract_product(c: Array, a: Array, b: Array, hermitian: bool = False) -> None:
    """`c -= a @ b`. If `hermitian`, `b` is conjugated and only the lower triangle is needed."""
    if c.size == 0:
        return
    if not hermitian and abs(c._strides[1]) < abs(c._strides[2]):
        c, a, b = c.mT, b.mT, a.mT
    matrices, rows, columns = c.shape
    depth = a.shape[2]
    if depth > _PANEL_WIDTH:
        c -= matmul(a, OPERATIONS["conj"](b) if hermitian and b.dtype.kind == "c" else b)
        return
    row_tiles = ceiling_divide(rows, _TILE_ROWS)
    column_tiles = ceiling_divide(columns, _TILE_COLUMNS)
    work = work_in(c.dtype, c.size * depth)
    long_shader(
        "linalg/update.comp", work, T=c.dtype, TILE_ROWS=_TILE_ROWS, TILE_COLUMNS=_TILE_COLUMNS
    ).launch(
        matrices * row_tiles * column_tiles,
        c=c,
        a=a,
        b=b,
        c_strides=c._strides,
        a_strides=a._strides,
        b_strides=b._strides,
        matrices=matrices,
        rows=rows,
        columns=columns,
        row_tiles=row_tiles,
        column_tiles=column_tiles,
        depth=depth,
        hermitian=int(hermitian),
    )


def working_copy(x: Array) -> Array:
    """A C-ordered copy for kernels to overwrite."""
    copy = _views.allocate(x, x.shape, x.dtype)
    copy[...] = x
    return copy
