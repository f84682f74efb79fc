"""Layers that pool by a norm, pool over random windows, or undo maxima."""

from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional import _rare_pooling as functions
from grilly_nn.functional._spatial import Sizes
from grilly_nn.modules._applying import Applying


class _Norms(Applying):
    def __init__(
        self,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> None:
        super().__init__(
            norm_type=norm_type, kernel_size=kernel_size, stride=stride, ceil_mode=ceil_mode
        )


class _Unpooling(Applying):
    def __init__(self, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0) -> None:
        super().__init__(kernel_size=kernel_size, stride=stride or kernel_size, padding=padding)

    def forward(  # type: ignore[override]
        self, input: Any, indices: Any, output_size: Sequence[int] | None = None
    ) -> Tensor:
        return self._call(input, indices, output_size=output_size)


class _Fractional(Applying):
    def __init__(
        self,
        kernel_size: Sizes,
        output_size: Sizes | None = None,
        output_ratio: float | Sequence[float] | None = None,
        return_indices: bool = False,
        _random_samples: Tensor | None = None,
    ) -> None:
        if (output_size is None) == (output_ratio is None):
            raise ValueError(f"{type(self).__name__}: give either output_size or output_ratio")
        super().__init__(
            kernel_size=kernel_size,
            output_size=output_size,
            output_ratio=output_ratio,
            return_indices=return_indices,
        )
        self.register_buffer("_random_samples", _random_samples)

    def forward(self, input: Any) -> Any:
        return self._call(input, _random_samples=self._random_samples)


@public("grilly_nn")
class LPPool1d(_Norms, function=functions.lp_pool1d):
    """`sum(x ** p) ** (1 / p)` over each window of a signal."""


@public("grilly_nn")
class LPPool2d(_Norms, function=functions.lp_pool2d):
    """`sum(x ** p) ** (1 / p)` over each window of an image."""


@public("grilly_nn")
class LPPool3d(_Norms, function=functions.lp_pool3d):
    """`sum(x ** p) ** (1 / p)` over each window of a volume."""


@public("grilly_nn")
class MaxUnpool1d(_Unpooling, function=functions.max_unpool1d):
    """Zeros, with the maxima back at the indices that `MaxPool1d` gave."""


@public("grilly_nn")
class MaxUnpool2d(_Unpooling, function=functions.max_unpool2d):
    """Zeros, with the maxima back at the indices that `MaxPool2d` gave."""


@public("grilly_nn")
class MaxUnpool3d(_Unpooling, function=functions.max_unpool3d):
    """Zeros, with the maxima back at the indices that `MaxPool3d` gave."""


@public("grilly_nn")
class FractionalMaxPool2d(_Fractional, function=functions.fractional_max_pool2d):
    """The maxima of windows of an image, with random steps between them."""


@public("grilly_nn")
class FractionalMaxPool3d(_Fractional, function=functions.fractional_max_pool3d):
    """The maxima of windows of a volume, with random steps between them."""
