"""Rules that take a state to the next."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental._codes as _codes
import grilly_nn.experimental.temporal._states as _states
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import default_generator
from grilly_nn.experimental.temporal._states import State
from grilly_nn.vsa import HolographicOps
from grilly_nn.vsa._operands import positive, unit


@public("grilly_nn.experimental.temporal")
@dataclass(frozen=True)
class CausalRule:
    """Where all `conditions` hold, the next state has the `effects`, with this `probability`."""

    name: str
    conditions: dict[str, Any]
    effects: dict[str, Any]
    probability: float = 1.0

    def matches(self, state: Mapping[str, Any]) -> bool:
        """Whether `state` has every variable of the conditions, with an equal value."""
        return _states.holds(self.conditions, state)


def draw(rule: CausalRule) -> bool:
    """Whether a rule that matches fires. Only an uncertain one uses the random stream."""
    if rule.probability in (0, 1):
        return rule.probability == 1
    return float(default_generator().random()) < rule.probability


@public("grilly_nn.experimental.temporal")
class CausalChain:
    """An ordered list of `rules` over states, which are dicts of strings, numbers, bools or None.

    Rules act on the dicts, exactly. A variable keeps its value until a rule sets it.

    >>> chain = CausalChain(1024)
    >>> _ = chain.add_rule("soak", {"rain": True}, {"wet": True})
    >>> chain.propagate_forward({"rain": True})
    {'rain': True, 'wet': True}
    """

    def __init__(self, dim: int = 4096) -> None:
        self.dim = positive("CausalChain", "dim", dim)
        self.rules: list[CausalRule] = []
        self._variables = functools.partial(_codes.unitary, "variable", self.dim)
        self._values = functools.partial(_codes.unitary, "value", self.dim)

    def add_rule(
        self,
        name: str,
        conditions: Mapping[str, Any],
        effects: Mapping[str, Any],
        probability: float = 1.0,
    ) -> CausalRule:
        """Stores a rule under a new name, and returns it."""
        method = "CausalChain.add_rule"
        if any(rule.name == name for rule in self.rules):
            raise ValueError(f"{method}: the name {name!r} is taken")
        rule = CausalRule(
            _checks.string(method, name),
            _states.checked(method, conditions),
            _states.checked(method, effects),
            _checks.fraction(method, "probability", probability),
        )
        self.rules.append(rule)
        return rule

    def _step(self, state: State, fires: Callable[[CausalRule], bool]) -> tuple[State, list[str]]:
        """The next state, and the names of the rules that made it."""
        fired = [rule for rule in self.rules if rule.matches(state) and fires(rule)]
        effects = {key: value for rule in fired for key, value in rule.effects.items()}
        return state | effects, [rule.name for rule in fired]

    def propagate_forward(self, state: Mapping[str, Any], steps: int = 1) -> dict[str, Any]:
        """The state `steps` later, as a new dict.

        Each step fires, each with its probability, the rules that match the state with which it
        starts; later rules win conflicts. `manual_seed` seeds the draws.
        """
        method = "CausalChain.propagate_forward"
        current = _states.checked(method, state)
        for _ in range(_checks.count(method, "steps", steps)):
            current, _fired = self._step(current, draw)
        return current

    def trace_causes(self, variable: str, value: Any) -> list[CausalRule]:
        """The rules that are able to give a variable this value in one step."""
        wanted = _states.checked("CausalChain.trace_causes", {variable: value})
        return [x for x in self.rules if x.probability > 0 and _states.holds(wanted, x.effects)]

    def encode_state(self, state: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> Tensor:
        """The bundle (dim,) of each variable bound with its value, or a row for each of several
        states. That of an empty state is zero.
        """
        states: Sequence[Any] = state if isinstance(state, list | tuple) else [state]
        checked = [_states.checked("CausalChain.encode_state", one) for one in states]
        groups = [[(key, _states.symbol(value)) for key, value in x.items()] for x in checked]
        if any(groups):
            rows = unit(_codes.bound_sums([self._variables, self._values], groups))
        else:
            rows = _codes.no_vectors(self.dim).new_zeros(len(groups), self.dim)
        return rows if states is state else rows[0]

    def decode_variable(self, vector: Any, variable: str, values: Sequence[Any]) -> Any:
        """The one of `values` that a state's vector most likely gives the variable. Waits."""
        method = "CausalChain.decode_variable"
        if isinstance(values, str) or len(values) == 0:
            raise ValueError(f"{method}: needs a list of the possible values, not {values!r}")
        codes = self._values([_states.symbol(_states.plain(method, value)) for value in values])
        key = self._variables([_checks.string(method, variable)])[0]
        noisy = HolographicOps.unbind(_checks.vectors(method, vector, codes, 1), key)
        return values[int(HolographicOps.pairwise_similarity(noisy, codes).argmax())]
