"""Hypernetwork linear attention."""

import math
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._dropout import dropout
from grilly_nn.functional._normalization import rms_norm
from grilly_nn.modules._checks import check_heads, number, positive, shaped
from grilly_nn.modules._research._blocks import Projections


@public("grilly_nn")
class HYLAAttention(Projections):
    """Attention without softmax, in which each pair's scores configure a small value network.

    The scores `a` have unit mean square across the heads, not the keys. Head `h` gives query `i`
    `sum_j a[h, i, j] * relu(sum_g a[g, i, j] * value[g, j])`. Memory grows with queries times keys
    times the width of a head.

    >>> x = nn.randn(2, 5, 8)
    >>> output, weights = nn.HYLAAttention(8, 4)(x, x, x)
    >>> output.shape, weights.shape
    ((2, 5, 8), (2, 4, 5, 5))
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        eps: float = 1e-6,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        check_heads(self, num_heads, embed_dim=embed_dim)
        super().__init__(embed_dim, num_heads, device=device, dtype=dtype)
        self.dropout, self.eps = number(self, "dropout", dropout, 0, 1), positive(self, "eps", eps)

    def forward(self, query: Any, key: Any, value: Any, mask: Any = None) -> tuple[Tensor, Tensor]:
        """The output, and the weights (batch, head, query, key), from (batch, length, embed_dim).

        `mask` is true where a query may attend; other scores become zero. It is (query, key), or
        has the four axes of the weights, of which any may be one.
        """
        like, width = self.q_proj.weight, self.embed_dim
        query = shaped(self, "query", query, like, "batch", "queries", width)
        key = shaped(self, "key", key, like, len(query), "keys", width)
        value = shaped(self, "value", value, like, *key.shape)
        query, key, value = self._heads(self.q_proj(query), self.k_proj(key), self.v_proj(value))
        scores = (query / math.sqrt(query.shape[-1])) @ key.mT
        if mask is not None:
            scores = scores.masked_fill(~_checked_mask(mask, scores), 0.0)
        # The axes are (batch, query, key, head) from here on.
        weights = rms_norm(scores.permute(0, 2, 3, 1), self.num_heads, eps=self.eps)
        weights = dropout(weights, self.dropout, self.training)
        hidden = (weights.transpose(1, 2) @ value.transpose(1, 2)).relu().transpose(1, 2)
        return self.o_proj((weights.mT @ hidden).flatten(-2)), weights.permute(0, 3, 1, 2)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, dropout={self.dropout}, eps={self.eps}"


def _checked_mask(given: Any, scores: Tensor) -> Tensor:
    mask = as_operand(given, scores)
    if mask.dtype != "bool":
        raise TypeError(f"HYLAAttention: mask must be boolean, not {mask.dtype}")
    pairs = zip(mask.shape[::-1], scores.shape[::-1], strict=False)
    # Of three axes, the first could be meant for the batch or for the heads.
    if mask.ndim not in (2, 4) or any(own not in (1, extent) for own, extent in pairs):
        raise ValueError(
            f"HYLAAttention: mask must have two or four axes that broadcast to {scores.shape},"
            f" not shape {mask.shape}"
        )
    return mask
