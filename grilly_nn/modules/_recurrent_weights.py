"""What recurrent layers and their cells share: the weights, and the checks of inputs and states."""

import math
import operator
from typing import Any

import grilly.array as xp
import grilly_nn.init as init
from grilly_nn._tensor.creation import empty
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import as_operand, lower_precision
from grilly_nn.functional._gates import KINDS
from grilly_nn.modules._module import Module

WEIGHT_NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr")


def plain_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"nonlinearity must be 'tanh' or 'relu', not {nonlinearity!r}")
    return f"RNN_{nonlinearity.upper()}"


class RecurrentWeights(Module):
    def __init__(self, mode: str, input_size: int, hidden_size: int, bias: bool) -> None:
        super().__init__()
        if min(operator.index(input_size), operator.index(hidden_size)) < 1:
            raise ValueError(
                f"input_size and hidden_size must be positive, not {input_size} and {hidden_size}"
            )
        self.mode, self.bias = mode, bias
        self.input_size, self.hidden_size = input_size, hidden_size

    def _add_weights(self, suffix: str, inputs: int, projected: int, **placement: Any) -> None:
        rows = KINDS[self.mode].gates * self.hidden_size
        offsets = (rows,) if self.bias else None
        shapes = (
            (rows, inputs),
            (rows, projected or self.hidden_size),
            offsets,
            offsets,
            (projected, self.hidden_size) if projected else None,
        )
        for name, shape in zip(WEIGHT_NAMES, shapes, strict=True):
            if shape is not None:
                self.register_parameter(name + suffix, Parameter(empty(shape, **placement)))

    def _weights(self, suffix: str) -> tuple[Any, ...]:
        """In the order of `WEIGHT_NAMES`, with None for those that the layer lacks."""
        return tuple(getattr(self, name + suffix, None) for name in WEIGHT_NAMES)

    def reset_parameters(self) -> None:
        """Draws every parameter uniformly within `1 / sqrt(hidden_size)`."""
        bound = 1 / math.sqrt(self.hidden_size)
        for parameter in self.parameters():
            init.uniform_(parameter, -bound, bound)

    def _operand(self, label: str, given: Any, weight: Tensor) -> Tensor:
        lowered: tuple[Tensor, ...] = lower_precision(as_operand(given, weight), weight)
        x, weight = lowered
        if x.dtype != weight.dtype:
            raise RuntimeError(
                f"{self._get_name()}: the {label} is {x.dtype} but the weights are {weight.dtype}"
            )
        return x

    def _input(self, given: Any, weight: Tensor, unbatched_ndim: int) -> Tensor:
        x = self._operand("input", given, weight)
        if x.ndim not in (unbatched_ndim, unbatched_ndim + 1):
            raise ValueError(
                f"{self._get_name()}: expected {unbatched_ndim}D or {unbatched_ndim + 1}D input,"
                f" not shape {x.shape}"
            )
        if x.shape[-1] != self.input_size:
            raise RuntimeError(
                f"{self._get_name()}: an input of shape {x.shape} for input_size {self.input_size}"
            )
        return x

    def _states(
        self, given: Any, x: Tensor, leading: tuple[int, ...], projected: int = 0
    ) -> list[Tensor]:
        """The hidden state and, for an LSTM, the cell. They are zeros unless given."""
        shapes = [(*leading, projected or self.hidden_size)]
        if self.mode == "LSTM":
            shapes.append((*leading, self.hidden_size))
        if given is None:
            return [Tensor(xp.zeros(one, dtype=x.dtype, device=x.array.device)) for one in shapes]
        if self.mode != "LSTM":
            given = (given,)
        elif not isinstance(given, tuple | list) or len(given) != 2:
            raise TypeError(f"{self._get_name()}: the state must be a pair (hidden, cell)")
        states = [self._operand("state", one, x) for one in given]
        for state, shape in zip(states, shapes, strict=True):
            if state.shape != shape:
                raise RuntimeError(
                    f"{self._get_name()}: expected a state of shape {shape}, not {state.shape}"
                )
        return states

    def _described(self, **defaults: Any) -> str:
        changed = [name for name, default in defaults.items() if getattr(self, name) != default]
        settings = "".join(f", {name}={getattr(self, name)}" for name in changed)
        return f"{self.input_size}, {self.hidden_size}{settings}"
