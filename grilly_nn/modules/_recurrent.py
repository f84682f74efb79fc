"""Recurrent layers over whole sequences."""

import functools
import itertools
import warnings
from collections.abc import Callable
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import lower_precision
from grilly_nn.autograd._primitive import on_one_device, ops
from grilly_nn.functional._dropout import checked_probability, dropout
from grilly_nn.functional._linear import linear
from grilly_nn.functional._recurrence import Recurrence
from grilly_nn.modules._checks import layer_count
from grilly_nn.modules._packed_sequence import PackedSequence
from grilly_nn.modules._recurrent_weights import RecurrentWeights, plain_mode


def _reordered(states: list[Tensor], order: Tensor | None) -> list[Tensor]:
    return states if order is None else [state.index_select(1, order) for state in states]


class _Layers(RecurrentWeights):
    def _build(
        self,
        num_layers: int,
        batch_first: bool,
        dropout: float,
        bidirectional: bool,
        proj_size: int,
        **placement: Any,
    ) -> None:
        layer_count(self, "num_layers", num_layers)
        if not 0 <= proj_size < self.hidden_size:
            raise ValueError(f"proj_size must be from 0 to below hidden_size, not {proj_size}")
        if checked_probability(dropout) and num_layers == 1:
            advice = "dropout acts between layers, so with num_layers=1 it does nothing"
            warnings.warn(advice, UserWarning, stacklevel=3)
        self.num_layers, self.batch_first, self.dropout = num_layers, batch_first, float(dropout)
        self.bidirectional, self.proj_size = bidirectional, proj_size
        inputs = self.input_size
        for layer in range(num_layers):
            for suffix in self._suffixes(layer):
                self._add_weights(suffix, inputs, proj_size, **placement)
            inputs = (proj_size or self.hidden_size) * len(self._suffixes(layer))
        self.reset_parameters()

    def _suffixes(self, layer: int) -> tuple[str, ...]:
        return (f"_l{layer}", f"_l{layer}_reverse") if self.bidirectional else (f"_l{layer}",)

    @property
    def all_weights(self) -> list[list[Tensor]]:
        """The parameters of each layer and direction."""
        suffixes = (one for layer in range(self.num_layers) for one in self._suffixes(layer))
        return [[x for x in self._weights(suffix) if x is not None] for suffix in suffixes]

    def flatten_parameters(self) -> None:
        """Does nothing: no kernel needs the parameters side by side."""

    def _direction(self, x: Tensor, suffix: str, hidden: Tensor, cell: Any = None) -> Any:
        weight_ih, weight_hh, bias_ih, bias_hh, projection = lower_precision(*self._weights(suffix))
        reverse = suffix.endswith("reverse")
        given = linear(x.flip(0) if reverse else x, weight_ih, bias_ih)
        output, *last = Recurrence.apply(
            self.mode, *on_one_device(given, hidden, cell, weight_hh, bias_hh, projection)
        )
        return output.flip(0) if reverse else output, [one for one in last if one is not None]

    def _ragged_direction(
        self, runs: list[tuple[int, int]], x: Tensor, suffix: str, *first: Tensor
    ) -> Any:
        """As `_direction`, for packed steps. A run is a count of steps and their batch size."""
        pieces = zip(x.split([steps * rows for steps, rows in runs]), runs, strict=True)
        order = -1 if suffix.endswith("reverse") else 1
        outputs, states = [], list(first)
        for piece, (steps, rows) in list(pieces)[::order]:
            active = (state[:rows] for state in states)
            output, last = self._direction(piece.unflatten(0, (steps, rows)), suffix, *active)
            outputs.append(output.flatten(0, 1))
            states = [ops.concat([new, old[rows:]]) for new, old in zip(last, states, strict=True)]
        return ops.concat(outputs[::order]), states

    def _layers(self, direction: Callable[..., Any], x: Tensor, states: list[Tensor]) -> Any:
        firsts, lasts = zip(*map(ops.unstack, states), strict=True), []
        for layer in range(self.num_layers):
            x = dropout(x, self.dropout, self.training and layer > 0)
            runs = [direction(x, suffix, *next(firsts)) for suffix in self._suffixes(layer)]
            x = ops.concat([run[0] for run in runs], axis=-1) if self.bidirectional else runs[0][0]
            lasts += [run[1] for run in runs]
        return x, [ops.stack(parts) for parts in zip(*lasts, strict=True)]

    def _first_states(self, hx: Any, x: Tensor, *batch: int) -> list[Tensor]:
        count = self.num_layers * len(self._suffixes(0))
        return self._states(hx, x, (count, *batch), self.proj_size)

    def _packed(self, packed: PackedSequence, hx: Any) -> Any:
        x, sizes = self._input(packed.data, self.weight_ih_l0, 2), packed.batch_sizes.tolist()
        runs = [(len(list(steps)), rows) for rows, steps in itertools.groupby(sizes)]
        states = _reordered(self._first_states(hx, x, sizes[0]), packed.sorted_indices)
        x, states = self._layers(functools.partial(self._ragged_direction, runs), x, states)
        return packed._replace(data=x), _reordered(states, packed.unsorted_indices)

    def _padded(self, input: Any, hx: Any) -> Any:
        x = self._input(input, self.weight_ih_l0, 2)
        batched = x.ndim == 3
        x = x.transpose(0, 1) if batched and self.batch_first else x
        if len(x) == 0:
            raise RuntimeError(f"{self._get_name()}: the sequence is empty")
        states = self._first_states(hx, x, *x.shape[1:-1])
        if not batched:
            x, states = x.unsqueeze(1), [state.unsqueeze(1) for state in states]
        x, states = self._layers(self._direction, x, states)
        if not batched:
            x, states = x.squeeze(1), [state.squeeze(1) for state in states]
        return x.transpose(0, 1) if batched and self.batch_first else x, states

    def forward(self, input: Any, hx: Any = None) -> tuple[Any, Any]:
        run = self._packed if isinstance(input, PackedSequence) else self._padded
        output, states = run(input, hx)
        return output, tuple(states) if self.mode == "LSTM" else states[0]

    def extra_repr(self) -> str:
        return self._described(
            proj_size=0, num_layers=1, bias=True, batch_first=False, dropout=0, bidirectional=False
        )


@public("grilly_nn")
class RNN(_Layers):
    """`h = tanh(W_ih x + b_ih + W_hh h + b_hh)` at each step, or with "relu".

    Takes `(L, N, input_size)`, `(N, L, input_size)` with `batch_first`, or `(L, input_size)`, and
    the first states. Returns the last layer's hidden states, and the last state of each layer and
    direction.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(plain_mode(nonlinearity), input_size, hidden_size, bias)
        self.nonlinearity = nonlinearity
        self._build(num_layers, batch_first, dropout, bidirectional, 0, device=device, dtype=dtype)


@public("grilly_nn")
class GRU(_Layers):
    """Gated recurrent units, with gates in the order reset, update, candidate. Called as `RNN`."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("GRU", input_size, hidden_size, bias)
        self._build(num_layers, batch_first, dropout, bidirectional, 0, device=device, dtype=dtype)


@public("grilly_nn")
class LSTM(_Layers):
    """Long short-term memory, with gates in the order input, forget, candidate, output.

    Called as `RNN`, with the pair `(hidden, cell)` as its state. `proj_size` maps each hidden state
    to that width.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__("LSTM", input_size, hidden_size, bias)
        self._build(
            num_layers, batch_first, dropout, bidirectional, proj_size, device=device, dtype=dtype
        )
