"""Pooling layers."""

from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional import _pooling as pooling, _volume_pooling as volumes
from grilly_nn.functional._pooling import OutputSize
from grilly_nn.functional._spatial import Sizes, per_axis
from grilly_nn.modules._module import Module


class _Windows(Module):
    def __init__(
        self, kernel_size: Sizes, stride: Sizes | None, padding: Sizes, ceil_mode: bool
    ) -> None:
        super().__init__()
        self.kernel_size, self.padding, self.ceil_mode = kernel_size, padding, ceil_mode
        self.stride = kernel_size if stride is None else stride

    def _windows(self) -> tuple[Sizes, Sizes, Sizes]:
        return self.kernel_size, self.stride, self.padding

    def extra_repr(self) -> str:
        return f"kernel_size={self.kernel_size}, stride={self.stride}, padding={self.padding}"


class _Maxima(_Windows):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.dilation, self.return_indices = dilation, return_indices

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, dilation={self.dilation}, ceil_mode={self.ceil_mode}"


@public("grilly_nn")
class MaxPool1d(_Maxima):
    """The maximum of each window of a signal."""

    def forward(self, input: Any) -> Any:
        return pooling.max_pool1d(
            input, *self._windows(), self.dilation, self.ceil_mode, self.return_indices
        )


@public("grilly_nn")
class MaxPool2d(_Maxima):
    """The maximum of each window of an image."""

    def forward(self, input: Any) -> Any:
        return pooling.max_pool2d(
            input, *self._windows(), self.dilation, self.ceil_mode, self.return_indices
        )


@public("grilly_nn")
class MaxPool3d(_Maxima):
    """The maximum of each window of a volume."""

    def forward(self, input: Any) -> Any:
        return volumes.max_pool3d(
            input, *self._windows(), self.dilation, self.ceil_mode, self.return_indices
        )


@public("grilly_nn")
class AvgPool1d(_Windows):
    """The average of each window of a signal."""

    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
    ) -> None:
        given = {
            "kernel_size": kernel_size,
            "stride": kernel_size if stride is None else stride,
            "padding": padding,
        }
        kernel_size, stride, padding = (per_axis("AvgPool1d", *item, 1) for item in given.items())
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.count_include_pad = count_include_pad

    def forward(self, input: Any) -> Tensor:
        return pooling.avg_pool1d(input, *self._windows(), self.ceil_mode, self.count_include_pad)


class _Averages(_Windows):
    def __init__(
        self,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        super().__init__(kernel_size, stride, padding, ceil_mode)
        self.count_include_pad, self.divisor_override = count_include_pad, divisor_override


@public("grilly_nn")
class AvgPool2d(_Averages):
    """The average of each window of an image."""

    def forward(self, input: Any) -> Tensor:
        return pooling.avg_pool2d(
            input, *self._windows(), self.ceil_mode, self.count_include_pad, self.divisor_override
        )


@public("grilly_nn")
class AvgPool3d(_Averages):
    """The average of each window of a volume."""

    def forward(self, input: Any) -> Tensor:
        return volumes.avg_pool3d(
            input, *self._windows(), self.ceil_mode, self.count_include_pad, self.divisor_override
        )


class _Adaptive(Module):
    def __init__(self, output_size: OutputSize) -> None:
        super().__init__()
        self.output_size = output_size

    def extra_repr(self) -> str:
        return f"output_size={self.output_size}"


class _AdaptiveMaxima(_Adaptive):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        super().__init__(output_size)
        self.return_indices = return_indices


@public("grilly_nn")
class AdaptiveMaxPool1d(_AdaptiveMaxima):
    """The maxima of `output_size` windows that divide a signal as evenly as they can."""

    def forward(self, input: Any) -> Any:
        return pooling.adaptive_max_pool1d(input, self.output_size, self.return_indices)


@public("grilly_nn")
class AdaptiveAvgPool1d(_Adaptive):
    """The averages of `output_size` windows that divide a signal as evenly as they can."""

    def forward(self, input: Any) -> Tensor:
        return pooling.adaptive_avg_pool1d(input, self.output_size)


@public("grilly_nn")
class AdaptiveMaxPool2d(_AdaptiveMaxima):
    """The maxima of `output_size` windows that divide an image as evenly as they can."""

    def forward(self, input: Any) -> Any:
        return pooling.adaptive_max_pool2d(input, self.output_size, self.return_indices)


@public("grilly_nn")
class AdaptiveAvgPool2d(_Adaptive):
    """The averages of `output_size` windows that divide an image as evenly as they can."""

    def forward(self, input: Any) -> Tensor:
        return pooling.adaptive_avg_pool2d(input, self.output_size)


@public("grilly_nn")
class AdaptiveMaxPool3d(_AdaptiveMaxima):
    """The maxima of `output_size` windows that divide a volume as evenly as they can."""

    def forward(self, input: Any) -> Any:
        return volumes.adaptive_max_pool3d(input, self.output_size, self.return_indices)


@public("grilly_nn")
class AdaptiveAvgPool3d(_Adaptive):
    """The averages of `output_size` windows that divide a volume as evenly as they can."""

    def forward(self, input: Any) -> Tensor:
        return volumes.adaptive_avg_pool3d(input, self.output_size)
