"""The way back from a sentence's vector to its words and roles."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import grilly.array as xp
import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.experimental.language._grammar import ROLES
from grilly_nn.experimental.language._sentences import SentenceEncoder
from grilly_nn.vsa import HolographicOps

# So many positions are unbound, with every role, for one matrix product.
_BLOCK_POSITIONS = 9


@public("grilly_nn.experimental.language")
class ParsedWord(NamedTuple):
    """A `word` with its `role`. In a sentence of n words, `similarity` is about 1 / sqrt(n)."""

    word: str
    role: str
    similarity: float


@public("grilly_nn.experimental.language")
class ResonatorParser:
    """Unbinds each position with every role, and searches the known words. Nothing iterates.

    >>> encoder = SentenceEncoder(WordEncoder(1024))
    >>> [found[:2] for found in ResonatorParser(encoder).parse(encoder.encode("dog bites man"))]
    [('dog', 'SUBJ'), ('bites', 'VERB'), ('man', 'OBJ')]
    """

    def __init__(self, sentence_encoder: SentenceEncoder) -> None:
        _checks.instance("ResonatorParser", sentence_encoder, SentenceEncoder)
        self.sentence_encoder = sentence_encoder

    def parse(self, vector: Any, length: int | None = None) -> list[ParsedWord]:
        """The best word and role for each of `length` positions of a vector (dim,). Waits.

        Without `length`, it ends at the first position whose best match could be chance.
        """
        method, vocabulary = "ResonatorParser.parse", self.sentence_encoder.word_encoder.vocabulary
        vector = _checks.vectors(method, vector, vocabulary.vectors, 1).detach()
        if len(vocabulary) == 0:
            raise ValueError(f"{method}: no word is known yet; encode some first")
        matches = self._matches(vector)
        if length is not None:
            return list(itertools.islice(matches, _checks.count(method, "length", length)))
        chance = _codes.chance_level(len(ROLES) * len(vocabulary), vector.shape[0])
        return list(itertools.takewhile(lambda match: match.similarity > chance, matches))

    def _matches(self, vector: Tensor) -> Iterator[ParsedWord]:
        encoder = self.sentence_encoder
        vocabulary = encoder.word_encoder.vocabulary
        words = list(vocabulary)
        without_roles = HolographicOps.unbind(vector, encoder.role_vectors(ROLES))
        for start in itertools.count(0, _BLOCK_POSITIONS):
            positions = encoder.position_vectors(range(start, start + _BLOCK_POSITIONS))
            noisy = HolographicOps.unbind(without_roles, positions[:, None])
            found = HolographicOps.pairwise_similarity(noisy, vocabulary.vectors).array
            found = xp.reshape(found, (_BLOCK_POSITIONS, -1))
            best = zip(
                xp.argmax(found, axis=1).tolist(), xp.max(found, axis=1).tolist(), strict=True
            )
            for place, similarity in best:
                role, word = divmod(place, len(words))
                yield ParsedWord(words[word], ROLES[role], similarity)
