"""Synapses with a memory. With `step_mode="m"` they take (time, ...), and scan it in parallel."""

import math
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import tensor
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._checks import number
from grilly_nn.snn._recurrence import accumulate, preceding
from grilly_nn.snn._state import Stateful

_LEAST_TAU = 0.1


class _Filters(Stateful):
    def __init__(self, learnable: bool, step_mode: str, **settings: float) -> None:
        super().__init__(step_mode)
        self.learnable, self._settings = learnable, tuple(settings)
        for name, value in settings.items():
            setattr(self, name, Parameter(tensor(value)) if learnable else value)

    def _filtered(self, name: str, x: Tensor, tau: Any) -> Tensor:
        if isinstance(tau, Tensor):
            decay: Any = (-1 / tau.to(x.dtype).clamp_min(_LEAST_TAU)).exp()
        else:
            decay = math.exp(-1 / max(tau, _LEAST_TAU))
        states = accumulate(x, decay, self._carried(name, x))
        # A copy, since the caller may write to the output.
        setattr(self, name, states[-1].clone())
        return states

    def extra_repr(self) -> str:
        fixed = [f"{name}={getattr(self, name)}" for name in self._settings if not self.learnable]
        return ", ".join([*fixed, f"learnable={self.learnable}", f"step_mode={self.step_mode!r}"])


@public("grilly_nn.snn")
class SynapseFilter(_Filters):
    """A leaky sum of its input: `y = exp(-1 / tau) * y + x`, with `tau` taken as at least 0.1."""

    _state_names = ("y",)

    def __init__(self, tau: float = 2.0, learnable: bool = False, step_mode: str = "s") -> None:
        super().__init__(learnable, step_mode, tau=number(self, "tau", tau, 0))

    def forward(self, x: Any) -> Tensor:
        x = self._as_sequence(x, next(self.parameters(), None))
        return self._as_output(self._filtered("y", widened(x), self.tau).to(x.dtype))


@public("grilly_nn.snn")
class DualTimescaleSynapse(_Filters):
    """The weighted sum of two `SynapseFilter`s. `learnable` covers all four numbers."""

    _state_names = ("y_fast", "y_slow")

    def __init__(
        self,
        tau_fast: float = 2.0,
        tau_slow: float = 20.0,
        w_fast: float = 0.7,
        w_slow: float = 0.3,
        learnable: bool = False,
        step_mode: str = "s",
    ) -> None:
        super().__init__(
            learnable,
            step_mode,
            tau_fast=number(self, "tau_fast", tau_fast, 0),
            tau_slow=number(self, "tau_slow", tau_slow, 0),
            w_fast=number(self, "w_fast", w_fast),
            w_slow=number(self, "w_slow", w_slow),
        )

    def forward(self, x: Any) -> Tensor:
        x = self._as_sequence(x, next(self.parameters(), None))
        fast = self._filtered("y_fast", widened(x), self.tau_fast)
        slow = self._filtered("y_slow", widened(x), self.tau_slow)
        return self._as_output((self.w_fast * fast + self.w_slow * slow).to(x.dtype))


@public("grilly_nn.snn")
class STPSynapse(Stateful):
    """Short-term plasticity: scales its input by a release probability `u` and resources `r`.

    A step sets `u += (U - u) / tau_f + U (1 - u) s`, gives `x u r`, and sets
    `r += (1 - r) / tau_d - u r s`. `s` is `spikes` clipped to [0, 1], or by default `x != 0`.
    """

    _state_names = ("u", "r")

    def __init__(
        self, U: float = 0.2, tau_f: float = 20.0, tau_d: float = 200.0, step_mode: str = "s"
    ) -> None:
        super().__init__(step_mode)
        self.U = number(self, "U", U, 0, 1)
        self.tau_f, self.tau_d = number(self, "tau_f", tau_f, 1), number(self, "tau_d", tau_d, 1)

    def _resting(self, name: str) -> float:
        return self.U if name == "u" else 1.0

    def forward(self, x: Any, spikes: Any = None) -> Tensor:
        x = self._as_sequence(x)
        s = x != 0 if spikes is None else self._as_sequence(spikes, x).clamp(0, 1)
        if s.shape != x.shape:
            shapes = [self._as_output(it).shape for it in (x, s)]
            raise ValueError(f"STPSynapse: spikes must have shape {shapes[0]}, not {shapes[1]}")
        s = s.to(widened(x).dtype)
        u, r = self._carried("u", s), self._carried("r", s)
        kept = 1 - 1 / self.tau_f - self.U * s
        release = accumulate(self.U / self.tau_f + self.U * s, kept, self.U if u is None else u)
        # Only rounding can take these out of their range.
        release = release.clamp(0, 1)
        kept = 1 - 1 / self.tau_d - release * s
        regained = s.new_full(s.shape, 1 / self.tau_d)
        resources = accumulate(regained, kept, 1.0 if r is None else r).clamp(0, 1)
        self._keep({"u": release[-1], "r": resources[-1]})
        return self._as_output((x * release * preceding(resources, r, 1.0)).to(x.dtype))

    def extra_repr(self) -> str:
        return f"U={self.U}, tau_f={self.tau_f}, tau_d={self.tau_d}, step_mode={self.step_mode!r}"
