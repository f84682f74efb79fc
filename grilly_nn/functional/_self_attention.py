"""Self-attention straight from the packed projection, as a transformer's layers use it."""

import functools
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, is_grad_enabled
from grilly_nn.functional._attention import attention_weights
from grilly_nn.functional._fused_rules import arrays, needed, through_composition


class SelfAttention(Function):
    """Attention from packed projections to merged heads, with one node for all the views.

    `order` takes (..., ..., head, width) to (batch, head, position, width).
    """

    _fresh_gradients = True

    @staticmethod
    def forward(
        ctx: Any, packed: Tensor, mask: Tensor | None, heads: int, order: Any, options: Any
    ) -> Any:
        added = None if mask is None else mask.array
        output, statistics = fused.attention(
            *_unpacked(packed.array, heads, order), mask=added, **options
        )
        merged = Tensor(_merged(output, order))
        ctx.save_for_backward(packed, mask, merged, Tensor(statistics))
        ctx.options = heads, order, options
        return merged

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        needs, (heads, order, options) = ctx.needs_input_grad, ctx.options
        if is_grad_enabled():

            def composed(packed: Tensor, mask: Tensor | None) -> Any:
                split = packed.unflatten(-1, (3 * heads, -1)).permute(order)
                query, key, value = split.chunk(3, 1)
                output = attention_weights(query, key, mask, options) @ value
                return output.permute(_inverse(order)).flatten(2)

            return through_composition(composed, ctx.saved_tensors[:2], needs, gradient)
        packed, mask, merged, statistics = arrays(*ctx.saved_tensors)
        *parts, of_mask = fused.attention_backward(
            _split(gradient.array, heads, order),
            *_unpacked(packed, heads, order),
            _split(merged, heads, order),
            statistics,
            mask=mask,
            mask_gradient=needs[1],
            **options,
        )
        of_packed = xp.empty(packed.shape, dtype=packed.dtype, device=packed.device)
        for place, part in zip(_unpacked(of_packed, heads, order), parts, strict=True):
            place[...] = part
        return needed((of_packed, of_mask), needs)


def _split(x: xp.ndarray, heads: int, order: tuple[int, ...]) -> xp.ndarray:
    first, second, width = x.shape
    return xp.permute_dims(xp.reshape(x, (first, second, heads, width // heads)), order)


def _unpacked(packed: xp.ndarray, heads: int, order: tuple[int, ...]) -> tuple[Any, Any, Any]:
    split = _split(packed, 3 * heads, order)
    return split[:, :heads], split[:, heads : 2 * heads], split[:, 2 * heads :]


@functools.cache
def _inverse(order: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(order.index, range(len(order))))


def _merged(x: xp.ndarray, order: tuple[int, ...]) -> xp.ndarray:
    moved = xp.permute_dims(x, _inverse(order))
    first, second, heads, width = moved.shape
    return xp.reshape(moved, (first, second, heads * width))
