"""Scores replies before one is given."""

from collections.abc import Sequence
from typing import TypeVar

from grilly_nn._runtime._naming import public
from grilly_nn.experimental.cognitive._facts import Fact
from grilly_nn.experimental.cognitive._memory import WorkingMemory
from grilly_nn.experimental.cognitive._understander import Understander, check_parts
from grilly_nn.experimental.cognitive._world import WorldModel
from grilly_nn.experimental.language import InstantLanguage
from grilly_nn.vsa import HolographicOps

_Candidate = TypeVar("_Candidate", bound=str | Fact)


@public("grilly_nn.experimental.cognitive")
class InternalSimulator:
    """Scores a text or a `Fact` by the mean of its coherence and (1 + cosine to the context) / 2.

    A known fact gets about 0.75 to 1, an unknown claim 0.25, and a contradiction -0.25.

    >>> from grilly_nn.experimental.language import InstantLanguage
    >>> world = WorldModel(1024)
    >>> _ = world.add_fact("rain", "causes", "floods")
    >>> simulator = InternalSimulator(InstantLanguage(1024), world, WorkingMemory(1024))
    >>> simulator.score("rain causes floods") > 0.7 > simulator.score("rain never causes floods")
    True
    """

    def __init__(self, language: InstantLanguage, world: WorldModel, memory: WorkingMemory) -> None:
        check_parts("InternalSimulator", language, world, memory)
        self.language, self.world, self.memory = language, world, memory

    def score(self, candidate: str | Fact) -> float:
        """One candidate's score. Waits for the device, and changes nothing."""
        return self.rank([candidate])[0][1]

    def rank(self, candidates: Sequence[_Candidate]) -> list[tuple[_Candidate, float]]:
        """Each of a list of candidates with its score, best first, from one pass."""
        if isinstance(candidates, str):
            raise TypeError("InternalSimulator.rank: needs a list of candidates, not one string")
        if not candidates:
            return []
        parse = Understander(self.language, self.world, self.memory).parse
        vectors = self.world.encode([x if isinstance(x, Fact) else parse(x) for x in candidates])
        coherence, _ = self.world._coherence(vectors)
        cosines = HolographicOps.similarity(vectors, self.memory.context_vector()).array
        scores = ((coherence + (1 + cosines) / 2) / 2).tolist()
        return sorted(zip(candidates, scores, strict=True), key=lambda pair: -pair[1])
