"""Single steps of the recurrent layers."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn.autograd._conversion import converted
from grilly_nn.functional._gates import KINDS
from grilly_nn.functional._linear import linear
from grilly_nn.functional._recurrence import step
from grilly_nn.modules._recurrent_weights import RecurrentWeights, plain_mode


class _Cell(RecurrentWeights):
    def __init__(
        self, mode: str, input_size: int, hidden_size: int, bias: bool, device: Any, dtype: Any
    ) -> None:
        super().__init__(mode, input_size, hidden_size, bias)
        self._add_weights("", input_size, 0, device=device, dtype=dtype)
        if not bias:
            self.register_parameter("bias_ih", None)
            self.register_parameter("bias_hh", None)
        self.reset_parameters()

    def forward(self, input: Any, hx: Any = None) -> Any:
        x = self._input(input, self.weight_ih, 1)
        hidden, cell, *_ = *self._states(hx, x, x.shape[:-1]), None
        given = linear(x, self.weight_ih, self.bias_ih)
        hidden, cell = step(KINDS[self.mode], given, hidden, cell, self.weight_hh, self.bias_hh)
        return hidden if cell is None else (hidden, converted(cell, hidden.dtype))

    def extra_repr(self) -> str:
        return self._described(bias=True)


@public("grilly_nn")
class RNNCell(_Cell):
    """One step of `RNN`, from `(N, input_size)` or `(input_size,)` to the next hidden state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(plain_mode(nonlinearity), input_size, hidden_size, bias, device, dtype)
        self.nonlinearity = nonlinearity

    def extra_repr(self) -> str:
        return self._described(bias=True, nonlinearity="tanh")


@public("grilly_nn")
class GRUCell(_Cell):
    """One step of `GRU`, from `(N, input_size)` or `(input_size,)` to the next hidden state."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("GRU", input_size, hidden_size, bias, device, dtype)


@public("grilly_nn")
class LSTMCell(_Cell):
    """One step of `LSTM`, from `(N, input_size)` or `(input_size,)` to `(hidden, cell)`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("LSTM", input_size, hidden_size, bias, device, dtype)
