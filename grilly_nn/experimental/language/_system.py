"""The language tools behind one object, which remembers sentences, relations and topics."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import grilly.array as xp
import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
import grilly_nn.experimental.language._grammar as _grammar
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.experimental.language._generator import SentenceGenerator
from grilly_nn.experimental.language._parser import ParsedWord, ResonatorParser
from grilly_nn.experimental.language._sentences import SentenceEncoder, Words
from grilly_nn.experimental.language._words import WordEncoder
from grilly_nn.vsa import HolographicOps, ItemMemory
from grilly_nn.vsa._operands import positive, unit

Ranking = list[tuple[str, float]]


@public("grilly_nn.experimental.language")
class SVCEntry(NamedTuple):
    """A `text` with its `subject`, `verb` and `complement`, which may be empty, and its `topic`."""

    text: str
    subject: str
    verb: str
    complement: str
    topic: str


def _roles_of(method: str, entry: SVCEntry) -> list[str]:
    """The guessed roles, with those of the content words taken from the entry's fields."""
    words = _grammar.tokens(method, _checks.string(method, entry.text))
    given: dict[str, str] = {}
    for role, field in (("OBJ", entry.complement), ("VERB", entry.verb), ("SUBJ", entry.subject)):
        if field != "":
            given |= dict.fromkeys(_grammar.tokens(method, field), role)
    return [
        given.get(word, guess) if guess in ("SUBJ", "VERB", "OBJ", "COMP") else guess
        for word, guess in zip(words, _grammar.guessed_roles(words), strict=True)
    ]


@public("grilly_nn.experimental.language")
class InstantLanguage:
    """Stores sentences, relations and topics as they are given, and searches them.

    Its parts are `word_encoder`, `sentence_encoder`, `parser` and `generator`. A search waits for
    the device, and returns up to `top_k` pairs of a name and a cosine, best first.

    >>> language = InstantLanguage(1024)
    >>> _ = language.learn_relation("capital", [("France", "Paris"), ("Peru", "Lima")])
    >>> language.query_relation("Peru", "capital")[0][0]
    'lima'
    >>> language.analogy("France", "Paris", "Peru")[0][0]
    'lima'
    """

    def __init__(self, dim: int = 4096) -> None:
        self.dim = positive("InstantLanguage", "dim", dim)
        self.word_encoder = WordEncoder(dim)
        self.sentence_encoder = SentenceEncoder(self.word_encoder)
        self.parser = ResonatorParser(self.sentence_encoder)
        self.generator = SentenceGenerator(self.sentence_encoder)
        self._sentences, self._relations, self._topic_sums = (
            ItemMemory(dim, ops=HolographicOps) for _ in range(3)
        )

    def learn_sentence(self, sentence: Words, roles: Words | None = None) -> Tensor:
        """Stores a sentence under its text, in place of an earlier one, and returns its vector."""
        vector = self.sentence_encoder.encode(sentence, roles)
        text = sentence if isinstance(sentence, str) else " ".join(sentence)
        _codes.store(self._sentences, [text], vector[None])
        return vector

    def learn_relation(self, name: str, pairs: Iterable[tuple[str, str]]) -> Tensor:
        """Stores pairs of words under a name, in place of earlier ones, and returns the vector."""
        _checks.string("InstantLanguage.learn_relation", name)
        relation = self.word_encoder.learn_relation(pairs)
        _codes.store(self._relations, [name], relation[None])
        return relation

    def query_relation(self, word: str, relation: str, top_k: int = 5) -> Ranking:
        """The words that a named relation pairs with `word`. For an unpaired word it is noise."""
        if relation not in self._relations:
            raise KeyError(f"InstantLanguage.query_relation: {relation!r} has not been learned")
        found = self.word_encoder.apply_relation(word, self._relations[relation])
        return self.word_encoder.find_closest(found, top_k)

    def analogy(self, a: str, b: str, c: str, top_k: int = 5) -> Ranking:
        """The words that are to `c` as `b` is to `a`, by the learned relation that pairs those.

        If none does, the result is empty: spelling alone holds no analogies.
        """
        positive("InstantLanguage.analogy", "top_k", top_k)
        first, second, _ = self.word_encoder.encode([a, b, c], remember=False)
        best = _codes.ranked(self._relations, HolographicOps.correlate(second, first), 1)
        if not best or best[0][1] <= _codes.chance_level(len(self._relations), self.dim):
            return []
        return self.query_relation(c, best[0][0], top_k)

    def parse_sentence(self, sentence: Any, length: int | None = None) -> list[ParsedWord]:
        """The words and roles that the parser finds in a vector, or in that of a sentence."""
        return self.parser.parse(self._vector("parse_sentence", sentence, remember=True), length)

    def find_similar_sentences(self, sentence: Any, top_k: int = 5) -> Ranking:
        """The stored texts most like a sentence or a vector.

        Two words count as alike only in the same role and at the same position.
        """
        return self._search("find_similar_sentences", self._sentences, sentence, top_k)

    def ingest_svc(self, entries: Iterable[SVCEntry]) -> int:
        """Learns each entry's text and adds it to its topic's prototype. Returns their number.

        The content words of the subject, the verb and the complement get SUBJ, VERB and OBJ.
        """
        method, listed = "InstantLanguage.ingest_svc", list(entries)
        for entry in listed:
            _checks.instance(method, entry, SVCEntry)
        if not listed:
            return 0
        rows = {_checks.string(method, entry.topic): 0 for entry in listed}
        rows = {topic: row for row, topic in enumerate(rows)}
        texts = [entry.text for entry in listed]
        vectors = self.sentence_encoder.encode_batch(texts, [_roles_of(method, x) for x in listed])
        _codes.store(self._sentences, texts, vectors)
        device = vectors.array.device
        owners = xp.asarray([rows[entry.topic] for entry in listed], device=device)
        members = xp.arange(len(rows), device=device)[:, None] == owners
        sums = as_tensor(members, vectors.dtype) @ vectors
        if known := [topic for topic in rows if topic in self._topic_sums]:
            sums[[rows[topic] for topic in known]] += self._topic_sums[known]
        _codes.store(self._topic_sums, list(rows), sums)
        return len(listed)

    def topic_prototype(self, topic: str) -> Tensor:
        """The bundle of all the sentences that were ingested for a topic."""
        if topic not in self._topic_sums:
            raise KeyError(f"InstantLanguage.topic_prototype: no entry had the topic {topic!r}")
        return unit(self._topic_sums[topic])

    def find_topics(self, sentence: Any, top_k: int = 5) -> Ranking:
        """The topics whose prototypes are most like a sentence or a vector."""
        return self._search("find_topics", self._topic_sums, sentence, top_k)

    def _vector(self, method: str, sentence: Any, remember: bool = False) -> Tensor:
        if isinstance(sentence, str) or (
            isinstance(sentence, list | tuple) and all(isinstance(x, str) for x in sentence)
        ):
            return self.sentence_encoder.encode(sentence, remember=remember)
        return _checks.vectors(f"InstantLanguage.{method}", sentence, self._sentences.vectors, 1)

    def _search(self, method: str, memory: ItemMemory, sentence: Any, top_k: int) -> Ranking:
        top_k = positive(f"InstantLanguage.{method}", "top_k", top_k)
        return _codes.ranked(memory, self._vector(method, sentence), top_k)
