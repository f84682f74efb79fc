"""Modules that remember something from one time step to the next."""

from typing import Any

from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.modules._module import Module
from grilly_nn.snn._checks import check_sequence, floating


class Stateful(Module):
    """Its state appears as attributes: a resting value at first, and tensors after an input."""

    __grilly_replayed__ = ("_left_by_recording", "_state")
    _state_names: tuple[str, ...] = ()

    def __init__(self, step_mode: str) -> None:
        super().__init__()
        self._state: dict[str, Any] = {}
        self._left_by_recording: dict[str, Any] = {}
        self.step_mode = step_mode

    def _resting(self, name: str) -> float | None:
        return 0.0

    def __getattr__(self, name: str) -> Any:
        if name in self._state_names:
            self._tie_state(reads=True)
            return self._state.get(name, self._resting(name))
        return super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._state_names:
            self._tie_state(reads=True)
            self._keep({**self._state, name: value})
        elif name == "step_mode" and value not in ("s", "m"):
            raise ValueError(f"{type(self).__name__}: step_mode must be 's' or 'm', not {value!r}")
        else:
            super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        # State may be inside a graph, which cannot be copied.
        return vars(self) | {"_state": _detached(self._state), "_left_by_recording": {}}

    def reset(self) -> None:
        """Forgets the state, and with it the graph behind it."""
        self._tie_state(reads=False)
        self._keep({})

    def detach(self) -> None:
        """Keeps the state but cuts the graph behind it, for truncated backpropagation."""
        self._tie_state(reads=True)
        self._keep(_detached(self._state))

    def _keep(self, state: dict[str, Any]) -> None:
        self._state = state
        if fused.is_recording():
            self._left_by_recording.clear()
            self._left_by_recording.update(_detached(state))

    def _tie_state(self, reads: bool) -> None:
        """Under `grilly.jit`: replays only from the state that was read, and has each replay leave
        the state that the recording left. After a reset, any earlier state will do.
        """
        if not fused.is_recording():
            return
        is_first_use = False

        # Holding the state keeps its ids from being used again.
        def read(held: object = _detached(self._state) if reads else None) -> object:
            nonlocal is_first_use
            is_first_use = True  # of the conditions with one key, only the first is ever read
            states = self._state.items() if reads else ()
            return [(name, id(it.array) if isinstance(it, Tensor) else it) for name, it in states]

        fused.replay_only_while((Stateful, id(self)), read)
        if is_first_use:
            left = self._left_by_recording = _detached(self._state)
            fused.on_replay(lambda: setattr(self, "_state", dict(left)))

    def _as_sequence(self, data: Any, like: Tensor | None = None) -> Tensor:
        x = floating(self, data, like)
        if self.step_mode == "s":
            return x[None]
        check_sequence(self, x)
        return x

    def _as_output(self, sequence: Tensor) -> Tensor:
        result: Tensor = sequence.squeeze(0) if self.step_mode == "s" else sequence
        return result

    def _carried(self, name: str, x: Tensor) -> Tensor | None:
        """The state with the shape of one step of `x`, or None if it is at rest."""
        self._tie_state(reads=True)
        if (given := self._state.get(name)) is None:
            return None
        state, shape = floating(self, as_operand(given, x)), x.shape[1:]
        if state.shape == shape:
            return state
        # Only whole leading axes are filled in: a batch of one is an earlier input's state.
        if state.ndim > len(shape) or state.shape != shape[len(shape) - state.ndim :]:
            raise ValueError(
                f"{type(self).__name__}: its state has shape {state.shape}, but a step of the input"
                f" has shape {shape}; call reset_net between sequences"
            )
        expanded: Tensor = state.expand(shape)
        return expanded


def _detached(state: dict[str, Any]) -> dict[str, Any]:
    return {name: it.detach() if isinstance(it, Tensor) else it for name, it in state.items()}


def reset_net(net: Module) -> None:
    """Calls `reset()` on every module of `net` that has one. Do so between sequences."""
    if not isinstance(net, Module):
        raise TypeError(f"reset_net: needs a Module, not {type(net).__name__}")
    for module in net.modules():
        reset = getattr(module, "reset", None)
        # A child or a parameter may have this name too.
        if callable(reset) and not isinstance(reset, Module):
            reset()
