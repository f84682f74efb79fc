"""One layer of a transformer's encoder or decoder."""

from collections.abc import Callable
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._activation import gelu, relu
from grilly_nn.modules._attention import MultiheadAttention
from grilly_nn.modules._dropout import Dropout
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import LayerNorm

__all__ = ["TransformerDecoderLayer", "TransformerEncoderLayer"]

Activation = str | Callable[[Tensor], Tensor]


class _Layer(Module):
    """Each attention, and then the feed-forward network, has a numbered norm and dropout."""

    _attentions: tuple[str, ...]

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = "relu",
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if isinstance(activation, str):
            if activation not in ("relu", "gelu"):
                raise RuntimeError(f"activation must be 'relu', 'gelu' or callable: {activation!r}")
            activation = relu if activation == "relu" else gelu
        options: Any = {"bias": bias, "device": device, "dtype": dtype}
        for name in self._attentions:
            attention = MultiheadAttention(
                d_model, nhead, dropout, batch_first=batch_first, **options
            )
            self.add_module(name, attention)
        self.linear1 = Linear(d_model, dim_feedforward, **options)
        self.dropout = Dropout(dropout)
        self.linear2 = Linear(dim_feedforward, d_model, **options)
        numbers = range(1, len(self._attentions) + 2)
        for number in numbers:
            self.add_module(f"norm{number}", LayerNorm(d_model, layer_norm_eps, **options))
        for number in numbers:
            self.add_module(f"dropout{number}", Dropout(dropout))
        self.norm_first, self.activation = norm_first, activation

    def _residual(self, number: int, x: Any, block: Callable[..., Any], *arguments: Any) -> Tensor:
        norm, dropout = getattr(self, f"norm{number}"), getattr(self, f"dropout{number}")
        x = x if isinstance(x, Tensor) else as_operand(x, next(self.parameters()))
        x = x + dropout(block(norm(x) if self.norm_first else x, *arguments))
        result: Tensor = x if self.norm_first else norm(x)
        return result

    def _feed_forward(self, x: Tensor) -> Any:
        return self.linear2(self.dropout(self.activation(self.linear1(x))))


def _attend(x: Tensor, attention: Any, memory: Any, mask: Any, padding: Any, causal: bool) -> Any:
    source = x if memory is None else memory
    masks = {"attn_mask": mask, "key_padding_mask": padding, "is_causal": causal}
    return attention(x, source, source, need_weights=False, **masks)[0]


@public("grilly_nn")
class TransformerEncoderLayer(_Layer):
    """Self-attention and a feed-forward network, each with a residual connection and a norm."""

    _attentions = ("self_attn",)

    def forward(
        self,
        src: Any,
        src_mask: Any = None,
        src_key_padding_mask: Any = None,
        is_causal: bool = False,
    ) -> Tensor:
        masks = src_mask, src_key_padding_mask, is_causal
        x = self._residual(1, src, _attend, self.self_attn, None, *masks)
        return self._residual(2, x, self._feed_forward)


@public("grilly_nn")
class TransformerDecoderLayer(_Layer):
    """An encoder layer with attention to `memory` between its two parts."""

    _attentions = ("self_attn", "multihead_attn")

    def forward(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        tgt_is_causal: bool = False,
        memory_is_causal: bool = False,
    ) -> Tensor:
        if memory is None:
            raise TypeError("TransformerDecoderLayer: memory is None; use TransformerEncoderLayer")
        masks = tgt_mask, tgt_key_padding_mask, tgt_is_causal
        x = self._residual(1, tgt, _attend, self.self_attn, None, *masks)
        masks = memory_mask, memory_key_padding_mask, memory_is_causal
        x = self._residual(2, x, _attend, self.multihead_attn, memory, *masks)
        return self._residual(3, x, self._feed_forward)
