"""Banded systems, by cyclic reduction on blocks as wide as the band.

Each level halves the number of blocks with a stack of small dense factorisations, so no kernel's
time grows with the length of a system. Bands are in LAPACK's storage, and B is (systems, rows,
columns). Beside the solutions comes whether a pivot has failed.
"""

from grilly import _native
from grilly._native import Array
from grilly._ops.concatenate import concatenate
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.offsets import positions
from grilly._ops.linalg import lu
from grilly._ops.linalg.blocking import subtract_product, working_copy
from grilly._ops.linalg.cholesky import cholesky
from grilly._ops.linalg.stacks import adjoint, diagonals, flattened, is_any, unflattened
from grilly._ops.linalg.triangular import substitute
from grilly._ops.product.matmul import matmul
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide

_where = OPERATIONS["where"]


def _zeros(like: Array, *shape: int) -> Array:
    return _native.full(like.device._context, shape, like.dtype, 0)


def _joined(axis: int, *parts: Array) -> Array:
    return concatenate(parts, axis, parts[0].dtype)


def _elements(bands: Array, upper: int, rows: Array, columns: Array) -> Array:
    """Those of the matrices, which go on as the identity past their ends."""
    _, height, size = bands.shape
    band = rows - columns + upper
    is_stored = (band >= 0) & (band < height) & (rows >= 0) & (rows < size)
    is_stored &= (columns >= 0) & (columns < size)
    stored = gather(bands, (_where(is_stored, band, 0), _where(is_stored, columns, 0)), 1)
    return _where(is_stored, stored, rows == columns)


def _block_places(like: Array, blocks: int, width: int, columns: int) -> tuple[Array, Array]:
    """The rows and columns in blocks that start on the diagonal, `width` apart."""
    shape = blocks, width, columns
    return positions(like, shape, (width, 1, 0)), positions(like, shape, (width, 0, 1))


def _in_blocks(b: Array, blocks: int, width: int) -> Array:
    systems, size, columns = b.shape
    padded = _joined(1, b, _zeros(b, systems, blocks * width - size, columns))
    return _views.reshaped(padded, (systems, blocks, width, columns))


def _neighbours(x: Array, count: int) -> Array:
    """The first `count` blocks of a C-ordered array, each above the next, as a stack."""
    systems, _, width, columns = x.shape
    strides = _views.contiguous_strides(x.shape)
    return flattened(_native.view(x, (systems, count, 2 * width, columns), strides))


def _solve_staircase(nodes: Array, lower: int) -> tuple[Array, Array]:
    """Each node is a block of rows: its coefficients for two blocks of unknowns, then its sides.

    Only two neighbours hold the block between them, so its pivots may come from any of their rows.
    The first `lower` unknowns, and those of the last block from `lower` on, do not exist.
    """
    systems, count, width, all_columns = nodes.shape
    ends, columns = 2 * width, all_columns - 2 * width
    if count == 1:
        x, pivots = lu.solve(nodes[:, 0, :, lower : lower + width], nodes[:, 0, :, ends:])
        before, after = (_zeros(x, systems, rows, columns) for rows in (lower, width - lower))
        x = _views.reshaped(_joined(1, before, x, after), (systems, 2, width, columns))
        return x, is_any(pivots == 0)

    # A pair's columns are for the middle unknowns, the left ones, the right ones and the sides.
    pairs = count // 2
    first, second = nodes[:, : 2 * pairs : 2], nodes[:, 1::2]
    system = _zeros(nodes, systems, pairs, ends, width + all_columns)
    system[:, :, :width, :width] = first[..., width:ends]
    system[:, :, :width, width:ends] = first[..., :width]
    system[:, :, :width, width + ends :] = first[..., ends:]
    system[:, :, width:, :width] = second[..., :width]
    system[:, :, width:, ends:] = second[..., width:]
    packed, pivots, _ = lu.factor(flattened(system), width)
    merged = unflattened(packed[:, width:, width:], system)
    merged = _joined(1, merged, nodes[:, -1:]) if count % 2 else merged
    del nodes, first, second, system

    known, has_failed = _solve_staircase(merged, lower)
    middle = working_copy(packed[:, :width, width + ends :])
    subtract_product(middle, packed[:, :width, width : width + ends], _neighbours(known, pairs))
    substitute(packed[:, :width, :width], middle, False, False)
    x = _views.allocate(known, (systems, count + 1, width, columns), known.dtype)
    x[:, ::2] = known[:, : pairs + 1]
    x[:, 1 : 2 * pairs : 2] = _views.reshaped(middle, (systems, pairs, width, columns))
    if count % 2:
        x[:, -1] = known[:, -1]
    return x, has_failed | is_any(pivots == 0)


def solve(bands: Array, b: Array, lower: int) -> tuple[Array, Array]:
    """With partial pivoting, for at least two bands, of which `lower` lie below the diagonal."""
    systems, size, columns = b.shape
    width = bands.shape[1] - 1
    blocks = ceiling_divide(size, width)
    rows, places = _block_places(b, blocks, width, 2 * width)
    coefficients = _elements(bands, width - lower, rows, places - lower)
    x, has_failed = _solve_staircase(_joined(3, coefficients, _in_blocks(b, blocks, width)), lower)
    return _views.reshaped(x, (systems, (blocks + 1) * width, columns))[:, lower:][
        :, :size
    ], has_failed


def _solve_definite_blocks(diagonal: Array, below: Array, b: Array) -> tuple[Array, Array]:
    """Eliminates the even blocks. `below` has the block to the left of each, and one more."""
    systems, count, width, columns = b.shape
    evens, odds, ends = (count + 1) // 2, count // 2, 2 * width
    factor = cholesky(flattened(diagonal[:, ::2]))
    has_failed = is_any(diagonals(factor) == 0)
    couplings = flattened(_joined(3, below[:, :count:2], adjoint(below[:, 1::2]), b[:, ::2]))
    substitute(factor, couplings, True, False)
    x = _zeros(b, systems, evens + 1, width, columns)
    if odds:
        products = matmul(adjoint(couplings[:, :, :ends]), couplings)
        products = _views.reshaped(products, (systems, evens, ends, ends + columns))
        if odds == evens:
            products = _joined(1, products, _zeros(b, systems, 1, ends, ends + columns))
        before, after = products[:, :-1, width:], products[:, 1:, :width]
        x[:, 1 : odds + 1], fails_later = _solve_definite_blocks(
            diagonal[:, 1::2] - before[..., width:ends] - after[..., :width],
            -products[:, :, width:, :width],
            b[:, 1::2] - before[..., ends:] - after[..., ends:],
        )
        has_failed = has_failed | fails_later
    solved = working_copy(couplings[:, :, ends:])
    subtract_product(solved, couplings[:, :, :ends], _neighbours(x, evens))
    substitute(adjoint(factor), solved, False, False)
    result = _views.allocate(b, b.shape, b.dtype)
    result[:, ::2] = _views.reshaped(solved, (systems, evens, width, columns))
    result[:, 1::2] = x[:, 1 : odds + 1]
    return result, has_failed


def solve_definite(bands: Array, b: Array, lower: bool) -> tuple[Array, Array]:
    """By Cholesky's method, from at least two bands of the lower or the upper triangles."""
    systems, size, columns = b.shape
    width = bands.shape[1] - 1
    blocks = ceiling_divide(size, width)
    rows, places = _block_places(b, blocks + 1, width, 2 * width)
    if lower:
        pairs = _elements(bands, 0, rows, places - width)
    else:
        pairs = _elements(bands, width, places - width, rows).conj()
    x, has_failed = _solve_definite_blocks(
        pairs[:, :-1, :, width:], pairs[..., :width], _in_blocks(b, blocks, width)
    )
    return _views.reshaped(x, (systems, blocks * width, columns))[:, :size], has_failed
