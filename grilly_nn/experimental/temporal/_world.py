"""A timeline of states."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import grilly_nn.experimental._checks as _checks
import grilly_nn.experimental.temporal._states as _states
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, namespace as ops
from grilly_nn.experimental.temporal._encoder import TemporalEncoder
from grilly_nn.experimental.temporal._rules import CausalChain, CausalRule, draw
from grilly_nn.experimental.temporal._states import State

_SUMMARY_DECAY = 0.9


@public("grilly_nn.experimental.temporal")
@dataclasses.dataclass(frozen=True)
class TemporalState:
    """The `variables` at a `time`, their `vector`, and the rules that `fired` on the way there."""

    time: int
    variables: dict[str, Any]
    vector: Tensor = dataclasses.field(compare=False, repr=False)
    fired: tuple[str, ...] = ()


class Moment(NamedTuple):
    """A state without its vector."""

    time: int
    variables: State
    fired: tuple[str, ...] = ()


@public("grilly_nn.experimental.temporal")
class TemporalWorldModel:
    """States recorded at whole times, the rules of `chain` between them, and constraints.

    An uncertain rule is drawn once for each time, so predictions, `advance` and counterfactuals
    agree. Each record updates the vector `summary` to `0.9 * summary + state bound with time`.
    Times end at `encoder.max_time`.

    >>> world = TemporalWorldModel(1024)
    >>> _ = world.chain.add_rule("soak", {"rain": True}, {"wet": True})
    >>> _ = world.set_state(0, {"rain": True, "wet": False})
    >>> world.predict_future(0, 1)
    [TemporalState(time=1, variables={'rain': True, 'wet': True}, fired=('soak',))]
    """

    def __init__(self, dim: int = 4096) -> None:
        self.chain, self.encoder = CausalChain(dim), TemporalEncoder(dim)
        self.dim = self.chain.dim
        self.summary: Tensor = ops.zeros_like(self.encoder.origin)
        self.constraints: dict[str, Callable[[dict[str, Any]], Any]] = {}
        self._records: dict[int, Moment] = {}
        self._draws: dict[tuple[int, str], bool] = {}

    @property
    def timeline(self) -> list[TemporalState]:
        """Copies of the records, in order of time."""
        return self._described([self._records[time] for time in sorted(self._records)])

    def set_state(self, time: int, variables: Mapping[str, Any]) -> TemporalState:
        """Records the whole state at a time, in place of any earlier record, and returns it."""
        method = "TemporalWorldModel.set_state"
        moment = Moment(_checks.count(method, "time", time), _states.checked(method, variables))
        return self._record([moment])[0]

    def get_state(self, time: int) -> TemporalState:
        """The record for a time, or else what the rules make of the last record before it."""
        return self._described(self._history("TemporalWorldModel.get_state", time, time))[0]

    def predict_future(self, from_time: int, steps: int) -> list[TemporalState]:
        """The next `steps` states by the rules alone, whatever is recorded. Records nothing."""
        return self._described(self._future("TemporalWorldModel.predict_future", from_time, steps))

    def advance(self, steps: int = 1) -> list[TemporalState]:
        """Records the `steps` states that follow the last record, and returns them."""
        return self._record(self._future("TemporalWorldModel.advance", self._last_time(), steps))

    def recall(self, time: int) -> Tensor:
        """`summary` with a time unbound: that state's vector, faded and noisy."""
        found: Tensor = self.encoder.unbind_time(self.summary, time)
        return found

    def add_constraint(self, name: str, check: Callable[[dict[str, Any]], Any]) -> None:
        """Adds a function of a state's variables that is true where the state is allowed."""
        method = "TemporalWorldModel.add_constraint"
        if not callable(check):
            raise TypeError(f"{method}: the check must be callable, not {type(check).__name__}")
        if _checks.string(method, name) in self.constraints:
            raise ValueError(f"{method}: the name {name!r} is taken")
        self.constraints[name] = check

    def violated_constraints(self, variables: Mapping[str, Any]) -> list[str]:
        """The names of the constraints that a state fails."""
        state = _states.checked("TemporalWorldModel.violated_constraints", variables)
        return [name for name, check in self.constraints.items() if not check(dict(state))]

    def _last_time(self) -> int:
        return max(self._records, default=0)

    def _fires(self, time: int, rule: CausalRule) -> bool:
        """Whether a rule that matches at `time` takes effect."""
        if (time, rule.name) not in self._draws:
            self._draws[time, rule.name] = draw(rule)
        return self._draws[time, rule.name]

    def _next(self, moment: Moment, fires: Callable[[CausalRule], bool] | None = None) -> Moment:
        fires = fires or functools.partial(self._fires, moment.time)
        variables, fired = self.chain._step(moment.variables, fires)
        return Moment(moment.time + 1, variables, tuple(fired))

    def _history(self, method: str, first: int, last: int) -> list[Moment]:
        """What happens from one time to another, both included: records, and between them rules."""
        first = _checks.count(method, "the time", first)
        self._check_time(method, last)
        start = max((time for time in self._records if time <= first), default=None)
        if start is None:
            raise ValueError(f"{method}: no state is recorded at or before time {first}")
        moments = [self._records[start]]
        for time in range(start + 1, last + 1):
            moments.append(self._records.get(time) or self._next(moments[-1]))
        return moments[first - start :]

    def _future(self, method: str, time: int, steps: int) -> list[Moment]:
        moments = self._history(method, time, time)
        self._check_time(method, time + _checks.count(method, "steps", steps))
        for _ in range(steps):
            moments.append(self._next(moments[-1]))
        return moments[1:]

    def _check_time(self, method: str, time: int) -> None:
        if time > self.encoder.max_time:
            raise ValueError(
                f"{method}: time {time} is beyond encoder.max_time, {self.encoder.max_time}"
            )

    def _described(self, moments: list[Moment]) -> list[TemporalState]:
        vectors = self.chain.encode_state([moment.variables for moment in moments])
        return [
            TemporalState(time, dict(variables), vectors[row], fired)
            for row, (time, variables, fired) in enumerate(moments)
        ]

    def _record(self, moments: list[Moment]) -> list[TemporalState]:
        states = self._described(moments)
        if states:
            vectors = ops.stack([state.vector for state in states])
            bound = self.encoder.bind_with_time(vectors, [state.time for state in states])
            fading = as_operand([_SUMMARY_DECAY**age for age in range(len(states))][::-1], bound)
            added = ops.sum(fading[:, None] * bound, axis=0)
            self.summary = _SUMMARY_DECAY ** len(states) * self.summary + added
            self._records |= {moment.time: moment for moment in moments}
        return states
