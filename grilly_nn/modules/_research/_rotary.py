"""Rotary position embeddings."""

from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.shapes import cat
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor
from grilly_nn.modules._module import Module


@public("grilly_nn")
class RoPE(Module):
    """Turns pair i of the first `dim` features by `position * base ** (-2 * i / dim)`.

    A pair is features i and i + dim / 2, or with `interleaved` 2 i and 2 i + 1. There is no state
    and no longest length. Angles are float32, or float64 for that dtype.
    """

    def __init__(self, dim: int, base: float = 10000.0, interleaved: bool = False) -> None:
        super().__init__()
        if dim < 2 or dim % 2:
            raise ValueError(f"RoPE: dim must be even and positive, not {dim}")
        if base <= 0:
            raise ValueError(f"RoPE: base must be positive, not {base}")
        self.dim, self.base, self.interleaved = dim, base, interleaved

    def _positions(self, x: Tensor, offset: Any, given: Any) -> xp.ndarray:
        if given is None:
            positions = xp.arange(x.shape[-2], device=x.device)
        else:
            positions = as_operand(given, x).array
            if 1 < positions.ndim < x.ndim - 1:
                heads = (None,) * (x.ndim - 1 - positions.ndim)
                positions = positions[(..., *heads, slice(None))]
            pairs = zip(positions.shape[::-1], x.shape[-2::-1], strict=False)
            if positions.ndim >= x.ndim or any(own not in (1, extent) for own, extent in pairs):
                raise ValueError(f"RoPE: positions {positions.shape} do not fit input {x.shape}")
        start = offset.array if isinstance(offset, Tensor) else offset
        if getattr(start, "size", 1) != 1:
            raise ValueError("RoPE: offset must be one number; pass positions for several")
        return positions + start

    def forward(self, x: Any, offset: Any = 0, positions: Any = None) -> Tensor:
        """Rotates (..., length, width), whose rows are at `offset + positions`.

        `positions` is (length,), by default counting from 0, or (batch, length). `offset` may be
        a 0-d tensor, which a recorded step can change.
        """
        x = as_tensor(x)
        if x.ndim < 2 or x.shape[-1] < self.dim:
            raise ValueError(f"RoPE: needs (..., length, at least {self.dim}), not {x.shape}")
        if not x.is_floating_point():
            raise TypeError(f"RoPE: needs floats, not {x.dtype}")
        dtype = xp.float64 if x.dtype == xp.float64 else xp.float32
        exponents = xp.arange(0, self.dim, 2, dtype=dtype, device=x.device) / -self.dim
        angles = xp.astype(self._positions(x, offset, positions), dtype)[..., None]
        angles = angles * self.base**exponents
        # With the two members of a pair on an axis of their own, the turn is one elementwise step.
        axis, half = -1 if self.interleaved else -2, self.dim // 2
        signs = xp.arange(-1, 2, 2, dtype=dtype, device=x.device)
        angles = xp.expand_dims(angles, axis=axis) * (signs if self.interleaved else signs[:, None])
        whole = x.shape[-1] == self.dim
        turning = x if whole else x[..., : self.dim]
        pairs = turning.unflatten(-1, (half, 2) if self.interleaved else (2, half))
        turned = pairs * Tensor(xp.cos(angles)) + pairs.flip(axis) * Tensor(xp.sin(angles))
        result: Tensor = turned.to(x.dtype).flatten(-2)
        return result if whole else cat([result, x[..., self.dim :]], -1)

    def extra_repr(self) -> str:
        return f"{self.dim}, base={self.base}, interleaved={self.interleaved}"
