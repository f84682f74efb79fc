"""Text that attends to resampled visual features through gates that start closed."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._attention import scaled_dot_product_attention
from grilly_nn.modules._attention import MultiheadAttention
from grilly_nn.modules._checks import check_counts, check_heads, layer_count, shaped
from grilly_nn.modules._container import ModuleList
from grilly_nn.modules._embedding import Embedding
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import LayerNorm
from grilly_nn.modules._research._blocks import (
    Projections,
    attended,
    feed_forward,
    join_heads,
    learned_scalar,
)
from grilly_nn.modules._research._perceiver import PerceiverResampler
from grilly_nn.modules._research._rotary import RoPE


class _Seeing(Module):
    """Turns visual features into a fixed number of tokens of the text's width."""

    def __init__(
        self, vision_dim: int, width: int, tokens: int, num_heads: int, **placement: Any
    ) -> None:
        super().__init__()
        check_counts(self, num_visual_tokens=tokens)
        check_heads(self, num_heads, vision_dim=vision_dim)
        self.vision_dim = vision_dim
        self.resampler = PerceiverResampler(
            vision_dim, num_latents=tokens, num_heads=num_heads, **placement
        )
        self.vision_proj = Linear(vision_dim, width, **placement)

    def _visual_tokens(self, features: Any, batch: int) -> Any:
        like = self.vision_proj.weight
        features = shaped(self, "features", features, like, batch, "length", self.vision_dim)
        return self.vision_proj(self.resampler(features))


@public("grilly_nn")
class FlamingoFusion(_Seeing):
    """Adds what visual features show to text of shape (batch, length, text_dim).

    The text gains `tanh(attn_gate) * attention(norm(text), visual tokens)`, and then
    `tanh(ffn_gate) * ffn(norm(text))`. Both gates start at zero, so a new layer returns the text
    as it is. `resampler` has six layers and `num_heads` heads; assign another to change that.

    >>> fusion = nn.FlamingoFusion(8, 12, num_visual_tokens=3, num_heads=2)
    >>> text = nn.randn(2, 5, 12)
    >>> nn.equal(fusion(nn.randn(2, 20, 8), text), text)
    True
    """

    def __init__(
        self,
        vision_dim: int = 1024,
        text_dim: int = 2048,
        num_visual_tokens: int = 64,
        num_heads: int = 16,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        check_heads(self, num_heads, text_dim=text_dim)
        placement = {"device": device, "dtype": dtype}
        super().__init__(vision_dim, text_dim, num_visual_tokens, num_heads, **placement)
        self.text_dim = text_dim
        self.attn_norm = LayerNorm(text_dim, **placement)
        self.attn = MultiheadAttention(text_dim, num_heads, batch_first=True, **placement)
        self.attn_gate = learned_scalar(0, **placement)
        self.ffn_norm = LayerNorm(text_dim, **placement)
        self.ffn = feed_forward(text_dim, **placement)
        self.ffn_gate = learned_scalar(0, **placement)

    def forward(self, features: Any, text: Any) -> Tensor:
        """The text, after attending to `features` of shape (batch, any length, vision_dim)."""
        x = shaped(self, "text", text, self.attn_gate, "batch", "length", self.text_dim)
        visual = self._visual_tokens(features, len(x))
        x = x + self.attn_gate.tanh() * attended(self.attn, self.attn_norm(x), visual)
        result: Tensor = x + self.ffn_gate.tanh() * self.ffn(self.ffn_norm(x))
        return result


class _RotaryAttention(Projections):
    """Causal self-attention with rotary positions."""

    def __init__(self, width: int, num_heads: int, **placement: Any) -> None:
        super().__init__(width, num_heads, **placement)
        self.rope = RoPE(width // num_heads)

    def forward(self, x: Tensor) -> Any:
        query, key, value = self._heads(self.q_proj(x), self.k_proj(x), self.v_proj(x))
        heads = scaled_dot_product_attention(
            self.rope(query), self.rope(key), value, is_causal=True
        )
        return self.o_proj(join_heads(heads))


class _Layer(Module):
    def __init__(self, width: int, num_heads: int, **placement: Any) -> None:
        super().__init__()
        self.self_attn = _RotaryAttention(width, num_heads, **placement)
        self.cross_attn = MultiheadAttention(width, num_heads, batch_first=True, **placement)
        self.gate = learned_scalar(0, **placement)
        self.ffn = feed_forward(width, **placement)
        self.norm1, self.norm2, self.norm3 = (LayerNorm(width, **placement) for _ in range(3))

    def forward(self, x: Tensor, visual: Tensor) -> Any:
        x = self.norm1(x + self.self_attn(x))
        x = self.norm2(x + self.gate.tanh() * attended(self.cross_attn, x, visual))
        return self.norm3(x + self.ffn(x))


@public("grilly_nn")
class VisionLanguageModel(_Seeing):
    """A causal language model that attends to visual features. It comes untrained.

    Each layer has self-attention with rotary positions, attention to the visual tokens times
    `tanh(gate)`, and a feed-forward network. Every norm follows its residual sum. The gates start
    at zero. `resampler` has six layers and `num_heads` heads; assign another to change that.

    >>> model = nn.VisionLanguageModel(8, 6, 16, 3, num_heads=2, num_layers=1, vocab_size=11)
    >>> model(nn.randn(2, 20, 8), nn.randint(11, (2, 5))).shape
    (2, 5, 11)
    """

    def __init__(
        self,
        vision_dim: int = 1024,
        text_dim: int = 768,
        hidden_dim: int = 2048,
        num_visual_tokens: int = 64,
        num_heads: int = 16,
        num_layers: int = 12,
        vocab_size: int = 50257,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        layer_count(self, "num_layers", num_layers)
        check_counts(self, text_dim=text_dim, vocab_size=vocab_size)
        check_heads(self, num_heads, hidden_dim=hidden_dim)
        if hidden_dim // num_heads % 2:
            raise ValueError(
                "VisionLanguageModel: rotary positions need heads of an even width, not"
                f" {hidden_dim} / {num_heads}"
            )
        placement = {"device": device, "dtype": dtype}
        super().__init__(vision_dim, hidden_dim, num_visual_tokens, num_heads, **placement)
        self.embedding = Embedding(vocab_size, text_dim, **placement)
        self.text_proj = Linear(text_dim, hidden_dim, **placement)
        self.layers = ModuleList(
            _Layer(hidden_dim, num_heads, **placement) for _ in range(num_layers)
        )
        self.head = Linear(hidden_dim, vocab_size, **placement)

    def forward(self, features: Any, ids: Any) -> Tensor:
        """Logits (batch, length, vocab_size), from (batch, any length, vision_dim) and the ids."""
        ids = as_operand(ids, self.embedding.weight)
        if ids.dtype.kind not in "iu":
            raise TypeError(f"VisionLanguageModel: ids must be integers, not {ids.dtype}")
        if ids.ndim != 2:
            raise ValueError(
                f"VisionLanguageModel: ids must have shape (batch, length), not {ids.shape}"
            )
        visual = self._visual_tokens(features, len(ids))
        x = self.text_proj(self.embedding(ids))
        for layer in self.layers:
            x = layer(x, visual)
        logits: Tensor = self.head(x)
        return logits
