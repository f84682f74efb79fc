"""Linear and bilinear maps."""

import math
from collections.abc import Sequence
from typing import Any

from grilly.array import fused
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import autocast
from grilly_nn.autograd._base import wrap
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.autograd._graph import Gradients, record_result
from grilly_nn.autograd._modes import state
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import unwrapped
from grilly_nn.functional._fused_rules import tensors
from grilly_nn.functional._spatial import weighted_operands


def _as_rows(x: Any) -> Any:
    return x if x.ndim == 2 else x.reshape((math.prod(x.shape[:-1]), x.shape[-1]))


def _product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    try:
        out = wrap(fused.linear(x.array, weight.array, None if bias is None else bias.array))
    except ValueError as error:
        raise RuntimeError(str(error)) from None
    if node := record_result("LinearBackward", _product_rule, (x, weight, bias), out):
        of_x, of_weight, _ = node.edges
        if of_weight:
            node.keep("x", x)
        # The other gradients need only its shape, so it may be written to.
        node.keep("weight", weight if of_x else weight.array)
    return out


def _product_rule(grads: Gradients, needs: Sequence[bool], values: dict[str, Any]) -> Gradients:
    grad: Any = grads[0]
    x, weight = values.get("x"), values["weight"]
    if x is None or state.grad_enabled:
        rows = _as_rows(grad)
        return (
            _product(grad, weight.mT, None) if needs[0] else None,
            _product(rows.mT, _as_rows(values["x"]).mT, None) if needs[1] else None,
            ops.sum(rows, axis=0) if needs[2] else None,
        )
    wanted = needs[0], needs[1], needs[2]
    return tensors(*fused.linear_backward(grad.array, x.array, unwrapped(weight), wanted=wanted))


@with_out
def linear(input: Any, weight: Any, bias: Any = None) -> Tensor:
    """`input @ weight.T + bias`, over the last axis of `input`."""
    x, weight, bias = weighted_operands("linear", input, weight, bias)
    matrix = weight.array
    if matrix.ndim == 1 or matrix.dtype.kind not in "fV":
        result: Tensor = x @ weight.t()
    elif bias is None or bias.array.shape == matrix.shape[:1]:
        return _product(x, weight, bias)
    else:
        result = _product(x, weight, None)
    return result if bias is None else result + bias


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
