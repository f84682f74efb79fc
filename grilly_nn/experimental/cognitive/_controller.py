"""From a question to a reply."""

from collections.abc import Callable, Mapping
from typing import Any

import grilly_nn.experimental._checks as _checks
from grilly_nn._runtime._naming import public
from grilly_nn.experimental.cognitive._facts import Fact
from grilly_nn.experimental.cognitive._memory import WorkingMemory
from grilly_nn.experimental.cognitive._simulator import InternalSimulator
from grilly_nn.experimental.cognitive._understander import Understander
from grilly_nn.experimental.cognitive._world import WorldModel
from grilly_nn.experimental.language import InstantLanguage
from grilly_nn.experimental.temporal import TemporalDecisionValidator

DecisionFor = Callable[[Fact], Mapping[str, Any]]


def _answers(asked: Fact, retrieved: list[Fact]) -> list[Fact]:
    """Those that address the question. Any true fact would score well, so the others must go."""
    subject, relation, _ = terms = asked._terms()
    fitting = [
        fact
        for fact in retrieved
        if all(ours in (None, theirs) for ours, theirs in zip(terms, fact._terms(), strict=True))
    ]
    if asked.missing:
        fitting = [fact for fact in fitting if fact.negated == asked.negated] or fitting
    # "Tell me about rain" and "What is rain?" take whatever is known.
    is_open = subject is not None and relation in (None, "be") and asked.object is None
    return fitting or (retrieved if is_open else [])


@public("grilly_nn.experimental.cognitive")
class CognitiveController:
    """Answers a question with a fact that it was told, or with None.

    Its parts are `language`, `world`, `memory`, `understander` and `simulator`.

    >>> controller = CognitiveController(1024)
    >>> _ = controller.tell("Rain causes floods.")
    >>> controller.process("What does rain cause?")
    'Rain causes floods.'
    >>> controller.process("What does snow cause?") is None
    True
    """

    def __init__(self, dim: int = 4096, confidence_threshold: float = 0.6) -> None:
        self.confidence_threshold = _checks.fraction(
            "CognitiveController", "confidence_threshold", confidence_threshold
        )
        self.language, self.world = InstantLanguage(dim), WorldModel(dim)
        self.dim, self.memory = self.world.dim, WorkingMemory(dim)
        self.understander = Understander(self.language, self.world, self.memory)
        self.simulator = InternalSimulator(self.language, self.world, self.memory)
        self._validation: tuple[TemporalDecisionValidator, DecisionFor, int | None] | None = None

    def tell(self, text: str) -> Fact:
        """Stores a statement, and returns the fact that it was read as."""
        fact, asks = self.understander._read("CognitiveController.tell", text)
        if asks or fact.missing:
            raise ValueError(
                f"CognitiveController.tell: {text!r} is no statement of a subject, a relation and"
                " an object; world.add_fact takes any three terms"
            )
        self.world.add_facts([fact])
        return fact

    def use_validator(
        self,
        validator: TemporalDecisionValidator,
        decision_for: DecisionFor,
        time: int | None = None,
    ) -> None:
        """From now on drops each reply for which `decision_for(fact)` is no valid decision.

        `time` is by default the last that the validator's world has recorded by then.
        """
        method = "CognitiveController.use_validator"
        _checks.instance(method, validator, TemporalDecisionValidator)
        if not callable(decision_for):
            raise TypeError(f"{method}: decision_for must be callable")
        self._validation = validator, decision_for, time

    def _allows(self, fact: Fact) -> bool:
        if self._validation is None:
            return True
        validator, decision_for, time = self._validation
        time = validator.world._last_time() if time is None else time
        return validator.validate_decision(time, decision_for(fact)).valid

    def process(self, text: str) -> str | None:
        """The best reply, or None if none reaches `confidence_threshold`. Waits for the device.

        A statement is checked against the facts, as a question is; only `tell` stores one.
        """
        found = self.understander.understand(text)
        for fact, score in self.simulator.rank(_answers(found.triple, found.retrieved)):
            if score >= self.confidence_threshold and self._allows(fact):
                reply = str(fact)
                return f"{reply[0].upper()}{reply[1:]}."
        return None
