"""Scaled dot-product attention."""

import math
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, default_generator, is_grad_enabled, lower_precision
from grilly_nn.autograd._primitive import widened
from grilly_nn.functional._fused_rules import (
    arrays,
    needed,
    operands,
    tensors,
    through_composition,
)


def attention_options(query: Tensor, causal: bool, scale: float | None, dropout: float) -> Any:
    """The keywords of `fused.attention` but for the mask, with a fresh seed if there is dropout."""
    if not 0 <= dropout <= 1:
        raise ValueError(f"attention: dropout must be between 0 and 1, not {dropout}")
    seed = default_generator(query.device).integers(0, 2**62, (1,)) if dropout else None
    scale = 1 / math.sqrt(max(query.shape[-1], 1)) if scale is None else scale
    return {"causal": causal, "scale": scale, "dropout": dropout, "seed": seed}


def attention_weights(query: Tensor, key: Tensor, mask: Tensor | None, options: Any) -> Tensor:
    """Every weight that `fused.attention` would use, for as many key heads as query heads."""
    scores = widened((query * options["scale"]) @ key.transpose(-1, -2))
    if mask is not None:
        is_boolean = mask.dtype == xp.bool
        scores = scores.masked_fill(~mask, -math.inf) if is_boolean else scores + mask
    if options["causal"]:
        queries, keys = (xp.arange(count, device=query.device) for count in scores.shape[-2:])
        scores = scores.masked_fill(Tensor(keys > queries[:, None]), -math.inf)
    blind = Tensor(xp.all(scores.array == -math.inf, axis=-1, keepdims=True))
    weights = scores.masked_fill(blind, 0.0).softmax(-1).masked_fill(blind, 0.0)
    if dropout := options["dropout"]:
        kept = fused.attention_dropout_mask(options["seed"], weights.shape, dropout)
        weights = weights.masked_fill(Tensor(~kept), 0.0) / (1 - dropout or 1)
    result: Tensor = weights.to(query.dtype)
    return result


class Attention(Function):
    _fresh_gradients = True

    @staticmethod
    def forward(
        ctx: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, options: Any
    ) -> Any:
        *data, added = arrays(query, key, value, mask)
        output, statistics = tensors(*fused.attention(*data, mask=added, **options))
        ctx.save_for_backward(query, key, value, mask, output, statistics)
        ctx.options = options
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        needs, options = ctx.needs_input_grad, ctx.options
        if is_grad_enabled():

            def composed(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Any:
                group = query.shape[1] // key.shape[1]
                key, value = (x.repeat_interleave(group, 1) for x in (key, value))
                return attention_weights(query, key, mask, options) @ value

            return through_composition(composed, ctx.saved_tensors[:4], needs, gradient)
        query, key, value, mask, *saved = arrays(*ctx.saved_tensors)
        found = fused.attention_backward(
            gradient.array, query, key, value, *saved, mask=mask, mask_gradient=needs[3], **options
        )
        return needed(found, needs)


def _as_heads(x: Tensor, batch_shape: tuple[int, ...], heads: int) -> Tensor:
    shape = (*batch_shape, heads, *x.shape[-2:])
    x = x if x.shape == shape else x.expand(shape)
    return x if len(batch_shape) == 1 else x.reshape(math.prod(batch_shape), *shape[-3:])


def scaled_dot_product_attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """Softmax attention over (..., head, position, width), in memory linear in the length.

    A boolean `attn_mask` says which keys a query may see; one of floats is added to the scores. It
    may be combined with `is_causal`. A query that sees no key gives zeros. With `enable_gqa`,
    neighbouring query heads share a key head.
    """
    name = "scaled_dot_product_attention"
    query, key, value, mask = operands(query, key, value, attn_mask)
    query, key, value = lower_precision(query, key, value)
    shapes = [x.shape for x in (query, key, value)]
    if min(map(len, shapes)) < 2:
        raise RuntimeError(f"{name}: query, key and value need two dimensions, not shapes {shapes}")
    counts = [shape[-3] if len(shape) > 2 else 1 for shape in shapes]
    heads = counts[0] if enable_gqa else max(counts) * all(counts)
    if any(
        count not in (1, heads) and not (enable_gqa and count and heads % count == 0)
        for count in counts
    ):
        remedy = "do not divide the query's" if enable_gqa else "differ; pass enable_gqa=True"
        raise RuntimeError(f"{name}: the numbers of heads in {shapes} {remedy}")
    key_heads = math.lcm(*counts[1:])
    key, value = (
        x if count in (1, key_heads) else x.repeat_interleave(key_heads // count, -3)
        for x, count in zip((key, value), counts[1:], strict=True)
    )
    batch_shape = tuple(shapes[0][:-3])
    if not batch_shape == shapes[1][:-3] == shapes[2][:-3]:
        batch_shape = xp.broadcast_shapes(*(shape[:-3] for shape in shapes))
    if mask is not None and mask.ndim > 3 and len(batch_shape) > 1:
        mask = _as_heads(mask, batch_shape, mask.shape[-3])
    output: Tensor = Attention.apply(
        _as_heads(query, batch_shape, heads),
        _as_heads(key, batch_shape, key_heads),
        _as_heads(value, batch_shape, key_heads),
        mask,
        attention_options(query, is_causal, scale, dropout_p),
    )
    shape = (*batch_shape, *output.shape[1:])[-max(map(len, shapes)) :]
    return output if output.shape == shape else output.reshape(shape)


def flash_attention2(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = True,
) -> Tensor:
    """`scaled_dot_product_attention`, with grouped queries allowed by default."""
    return scaled_dot_product_attention(
        query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
    )
