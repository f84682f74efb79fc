"""Layers with a frozen weight and a trained correction of low rank."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Self

import grilly
import grilly.array as xp
import grilly_nn.init as init
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import empty, ones, zeros
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.autograd import as_operand, increment_version
from grilly_nn.functional._attention import scaled_dot_product_attention
from grilly_nn.functional._dropout import checked_probability, dropout
from grilly_nn.functional._linear import linear
from grilly_nn.functional._operands import computing_dtype, floating_input
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._module_state import CHECKS_ONLY
from grilly_nn.modules._research._blocks import join_heads, split_heads

# In a state dict only while the adapter is part of the weight.
_MERGED = "lora_merged"


def checked_rank(rank: int) -> int:
    if operator.index(rank) < 1:
        raise ValueError(f"the rank of an adapter must be positive, not {rank}")
    return rank


def _frozen(shape: tuple[int, int], given: Any, device: Any, dtype: Any) -> Parameter:
    """A copy of the given weights, since merging writes to them, or those of a new `Linear`."""
    if given is None:
        return Linear(*shape[::-1], False, device, dtype).weight.requires_grad_(False)
    weight = floating_input("LoRA", given).detach().to(device=device, dtype=dtype).clone()
    if weight.shape != shape:
        raise ValueError(f"LoRA: the base weights must have shape {shape}, not {weight.shape}")
    return Parameter(weight, requires_grad=False)


@public("grilly_nn")
class LoRALinear(Module):
    """`linear(x, weight, bias) + alpha / rank * dropout(x) @ lora_A.T @ lora_B.T`.

    `weight` is frozen, and is a copy of `base_weights` if they are given. `lora_B` starts at zero,
    so a new adapter changes nothing.
    """

    weight: Parameter
    bias: Parameter | None

    def __init__(
        self,
        in_features: int,
        out_features: int,
        rank: int = 8,
        alpha: float = 16.0,
        dropout: float = 0.0,
        bias: bool = False,
        init_weights: str = "gaussian",
        base_weights: Any = None,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.weight = _frozen((out_features, in_features), base_weights, device, dtype)
        offsets = zeros(out_features, device=self.weight.device, dtype=self.weight.dtype)
        self.register_parameter("bias", Parameter(offsets) if bias else None)
        self._add_adapter(rank, alpha, dropout, init_weights)

    @classmethod
    def from_linear(
        cls,
        layer: Linear,
        rank: int = 8,
        alpha: float = 16.0,
        dropout: float = 0.0,
        init_weights: str = "gaussian",
    ) -> Self:
        """An adapter over the layer's own weight and bias, which it freezes, and its hooks."""
        made = cls.__new__(cls)
        Module.__init__(made)
        vars(made).update({name: x for name, x in vars(layer).items() if name.endswith("_hooks")})
        made.weight = layer.weight
        made.register_parameter("bias", layer.bias)
        made._add_adapter(rank, alpha, dropout, init_weights)
        layer.requires_grad_(False)
        return made.train(layer.training)

    def _add_adapter(self, rank: int, alpha: float, dropout: float, init_weights: str) -> None:
        if init_weights not in ("gaussian", "kaiming"):
            raise ValueError(f"init_weights must be 'gaussian' or 'kaiming', not {init_weights!r}")
        self.out_features, self.in_features = self.weight.shape
        self.rank, self.alpha = checked_rank(rank), alpha
        self.dropout, self.init_weights = checked_probability(dropout), init_weights
        self.merged, self.enabled = False, True
        placement = {"device": self.weight.device, "dtype": self.weight.dtype}
        self.lora_A = Parameter(empty((rank, self.in_features), **placement))
        self.lora_B = Parameter(empty((self.out_features, rank), **placement))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Starts the adapter anew, and leaves the base weight as it was."""
        self.unmerge_weights()
        kaiming = math.sqrt(2 / max(self.in_features, 1))
        init.normal_(self.lora_A, std=kaiming if self.init_weights == "kaiming" else 0.01)
        init.zeros_(self.lora_B)

    @property
    def scaling(self) -> float:
        """`alpha / rank`."""
        return self.alpha / self.rank

    def forward(self, input: Any) -> Tensor:
        x = as_operand(input, self.weight)
        base = linear(x, self.weight, self.bias)
        if self.merged or not self.enabled:
            return base
        narrow = linear(dropout(x, self.dropout, self.training), self.lora_A)
        return base + linear(narrow * self.scaling, self.lora_B)

    def _add_to_weight(self, factor: float) -> None:
        wide, weight = computing_dtype(self.weight.dtype), self.weight.array
        left, right = (xp.astype(x.array, wide, copy=False) for x in (self.lora_B, self.lora_A))
        weight[...] = weight + factor * (left @ right)
        grilly.evaluate(weight)
        increment_version(self.weight)

    def merge_weights(self) -> None:
        """Adds the adapter to `weight`, after which it costs nothing and is not trained."""
        if not self.enabled:
            raise RuntimeError("merge_weights: the adapter is disabled; call enable_lora first")
        if not self.merged:
            self._add_to_weight(self.scaling)
            self.merged = True

    def unmerge_weights(self) -> None:
        """Subtracts a merged adapter, which restores `weight` up to rounding."""
        if self.merged:
            self._add_to_weight(-self.scaling)
            self.merged = False

    def enable_lora(self) -> None:
        """Uses the adapter again."""
        self.enabled = True

    def disable_lora(self) -> None:
        """Computes the base layer alone. A merged adapter is unmerged."""
        self.unmerge_weights()
        self.enabled = False

    def _save_to_state_dict(
        self, destination: dict[str, Any], prefix: str, keep_vars: bool
    ) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if self.merged:
            destination[prefix + _MERGED] = ones((), dtype=xp.bool, device=self.weight.device)

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Any],
        prefix: str,
        local_metadata: dict[str, Any],
        *rest: Any,
        **named: Any,
    ) -> None:
        """A weight says whether it is merged. An adapter alone replaces the one that is."""
        was_merged = bool(state_dict.pop(prefix + _MERGED, False))
        has_weight = prefix + "weight" in state_dict
        writes = not local_metadata.get(CHECKS_ONLY)
        has_adapter = prefix + "lora_A" in state_dict or prefix + "lora_B" in state_dict
        merges_again = writes and self.merged and has_adapter and not has_weight
        if merges_again:
            self.unmerge_weights()
        super()._load_from_state_dict(state_dict, prefix, local_metadata, *rest, **named)
        if merges_again:
            self.merge_weights()
        elif writes and has_weight:
            self.merged = was_merged
            if not self.enabled:
                self.unmerge_weights()

    def extra_repr(self) -> str:
        sizes = f"in_features={self.in_features}, out_features={self.out_features}"
        return f"{sizes}, rank={self.rank}, alpha={self.alpha}, bias={self.bias is not None}"


class Adapted(Module):
    """Switches all the adapters below it together."""

    def _adapters(self) -> list[LoRALinear]:
        return [module for module in self.modules() if isinstance(module, LoRALinear)]

    def merge_weights(self) -> None:
        """Adds each adapter to its weight."""
        for adapter in self._adapters():
            adapter.merge_weights()

    def unmerge_weights(self) -> None:
        """Subtracts each merged adapter from its weight."""
        for adapter in self._adapters():
            adapter.unmerge_weights()

    def enable_lora(self) -> None:
        """Uses the adapters again."""
        for adapter in self._adapters():
            adapter.enable_lora()

    def disable_lora(self) -> None:
        """Computes the base layers alone."""
        for adapter in self._adapters():
            adapter.disable_lora()


def _thirds(qkv_weights: Any, embed_dim: int) -> list[Any]:
    if qkv_weights is None:
        return [None] * 3
    if len(qkv_weights) == 3 and getattr(qkv_weights[0], "ndim", None) == 2:
        return list(qkv_weights)
    joined = floating_input("LoRA", qkv_weights)
    if joined.shape != (3 * embed_dim, embed_dim):
        raise ValueError(
            f"LoRA: qkv_weights must be three matrices or have shape {(3 * embed_dim, embed_dim)},"
            f" not {joined.shape}"
        )
    return list(joined.chunk(3))


@public("grilly_nn")
class LoRAAttention(Adapted):
    """Multi-head attention over `(..., L, embed_dim)` with four frozen projections without bias.

    Those of "q", "k", "v" and "o" in `apply_lora_to` have adapters. `qkv_weights` are three
    matrices, apart or stacked.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        rank: int = 8,
        alpha: float = 16.0,
        qkv_weights: Any = None,
        out_weights: Any = None,
        apply_lora_to: Iterable[str] = ("q", "v"),
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if num_heads < 1 or embed_dim % num_heads:
            raise ValueError(f"embed_dim {embed_dim} cannot be shared among {num_heads} heads")
        self.embed_dim, self.num_heads = embed_dim, num_heads
        self.apply_lora_to = tuple(apply_lora_to)
        if unknown := set(self.apply_lora_to) - set("qkvo"):
            raise ValueError(f"apply_lora_to takes 'q', 'k', 'v' and 'o', not {sorted(unknown)}")
        for name, given in zip(
            "qkvo", (*_thirds(qkv_weights, embed_dim), out_weights), strict=True
        ):
            layer = Linear(embed_dim, embed_dim, False, device, dtype).requires_grad_(False)
            if given is not None:
                layer.weight = _frozen((embed_dim, embed_dim), given, device, dtype)
            adapts = name in self.apply_lora_to
            self.add_module(
                f"{name}_proj", LoRALinear.from_linear(layer, rank, alpha) if adapts else layer
            )

    def forward(
        self,
        query: Any,
        key: Any = None,
        value: Any = None,
        attn_mask: Any = None,
        is_causal: bool = False,
    ) -> Tensor:
        """The output alone. `key` is `query` unless given, and `value` is `key`.

        The mask is that of `scaled_dot_product_attention`: true where a query may attend.
        """
        key = query if key is None else key
        projected = (
            self.q_proj(query),
            self.k_proj(key),
            self.v_proj(key if value is None else value),
        )
        queries, keys, values = (split_heads(x, self.num_heads) for x in projected)
        heads = scaled_dot_product_attention(queries, keys, values, attn_mask, is_causal=is_causal)
        result: Tensor = self.o_proj(join_heads(heads))
        return result
