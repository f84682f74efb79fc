"""Whether a decision fits the past, the rules and the constraints of a world."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental.temporal._states as _states
from grilly_nn._runtime._naming import public
from grilly_nn.experimental.temporal._counterfactual import CounterfactualReasoner
from grilly_nn.experimental.temporal._states import State
from grilly_nn.experimental.temporal._world import Moment, TemporalWorldModel


@public("grilly_nn.experimental.temporal")
class Validation(NamedTuple):
    """Whether all three checks passed, the fraction that did, and a line for each violation.

    It is true if the decision is valid.
    """

    valid: bool
    confidence: float
    violations: list[str]

    def __bool__(self) -> bool:
        return self.valid


@public("grilly_nn.experimental.temporal")
class TemporalDecisionValidator:
    """Checks a decision, which is a dict of the variables to set at some time.

    >>> world = TemporalWorldModel(1024)
    >>> _ = world.set_state(0, {"alive": False})
    >>> validator = TemporalDecisionValidator(world, CounterfactualReasoner(world))
    >>> validator.add_exclusion({"alive": False}, {"alive": True})
    >>> validator.validate_decision(3, {"alive": True}).valid
    False
    """

    def __init__(self, world: TemporalWorldModel, reasoner: CounterfactualReasoner) -> None:
        name = "TemporalDecisionValidator"
        _checks.instance(name, world, TemporalWorldModel)
        _checks.instance(name, reasoner, CounterfactualReasoner)
        if reasoner.world is not world:
            raise ValueError(f"{name}: the reasoner belongs to another world")
        self.world, self.reasoner = world, reasoner
        self._exclusions: list[tuple[State, State]] = []

    def add_exclusion(self, past: Mapping[str, Any], decision: Mapping[str, Any]) -> None:
        """Declares that once a state has had all of `past`, nobody may decide all of `decision`."""
        method = "TemporalDecisionValidator.add_exclusion"
        self._exclusions.append((_states.checked(method, past), _states.checked(method, decision)))

    def validate_decision(
        self, time: int, decision: Mapping[str, Any], check_horizon: int = 5
    ) -> Validation:
        """Makes three checks, and records nothing.

        No exclusion applies to a state up to `time`. Each change to a variable that some rule sets
        is one that a rule could make now. No constraint fails from `time` to `check_horizon` steps
        later, in the one future that the world's draws give.
        """
        method = "TemporalDecisionValidator.validate_decision"
        decision = _states.checked(method, decision)
        until = time + _checks.count(method, "check_horizon", check_horizon)
        _, future = self.reasoner._branches(method, time, decision, until)
        past = self.world._history(method, min(self.world._records), time)
        checks = [
            self._conflicts(past, decision),
            self._uncaused(past[-1].variables, decision),
            [
                f"the constraint {name!r} fails at time {moment.time}"
                for moment in future
                for name in self.world.violated_constraints(moment.variables)
            ],
        ]
        violations = [line for check in checks for line in check]
        return Validation(not violations, checks.count([]) / len(checks), violations)

    def _conflicts(self, past: list[Moment], decision: State) -> list[str]:
        lines = []
        for earlier, excluded in self._exclusions:
            times = [moment.time for moment in past if _states.holds(earlier, moment.variables)]
            if times and _states.holds(excluded, decision):
                lines.append(f"{earlier} at time {times[0]} excludes {excluded}")
        return lines

    def _uncaused(self, present: State, decision: State) -> list[str]:
        chain = self.world.chain
        return [
            f"no rule that applies now sets {key!r} to {value!r}"
            for key, value in _states.changes(present, decision).items()
            if any(key in rule.effects for rule in chain.rules)
            and not any(rule.matches(present) for rule in chain.trace_causes(key, value))
        ]
