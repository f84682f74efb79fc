"""Hamming distances between all pairs of rows of packed bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.pieces import Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide

# Both have 128 invocations and fit 16 KiB of shared memory.
_SQUARE = {"TILE_ROWS": 64, "TILE_COLUMNS": 64, "OWN_ROWS": 8, "OWN_COLUMNS": 4}
_FLAT = {"TILE_ROWS": 4, "TILE_COLUMNS": 128, "OWN_ROWS": 4, "OWN_COLUMNS": 1}
_MOST_FLAT_ROWS = 16
# Of a pair of words, estimated from its instructions.
_WORK = 4
_HOST_BLOCK_WORDS = 1 << 18


def _rule(a: Array, b: Array) -> Outline:
    """For uint32 matrices of one width above zero, an int32 for each row of `a` and row of `b`."""
    return Outline(Result((a.shape[0], b.shape[0]), _dtypes.int32), steps=a.size * b.shape[0])


def _on_host(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    result = np.empty((len(a), len(b)), np.int32)
    columns = min(max(_HOST_BLOCK_WORDS // a.shape[1], 1), len(b))
    rows = max(_HOST_BLOCK_WORDS // (columns * a.shape[1]), 1)
    for column in range(0, len(b), columns):
        for row in range(0, len(a), rows):
            differing = a[row : row + rows, None] ^ b[column : column + columns]
            result[row : row + rows, column : column + columns] = np.bitwise_count(differing).sum(
                -1, np.int32
            )
    return result


def _on_device(a: Array, b: Array) -> Array:
    (rows, words), columns = a.shape, b.shape[0]
    tiling = _FLAT if rows <= _MOST_FLAT_ROWS else _SQUARE
    row_tiles = ceiling_divide(rows, tiling["TILE_ROWS"])
    result = _views.allocate(a, (rows, columns), _dtypes.int32)
    work = Work(_WORK * rows * columns * words, "float32")
    long_shader("nn/hamming.comp", work, **tiling).launch(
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


differing_bits = primitive("hamming_distances", _rule, host=_on_host, device=_on_device)
