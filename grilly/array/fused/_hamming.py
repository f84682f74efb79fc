"""Distances between vectors of packed bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _host
from grilly._native import Array
from grilly._ops.layers.hamming import differing_bits
from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._conversion import as_arrays
from grilly.array._creation._filled import zeros

# Bounds the loop of an invocation.
_MOST_WORDS = 1 << 17
_HOST_BLOCK_WORDS = 1 << 18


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


def hamming_distances(a: ArrayLike, b: ArrayLike, /) -> Array:
    """For uint32 words (Q, W) and (N, W), the int32 (Q, N) counts of bits that differ.

    Nothing waits.

    >>> words = xp.asarray([[0b0111], [0b1100]], dtype=xp.uint32)
    >>> hamming_distances(words, words).tolist()
    [[0, 3], [3, 0]]
    """
    name = "hamming_distances"
    a, b = as_arrays(name, a, b)
    if a.dtype != _dtypes.uint32 or b.dtype != _dtypes.uint32:
        raise TypeError(f"{name}: needs uint32 words, not {a.dtype} and {b.dtype}")
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1]:
        raise ValueError(f"{name}: needs matrices of one width, not {a.shape} and {b.shape}")
    if a.shape[1] > _MOST_WORDS:
        raise ValueError(f"{name}: rows may have {_MOST_WORDS:,} words, not {a.shape[1]:,}")
    if a.size == 0 or b.size == 0:
        return zeros((a.shape[0], b.shape[0]), dtype=_dtypes.int32, device=a.device)
    if _host.takes(name, a, b, elements=a.size * b.shape[0]):
        result: Array = _host.call(_on_host, a, b)
        return result
    return differing_bits(a, b)
