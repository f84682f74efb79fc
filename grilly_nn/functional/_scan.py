"""The linear recurrence over time."""

from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, is_grad_enabled
from grilly_nn.functional._fused_rules import arrays, needed, operands


class LinearScan(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, x: Tensor, decay: Tensor) -> Tensor:
        states = Tensor(fused.linear_scan(x.array, decay.array))
        ctx.save_for_backward(decay, states)
        return states

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        if not is_grad_enabled():
            found = fused.linear_scan_backward(*arrays(gradient, *ctx.saved_tensors))
            return needed(found, ctx.needs_input_grad)
        decay, states = ctx.saved_tensors
        # The gradient obeys the same recurrence backwards. A scan's first decay is never used.
        of_x = LinearScan.apply(gradient.flip(-2), decay.flip(-2).roll(1, -2)).flip(-2)
        earlier = states.roll(1, -2).clone()
        earlier[..., :1, :] = 0
        return of_x, of_x * earlier


def prefix_scan_causal(x: Any, a: Any) -> Tensor:
    """`h[t] = a[t] * h[t - 1] + x[t]` from zero, for (..., time, width) of any length.

    The operands broadcast.
    """
    x, a = operands(x, a)
    if x.shape != a.shape:
        shape = xp.broadcast_shapes(x.shape, a.shape)
        x, a = x.expand(shape), a.expand(shape)
    if x.ndim < 2:
        raise ValueError(f"prefix_scan_causal: needs (..., time, width), not shape {x.shape}")
    result: Tensor = LinearScan.apply(x, a)
    return result
