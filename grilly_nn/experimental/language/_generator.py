"""Sentences from templates of roles."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental.language._grammar as _grammar
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.experimental.language._sentences import SentenceEncoder, Words


@public("grilly_nn.experimental.language")
class Sentence(NamedTuple):
    """A `text`, its `words` with their `roles`, and its `vector`."""

    text: str
    words: list[str]
    roles: list[str]
    vector: Tensor


@public("grilly_nn.experimental.language")
class SentenceGenerator:
    """Puts the words that it is given in the order of a template. It inflects nothing.

    >>> generator = SentenceGenerator(SentenceEncoder(WordEncoder(1024)))
    >>> generator.generate({"OBJ": "man", "SUBJ": "dog", "VERB": "bites"}).text
    'dog bites man'
    """

    def __init__(self, sentence_encoder: SentenceEncoder) -> None:
        _checks.instance("SentenceGenerator", sentence_encoder, SentenceEncoder)
        self.sentence_encoder = sentence_encoder

    def generate(self, fillers: Mapping[str, Words], template: Words = "SUBJ VERB OBJ") -> Sentence:
        """The sentence with each role's word in its place. A role that recurs takes a list."""
        method = "SentenceGenerator.generate"
        _checks.instance(method, fillers, Mapping)
        roles = _grammar.checked_roles(method, template)
        queues = {role: _checks.strings(method, given) for role, given in fillers.items()}
        places = Counter(roles)
        for role in (*places, *queues):
            if len(queues.get(role, ())) != places[role]:
                raise ValueError(
                    f"{method}: the template has {places[role]} of {role}, and the fillers"
                    f" {len(queues.get(role, ()))}"
                )
        words = [queues[role].pop(0) for role in roles]
        spaced = (x if role == "PUNCT" else f" {x}" for x, role in zip(words, roles, strict=True))
        vector = self.sentence_encoder.encode(words, roles)
        return Sentence("".join(spaced).lstrip(), words, roles, vector)
