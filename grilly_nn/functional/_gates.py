"""The elementwise part of a recurrent step, and its derivatives.

A step works on arrays or on tensors: `space` is the namespace of either. `given` and `recurrent`
are the two affine maps, of the input and of the hidden state, cut into their gates.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import grilly.array as xp
from grilly.array import fused
from grilly_nn.functional._operands import computing_dtype

Gates = Sequence[Any]


class Slopes(NamedTuple):
    """Derivatives at every step, with time first. None stands for a path that the cell lacks."""

    # Of the new state by each recurrent gate. A GRU's last is by the input's candidate gate, and an
    # LSTM's first three are of the cell.
    gates: Sequence[xp.ndarray]
    carried: xp.ndarray | None = None  # of the new hidden state or cell by the old one
    through_cell: xp.ndarray | None = None  # of the new hidden state by the new cell
    unprojected: xp.ndarray | None = None  # an LSTM's output before its projection


class Kind(NamedTuple):
    gates: int
    # From the space, both sets of gates, the hidden state and the cell, to the next two.
    step: Callable[..., tuple[Any, Any]]
    # From both sets of gates, the hidden states before each step, and the first cell.
    slopes: Callable[..., Slopes]


def widened(space: Any, x: Any) -> Any:
    wide = computing_dtype(x.dtype)
    return x if wide == x.dtype else space.astype(x, wide)


def cut(space: Any, x: Any, count: int) -> Gates:
    """The gates that lie side by side on the last axis, in float32 at least."""
    apart = space.reshape(x, (*x.shape[:-1], count, x.shape[-1] // count))
    return [widened(space, gate) for gate in space.unstack(apart, axis=-2)]


def _tanh_step(space: Any, given: Gates, recurrent: Gates, hidden: Any, cell: None) -> Any:
    return space.tanh(given[0] + recurrent[0]), None


def _tanh_slopes(given: Gates, recurrent: Gates, hidden: Any, cell: None) -> Slopes:
    return Slopes([1 - xp.square(xp.tanh(given[0] + recurrent[0]))])


def _relu_step(space: Any, given: Gates, recurrent: Gates, hidden: Any, cell: None) -> Any:
    return space.special.relu(given[0] + recurrent[0]), None


def _relu_slopes(given: Gates, recurrent: Gates, hidden: Any, cell: None) -> Slopes:
    return Slopes([xp.astype(given[0] + recurrent[0] > 0, given[0].dtype)])


def _gru_gates(space: Any, given: Gates, recurrent: Gates) -> tuple[Any, Any, Any]:
    reset = space.special.expit(given[0] + recurrent[0])
    update = space.special.expit(given[1] + recurrent[1])
    return reset, update, space.tanh(given[2] + reset * recurrent[2])


def _gru_step(space: Any, given: Gates, recurrent: Gates, hidden: Any, cell: None) -> Any:
    _, update, candidate = _gru_gates(space, given, recurrent)
    return candidate + update * (widened(space, hidden) - candidate), None


def _gru_slopes(given: Gates, recurrent: Gates, hidden: Any, cell: None) -> Slopes:
    reset, update, candidate = _gru_gates(xp, given, recurrent)
    by_candidate = (1 - update) * (1 - candidate * candidate)
    by_reset = by_candidate * recurrent[2] * reset * (1 - reset)
    by_update = (widened(xp, hidden) - candidate) * update * (1 - update)
    return Slopes([by_reset, by_update, by_candidate * reset, by_candidate], update)


def _lstm_gates(space: Any, given: Gates, recurrent: Gates) -> tuple[Any, Any, Any, Any]:
    enter, keep, candidate, leave = (a + b for a, b in zip(given, recurrent, strict=True))
    sigmoid = space.special.expit
    return sigmoid(enter), sigmoid(keep), space.tanh(candidate), sigmoid(leave)


def _lstm_step(space: Any, given: Gates, recurrent: Gates, hidden: Any, cell: Any) -> Any:
    enter, keep, candidate, leave = _lstm_gates(space, given, recurrent)
    cell = keep * widened(space, cell) + enter * candidate
    return leave * space.tanh(cell), cell


def _lstm_slopes(given: Gates, recurrent: Gates, hidden: Any, cell: Any) -> Slopes:
    enter, keep, candidate, leave = _lstm_gates(xp, given, recurrent)
    first, added = widened(xp, cell), enter * candidate
    added[0] = added[0] + keep[0] * first
    # Once the gates are known the cells are a linear recurrence, so forward need not store them.
    cells = fused.linear_scan(added, keep, axis=0)
    before, squashed = xp.concat([first[None], cells[:-1]]), xp.tanh(cells)
    gates = [
        candidate * enter * (1 - enter),
        before * keep * (1 - keep),
        enter * (1 - candidate * candidate),
        squashed * leave * (1 - leave),
    ]
    return Slopes(gates, keep, leave * (1 - squashed * squashed), leave * squashed)


KINDS = {
    "RNN_TANH": Kind(1, _tanh_step, _tanh_slopes),
    "RNN_RELU": Kind(1, _relu_step, _relu_slopes),
    "GRU": Kind(3, _gru_step, _gru_slopes),
    "LSTM": Kind(4, _lstm_step, _lstm_slopes),
}
