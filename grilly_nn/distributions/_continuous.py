"""Distributions of real numbers that have a location and a scale."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import rand, randn
from grilly_nn._tensor.tensor import Tensor
from grilly_nn._tensor.variates import open_units
from grilly_nn.autograd import namespace
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution

LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
EULER_GAMMA = 0.5772156649015329


def noise(draw: Any, shape: Sequence[int], like: Tensor) -> Tensor:
    return draw(tuple(shape), dtype=like.dtype, device=like.device)


class LocationAndScale(Distribution):
    """`loc + scale * z`. A subclass describes the standard variable `z`."""

    has_rsample = True
    arg_constraints = {"loc": constraints.real, "scale": constraints.positive}
    loc: Tensor
    scale: Tensor
    _entropy: float

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, loc=loc, scale=scale)

    mean = mode = property(lambda self: self.loc)

    def _log_density(self, z: Tensor) -> Tensor:
        raise NotImplementedError

    def _cdf(self, z: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define cdf")

    def _icdf(self, p: Tensor) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} does not define icdf")

    def _draw(self, shape: Sequence[int]) -> Tensor:
        return self._icdf(open_units(self.loc.expand(shape))).to(self.loc.dtype)

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._checked(self.loc + self._draw(self._extended_shape(sample_shape)) * self.scale)

    def log_prob(self, value: Tensor) -> Tensor:
        standard = self._log_density((value - self.loc) / self.scale)
        return self._checked(standard - self.scale.log(), value)

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(self._cdf((value - self.loc) / self.scale), value)

    def icdf(self, value: Tensor) -> Tensor:
        return self._checked(self.loc + self._icdf(value) * self.scale)

    def entropy(self) -> Tensor:
        return self._checked(self.scale.log() + self._entropy)


@public("grilly_nn.distributions")
class Normal(LocationAndScale):
    """With the mean `loc` and the standard deviation `scale`."""

    _entropy = 0.5 + LOG_ROOT_TWO_PI
    stddev = property(lambda self: self.scale)
    variance = property(lambda self: self.scale.square())

    def _draw(self, shape: Sequence[int]) -> Tensor:
        return noise(randn, shape, self.loc)

    def _log_density(self, z: Tensor) -> Tensor:
        return z.square() * -0.5 - LOG_ROOT_TWO_PI

    def _cdf(self, z: Tensor) -> Tensor:
        return namespace.special.ndtr(z)

    def _icdf(self, p: Tensor) -> Tensor:
        return namespace.special.ndtri(p)


@public("grilly_nn.distributions")
class Laplace(LocationAndScale):
    """An exponential decay on both sides of `loc`."""

    _entropy = 1 + math.log(2)
    variance = property(lambda self: 2 * self.scale.square())

    def _log_density(self, z: Tensor) -> Tensor:
        return -z.abs() - math.log(2)

    def _cdf(self, z: Tensor) -> Tensor:
        return 0.5 - 0.5 * z.sign() * (-z.abs()).expm1()

    def _icdf(self, p: Tensor) -> Tensor:
        return (2 * p).log().where(p < 0.5, -(2 - 2 * p).log())


@public("grilly_nn.distributions")
class Cauchy(LocationAndScale):
    """With the median `loc`, and the quartiles `scale` from it. It has no mean."""

    _entropy = math.log(4 * math.pi)
    mean = property(lambda self: self.loc.new_full(self.batch_shape, math.nan))
    variance = property(lambda self: self.loc.new_full(self.batch_shape, math.inf))

    def _log_density(self, z: Tensor) -> Tensor:
        return -z.square().log1p() - math.log(math.pi)

    def _cdf(self, z: Tensor) -> Tensor:
        return z.atan() / math.pi + 0.5

    def _icdf(self, p: Tensor) -> Tensor:
        return ((p - 0.5) * math.pi).tan()


@public("grilly_nn.distributions")
class Gumbel(LocationAndScale):
    """The limit of maxima, with the mode `loc`."""

    _entropy = 1 + EULER_GAMMA
    mean = property(lambda self: self.loc + self.scale * EULER_GAMMA)
    variance = property(lambda self: (self.scale * math.pi).square() / 6)

    def _log_density(self, z: Tensor) -> Tensor:
        return -z - (-z).exp()

    def _cdf(self, z: Tensor) -> Tensor:
        return (-(-z).exp()).exp()

    def _icdf(self, p: Tensor) -> Tensor:
        return -(-p.log()).log()


@public("grilly_nn.distributions")
class Uniform(Distribution):
    """From `low` up to but without `high`."""

    has_rsample = True
    low: Tensor
    high: Tensor

    def __init__(self, low: Any, high: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, low=low, high=high)

    arg_constraints = property(lambda self: {"low": constraints.less_than(self.high)})
    support = property(lambda self: constraints.interval(self.low, self.high))
    mean = property(lambda self: (self.low + self.high) / 2)
    mode = property(lambda self: self.high * math.nan)
    stddev = property(lambda self: (self.high - self.low) / math.sqrt(12))
    variance = property(lambda self: self.stddev.square())

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self.icdf(noise(rand, self._extended_shape(sample_shape), self.low))

    def log_prob(self, value: Tensor) -> Tensor:
        inside = (self.low <= value) & (value < self.high)
        return self._checked((-(self.high - self.low).log()).where(inside, -math.inf), value)

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(((value - self.low) / (self.high - self.low)).clamp(0, 1), value)

    def icdf(self, value: Tensor) -> Tensor:
        return self._checked(self.low + value * (self.high - self.low))

    def entropy(self) -> Tensor:
        return self._checked((self.high - self.low).log())
