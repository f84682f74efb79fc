"""Attention and rotary embeddings."""

# mypy: warn-return-any=False

from typing import Literal

from grilly_nn._runtime._dtypes import int64
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.onnx._operators import attention
from grilly_nn.onnx._operators.helpers import Flag, counting, plus
from grilly_nn.onnx._operators.indexing import update_cache
from grilly_nn.onnx._operators.products import affine
from grilly_nn.onnx._operators.shapes import padded
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import cast


@operator("com.microsoft.RotaryEmbedding", keeps="cos sin")
def rotary_embedding(
    x: Tensor,
    positions: Tensor,
    cos: Tensor,
    sin: Tensor,
    *,
    interleaved: Flag = 0,
    is_packed_batching: Literal[0] = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
    scale: Literal[1] = 1,
) -> Tensor:
    heads = attention.split_heads(x, num_heads or x.shape[-1] // (2 * cos.shape[1]))
    if positions.ndim < 2:  # of the first
        positions = positions.reshape(1, 1) + counting(heads.shape[2], x)
    pairs = (rotary_embedding_dim or heads.shape[3]) // 2
    angles = (ops.take(it[:, :pairs], positions, axis=0) for it in (cos, sin))
    result = attention.rotated(heads, next(angles), next(angles), interleaved)
    return attention.join_heads(result) if x.ndim == 3 else result


def _visible(mask: Tensor, batches: int, keys: int) -> Tensor:
    """From flags for each key, or for each query and key; or from each batch's end and start."""
    if mask.ndim > 3 or (mask.ndim == 1 and len(mask) not in (batches, 2 * batches)):
        raise NotImplementedError(f"a mask of shape {mask.shape} is not supported")
    if mask.ndim > 1:
        return (mask[:, None] if mask.ndim == 3 else mask[:, None, None]) > 0
    bounds, places = mask.reshape(-1, batches, 1, 1, 1), counting(keys, mask)
    return (places < bounds[0]) & (places >= (bounds[1] if len(bounds) == 2 else 0))


@operator("com.microsoft.MultiHeadAttention", outputs=3)
def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    bias: Tensor | None = None,
    padding: Tensor | None = None,
    added: Tensor | None = None,
    past_key: Tensor | None = None,
    past_value: Tensor | None = None,
    *,
    mask_filter_value: float = -10000,
    num_heads: int,
    scale: float = 0,
    unidirectional: Flag = 0,
) -> list[Tensor]:
    if bias is not None:
        width = query.shape[2]
        query = query + bias[:width]
        if key.ndim == 3:
            key, value = key + bias[width : 2 * width], value + bias[2 * width :]
    query, key, value = (attention.split_heads(x, num_heads) for x in (query, key, value))
    offset = 0 if past_key is None else past_key.shape[2]
    if past_key is not None:
        key, value = ops.concat([past_key, key], axis=2), ops.concat([past_value, value], axis=2)
    keys = key.shape[2]
    if padding is not None:
        hidden = cast(~_visible(padding, len(query), keys), query.dtype)
        added = plus(hidden * mask_filter_value, added)
    mask = attention.banded(added, query, keys, offset, -1, 0 if unidirectional else -1)
    result = attention.attended(query, key, value, mask, scale or None, 0)
    return [attention.join_heads(result), key, value]


@operator("com.microsoft.Attention", outputs=2)
def projected_attention(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    padding: Tensor | None = None,
    past: Tensor | None = None,
    added: Tensor | None = None,
    *,
    do_rotary: Literal[0] = 0,
    mask_filter_value: float = -10000,
    num_heads: int,
    past_present_share_buffer: Literal[0] = 0,
    qkv_hidden_sizes: list[int] | None = None,
    scale: float = 0,
    unidirectional: Flag = 0,
    outputs: int,
) -> list[Tensor]:
    projected = x @ weight if bias is None else affine(x, weight, bias)
    query, key, value = projected.split(qkv_hidden_sizes or weight.shape[1] // 3, 2)
    result, *present = multi_head_attention(
        query,
        key,
        value,
        padding=padding,
        added=added,
        past_key=None if past is None else past[0],
        past_value=None if past is None else past[1],
        mask_filter_value=mask_filter_value,
        num_heads=num_heads,
        scale=scale,
        unidirectional=unidirectional,
    )
    return [result] if outputs == 1 else [result, ops.stack(present)]


@operator("com.microsoft.GroupQueryAttention", outputs=3, keeps="cos sin")
def grouped_query_attention(
    query: Tensor,
    key: Tensor | None,
    value: Tensor | None,
    past_key: Tensor | None,
    past_value: Tensor | None,
    last: Tensor,
    total: int,
    cos: Tensor | None = None,
    sin: Tensor | None = None,
    positions: Tensor | None = None,
    added: Tensor | None = None,
    *,
    causal: Flag = 1,
    do_rotary: Flag = 0,
    kv_num_heads: int,
    local_window_size: int = -1,
    num_heads: int,
    qk_output: Literal[0] = 0,
    rotary_interleaved: Flag = 0,
    scale: float = 0,
    smooth_softmax: Literal[-1, 0] = 0,
    softcap: float = 0,
) -> list[Tensor]:
    """`last` has the final position of each batch, and `total` is the longest's length."""
    if key is None or value is None:
        counts = [num_heads, kv_num_heads, kv_num_heads]
        query, key, value = attention.split_heads(query, sum(counts)).split(counts, 1)
    query, key = attention.split_heads(query, num_heads), attention.split_heads(key, kv_num_heads)
    value, length = attention.split_heads(value, kv_num_heads), query.shape[2]
    ends = cast(last, int64).reshape(-1) + 1
    starts = ops.zeros_like(ends) if total == length else ends - length
    if do_rotary:
        positions = starts[:, None] + counting(length, query) if positions is None else positions
        cos, sin = (ops.take(it, positions, axis=0) for it in (cos, sin))
        query, key = (attention.rotated(x, cos, sin, rotary_interleaved) for x in (query, key))
    present = []
    for past, new in (past_key, key), (past_value, value):
        past = new[:, :, :0] if past is None else past
        cache = padded(past, [(0, max(total - past.shape[2], 0)), (0, 0)])
        present.append(update_cache(cache, new, starts, axis=2, mode="linear"))
    mask = attention.restricted(added, counting(total, query) < ends.reshape(-1, 1, 1, 1))
    window = local_window_size - 1 if local_window_size > 0 else -1
    mask = attention.banded(mask, query, total, starts, window, 0 if causal else -1)
    key, value = (x[:, :, :total] for x in present)
    result = attention.attended(query, key, value, mask, scale or None, softcap)
    return [attention.join_heads(result), *present]
