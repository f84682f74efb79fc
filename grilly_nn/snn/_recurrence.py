"""The linear recurrence that synapses and traces obey."""

from typing import Any

from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._scan import prefix_scan_causal


def accumulate(x: Tensor, decay: Any, initial: Any) -> Tensor:
    """`h[t] = decay[t] * h[t - 1] + x[t]` along the first axis, from `initial` or, if None, zero.

    `decay` is a number, a 0-d tensor, or a tensor with the shape of `x`.
    """
    varies = isinstance(decay, Tensor) and decay.ndim > 0
    if len(x) == 1:
        step: Tensor = x.clone() if initial is None else x + decay * initial
        return step
    if initial is not None:
        x = cat([x[:1] + (decay[:1] if varies else decay) * initial, x[1:]])
    flat = (len(x), x[0].numel())
    decays = decay if isinstance(decay, Tensor) else x.new_full((), decay)
    states = prefix_scan_causal(x.reshape(flat), decays.reshape(flat) if varies else decays)
    result: Tensor = states.reshape(x.shape)
    return result


def preceding(states: Tensor, initial: Tensor | None, resting: float) -> Tensor:
    """The state before each step, from those after each step."""
    first = states.new_full(states.shape[1:], resting) if initial is None else initial
    first = first.to(states.dtype)[None]
    return first if len(states) == 1 else cat([first, states[:-1]])
