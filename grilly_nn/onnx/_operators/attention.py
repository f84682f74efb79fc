"""Attention and rotary embeddings."""

# mypy: warn-return-any=False

import math
from typing import Any, Literal

from grilly_nn import functional as F
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.helpers import broadcasts_to, counting
from grilly_nn.onnx._operators.reductions import along_rows
from grilly_nn.onnx._operators.shapes import padded
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, Value, as_tensor, cast, is_constant_scalar


def split_heads(x: Tensor, heads: int | None) -> Tensor:
    """(batch, position, all heads) as (batch, head, position, width)."""
    if x.ndim == 4:
        return x
    if not heads:
        raise ValueError("inputs of three dimensions need their numbers of heads")
    return x.unflatten(2, (heads, -1)).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


def restricted(mask: Tensor | None, allowed: Tensor) -> Tensor:
    """A boolean or added mask that also hides what is not allowed."""
    if mask is None:
        return allowed
    return mask & allowed if mask.dtype.kind == "b" else ops.where(allowed, mask, -math.inf)


def banded(mask: Any, query: Tensor, keys: int, offset: Any, left: int, right: int) -> Any:
    """Hides the keys further than `left` before a query, or `right` after it. -1 is no limit.

    The first query is at position `offset`, which is a number or has one for each batch.
    """
    if max(left, right) < 0:
        return mask
    offset = offset.reshape(-1, 1, 1, 1) if isinstance(offset, Tensor) else offset
    ahead = counting(keys, query) - counting(query.shape[2], query, 1) - offset
    mask = mask if left < 0 else restricted(mask, ahead >= -left)
    return mask if right < 0 else restricted(mask, ahead <= right)


def stages(query: Tensor, key: Tensor, mask: Any, scale: Any, softcap: float) -> list[Tensor]:
    """The scores, then capped, then masked, then as weights."""
    key = key.repeat_interleave(query.shape[1] // key.shape[1], 1)
    scale = query.shape[3] ** -0.5 if scale is None else scale
    scores = widened(query) @ widened(key).mT * scale
    capped = (scores / softcap).tanh() * softcap if softcap > 0 else scores
    is_added = mask is not None and mask.dtype.kind != "b"
    masked = capped if mask is None else capped + mask if is_added else restricted(capped, mask)
    blind = ops.all(masked == -math.inf, axis=-1, keepdims=True)
    weights = ops.where(blind, 0, ops.where(blind, 0, masked).softmax(-1))
    return [cast(it, query.dtype) for it in (scores, capped, masked, weights)]


def attended(
    query: Tensor, key: Tensor, value: Tensor, mask: Any, scale: Any, softcap: float
) -> Tensor:
    if softcap > 0:
        value = value.repeat_interleave(query.shape[1] // value.shape[1], 1)
        return stages(query, key, mask, scale, softcap)[-1] @ cast(value, query.dtype)
    value = cast(value, query.dtype)
    return F.scaled_dot_product_attention(query, key, value, mask, scale=scale, enable_gqa=True)


@operator("Attention", outputs=4, ignores="softmax_precision")
def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    lengths: Tensor | None = None,
    *,
    is_causal: int,
    kv_num_heads: int | None = None,
    left_window_size: int = -1,
    q_num_heads: int | None = None,
    qk_matmul_output_mode: Literal[0, 1, 2, 3],
    right_window_size: int = -1,
    scale: float | None = None,
    softcap: float,
    outputs: int,
) -> list[Tensor]:
    query = split_heads(q, q_num_heads)
    key, value = split_heads(k, kv_num_heads), split_heads(v, kv_num_heads)
    offset: Any = 0
    if past_key is not None:
        key, value = ops.concat([past_key, key], axis=2), ops.concat([past_value, value], axis=2)
        offset = past_key.shape[2]
    keys = key.shape[2]
    if mask is not None:
        is_boolean = mask.dtype.kind == "b"
        mask = mask if is_boolean else cast(mask, query.dtype)
        mask = padded(
            mask, [(0, max(keys - mask.shape[-1], 0))], False if is_boolean else -math.inf
        )
    if lengths is not None:
        mask = restricted(mask, counting(keys, q) < lengths.reshape(-1, 1, 1, 1))
        offset = lengths - query.shape[2]
    mask = banded(
        mask, query, keys, offset, left_window_size, 0 if is_causal else right_window_size
    )
    result = attended(query, key, value, mask, scale, softcap)
    results = [join_heads(result) if q.ndim == 3 else result, key, value]
    if outputs == 4:
        results.append(stages(query, key, mask, scale, softcap)[qk_matmul_output_mode])
    return results


@operator("grilly.Attention")
def spelled_out(
    query: Tensor,
    keys: Tensor,
    value: Tensor,
    mask: Tensor | None,
    factor: Value,
    divisor: Value,
    *,
    axis: int,
    version: int,
    clears_nan: bool,
    context: Context,
) -> Tensor:
    """`softmax(query @ keys * factor / divisor + mask) @ value`, in one kernel where it fits."""
    scores = (*query.shape[:-1], keys.shape[-1])
    if (
        query.ndim > 2
        and axis in (-1, query.ndim - 1)
        and query.shape[:-2] == keys.shape[:-2] == value.shape[:-2]
        and query.dtype == keys.dtype == value.dtype
        and 0 not in scores
        and (mask is None or broadcasts_to(mask.shape, scores))
        and all(it is None or (is_constant_scalar(it) and it.items[0]) for it in (factor, divisor))
    ):
        scale = (factor.items[0] if factor else 1) / (divisor.items[0] if divisor else 1)
        return F.scaled_dot_product_attention(query, keys.mT, value, mask, scale=scale)
    x = query @ keys
    x = x if factor is None else x * as_tensor(factor, context)
    x = x if divisor is None else x / as_tensor(divisor, context)
    weights = along_rows(Tensor.softmax, x if mask is None else x + mask, axis, version)
    return (ops.where(ops.isnan(weights), 0, weights) if clears_nan else weights) @ value


def rotated(x: Tensor, cos: Tensor, sin: Tensor, interleaved: int) -> Tensor:
    """Turns the leading pairs of each head by the angles, which are (batch, position, pair)."""
    cos, sin, pairs = cos[:, None], sin[:, None], cos.shape[-1]
    turned, rest = x.split([2 * pairs, x.shape[3] - 2 * pairs], 3)
    axis = 4 if interleaved else 3
    first, second = turned.unflatten(3, (pairs, 2) if interleaved else (2, pairs)).unbind(axis)
    turned = ops.stack([cos * first - sin * second, sin * first + cos * second], axis=axis)
    return ops.concat([turned.flatten(3), rest], axis=3) if rest.shape[3] else turned.flatten(3)


@operator("RotaryEmbedding", keeps="cos sin")
def rotary_embedding(
    x: Tensor,
    cos: Tensor,
    sin: Tensor,
    positions: Tensor | None = None,
    *,
    interleaved: int,
    num_heads: int | None = None,
    rotary_embedding_dim: int,
) -> Tensor:
    heads = split_heads(x, num_heads)
    if 2 * cos.shape[-1] != (width := rotary_embedding_dim or heads.shape[3]):
        raise ValueError(f"caches of shape {cos.shape} do not hold half of {width} features")
    if positions is not None:
        cos, sin = (ops.take(it, positions, axis=0) for it in (cos, sin))
    result = rotated(heads, cos, sin, interleaved)
    return join_heads(result) if x.ndim == 3 else result
