"""Layers that change the size of images."""

from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._operands import as_input
from grilly_nn.functional._resampling import interpolate
from grilly_nn.functional._spatial import Sizes
from grilly_nn.modules._module import Module


@public("grilly_nn")
class Upsample(Module):
    """Resizes the spatial axes; see `functional.interpolate`."""

    def __init__(
        self,
        size: Sizes | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        super().__init__()
        if isinstance(scale_factor, Sequence):
            scale_factor = tuple(map(float, scale_factor))
        elif scale_factor is not None:
            scale_factor = float(scale_factor)
        self.size, self.scale_factor, self.mode = size, scale_factor, mode
        self.align_corners, self.recompute_scale_factor = align_corners, recompute_scale_factor

    def forward(self, input: Any) -> Tensor:
        return interpolate(
            input,
            self.size,
            self.scale_factor,
            self.mode,
            self.align_corners,
            self.recompute_scale_factor,
        )

    def extra_repr(self) -> str:
        name = "size" if self.scale_factor is None else "scale_factor"
        return f"{name}={getattr(self, name)!r}, mode={self.mode!r}"


@public("grilly_nn")
class PixelShuffle(Module):
    """Turns (..., C r², H, W) into (..., C, H r, W r), for the factor r."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def forward(self, input: Any) -> Tensor:
        x, factor = as_input(input), self.upscale_factor
        if x.ndim < 3 or factor < 1 or x.shape[-3] % factor**2:
            raise RuntimeError(f"PixelShuffle: cannot enlarge shape {x.shape} by {factor}")
        *batch, channels, height, width = x.shape
        cells = x.reshape(*batch, channels // factor**2, factor, factor, height, width)
        return cells.movedim((-4, -3), (-3, -1)).flatten(-2).flatten(-3, -2)

    def extra_repr(self) -> str:
        return f"upscale_factor={self.upscale_factor}"
