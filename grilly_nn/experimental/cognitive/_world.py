"""Facts as vectors, and how well a claim agrees with them."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import grilly.array as xp
import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.experimental.cognitive._facts import ROLES, Fact
from grilly_nn.vsa import HolographicOps, ItemMemory
from grilly_nn.vsa._operands import positive

_KNOWN, _SUPPORTED, _CONTRADICTED = 0.7, 0.3, 0.5


@public("grilly_nn.experimental.cognitive")
class Coherence(NamedTuple):
    """The `score`, from about -1 to 1, and the verdict, if there is one."""

    score: float
    supported: bool
    contradicted: bool


def _names(facts: Sequence[Fact]) -> list[str]:
    return _codes.keys("fact", [[*fact._terms(), fact.negated] for fact in facts])


@public("grilly_nn.experimental.cognitive")
class WorldModel:
    """Stores each fact as its subject, relation and object bound together, beside its negation.

    Subjects and objects have separate codes, and so have a relation and its denial. Different
    facts are therefore unrelated, even if they share terms. Queries wait for the device.

    >>> world = WorldModel(1024)
    >>> _ = world.add_fact("rain", "causes", "floods")
    >>> world.query_fact("rain", "causes", "floods"), world.query_fact("floods", "causes", "rain")
    (True, False)
    >>> world.check_coherence("rain", "causes", "floods", negated=True).contradicted
    True
    """

    def __init__(self, dim: int = 4096) -> None:
        self.dim = positive("WorldModel", "dim", dim)
        self._facts: dict[str, Fact] = {}
        self._claims, self._denials = (ItemMemory(dim, ops=HolographicOps) for _ in range(2))

    @property
    def facts(self) -> list[Fact]:
        """The facts in the order in which they were added, each once."""
        return list(self._facts.values())

    def encode(self, fact: Fact | Sequence[Fact]) -> Tensor:
        """The unitary vector (dim,) of a fact, or a row for each of several."""
        facts: Sequence[Any] = fact if isinstance(fact, list | tuple) else [fact]
        groups = []
        for one in facts:
            _checks.instance("WorldModel.encode", one, Fact)
            subject, relation, thing = one._terms()
            groups.append([(subject, (relation, one.negated), thing)])
        if not groups:
            return _codes.no_vectors(self.dim)
        rows = _codes.bound_sums(
            [functools.partial(_codes.unitary, role, self.dim) for role in ROLES], groups
        )
        return rows if facts is fact else rows[0]

    def add_fact(self, subject: str, relation: str, object: str, negated: bool = False) -> Fact:
        """Stores a fact, and returns it."""
        fact = Fact(subject, relation, object, negated)
        self.add_facts([fact])
        return fact

    def add_facts(self, facts: Iterable[Fact]) -> None:
        """Stores many facts in one pass. Nothing is retracted, not even by its negation."""
        listed, new = list(facts), {}
        for fact in listed:
            _checks.instance("WorldModel.add_facts", fact, Fact)
            if fact.missing:
                raise ValueError(f"WorldModel: '{fact}' lacks its {' and '.join(fact.missing)}")
        for name, fact in zip(_names(listed), listed, strict=True):
            if name not in self._facts and name not in new:
                new[name] = fact
        denials = [dataclasses.replace(fact, negated=not fact.negated) for fact in new.values()]
        vectors = self.encode([*new.values(), *denials])
        self._claims.add(list(new), vectors[: len(new)])
        self._denials.add(list(new), vectors[len(new) :])
        self._facts |= new

    def query_fact(self, subject: str, relation: str, object: str, negated: bool = False) -> bool:
        """Whether the best cosine to a stored fact exceeds 0.7."""
        vector = self.encode(Fact(subject, relation, object, negated))
        return float(self._best(self._claims, vector)) > _KNOWN

    def check_coherence(
        self, subject: str, relation: str, object: str, negated: bool = False
    ) -> Coherence:
        """The best cosine to a fact, less the best to the negation of one.

        Above 0.3 the claim is supported. Otherwise a negation above 0.5 contradicts it.
        """
        vector = self.encode(Fact(subject, relation, object, negated))
        score, against = map(float, self._coherence(vector))
        return Coherence(score, score > _SUPPORTED, score <= _SUPPORTED and against > _CONTRADICTED)

    def _coherence(self, vectors: Tensor) -> tuple[Any, Any]:
        """For each vector, its score and its best match among the negations."""
        against = self._best(self._denials, vectors)
        return self._best(self._claims, vectors) - against, against

    def _best(self, memory: ItemMemory, vectors: Tensor) -> xp.ndarray:
        if len(memory) == 0:
            return xp.zeros_like(vectors.array[..., 0])
        return xp.max(HolographicOps.pairwise_similarity(vectors, memory.vectors).array, axis=-1)
