"""Dropout, which acts only in training mode."""

from typing import Any

import grilly_nn.functional as functional
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.functional import _dropout
from grilly_nn.modules._module import Module


class _Dropping(Module):
    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        self.p, self.inplace = _dropout.checked_probability(p), inplace

    def extra_repr(self) -> str:
        return f"p={self.p}, inplace={self.inplace}"


@public("grilly_nn")
class Dropout(_Dropping):
    """Zeroes each element with probability `p`, and divides the others by `1 - p`."""

    def forward(self, input: Any) -> Tensor:
        return _dropout.dropout(input, self.p, self.training, self.inplace)


@public("grilly_nn")
class Dropout1d(_Dropping):
    """`Dropout` of whole channels of `(N, C, L)` or `(C, L)`."""

    def forward(self, input: Any) -> Tensor:
        return _dropout.dropout1d(input, self.p, self.training, self.inplace)


@public("grilly_nn")
class Dropout2d(_Dropping):
    """`Dropout` of whole channels of `(N, C, H, W)`."""

    def forward(self, input: Any) -> Tensor:
        return _dropout.dropout2d(input, self.p, self.training, self.inplace)


@public("grilly_nn")
class Dropout3d(_Dropping):
    """`Dropout` of whole channels of `(N, C, D, H, W)` or `(C, D, H, W)`."""

    def forward(self, input: Any) -> Tensor:
        return _dropout.dropout3d(input, self.p, self.training, self.inplace)


@public("grilly_nn")
class AlphaDropout(_Dropping):
    """Dropout that keeps the mean and the variance, for `SELU`."""

    def forward(self, input: Any) -> Tensor:
        return functional.alpha_dropout(input, self.p, self.training, self.inplace)


@public("grilly_nn")
class FeatureAlphaDropout(_Dropping):
    """`AlphaDropout` of whole channels."""

    def forward(self, input: Any) -> Tensor:
        return functional.feature_alpha_dropout(input, self.p, self.training, self.inplace)
