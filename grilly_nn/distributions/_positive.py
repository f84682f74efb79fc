"""Distributions of positive numbers that have a formula for their quantiles."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn._tensor.variates import open_units
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution, passed_on
from grilly_nn.distributions._continuous import EULER_GAMMA, Cauchy, Normal
from grilly_nn.distributions._transformed import TransformedDistribution
from grilly_nn.distributions.transforms import ExpTransform


class _ByQuantiles(Distribution):
    has_rsample = True
    support: Any = constraints.nonnegative

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        like = getattr(self, next(iter(self.arg_constraints)))
        return self.icdf(open_units(like.expand(self._extended_shape(sample_shape)))).to(like.dtype)


@public("grilly_nn.distributions")
class Exponential(_ByQuantiles):
    """The time to an event that has this `rate`."""

    arg_constraints = {"rate": constraints.positive}
    rate: Tensor

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, rate=rate)

    mean = stddev = property(lambda self: self.rate.reciprocal())
    mode = property(lambda self: self.rate.new_zeros(self.batch_shape))
    variance = property(lambda self: self.mean.square())

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(self.rate.log() - self.rate * value, value)

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(-(-self.rate * value).expm1(), value)

    def icdf(self, value: Tensor) -> Tensor:
        return self._checked(-(-value).log1p() / self.rate)

    def entropy(self) -> Tensor:
        return self._checked(1 - self.rate.log())


@public("grilly_nn.distributions")
class Weibull(_ByQuantiles):
    """`scale` times the root of order `concentration` of an exponential variable."""

    arg_constraints = dict.fromkeys(("scale", "concentration"), constraints.positive)
    support = constraints.positive
    scale: Tensor
    concentration: Tensor

    def __init__(self, scale: Any, concentration: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, scale=scale, concentration=concentration)

    def _moment(self, order: int) -> Tensor:
        return self.scale**order * (1 + order / self.concentration).lgamma().exp()

    mean = property(lambda self: self._moment(1))
    mode = property(
        lambda self: self.scale * (1 - 1 / self.concentration) ** (1 / self.concentration)
    )
    variance = property(lambda self: self._moment(2) - self.mean.square())

    def log_prob(self, value: Tensor) -> Tensor:
        k, z = self.concentration, value / self.scale
        return self._checked((k / self.scale).log() + (k - 1).xlogy(z) - z**k, value)

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(-(-((value / self.scale) ** self.concentration)).expm1(), value)

    def icdf(self, value: Tensor) -> Tensor:
        return self._checked(self.scale * (-(-value).log1p()) ** (1 / self.concentration))

    def entropy(self) -> Tensor:
        k = self.concentration
        return self._checked(EULER_GAMMA * (1 - 1 / k) + (self.scale / k).log() + 1)


@public("grilly_nn.distributions")
class Pareto(_ByQuantiles):
    """A power law with the exponent `alpha`, from `scale` on."""

    arg_constraints = dict.fromkeys(("scale", "alpha"), constraints.positive)
    scale: Tensor
    alpha: Tensor

    def __init__(self, scale: Any, alpha: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, scale=scale, alpha=alpha)

    support = property(lambda self: constraints.greater_than_eq(self.scale))
    mean = property(lambda self: self.alpha * self.scale / (self.alpha - 1).clamp(min=0))
    mode = property(lambda self: self.scale)
    variance = property(
        lambda self: self.mean.square() / (self.alpha * (self.alpha - 2).clamp(min=0))
    )

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(
            (self.alpha / value).log() + self.alpha * (self.scale / value).log(), value
        )

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(1 - (self.scale / value) ** self.alpha, value)

    def icdf(self, value: Tensor) -> Tensor:
        return self._checked(self.scale * (-(-value).log1p() / self.alpha).exp())

    def entropy(self) -> Tensor:
        return self._checked((self.scale / self.alpha).log() + 1 + 1 / self.alpha)


class _Folded(Distribution):
    """The size of a variable that is symmetric about zero."""

    has_rsample = True
    arg_constraints = {"scale": constraints.positive}
    support = constraints.nonnegative
    _unfolded: type[Normal | Cauchy]

    def __init__(self, scale: Any, validate_args: bool | None = None) -> None:
        self.base_dist = self._unfolded(0.0, scale, False)
        super().__init__(self.base_dist.batch_shape, (), validate_args)

    scale, mode = passed_on("scale"), passed_on("loc")

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._checked(self.base_dist.rsample(sample_shape).abs())

    def log_prob(self, value: Tensor) -> Tensor:
        doubled = self.base_dist.log_prob(value) + math.log(2)
        return self._checked(doubled.masked_fill(value < 0, -math.inf), value)

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(2 * self.base_dist.cdf(value) - 1, value)

    def icdf(self, value: Tensor) -> Tensor:
        return self._checked(self.base_dist.icdf((value + 1) / 2))

    def entropy(self) -> Tensor:
        return self._checked(self.base_dist.entropy() - math.log(2))


@public("grilly_nn.distributions")
class HalfNormal(_Folded):
    """The size of a normal variable whose mean is zero."""

    _unfolded = Normal
    mean = property(lambda self: self.scale * math.sqrt(2 / math.pi))
    variance = property(lambda self: self.scale.square() * (1 - 2 / math.pi))


@public("grilly_nn.distributions")
class HalfCauchy(_Folded):
    """The size of a Cauchy variable whose median is zero."""

    _unfolded = Cauchy
    mean = variance = passed_on("variance")


@public("grilly_nn.distributions")
class LogNormal(TransformedDistribution):
    """The exponential of a normal variable."""

    def __init__(self, loc: Any, scale: Any, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    loc, scale = passed_on("loc"), passed_on("scale")
    mean = property(lambda self: (self.loc + self.scale.square() / 2).exp())
    mode = property(lambda self: (self.loc - self.scale.square()).exp())
    variance = property(lambda self: self.scale.square().expm1() * self.mean.square())

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() + self.loc
