"""The parts from which the research models are put together."""

from typing import Any

import grilly_nn.init as init
from grilly_nn._tensor.creation import empty, full
from grilly_nn._tensor.tensor import Parameter, Tensor
from grilly_nn.modules._activation import GELU
from grilly_nn.modules._container import Sequential
from grilly_nn.modules._linear import Linear
from grilly_nn.modules._module import Module


def learned_scalar(value: float, **placement: Any) -> Parameter:
    return Parameter(full((), float(value), **placement))


def learned_rows(rows: int, width: int, deviation: float, **placement: Any) -> Parameter:
    return Parameter(init.normal_(empty(rows, width, **placement), std=deviation))


def feed_forward(width: int, **placement: Any) -> Sequential:
    return Sequential(
        Linear(width, 4 * width, **placement), GELU(), Linear(4 * width, width, **placement)
    )


def attended(attention: Module, x: Tensor, source: Tensor) -> Tensor:
    """The output of a `MultiheadAttention` from `x` to `source`, by the fused kernel."""
    result: Tensor = attention(x, source, source, need_weights=False)[0]
    return result


def split_heads(x: Tensor, num_heads: int) -> Tensor:
    """From (..., position, heads * width) to (..., head, position, width)."""
    heads: Tensor = x.unflatten(-1, (num_heads, x.shape[-1] // num_heads)).transpose(-2, -3)
    return heads


def join_heads(x: Tensor) -> Tensor:
    """The inverse of `split_heads`."""
    joined: Tensor = x.transpose(-2, -3).flatten(-2)
    return joined


class Projections(Module):
    """An attention's four projections, for those that work on the heads between them."""

    def __init__(self, embed_dim: int, num_heads: int, **placement: Any) -> None:
        super().__init__()
        self.embed_dim, self.num_heads = embed_dim, num_heads
        for name in ("q_proj", "k_proj", "v_proj", "o_proj"):
            self.add_module(name, Linear(embed_dim, embed_dim, **placement))

    def _heads(self, *projected: Tensor) -> list[Tensor]:
        return [split_heads(x, self.num_heads) for x in projected]

    def extra_repr(self) -> str:
        return f"num_heads={self.num_heads}"
