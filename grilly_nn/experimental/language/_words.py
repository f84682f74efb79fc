"""Words as unitary vectors that reflect their spelling."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.vsa import HolographicOps, ItemMemory
from grilly_nn.vsa._operands import positive

# It is no character, so that no word can imitate a boundary.
_BOUNDARY = ""


def _trigrams(word: str) -> list[tuple[str, ...]]:
    padded = [_BOUNDARY, *word, _BOUNDARY]
    return [tuple(padded[start : start + 3]) for start in range(len(word))]


@public("grilly_nn.experimental.language")
class WordEncoder:
    """Gives each word, in lower case, a unitary vector, and keeps them in `vocabulary`.

    It is the bundle of the word's trigrams, so that similar spellings get similar vectors; without
    `use_ngrams`, different words are unrelated.

    >>> encoder = WordEncoder(1024)
    >>> _ = encoder.encode(["walking", "river", "stone"])
    >>> encoder.find_closest(encoder.encode("walked", remember=False), top_k=1)[0][0]
    'walking'
    """

    def __init__(self, dim: int = 4096, use_ngrams: bool = True) -> None:
        self.dim, self.use_ngrams = positive("WordEncoder", "dim", dim), use_ngrams
        self.vocabulary = ItemMemory(self.dim, ops=HolographicOps)

    def encode(self, word: str | Sequence[str], *, remember: bool = True) -> Tensor:
        """The vector (dim,) of a word, or a row for each of several. They become known words,
        unless `remember` is false.
        """
        words = [one.lower() for one in _checks.strings("WordEncoder.encode", word)]
        new = [one for one in dict.fromkeys(words) if one not in self.vocabulary]
        if new and remember:
            self.vocabulary.add(new, self._computed(new))
        rows = self._computed(words) if new and not remember else self.vocabulary[words]
        return rows[0] if isinstance(word, str) else rows

    def _computed(self, words: list[str]) -> Tensor:
        if not self.use_ngrams:
            return _codes.unitary("word", self.dim, words)
        # A vector for each slot and character: binding commutes, so positions would lose the order.
        slots = [functools.partial(_codes.gaussian, f"slot {slot}", self.dim) for slot in range(3)]
        made: Tensor = HolographicOps.unitary(_codes.bound_sums(slots, list(map(_trigrams, words))))
        return made

    def learn_relation(self, pairs: Iterable[tuple[str, str]]) -> Tensor:
        """One vector (dim,) that takes the first word of each pair to the second.

        It recalls these pairs, and says nothing of others.
        """
        method = "WordEncoder.learn_relation"
        words = [word for pair in pairs for word in _checks.string_pair(method, pair)]
        if not words:
            raise ValueError(f"{method}: needs at least one pair")
        rows = ops.reshape(self.encode(words), (-1, 2, self.dim))
        relation: Tensor = HolographicOps.bundle(HolographicOps.correlate(rows[:, 1], rows[:, 0]))
        return relation

    def apply_relation(self, word: str | Sequence[str], relation: Any) -> Tensor:
        """The noisy vector of what a relation pairs with a word, for `find_closest`."""
        found: Tensor = HolographicOps.bind(self.encode(word, remember=False), relation)
        return found

    def find_closest(self, vec: Any, top_k: int = 5) -> list[tuple[str, float]]:
        """Up to `top_k` known words with their cosines to a vector, best first. Waits."""
        method = "WordEncoder.find_closest"
        query = _checks.vectors(method, vec, self.vocabulary.vectors, 1)
        return _codes.ranked(self.vocabulary, query, positive(method, "top_k", top_k))
