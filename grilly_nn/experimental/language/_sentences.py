"""Sentences as bundles of words, each bound with its role and its position."""

import functools
from collections.abc import Sequence

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
import grilly_nn.experimental.language._grammar as _grammar
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.experimental.language._words import WordEncoder
from grilly_nn.vsa._operands import unit

Words = str | Sequence[str]


@public("grilly_nn.experimental.language")
class SentenceEncoder:
    """Gives a sentence the vector `unit(sum of word * role * position)`, where `*` binds.

    A sentence is a text or a list of words. Its roles, from `ROLES`, are a list or a string such as
    "SUBJ VERB OBJ"; without them they are guessed.

    >>> encoder = SentenceEncoder(WordEncoder(1024))
    >>> encoder.guess_roles("The dog bites a man.")
    ['DET', 'SUBJ', 'VERB', 'DET', 'OBJ', 'PUNCT']
    >>> encoder.encode("dog bites man").shape
    (1024,)
    """

    def __init__(self, word_encoder: WordEncoder) -> None:
        _checks.instance("SentenceEncoder", word_encoder, WordEncoder)
        self.word_encoder, self.dim = word_encoder, word_encoder.dim

    def guess_roles(self, sentence: Words) -> list[str]:
        """A role for each word, from short English word lists and the order subject, verb, object.

        It is right only for simple statements.
        """
        return _grammar.guessed_roles(_grammar.tokens("SentenceEncoder.guess_roles", sentence))

    def role_vectors(self, roles: Words) -> Tensor:
        """A unitary row for each role."""
        checked = _grammar.checked_roles("SentenceEncoder.role_vectors", roles)
        return _codes.unitary("role", self.dim, checked)

    def position_vectors(self, positions: Sequence[int]) -> Tensor:
        """A unitary row for each position, counted from 0. All are unrelated."""
        method = "SentenceEncoder.position_vectors"
        checked = [_checks.count(method, "a position", position) for position in positions]
        return _codes.unitary("position", self.dim, checked)

    def encode(
        self, sentence: Words, roles: Words | None = None, *, remember: bool = True
    ) -> Tensor:
        """The sentence's vector (dim,). Its words become known, unless `remember` is false."""
        return self.encode_batch([sentence], [roles], remember=remember)[0]

    def encode_batch(
        self,
        sentences: Sequence[Words],
        roles: Sequence[Words | None] | None = None,
        *,
        remember: bool = True,
    ) -> Tensor:
        """A row for each of a list of sentences, as `encode` gives, in one pass."""
        method = "SentenceEncoder.encode"
        if isinstance(sentences, str):
            raise TypeError(f"{method}_batch: needs a list of sentences, not one string")
        roles = [None] * len(sentences) if roles is None else roles
        if len(roles) != len(sentences):
            raise ValueError(f"{method}: {len(sentences)} sentences, but roles for {len(roles)}")
        groups = []
        for sentence, given in zip(sentences, roles, strict=True):
            words = _grammar.tokens(method, sentence)
            own = (
                self.guess_roles(words) if given is None else _grammar.checked_roles(method, given)
            )
            if len(own) != len(words):
                raise ValueError(f"{method}: {len(own)} roles for the {len(words)} words {words}")
            groups.append(list(zip(words, own, range(len(words)), strict=True)))
        if not groups:
            return _codes.no_vectors(self.dim)
        word_vectors = functools.partial(self.word_encoder.encode, remember=remember)
        codebooks: list[_codes.Codebook] = [word_vectors, self.role_vectors, self.position_vectors]
        return unit(_codes.bound_sums(codebooks, groups))
