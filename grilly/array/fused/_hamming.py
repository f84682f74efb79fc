"""Distances between vectors of packed bits."""

from grilly._native import Array
from grilly._ops.layers.hamming import differing_bits
from grilly._runtime import _dtypes
from grilly.array._common._function import Operand, planned
from grilly.array._creation._filled import zeros

# Bounds the loop of an invocation.
_MOST_WORDS = 1 << 17


@planned
def hamming_distances(a: Operand, b: Operand, /) -> Array:
    """For uint32 words (Q, W) and (N, W), the int32 (Q, N) counts of bits that differ.

    Nothing waits.

    >>> words = xp.asarray([[0b0111], [0b1100]], dtype=xp.uint32)
    >>> hamming_distances(words, words).tolist()
    [[0, 3], [3, 0]]
    """
    name = "hamming_distances"
    if a.dtype != _dtypes.uint32 or b.dtype != _dtypes.uint32:
        raise TypeError(f"{name}: needs uint32 words, not {a.dtype} and {b.dtype}")
    if a.ndim != 2 or b.ndim != 2 or a.shape[1] != b.shape[1]:
        raise ValueError(f"{name}: needs matrices of one width, not {a.shape} and {b.shape}")
    if a.shape[1] > _MOST_WORDS:
        raise ValueError(f"{name}: rows may have {_MOST_WORDS:,} words, not {a.shape[1]:,}")
    if a.shape[1] == 0:
        return zeros((a.shape[0], b.shape[0]), dtype=_dtypes.int32, device=a.device)
    return differing_bits(a, b)
