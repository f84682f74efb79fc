"""Relates a text to what a world model knows."""

from typing import NamedTuple

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental.cognitive._reading as _reading
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.experimental.cognitive._facts import Fact
from grilly_nn.experimental.cognitive._memory import WorkingMemory
from grilly_nn.experimental.cognitive._world import WorldModel
from grilly_nn.experimental.language import InstantLanguage

_MOST_RETRIEVED = 3
# A shared subject, relation and object count so much; a term in the opposite role counts 1.
_WEIGHTS = (5, 3, 2)


@public("grilly_nn.experimental.cognitive")
class Understanding(NamedTuple):
    """A text's `triple` and its `vector`, the `retrieved` facts, the facts that lead on from its
    terms as `consequences`, the `missing` roles, and whether it `is_question`.
    """

    triple: Fact
    vector: Tensor
    retrieved: list[Fact]
    consequences: list[Fact]
    missing: list[str]
    is_question: bool


def check_parts(
    name: str, language: InstantLanguage, world: WorldModel, memory: WorkingMemory
) -> None:
    for part, kind in ((language, InstantLanguage), (world, WorldModel), (memory, WorkingMemory)):
        _checks.instance(name, part, kind)
    if not language.dim == world.dim == memory.dim:
        raise ValueError(f"{name}: the dims differ, {language.dim}, {world.dim} and {memory.dim}")


def _relevance(triple: Fact, fact: Fact) -> int:
    """Zero unless they share a subject or an object: a relation alone relates nothing."""
    if not {triple.subject, triple.object} & {fact.subject, fact.object}:
        return 0
    shared = zip(_WEIGHTS, triple._terms(), fact._terms(), strict=True)
    crossed = (triple.subject == fact.object) + (triple.object == fact.subject)
    return sum(weight for weight, ours, theirs in shared if ours == theirs) + crossed


@public("grilly_nn.experimental.cognitive")
class Understander:
    """Reads one simple clause as a triple, and gathers the facts that bear on it.

    It reads statements, their negations, and questions such as "What does rain cause?", "What
    causes floods?", "Does rain cause floods?" and "Tell me about rain". Terms match exactly.

    >>> from grilly_nn.experimental.language import InstantLanguage
    >>> world = WorldModel(1024)
    >>> _ = world.add_fact("rain", "causes", "floods")
    >>> understander = Understander(InstantLanguage(1024), world, WorkingMemory(1024))
    >>> found = understander.understand("What does rain cause?")
    >>> found.missing, str(found.retrieved[0])
    (['object'], 'rain causes floods')
    """

    def __init__(self, language: InstantLanguage, world: WorldModel, memory: WorkingMemory) -> None:
        check_parts("Understander", language, world, memory)
        self.language, self.world, self.memory = language, world, memory

    def parse(self, text: str) -> Fact:
        """The text's triple, with None for what it asks for or lacks. Nothing changes."""
        return self._read("Understander.parse", text)[0]

    def _read(self, method: str, text: str) -> tuple[Fact, bool]:
        return _reading.read(method, _checks.string(method, text), self.world.facts)

    def understand(self, text: str) -> Understanding:
        """Parses, retrieves up to three facts that share a term, and follows "causes" facts.

        Working memory decays, and takes in those facts and then the triple, as its focus.
        """
        triple, asks = self._read("Understander.understand", text)
        related = [fact for fact in self.world.facts if _relevance(triple, fact)]
        retrieved = sorted(related, key=lambda fact: -_relevance(triple, fact))[:_MOST_RETRIEVED]
        vector, *vectors = self.world.encode([triple, *retrieved])
        self.memory.decay()
        for fact, own in zip(retrieved, vectors, strict=True):
            self.memory.add(own, fact, "retrieved")
        self.memory.attend(self.memory.add(vector, triple, "focus"))
        consequences = self._consequences(triple)
        return Understanding(triple, vector, retrieved, consequences, triple.missing, asks)

    def _consequences(self, triple: Fact) -> list[Fact]:
        """The "causes" facts that can be reached from the triple's terms, nearest first."""
        links: dict[str | None, list[Fact]] = {}
        for fact in self.world.facts:
            if fact._terms()[1] == "cause" and not fact.negated:
                links.setdefault(fact.subject, []).append(fact)
        found = links.pop(triple.subject, []) + (
            [] if triple.negated else links.pop(triple.object, [])
        )
        # The list grows as it is walked. Each term's links are taken once, so a cycle ends.
        for fact in found:
            found += links.pop(fact.object, [])
        return found
