"""The fused attention kernel, as a module."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._attention import flash_attention2
from grilly_nn.modules._checks import number
from grilly_nn.modules._module import Module


@public("grilly_nn")
class FlashAttention2(Module):
    """`functional.flash_attention2` over (..., head, position, width). It has no parameters.

    It runs the one fused kernel that `scaled_dot_product_attention` and `FlashAttention3` run.
    Neighbouring query heads may share a key head. Dropout acts only in training mode.

    >>> query, key = nn.randn(2, 4, 5, 8), nn.randn(2, 2, 5, 8)
    >>> nn.FlashAttention2(is_causal=True)(query, key, key).shape
    (2, 4, 5, 8)
    """

    def __init__(
        self, *, dropout: float = 0.0, is_causal: bool = False, scale: float | None = None
    ) -> None:
        super().__init__()
        self.dropout, self.is_causal = number(self, "dropout", dropout, 0, 1), is_causal
        self.scale = None if scale is None else number(self, "scale", scale)

    def forward(self, query: Any, key: Any, value: Any, attn_mask: Any = None) -> Tensor:
        """A boolean `attn_mask` is true where a query may attend; one of floats is added."""
        dropout = self.dropout if self.training else 0.0
        return flash_attention2(
            query, key, value, attn_mask, dropout, self.is_causal, scale=self.scale
        )

    def extra_repr(self) -> str:
        return f"dropout={self.dropout}, is_causal={self.is_causal}, scale={self.scale}"


@public("grilly_nn")
class FlashAttention3(FlashAttention2):
    """`FlashAttention2` by another name: the same fused kernel, results and speed.

    It has no 8-bit floats, and nothing that is particular to one GPU.

    >>> x = nn.randn(2, 4, 5, 8)
    >>> nn.equal(nn.FlashAttention3()(x, x, x), nn.FlashAttention2()(x, x, x))
    True
    """
