"""Convolution layers."""

from collections.abc import Sequence
from typing import Any, ClassVar

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand
from grilly_nn.functional._convolution import (
    conv1d,
    conv2d,
    conv_transpose1d,
    conv_transpose2d,
    same_padding,
    transposed_size,
)
from grilly_nn.functional._padding import pad
from grilly_nn.functional._spatial import Sizes, is_batched, per_axis
from grilly_nn.functional._volumes import conv3d, conv_transpose3d
from grilly_nn.modules._linear import Weighted


class _Filters(Weighted):
    _axes: ClassVar[int]
    _padding_modes: ClassVar[tuple[str, ...]]
    transposed: ClassVar[bool]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes,
        padding: Sizes | str,
        dilation: Sizes,
        output_padding: Sizes,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any,
        dtype: Any,
    ) -> None:
        name, axes = type(self).__name__, self._axes
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{name}: in_channels {in_channels} and out_channels {out_channels} must be"
                f" divisible by groups {groups}, which must be positive"
            )
        if padding_mode not in self._padding_modes:
            raise ValueError(
                f"{name}: padding_mode must be one of {self._padding_modes}, not {padding_mode!r}"
            )
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = per_axis(name, "kernel_size", kernel_size, axes)
        self.stride = per_axis(name, "stride", stride, axes)
        self.dilation = per_axis(name, "dilation", dilation, axes)
        self.output_padding = per_axis(name, "output_padding", output_padding, axes)
        self.padding_mode = padding_mode
        self.padding: Any = padding
        if not isinstance(padding, str):
            self.padding = per_axis(name, "padding", padding, axes)
        elif self.transposed or padding not in ("same", "valid"):
            raise ValueError(f"{name}: invalid padding string {padding!r}")
        elif padding == "same" and set(self.stride) != {1}:
            raise ValueError(f"{name}: padding='same' is not supported for strided convolutions")
        first, second = (in_channels, out_channels)[:: 1 if self.transposed else -1]
        shape = (first, second // groups, *self.kernel_size)
        super().__init__(shape, out_channels, bias, device, dtype)

    def extra_repr(self) -> str:
        zeros, ones = (0,) * self._axes, (1,) * self._axes
        optional = (
            ("padding", self.padding, zeros),
            ("dilation", self.dilation, ones),
            ("output_padding", self.output_padding, zeros),
            ("groups", self.groups, 1),
            ("bias", self.bias is not None, True),
            ("padding_mode", self.padding_mode, "zeros"),
        )
        unusual = "".join(f", {name}={value}" for name, value, usual in optional if value != usual)
        sizes = f"kernel_size={self.kernel_size}, stride={self.stride}"
        return f"{self.in_channels}, {self.out_channels}, {sizes}{unusual}"


class _Convolution(_Filters):
    _padding_modes = ("zeros", "reflect", "replicate", "circular")
    transposed = False

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        sizes = in_channels, out_channels, kernel_size, stride, padding, dilation
        super().__init__(*sizes, 0, groups, bias, padding_mode, device, dtype)

    def forward(self, input: Any) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)

    # Private in PyTorch too, but subclasses that compute their weights call it.
    def _conv_forward(self, input: Any, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros" and padding != "valid":
            same = same_padding(self.kernel_size, self.dilation)
            sides = same if padding == "same" else [(count, count) for count in padding]
            counts = [count for pair in sides[::-1] for count in pair]
            input, padding = pad(as_operand(input, weight), counts, self.padding_mode), 0
        convolve = (conv1d, conv2d, conv3d)[self._axes - 1]
        return convolve(input, weight, bias, self.stride, padding, self.dilation, self.groups)


class _TransposedConvolution(_Filters):
    _padding_modes = ("zeros",)
    transposed = True

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Sizes,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Sizes = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        sizes = in_channels, out_channels, kernel_size, stride, padding, dilation
        super().__init__(*sizes, output_padding, groups, bias, padding_mode, device, dtype)

    def _padding_for(self, x: Tensor, output_size: Sequence[int]) -> tuple[int, ...]:
        name, axes = type(self).__name__, self._axes
        is_batched(name, x, axes)
        if len(output_size) not in (axes, x.ndim):
            raise ValueError(
                f"{name}: output_size needs {axes} or {x.ndim} numbers, not {output_size}"
            )
        geometry = self.kernel_size, self.stride, self.padding, self.dilation
        least = tuple(map(transposed_size, x.shape[-axes:], *geometry))
        extra = tuple(size - own for size, own in zip(output_size[-axes:], least, strict=True))
        if not all(0 <= more < step for more, step in zip(extra, self.stride, strict=True)):
            raise ValueError(
                f"{name}: output_size {output_size} must be {least} or less than a stride more"
            )
        return extra

    def forward(self, input: Any, output_size: Sequence[int] | None = None) -> Tensor:
        x = as_operand(input, self.weight)
        extra = self.output_padding if output_size is None else self._padding_for(x, output_size)
        convolve = (conv_transpose1d, conv_transpose2d, conv_transpose3d)[self._axes - 1]
        return convolve(
            x, self.weight, self.bias, self.stride, self.padding, extra, self.groups, self.dilation
        )


@public("grilly_nn")
class Conv1d(_Convolution):
    """The convolution of signals, `([batch,] channels, length)`."""

    _axes = 1


@public("grilly_nn")
class Conv2d(_Convolution):
    """The convolution of images, `([batch,] channels, height, width)`."""

    _axes = 2


@public("grilly_nn")
class Conv3d(_Convolution):
    """The convolution of volumes, `([batch,] channels, depth, height, width)`."""

    _axes = 3


@public("grilly_nn")
class ConvTranspose1d(_TransposedConvolution):
    """The transposed convolution of signals: the gradient of `Conv1d` for its input."""

    _axes = 1


@public("grilly_nn")
class ConvTranspose2d(_TransposedConvolution):
    """The transposed convolution of images: the gradient of `Conv2d` for its input."""

    _axes = 2


@public("grilly_nn")
class ConvTranspose3d(_TransposedConvolution):
    """The transposed convolution of volumes: the gradient of `Conv3d` for its input."""

    _axes = 3
