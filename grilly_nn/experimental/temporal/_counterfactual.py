"""Branches of a timeline in which something was otherwise."""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental.temporal._states as _states
from grilly_nn._runtime._naming import public
from grilly_nn.experimental.temporal._rules import CausalRule
from grilly_nn.experimental.temporal._states import State
from grilly_nn.experimental.temporal._world import Moment, TemporalState, TemporalWorldModel


@public("grilly_nn.experimental.temporal")
class Counterfactual(NamedTuple):
    """Both outcomes, and the (time, name) of the rules that fired on the way to each.

    `differences` maps variables to (factual, counterfactual) values, with None for an absent one.
    """

    factual: dict[str, Any]
    counterfactual: dict[str, Any]
    differences: dict[str, tuple[Any, Any]]
    factual_rules: list[tuple[int, str]]
    counterfactual_rules: list[tuple[int, str]]


def _fired(moments: list[Moment]) -> list[tuple[int, str]]:
    return [(moment.time - 1, name) for moment in moments[1:] for name in moment.fired]


@public("grilly_nn.experimental.temporal")
class CounterfactualReasoner:
    """Sets a variable at one time, and replays the rules. The world's timeline stays as it is.

    Both branches share the draws of uncertain rules. A recorded change that the rules do not
    explain counts as an outside event, and happens in both.

    >>> world = TemporalWorldModel(1024)
    >>> _ = world.chain.add_rule("soak", {"rain": True}, {"wet": True})
    >>> _ = world.set_state(0, {"rain": True, "wet": False})
    >>> CounterfactualReasoner(world).query_counterfactual(0, "rain", False, 1).differences
    {'rain': (True, False), 'wet': (True, False)}
    """

    def __init__(self, world: TemporalWorldModel) -> None:
        _checks.instance("CounterfactualReasoner", world, TemporalWorldModel)
        self.world = world

    def intervene(
        self, time: int, variable: str, value: Any, until: int | None = None
    ) -> list[TemporalState]:
        """The branch's states from `time` to `until`, which is by default the last recorded time.

        The variable is set once: a rule or an outside event may change it again.
        """
        method = "CounterfactualReasoner.intervene"
        return self.world._described(self._branches(method, time, {variable: value}, until)[1])

    def query_counterfactual(
        self, time: int, variable: str, value: Any, query_time: int | None = None
    ) -> Counterfactual:
        """Compares the branch with the facts at `query_time`, by default the last recorded time."""
        method = "CounterfactualReasoner.query_counterfactual"
        facts, branch = self._branches(method, time, {variable: value}, query_time)
        real, imagined = dict(facts[-1].variables), dict(branch[-1].variables)
        differing = _states.changes(imagined, real) | _states.changes(real, imagined)
        differences = {key: (real.get(key), imagined.get(key)) for key in differing}
        return Counterfactual(real, imagined, differences, _fired(facts), _fired(branch))

    def _branches(
        self, method: str, time: int, assigned: State, until: int | None
    ) -> tuple[list[Moment], list[Moment]]:
        """The facts and the branch, from `time` to `until`."""
        world, assigned = self.world, _states.checked(method, assigned)
        until = max(world._last_time(), time) if until is None else until
        if _checks.count(method, "the last time", until) < time:
            raise ValueError(f"{method}: time {until} is before the intervention at {time}")
        history = world._history(method, time, until)
        facts, branch = history[:1], [Moment(time, history[0].variables | assigned)]
        for before, after in itertools.pairwise(history):
            fires = self._draws_between(before, after)
            expected, imagined = world._next(before, fires), world._next(branch[-1], fires)
            dropped = expected.variables.keys() - after.variables.keys()
            variables = {key: x for key, x in imagined.variables.items() if key not in dropped}
            variables |= _states.changes(expected.variables, after.variables)
            facts.append(after._replace(fired=expected.fired))
            branch.append(imagined._replace(variables=variables))
        return facts, branch

    def _draws_between(self, before: Moment, after: Moment) -> Callable[[CausalRule], bool]:
        """The world's draws; but where a record contradicts them, those that the record shows."""
        drawn = self.world._next(before).variables

        def fires(rule: CausalRule) -> bool:
            if 0 < rule.probability < 1 and rule.matches(before.variables):
                foreseen = {key: drawn[key] for key in rule.effects if key in drawn}
                if foreseen != {
                    k: after.variables[k] for k in rule.effects if k in after.variables
                }:
                    return _states.holds(rule.effects, after.variables)
            return self.world._fires(before.time, rule)

        return fires
