"""Layers that change the size of images."""

from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional._resampling import interpolate
from grilly_nn.functional._shuffling import channel_shuffle, pixel_shuffle, pixel_unshuffle
from grilly_nn.functional._spatial import Sizes
from grilly_nn.functional._windows import fold, unfold
from grilly_nn.modules._applying import Applying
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
class UpsamplingNearest2d(Upsample):
    """`Upsample` in the mode "nearest"."""

    def __init__(self, size: Sizes | None = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor)


@public("grilly_nn")
class UpsamplingBilinear2d(Upsample):
    """`Upsample` in the mode "bilinear", with the corners aligned."""

    def __init__(self, size: Sizes | None = None, scale_factor: Any = None) -> None:
        super().__init__(size, scale_factor, "bilinear", True)


@public("grilly_nn")
class PixelShuffle(Module):
    """Turns (..., C r², H, W) into (..., C, H r, W r), for the factor r."""

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def forward(self, input: Any) -> Tensor:
        return pixel_shuffle(input, self.upscale_factor)

    def extra_repr(self) -> str:
        return f"upscale_factor={self.upscale_factor}"


@public("grilly_nn")
class PixelUnshuffle(Applying, function=pixel_unshuffle):
    """Turns (..., C, H r, W r) into (..., C r², H, W), for the factor r."""

    def __init__(self, downscale_factor: int) -> None:
        super().__init__(downscale_factor=downscale_factor)


@public("grilly_nn")
class ChannelShuffle(Applying, function=channel_shuffle):
    """Takes a channel from each group in turn."""

    def __init__(self, groups: int) -> None:
        super().__init__(groups=groups)


@public("grilly_nn")
class Unfold(Applying, function=unfold):
    """Each window of images as a column."""

    def __init__(
        self, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
    ) -> None:
        super().__init__(kernel_size=kernel_size, dilation=dilation, padding=padding, stride=stride)


@public("grilly_nn")
class Fold(Applying, function=fold):
    """Images from columns such as `Unfold` gives. Where windows overlap, they add up."""

    def __init__(
        self,
        output_size: Sizes,
        kernel_size: Sizes,
        dilation: Sizes = 1,
        padding: Sizes = 0,
        stride: Sizes = 1,
    ) -> None:
        super().__init__(
            output_size=output_size,
            kernel_size=kernel_size,
            dilation=dilation,
            padding=padding,
            stride=stride,
        )
