"""Linear and bilinear maps."""

import math
from typing import Any

from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, autocast, is_grad_enabled
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.functional._spatial import apply_checked, array_or_none, weighted_operands


def _as_rows(x: Any) -> Any:
    return x if x.ndim == 2 else x.reshape((math.prod(x.shape[:-1]), x.shape[-1]))


class _Linear(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        needs = ctx.needs_input_grad
        ctx.save_for_backward(x if needs[1] else None, weight if needs[0] else None)
        return Tensor(fused.linear(x.array, weight.array, array_or_none(bias)))

    @staticmethod
    def backward(ctx: Any, grad: Any) -> tuple[Any, ...]:
        x, weight = ctx.saved_tensors
        needs = ctx.needs_input_grad
        multiply: Any = _Linear.apply
        if not is_grad_enabled():
            if x is not None and weight is not None:
                return fused.linear_backward(grad.array, x.array, weight.array, wanted=needs)
            multiply = fused.linear
            grad, x, weight = grad.array, array_or_none(x), array_or_none(weight)
        rows = _as_rows(grad)
        return (
            multiply(grad, weight.mT, None) if needs[0] else None,
            multiply(rows.mT, _as_rows(x).mT, None) if needs[1] else None,
            rows.sum(0) if needs[2] else None,
        )


def linear(input: Any, weight: Any, bias: Any = None) -> Tensor:
    """`input @ weight.T + bias`, over the last axis of `input`."""
    x, weight, bias = weighted_operands("linear", input, weight, bias)
    if weight.array.ndim == 1 or weight.array.dtype.kind not in "fV":
        result = x @ weight.t()
    elif bias is None or bias.array.shape == weight.array.shape[:1]:
        result, bias = apply_checked(_Linear.apply, x, weight, bias), None
    else:
        result = apply_checked(_Linear.apply, x, weight, None)
    shifted: Tensor = result if bias is None else result + bias
    return shifted


def bilinear(input1: Any, input2: Any, weight: Any, bias: Any = None) -> Tensor:
    """`input1 @ weight[k] @ input2 + bias[k]` for each output `k`, over the inputs' last axes."""
    second = weighted_operands("bilinear", input2, weight, None)[0]
    first, weight, bias = weighted_operands("bilinear", input1, weight, bias)
    widths = (*first.shape[-1:], *second.shape[-1:])
    if weight.ndim != 3 or widths != weight.shape[1:] or first.shape[:-1] != second.shape[:-1]:
        raise RuntimeError(
            f"bilinear: inputs of shapes {tuple(first.shape)} and {tuple(second.shape)} do not"
            f" suit weights of shape {tuple(weight.shape)}"
        )
    with autocast(enabled=False):
        result: Tensor = in_float32(_bilinear, first, second, weight, 0 if bias is None else bias)
    return result


def _bilinear(first: Tensor, second: Tensor, weight: Tensor, bias: Any) -> Any:
    halfway = linear(second, weight.flatten(0, 1)).reshape((*first.shape[:-1], *weight.shape[:2]))
    return (halfway * first.unsqueeze(-2)).sum(-1) + bias
