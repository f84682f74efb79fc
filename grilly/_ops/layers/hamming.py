"""Hamming distances between all pairs of rows of packed bits."""

from grilly._compiler.shader import ceiling_divide
from grilly._native import Array
from grilly._ops.pieces import long_shader
from grilly._runtime import _dtypes, _views

# Both have 128 invocations and fit 16 KiB of shared memory.
_SQUARE = {"TILE_ROWS": 64, "TILE_COLUMNS": 64, "OWN_ROWS": 8, "OWN_COLUMNS": 4}
_FLAT = {"TILE_ROWS": 4, "TILE_COLUMNS": 128, "OWN_ROWS": 4, "OWN_COLUMNS": 1}
_MOST_FLAT_ROWS = 16
# Of a pair of words, estimated from its instructions; see pieces.py.
_WORK = 4


def differing_bits(a: Array, b: Array) -> Array:
    """For non-empty uint32 matrices of equal width, an int32 for each row of `a` and row of `b`."""
    (rows, words), columns = a.shape, b.shape[0]
    tiling = _FLAT if rows <= _MOST_FLAT_ROWS else _SQUARE
    row_tiles = ceiling_divide(rows, tiling["TILE_ROWS"])
    result = _views.allocate(a, (rows, columns), _dtypes.int32)
    long_shader("nn/hamming.comp", _WORK * rows * columns * words, **tiling).launch(
        row_tiles * ceiling_divide(columns, tiling["TILE_COLUMNS"]),
        a=_views.contiguous(a),
        b=_views.contiguous(b),
        result=result,
        rows=rows,
        columns=columns,
        words=words,
        row_tiles=row_tiles,
    )
    return result
