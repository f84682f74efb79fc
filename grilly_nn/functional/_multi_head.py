"""`MultiheadAttention` as a function of its weights."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._attention import (
    attention_options,
    attention_weights,
    scaled_dot_product_attention,
)
from grilly_nn.functional._linear import linear

_NAME = "multi_head_attention_forward"


def _additive(label: str, mask: Tensor, like: Tensor, *shapes: tuple[int, ...]) -> Tensor:
    if mask.shape not in shapes or mask.dtype.kind in "iuc":
        raise RuntimeError(f"{_NAME}: {label} must hold booleans or floats of a shape in {shapes}")
    if mask.is_floating_point():
        return mask.to(like.dtype)
    return like.new_zeros(mask.shape).masked_fill(mask, -math.inf)


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Tensor | None,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """The output for inputs of (position, batch, feature), and with `need_weights` the weights.

    In a boolean mask, True hides a key. `is_causal` only says that `attn_mask` is the causal one.
    """
    width, is_batched = query.shape[-1], query.ndim == 3
    if width != embed_dim_to_check or width % num_heads or not 2 <= query.ndim == key.ndim <= 3:
        raise RuntimeError(
            f"{_NAME}: shape {query.shape} has no {num_heads} heads of {embed_dim_to_check}"
        )
    if is_causal and attn_mask is None:
        raise RuntimeError(f"{_NAME}: is_causal is a hint, and needs the attn_mask")
    if (bias_k is None) != (bias_v is None) or not (bias_k is None or static_k is static_v is None):
        raise RuntimeError(f"{_NAME}: bias_k and bias_v go together, and not with static keys")
    weights: Any = q_proj_weight, k_proj_weight, v_proj_weight
    if not use_separate_proj_weight and in_proj_weight is not None:
        weights = in_proj_weight.chunk(3)
    biases = (None,) * 3 if in_proj_bias is None else in_proj_bias.chunk(3)
    inputs = (x if is_batched else x[:, None] for x in (query, key, value))
    q, k, v = (
        linear(*operands).unflatten(-1, (num_heads, -1)).permute(1, 2, 0, 3)
        for operands in zip(inputs, weights, biases, strict=True)
    )
    batch, _, queries, depth = q.shape
    keys, mask = k.shape[2] if static_k is None else static_k.shape[1], None
    if attn_mask is not None:
        mask = _additive(
            "attn_mask", attn_mask, q, (queries, keys), (batch * num_heads, queries, keys)
        )
        mask = mask if mask.ndim == 2 else mask.unflatten(0, (batch, num_heads))
    if key_padding_mask is not None:
        padding = _additive(
            "key_padding_mask", key_padding_mask, q, (batch, keys)[not is_batched :]
        )
        mask = padding.reshape(batch, 1, 1, keys) + (0 if mask is None else mask)

    def extended(x: Tensor, static: Tensor | None, bias: Tensor | None) -> Tensor:
        x, row = (
            x if static is None else static.unflatten(0, (batch, num_heads)),
            (batch, num_heads, 1, depth),
        )
        rows = [] if bias is None else [bias.to(x.dtype).reshape(row[1:]).expand(row)]
        rows += [x.new_zeros(row)] if add_zero_attn else []
        return cat([x, *rows], 2) if rows else x

    k, v = extended(k, static_k, bias_k), extended(v, static_v, bias_v)
    if mask is not None and k.shape[2] > keys:
        mask = cat([mask, mask.new_zeros((*mask.shape[:-1], k.shape[2] - keys))], -1)
    dropout, shares = dropout_p if training else 0.0, None
    if need_weights:
        shares = attention_weights(q, k, mask, attention_options(q, False, None, dropout))
        heads, shares = shares @ v, shares.mean(1) if average_attn_weights else shares
    else:
        heads = scaled_dot_product_attention(q, k, v, mask, dropout)
    output = linear(heads.permute(2, 0, 1, 3).flatten(2), out_proj_weight, out_proj_bias)
    return (output, shares) if is_batched else (output[:, 0], None if shares is None else shares[0])
