"""Holographic vectors for symbols, and for many structures of symbols at once."""

import json
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.vsa import HolographicOps, ItemMemory
from grilly_nn.vsa._operands import widened

# Gives a row for each of some distinct symbols.
Codebook = Callable[[list[Any]], Tensor]

# So many components of bound vectors are held at a time.
_BLOCK_ELEMENTS = 1 << 23
# In standard deviations, beyond the likely largest of many chance similarities.
_CHANCE_MARGIN = 1.5


def keys(kind: str, symbols: Sequence[Any]) -> list[str]:
    """The strings to hash. Symbols of different kinds never share one, whatever they contain."""
    return [json.dumps([kind, symbol]) for symbol in symbols]


def gaussian(kind: str, dim: int, symbols: Sequence[Any]) -> Tensor:
    return HolographicOps.from_string(keys(kind, symbols), dim)


def unitary(kind: str, dim: int, symbols: Sequence[Any]) -> Tensor:
    made: Tensor = HolographicOps.unitary(gaussian(kind, dim, symbols))
    return made


def bound_sums(codebooks: Sequence[Codebook], groups: Sequence[Sequence[Sequence[Any]]]) -> Tensor:
    """A row for each group: the sum of its terms, each of which binds a symbol of every codebook.

    Each distinct symbol is transformed once, and each group once. There must be a term somewhere.
    """
    longest = max(map(len, groups))
    spectra, indices = [], []
    for place, codebook in enumerate(codebooks):
        rows: dict[Hashable, int] = {}
        # Short groups are filled up with -1, the row of zeros.
        chosen = [
            [rows.setdefault(term[place], len(rows)) for term in group]
            + [-1] * (longest - len(group))
            for group in groups
        ]
        codes = codebook(list(rows))
        spectrum = xp.fft.rfft(widened(codes).array)
        spectra.append(xp.concat([spectrum, xp.zeros_like(spectrum[:1])]))
        indices.append(xp.asarray(chosen, dtype=xp.int64, device=spectrum.device))
    dim = codes.shape[1]
    step = max(_BLOCK_ELEMENTS // (longest * dim), 1)
    parts = []
    for start in range(0, len(groups), step):
        first, *others = (
            xp.take(spectrum, rows_of[start : start + step], axis=0)
            for spectrum, rows_of in zip(spectra, indices, strict=True)
        )
        parts.append(xp.fft.irfft(xp.sum(math.prod(others, start=first), axis=1), n=dim))
    return as_tensor(xp.concat(parts), codes.dtype)


def no_vectors(dim: int) -> Tensor:
    """A stack (0, dim) with the default dtype and device."""
    return HolographicOps.from_string([], dim)


def chance_level(candidates: int, dim: int) -> float:
    """A cosine that the best of so many unrelated vectors rarely reaches."""
    return (math.sqrt(2 * math.log(2 * candidates)) + _CHANCE_MARGIN) / math.sqrt(dim)


def store(memory: ItemMemory, names: Sequence[str], vectors: Tensor) -> None:
    """Adds rows under names, or replaces them. Of those with one name the last counts."""
    last = {name: row for row, name in enumerate(names)}
    new = [name for name in last if name not in memory]
    known = [name for name in last if name in memory]
    if known:
        memory.vectors[[memory._rows[name] for name in known]] = vectors[[last[x] for x in known]]
    if new:
        memory.add(new, vectors[[last[name] for name in new]])


def ranked(memory: ItemMemory, query: Tensor, top_k: int) -> list[tuple[str, float]]:
    """Up to `top_k` names with their similarities to one vector, best first. Waits."""
    if len(memory) == 0:
        return []
    similarities = memory.ops.pairwise_similarity(query.detach(), memory.vectors).array
    order = xp.argsort(-similarities, stable=True)[:top_k]
    names = list(memory)
    found = zip(order.tolist(), xp.take(similarities, order).tolist(), strict=True)
    return [(names[row], similarity) for row, similarity in found]
