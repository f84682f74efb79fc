"""Attention for spiking networks."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.modules._checks import count
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import BatchNorm1d
from grilly_nn.snn._checks import floating
from grilly_nn.snn._neurons import LIFNode


def _neurons(threshold: float) -> LIFNode:
    return LIFNode(2.0, True, threshold, detach_reset=True, step_mode="m")


class _Projection(Module):
    def __init__(self, width: int, threshold: float) -> None:
        super().__init__()
        self.linear, self.norm = Linear(width, width), BatchNorm1d(width)
        self.neurons = _neurons(threshold)

    def forward(self, x: Tensor) -> Any:
        return self.neurons(self.norm(self.linear(x.flatten(0, 2))).reshape(x.shape))


class _Heads(Module):
    def __init__(self, embed_dim: int, num_heads: int, threshold: float, names: str) -> None:
        super().__init__()
        if count(self, "embed_dim", embed_dim) % count(self, "num_heads", num_heads):
            raise ValueError(
                f"{type(self).__name__}: embed_dim {embed_dim} does not divide into"
                f" {num_heads} heads"
            )
        self.embed_dim, self.num_heads = embed_dim, num_heads
        for name in (*names, "out"):
            self.add_module(f"{name}_proj", _Projection(embed_dim, threshold))
        self.attention_neurons = _neurons(0.5)

    def _tokens(self, data: Any) -> Tensor:
        x = floating(self, data, self.out_proj.linear.weight)
        if x.ndim != 4 or x.shape[3] != self.embed_dim:
            raise ValueError(
                f"{type(self).__name__}: needs (time, batch, token, {self.embed_dim}),"
                f" not shape {x.shape}"
            )
        return x

    def _split(self, x: Tensor) -> Any:
        """As (time, batch, token, head, channel)."""
        return x.reshape(*x.shape[:3], self.num_heads, self.embed_dim // self.num_heads)

    def extra_repr(self) -> str:
        return f"embed_dim={self.embed_dim}, num_heads={self.num_heads}"


@public("grilly_nn.snn")
class SpikingSelfAttention(_Heads):
    """Spikformer's attention on (time, batch, token, width): `0.125 Q K^T V` of spikes, by head.

    There is no softmax. `v_threshold` is that of the projections' neurons.
    """

    def __init__(self, embed_dim: int, num_heads: int = 8, v_threshold: float = 1.0) -> None:
        super().__init__(embed_dim, num_heads, v_threshold, "qkv")

    def forward(self, x: Any) -> Tensor:
        x = self._tokens(x)
        projections = (self.q_proj, self.k_proj, self.v_proj)
        q, k, v = (self._split(project(x)).transpose(2, 3) for project in projections)
        # Without a softmax the products associate, so the smaller square matrix is formed.
        q, k = q * 0.125, k.transpose(3, 4)
        mixed = q @ k @ v if q.shape[3] <= q.shape[4] else q @ (k @ v)
        result: Tensor = self.out_proj(
            self.attention_neurons(mixed.transpose(2, 3).reshape(x.shape))
        )
        return result


@public("grilly_nn.snn")
class QKAttention(_Heads):
    """QKFormer's attention on (time, batch, token, width), whose cost is linear in the tokens.

    Q is summed over each head's channels ("token") or over the tokens ("channel"), and the spikes
    that the sums cause mask K.
    """

    def __init__(self, embed_dim: int, num_heads: int = 8, qka_type: str = "token") -> None:
        super().__init__(embed_dim, num_heads, 1.0, "qk")
        if qka_type not in ("token", "channel"):
            raise ValueError(f"QKAttention: qka_type must be token or channel, not {qka_type!r}")
        self.qka_type = qka_type

    def forward(self, x: Any) -> Tensor:
        x = self._tokens(x)
        q, k = self._split(self.q_proj(x)), self._split(self.k_proj(x))
        mask = self.attention_neurons(q.sum(4 if self.qka_type == "token" else 2, keepdim=True))
        result: Tensor = self.out_proj((mask * k).reshape(x.shape))
        return result

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, qka_type={self.qka_type!r}"


@public("grilly_nn.snn")
class TemporalWiseAttention(Module):
    """Scales each step of (T, batch, ...) by a gate, learned from all steps' means and maxima."""

    def __init__(self, T: int, reduction: int = 4) -> None:
        super().__init__()
        self.T, self.reduction = count(self, "T", T), count(self, "reduction", reduction)
        hidden = max(1, T // reduction)
        self.squeeze, self.excite = Linear(T, hidden, bias=False), Linear(hidden, T, bias=False)

    def forward(self, x: Any) -> Tensor:
        x = floating(self, x, self.squeeze.weight)
        if x.ndim < 2 or len(x) != self.T:
            raise ValueError(
                f"TemporalWiseAttention: needs ({self.T}, batch, ...), not shape {x.shape}"
            )
        flat = x[..., None].flatten(2)
        # As in max pooling, the gradient goes to one of equal maxima, which spikes always have.
        summaries = flat.mean(2), flat.max(2).values
        by_mean, by_maximum = (self.excite(self.squeeze(it.T).relu()) for it in summaries)
        result: Tensor = (flat * (by_mean + by_maximum).sigmoid().T[..., None]).reshape(x.shape)
        return result

    def extra_repr(self) -> str:
        return f"T={self.T}, reduction={self.reduction}"
