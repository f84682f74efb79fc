"""The gates of LSTM and GRU cells, which PyTorch expects of an accelerator.

Each step keeps its gates' values side by side in a *workspace*, for backward.
"""

from typing import Any

import grilly.array as xp
from grilly.array.special import expit
from grilly_nn.torch_device._dtypes import cast, widened
from grilly_nn.torch_device._table.defining import defines


def _parts(gates: Any, count: int, bias: Any = None) -> Any:
    return xp.split(widened(gates) if bias is None else widened(gates) + bias, count, axis=1)


def _joined(parts: Any, like: Any) -> Any:
    return cast(xp.concat(parts, axis=1), like.dtype)


@defines("_thnn_fused_lstm_cell")
def _lstm(of_input: Any, of_hidden: Any, cell: Any, input_bias: Any, hidden_bias: Any) -> Any:
    bias = None if input_bias is None else widened(input_bias) + hidden_bias
    sums = _parts(widened(of_input) + of_hidden, 4, bias)
    gates = expit(sums[0]), expit(sums[1]), xp.tanh(sums[2]), expit(sums[3])
    let_in, keep, new, let_out = gates
    state = keep * cell + let_in * new
    return cast(let_out * xp.tanh(state), cell.dtype), cast(state, cell.dtype), _joined(gates, cell)


@defines("_thnn_fused_lstm_cell_backward_impl")
def _lstm_gradients(
    of_hidden: Any, of_state: Any, cell: Any, state: Any, workspace: Any, has_bias: bool
) -> Any:
    if of_hidden is None and of_state is None:
        return None, None, None
    of_hidden, of_state = (0 if it is None else widened(it) for it in (of_hidden, of_state))
    let_in, keep, new, let_out = _parts(workspace, 4)
    squashed = xp.tanh(widened(state))
    of_state = of_state + of_hidden * let_out * (1 - squashed * squashed)
    parts = (
        of_state * new * let_in * (1 - let_in),
        of_state * cell * keep * (1 - keep),
        of_state * let_in * (1 - new * new),
        of_hidden * squashed * let_out * (1 - let_out),
    )
    of_gates = _joined(parts, cell)
    return (
        of_gates,
        cast(of_state * keep, cell.dtype),
        xp.sum(of_gates, axis=0) if has_bias else None,
    )


@defines("_thnn_fused_gru_cell")
def _gru(of_input: Any, of_hidden: Any, hidden: Any, input_bias: Any, hidden_bias: Any) -> Any:
    inputs, hiddens = _parts(of_input, 3, input_bias), _parts(of_hidden, 3, hidden_bias)
    reset, update = expit(inputs[0] + hiddens[0]), expit(inputs[1] + hiddens[1])
    new = xp.tanh(inputs[2] + reset * hiddens[2])
    workspace = _joined((reset, update, new, widened(hidden), hiddens[2]), hidden)
    return cast(new + update * (hidden - new), hidden.dtype), workspace


@defines("_thnn_fused_gru_cell_backward")
def _gru_gradients(g: Any, workspace: Any, has_bias: bool) -> Any:
    reset, update, new, hidden, recalled = _parts(workspace, 5)
    of_new = g * (1 - update) * (1 - new * new)
    shared = of_new * recalled * reset * (1 - reset), g * (hidden - new) * update * (1 - update)
    of_gates = _joined((*shared, of_new), g), _joined((*shared, of_new * reset), g)
    of_biases = (xp.sum(it, axis=0) if has_bias else None for it in of_gates)
    return *of_gates, cast(g * update, g.dtype), *of_biases
