"""Distributions of real numbers."""

import math
from collections.abc import Sequence
from typing import Any, Self

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import rand, randn
from grilly_nn._tensor.shapes import broadcast_tensors
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.autograd._conversion import inexact
from grilly_nn.distributions._base import Distribution

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


def _broadcast(*given: Any) -> tuple[Tensor, ...]:
    """Numbers take the dtype and the device of the first tensor."""
    like = inexact(next((x for x in given if isinstance(x, Tensor)), given[0]))
    return broadcast_tensors(
        *(x if isinstance(x, Tensor) else as_tensor(x, like.dtype, like.device) for x in given)
    )


def _noise(draw: Any, sample_shape: Sequence[int], like: Tensor) -> Any:
    return draw((*sample_shape, *like.shape), dtype=like.dtype, device=like.device)


@public("grilly_nn.distributions")
class Normal(Distribution):
    """With the mean `loc` and the standard deviation `scale`."""

    has_rsample = True
    _constraint = "loc must not be NaN, scale must be positive"

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self.loc, self.scale = _broadcast(loc, scale)
        super().__init__(self.loc.shape, (), validate_args)

    mean = mode = property(lambda self: self.loc)
    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale.square())

    def _holds(self) -> Any:
        return ~self.loc.isnan() & (self.scale > 0)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._checked(self.loc + _noise(randn, sample_shape, self.loc) * self.scale)

    def log_prob(self, value: Tensor) -> Tensor:
        deviations = (value - self.loc) / self.scale
        return self._checked(
            deviations.square() * -0.5 - self.scale.log() - _LOG_ROOT_TWO_PI, value
        )

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(((self.loc - value) / self.scale * math.sqrt(0.5)).erfc() * 0.5, value)

    def entropy(self) -> Tensor:
        return self._checked(self.scale.log() + (0.5 + _LOG_ROOT_TWO_PI))

    def _divergence(self, other: Self) -> Tensor:
        ratio, shift = self.scale / other.scale, (self.loc - other.loc) / other.scale
        divergence = (ratio.square() + shift.square() - 1) * 0.5 - ratio.log()
        return self._checked(other._checked(divergence))


@public("grilly_nn.distributions")
class Uniform(Distribution):
    """From `low` up to but without `high`."""

    has_rsample = True
    _constraint = "low must be less than high"

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self.low, self.high = _broadcast(low, high)
        super().__init__(self.low.shape, (), validate_args)

    mean = property(lambda self: (self.low + self.high) / 2)
    stddev = property(lambda self: (self.high - self.low) / math.sqrt(12))
    variance = property(lambda self: self.stddev.square())

    def _holds(self) -> Any:
        return self.low < self.high

    def _supports(self, value: Tensor) -> Any:
        return (self.low <= value) & (value <= self.high)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        units = _noise(rand, sample_shape, self.low)
        return self._checked(self.low + units * (self.high - self.low))

    def log_prob(self, value: Tensor) -> Tensor:
        inside = (self.low <= value) & (value < self.high)
        return self._checked((-(self.high - self.low).log()).where(inside, -math.inf), value)

    def entropy(self) -> Tensor:
        return self._checked((self.high - self.low).log())

    def _divergence(self, other: Self) -> Tensor:
        inside = (other.low <= self.low) & (self.high <= other.high)
        return (other.entropy() - self.entropy()).where(inside, math.inf)
