"""Spiking neurons."""

import math
from collections.abc import Callable
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import tensor
from grilly_nn.autograd._primitive import widened
from grilly_nn.modules._checks import number
from grilly_nn.snn._firing import Dynamics, Settings, fire
from grilly_nn.snn._state import Stateful
from grilly_nn.snn._surrogates import ATan

Surrogate = Callable[[Tensor], Tensor]


class Neuron(Stateful):
    _state_names = ("v", "v_seq")

    def __init__(
        self,
        v_threshold: float = 1.0,
        v_reset: float | None = 0.0,
        surrogate_function: Surrogate | None = None,
        detach_reset: bool = False,
        step_mode: str = "s",
        store_v_seq: bool = False,
    ) -> None:
        super().__init__(step_mode)
        self.v_threshold = number(self, "v_threshold", v_threshold)
        self.v_reset = None if v_reset is None else number(self, "v_reset", v_reset)
        surrogate = ATan() if surrogate_function is None else surrogate_function
        if not callable(surrogate) or isinstance(surrogate, type):
            raise TypeError(
                f"{type(self).__name__}: surrogate_function must be a function or an instance"
                f" such as ATan(), not {surrogate!r}"
            )
        self.surrogate_function = surrogate
        self.detach_reset, self.store_v_seq = detach_reset, store_v_seq

    def _resting(self, name: str) -> float | None:
        return (self.v_reset or 0.0) if name == "v" else None

    def _dynamics(self) -> Dynamics:
        return Dynamics(self.v_threshold, self.v_reset)

    def _leak(self) -> Tensor | None:
        return None

    def forward(self, x: Any) -> Tensor:
        leak = self._leak()
        currents = self._as_sequence(x, leak)
        settings = Settings(
            self._dynamics(), self.surrogate_function, self.detach_reset, self.store_v_seq
        )
        spikes, last, trace = fire(currents, self._carried("v", currents), leak, settings)
        self._keep({"v": last, "v_seq": trace})
        return self._as_output(spikes)

    def extra_repr(self) -> str:
        return (
            f"v_threshold={self.v_threshold}, v_reset={self.v_reset},"
            f" detach_reset={self.detach_reset}, step_mode={self.step_mode!r}"
        )


@public("grilly_nn.snn")
class IFNode(Neuron):
    """Adds its input to the potential `v`, and spikes where that reaches `v_threshold`.

    There `v` becomes `v_reset`, or loses `v_threshold` if that is None. Input is one step, or with
    `step_mode="m"` (time, ...). The surrogate is `ATan()` by default. With `store_v_seq`, `v_seq`
    holds the potential after each step of the latest call.

    >>> IFNode(step_mode="m")([0.5, 0.5, 0.5, 0.5]).tolist()
    [0.0, 1.0, 0.0, 1.0]
    """


@public("grilly_nn.snn")
class LIFNode(Neuron):
    """An `IFNode` that leaks: it charges `v - (v - v_reset) / tau + x`.

    With `decay_input`, `x / tau` takes the place of `x`.
    """

    def __init__(
        self,
        tau: float = 2.0,
        decay_input: bool = False,
        v_threshold: float = 1.0,
        v_reset: float | None = 0.0,
        surrogate_function: Surrogate | None = None,
        detach_reset: bool = False,
        step_mode: str = "s",
        store_v_seq: bool = False,
    ) -> None:
        super().__init__(
            v_threshold, v_reset, surrogate_function, detach_reset, step_mode, store_v_seq
        )
        self.tau, self.decay_input = number(self, "tau", tau, 1), decay_input

    def _dynamics(self) -> Dynamics:
        return Dynamics(self.v_threshold, self.v_reset, self.tau, self.decay_input)

    def extra_repr(self) -> str:
        return f"tau={self.tau}, decay_input={self.decay_input}, {super().extra_repr()}"


@public("grilly_nn.snn")
class ParametricLIFNode(Neuron):
    """A `LIFNode` that learns its time constant: `1 / tau = sigmoid(w)`."""

    def __init__(
        self,
        init_tau: float = 2.0,
        decay_input: bool = False,
        v_threshold: float = 1.0,
        v_reset: float | None = 0.0,
        surrogate_function: Surrogate | None = None,
        detach_reset: bool = False,
        step_mode: str = "s",
        store_v_seq: bool = False,
    ) -> None:
        super().__init__(
            v_threshold, v_reset, surrogate_function, detach_reset, step_mode, store_v_seq
        )
        if not 1 < init_tau < math.inf:
            raise ValueError(
                f"ParametricLIFNode: init_tau must be finite and above 1, not {init_tau}"
            )
        self.w = Parameter(tensor(-math.log(init_tau - 1)))
        self.decay_input = decay_input

    def _dynamics(self) -> Dynamics:
        return Dynamics(self.v_threshold, self.v_reset, None, self.decay_input)

    def _leak(self) -> Tensor:
        leak: Tensor = widened(self.w).sigmoid()
        return leak

    def extra_repr(self) -> str:
        return f"decay_input={self.decay_input}, {super().extra_repr()}"
