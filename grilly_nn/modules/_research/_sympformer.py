"""A transformer block with momentum."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.modules._attention import MultiheadAttention
from grilly_nn.modules._checks import count, number, positive, shaped
from grilly_nn.modules._module import Module
from grilly_nn.modules._normalization import LayerNorm
from grilly_nn.modules._research._blocks import learned_scalar


@public("grilly_nn")
class SympFormerBlock(Module):
    """Attention that pushes a damped momentum `Y`, which in turn moves the tokens `X`.

    `Y' = norm(exp(-h_y * (c_log / depth + c_lin)) * Y + h_y * attention(X, X, X))` and
    `X' = X + h_x * Y'`, with learned steps `h_x` and `h_y`. Despite its name it is not symplectic.
    `attention` takes (batch, length, embed_dim) and returns that, alone or first in a tuple.

    >>> block = nn.SympFormerBlock(nn.MultiheadAttention(8, 2, batch_first=True), 8)
    >>> x, momentum = block(nn.randn(2, 5, 8))
    >>> x, momentum = block(x, momentum, depth=2)
    >>> x.shape
    (2, 5, 8)
    """

    def __init__(
        self,
        attention: Module,
        embed_dim: int,
        h_x_init: float = 0.1,
        h_y_init: float = 0.1,
        c_log: float = 3.0,
        c_lin: float = 0.1,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if not isinstance(attention, Module):
            raise TypeError(f"SympFormerBlock: attention must be a Module, not {attention!r}")
        if isinstance(attention, MultiheadAttention) and not attention.batch_first:
            raise ValueError("SympFormerBlock: a MultiheadAttention needs batch_first=True")
        self.attention, self.embed_dim = attention, count(self, "embed_dim", embed_dim)
        self.c_log, self.c_lin = number(self, "c_log", c_log), number(self, "c_lin", c_lin)
        self.h_x = learned_scalar(number(self, "h_x_init", h_x_init), device=device, dtype=dtype)
        self.h_y = learned_scalar(number(self, "h_y_init", h_y_init), device=device, dtype=dtype)
        self.norm = LayerNorm(embed_dim, device=device, dtype=dtype)

    def forward(
        self, x: Any, momentum: Any = None, depth: float = 1, mask: Any = None
    ) -> tuple[Tensor, Tensor]:
        """The new tokens and momentum. `momentum` is zero unless given; `depth` counts from one.

        `mask` goes to the attention and means what it does there: it is the `attn_mask` of a
        `MultiheadAttention`, and the fourth argument of any other.
        """
        x = shaped(self, "x", x, self.h_x, "batch", "length", self.embed_dim)
        friction = self.c_log / positive(self, "depth", depth) + self.c_lin
        pushed = self.h_y * self._force(x, mask)
        if momentum is not None:
            momentum = shaped(self, "momentum", momentum, self.h_x, *x.shape)
            pushed = pushed + (-friction * self.h_y).exp() * momentum
        momentum = self.norm(pushed)
        return x + self.h_x * momentum, momentum

    def _force(self, x: Tensor, mask: Any) -> Tensor:
        if isinstance(self.attention, MultiheadAttention):
            output: Any = self.attention(x, x, x, need_weights=False, attn_mask=mask)
        else:
            output = self.attention(x, x, x) if mask is None else self.attention(x, x, x, mask)
        output = output[0] if isinstance(output, tuple) else output
        return shaped(self, "the attention's output", output, x, *x.shape)

    def extra_repr(self) -> str:
        return f"c_log={self.c_log}, c_lin={self.c_lin}"
