"""Multi-head attention."""

import math
from typing import Any

import grilly_nn.init as init
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import empty, ones
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.autograd._primitive import on_one_device
from grilly_nn.functional._attention import (
    attention_options,
    attention_weights,
    scaled_dot_product_attention,
)
from grilly_nn.functional._linear import linear
from grilly_nn.functional._self_attention import SelfAttention
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module

_SEPARATE_WEIGHTS = ("q_proj_weight", "k_proj_weight", "v_proj_weight")


def _checked_mask(name: str, given: Any, like: Tensor, *shapes: tuple[int, ...]) -> Tensor:
    mask = as_operand(given, like)
    if mask.dtype != "bool" and not mask.is_floating_point():
        raise TypeError(f"MultiheadAttention: {name} must be boolean or floating, not {mask.dtype}")
    if tuple(mask.shape) not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise RuntimeError(f"MultiheadAttention: {name} must be {wanted}, not {mask.shape}")
    return mask


def _joined(first: Any, second: Any) -> Any:
    """One mask from two, where True hides a key and floats are added."""
    if first.dtype != "bool" and second.dtype != "bool":
        return first + second
    if first.dtype == second.dtype:
        return first | second
    hidden, added = (first, second) if first.dtype == "bool" else (second, first)
    return added + added.new_zeros(hidden.shape).masked_fill(hidden, -math.inf)


@public("grilly_nn")
class MultiheadAttention(Module):
    """PyTorch's multi-head attention. With `need_weights=False`, memory is linear in the length."""

    in_proj_weight: Any
    in_proj_bias: Any
    bias_k: Any
    bias_v: Any

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if embed_dim < 1 or num_heads < 1 or embed_dim % num_heads:
            raise ValueError(
                f"MultiheadAttention: embed_dim {embed_dim} does not divide into {num_heads} heads"
            )
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = (embed_dim if width is None else width for width in (kdim, vdim))
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn

        def register(name: str, present: bool, *shape: int) -> None:
            data = empty(shape, device=device, dtype=dtype) if present else None
            self.register_parameter(name, None if data is None else Parameter(data))

        packed = self.kdim == self.vdim == embed_dim
        register("in_proj_weight", packed, 3 * embed_dim, embed_dim)
        for name, width in zip(_SEPARATE_WEIGHTS, (embed_dim, self.kdim, self.vdim), strict=True):
            register(name, not packed, embed_dim, width)
        register("in_proj_bias", bias, 3 * embed_dim)
        register("bias_k", add_bias_kv, 1, 1, embed_dim)
        register("bias_v", add_bias_kv, 1, 1, embed_dim)
        self.out_proj = Linear(embed_dim, embed_dim, bias=bias, device=device, dtype=dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for name in ("in_proj_weight", *_SEPARATE_WEIGHTS):
            if (weight := getattr(self, name)) is not None:
                init.xavier_uniform_(weight)
        for bias in (self.in_proj_bias, self.out_proj.bias):
            if bias is not None:
                init.zeros_(bias)
        if self.bias_k is not None:
            init.xavier_normal_(self.bias_k)
            init.xavier_normal_(self.bias_v)

    def _project(self, query: Tensor, key: Tensor, value: Tensor) -> list[Any]:
        """Each input as heads, (..., head, width). Inputs that are one tensor share a product."""
        packed = self.in_proj_weight is not None
        runs = [(query, 1), (key, 1), (value, 1)]
        if packed and key is value:
            runs = [(query, 3)] if query is key else [(query, 1), (key, 2)]
        sizes = [count * self.embed_dim for _, count in runs]

        def parts(whole: Any) -> Any:
            return [whole] * len(runs) if whole is None or len(runs) == 1 else whole.split(sizes)

        separate = [getattr(self, name) for name in _SEPARATE_WEIGHTS]
        weights = parts(self.in_proj_weight) if packed else separate
        heads: list[Any] = []
        for (x, count), weight, bias in zip(runs, weights, parts(self.in_proj_bias), strict=True):
            projected = linear(x, weight, bias).unflatten(
                -1, (count * self.num_heads, self.head_dim)
            )
            heads += projected.chunk(count, -2) if count > 1 else [projected]
        return heads

    def _with_extra_rows(self, x: Tensor, bias: Tensor | None) -> Any:
        shape = (x.shape[0], self.num_heads, 1, self.head_dim)
        rows = [] if bias is None else [bias.to(x.dtype).reshape(shape[1:]).expand(shape)]
        rows += [x.new_zeros(shape)] if self.add_zero_attn else []
        return cat([x, *rows], 2)

    def _check_inputs(self, query: Tensor, key: Tensor, value: Tensor) -> None:
        shapes = [query.array.shape, key.array.shape, value.array.shape]
        batch_dim, ndim = 0 if self.batch_first else 1, len(shapes[0])
        if ndim not in (2, 3) or not ndim == len(shapes[1]) == len(shapes[2]):
            fault = "must all have two or all have three dimensions"
        elif [shape[-1] for shape in shapes] != [self.embed_dim, self.kdim, self.vdim]:
            fault = f"must have the widths {self.embed_dim}, {self.kdim} and {self.vdim}"
        elif shapes[1][:-1] != shapes[2][:-1]:
            fault = "must have as many values as keys"
        elif ndim == 3 and shapes[0][batch_dim] != shapes[1][batch_dim]:
            fault = f"must have one batch size (batch_first is {self.batch_first})"
        else:
            return
        raise RuntimeError(f"MultiheadAttention: query, key and value {shapes} {fault}")

    def forward(
        self,
        query: Any,
        key: Any,
        value: Any,
        key_padding_mask: Any = None,
        need_weights: bool = True,
        attn_mask: Any = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The output and, with `need_weights`, the weights. In a boolean mask, True hides a key.

        `is_causal` says that `attn_mask` is the causal mask, which may then be left out.
        """
        whole = self.in_proj_weight
        like = next(self.parameters()) if whole is None else whole
        converted = {id(x): as_operand(x, like) for x in (query, key, value)}
        query, key, value = converted[id(query)], converted[id(key)], converted[id(value)]
        self._check_inputs(query, key, value)
        batched = query.ndim == 3
        order = (1, 2, 0, 3) if batched and not self.batch_first else (0, 2, 1, 3)
        batches, heads = query.shape[order[0]] if batched else 1, self.num_heads
        along = order[2] if batched else 0
        queries, keys = query.shape[along], key.shape[along]
        extra_keys = (self.bias_k is not None) + self.add_zero_attn

        mask: Any = None
        if attn_mask is not None:
            shapes = (queries, keys), (batches * heads, queries, keys)
            mask = _checked_mask("attn_mask", attn_mask, like, *shapes)
            mask = mask if mask.ndim == 2 else mask.reshape(batches, heads, queries, keys)
        if is_causal and extra_keys and mask is None:
            # Every query sees the extra keys, which come last.
            mask = ones(queries, keys, dtype="bool", device=query.device).triu(1)
        if is_causal and not (extra_keys or need_weights) and key_padding_mask is None:
            # The one case in which PyTorch takes the hint for the mask.
            mask = None
        is_causal = is_causal and mask is None
        if key_padding_mask is not None:
            shape = (batches, keys) if batched else (keys,)
            padding = _checked_mask("key_padding_mask", key_padding_mask, like, shape)
            padding = padding.reshape(batches, 1, 1, keys)
            mask = padding if mask is None else _joined(mask, padding)
        if extra_keys and mask is not None:
            mask = cat([mask, mask.new_zeros((*mask.shape[:-1], extra_keys))], -1)
        if mask is not None and mask.dtype == "bool":
            mask = ~mask

        dropout, weights = self.dropout if self.training else 0.0, None
        packs = whole is not None and query is key is value
        if packs and batched and not (need_weights or extra_keys):
            packed, mask = on_one_device(linear(query, whole, self.in_proj_bias), mask)
            options = attention_options(packed, is_causal, 1 / math.sqrt(self.head_dim), dropout)
            return self.out_proj(SelfAttention.apply(packed, mask, heads, order, options)), None
        query, key, value = (
            (x if batched else x[None]).permute(order) for x in self._project(query, key, value)
        )
        if extra_keys:
            key = self._with_extra_rows(key, self.bias_k)
            value = self._with_extra_rows(value, self.bias_v)
        if need_weights:
            options = attention_options(query, is_causal, None, dropout)
            weights = attention_weights(query, key, mask, options)
            output = weights @ value
            weights = weights.mean(1) if average_attn_weights else weights
            weights = weights if batched else weights[0]
        else:
            output = scaled_dot_product_attention(query, key, value, mask, dropout, is_causal)
        output = output.permute([order.index(dim) for dim in range(4)]).flatten(2)
        return self.out_proj(output if batched else output[0]), weights
