"""Distributions of counts. Their samples are floats, as in PyTorch."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.creation import arange
from grilly_nn._tensor.tensor import Tensor
from grilly_nn._tensor.variates import binomial, open_units, poisson
from grilly_nn.autograd import no_grad
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution
from grilly_nn.distributions._discrete import OfTrials, OverCategories
from grilly_nn.distributions._gamma import standard_gamma


def _log_factorial(x: Tensor) -> Tensor:
    return (x + 1).lgamma()


@public("grilly_nn.distributions")
class Poisson(Distribution):
    """The number of independent events, whose mean is `rate`."""

    arg_constraints = {"rate": constraints.nonnegative}
    support = constraints.nonnegative_integer
    rate: Tensor

    def __init__(self, rate: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, rate=rate)

    mean = variance = property(lambda self: self.rate)
    mode = property(lambda self: self.rate.floor())

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return poisson(self._checked(self.rate.detach()).expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(value.xlogy(self.rate) - self.rate - _log_factorial(value), value)


@public("grilly_nn.distributions")
class Geometric(OfTrials):
    """The failures before the first success."""

    arg_constraints = {"probs": constraints.unit_interval, "mean": constraints.less_than(math.inf)}
    support = constraints.nonnegative_integer

    def __init__(
        self, probs: Any = None, logits: Any = None, validate_args: bool | None = None
    ) -> None:
        self._take_chance(probs, logits, validate_args)

    mean = property(lambda self: 1 / self.probs - 1)
    mode = property(lambda self: self.probs.new_zeros(self.batch_shape))
    variance = property(lambda self: self.mean / self.probs)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        probs = self.probs.detach().expand(self._extended_shape(sample_shape))
        return self._checked((open_units(probs).log() / (-probs).log1p()).floor().to(probs.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(self._log_likelihood(1, value), value)

    def entropy(self) -> Tensor:
        return self._checked(-self._log_likelihood(1, self.mean))


@public("grilly_nn.distributions")
class Binomial(OfTrials):
    """The successes in `total_count` trials."""

    has_enumerate_support = True
    arg_constraints = {"total_count": constraints.nonnegative_integer, **OfTrials.arg_constraints}
    total_count: Tensor

    def __init__(
        self,
        total_count: Any = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self._take_chance(probs, logits, validate_args, total_count=total_count)
        self.total_count = self.total_count.to(self.probs.dtype)

    support = property(lambda self: constraints.integer_interval(0, self.total_count))
    mean = property(lambda self: self.total_count * self.probs)
    mode = property(lambda self: (self.mean + self.probs).floor().minimum(self.total_count))
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        counts = self._checked(self.total_count).expand(self._extended_shape(sample_shape))
        return binomial(counts, self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        failures = self.total_count - value
        ways = _log_factorial(self.total_count) - _log_factorial(value) - _log_factorial(failures)
        return self._checked(ways + self._log_likelihood(value, failures), value)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        count = int(self.total_count.max())
        if self.total_count.min() != count:
            raise NotImplementedError("Binomial: the total counts differ, and so do the supports")
        values = arange(count + 1, dtype=self.probs.dtype, device=self.probs.device)
        return self._enumerated(values, expand)

    def entropy(self) -> Tensor:
        logarithms = self.log_prob(self.enumerate_support(False))
        return -(logarithms.exp() * logarithms).sum(0)


@public("grilly_nn.distributions")
class NegativeBinomial(OfTrials):
    """The successes before `total_count` failures."""

    arg_constraints = {
        "total_count": constraints.nonnegative,
        "probs": constraints.half_open_interval(0, 1),
    }
    support = constraints.nonnegative_integer
    total_count: Tensor

    def __init__(
        self,
        total_count: Any,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self._take_chance(probs, logits, validate_args, total_count=total_count)
        self.total_count = self.total_count.to(self.probs.dtype)

    mean = property(lambda self: self.total_count * self.logits.exp())
    mode = property(lambda self: ((self.total_count - 1) * self.logits.exp()).floor().clamp(min=0))
    variance = property(lambda self: self.mean / (-self.logits).sigmoid())

    @no_grad()
    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        drawn = standard_gamma(self.total_count, self._extended_shape(sample_shape))
        rates = (drawn * self.logits.exp()).where(self.total_count > 0, 0)
        return poisson(self._checked(rates)).to(self.probs.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        count = self.total_count
        ways = (count + value).lgamma() - _log_factorial(value) - count.lgamma()
        ways = ways.masked_fill(count + value == 0, 0)
        return self._checked(ways + self._log_likelihood(value, count), value)


@public("grilly_nn.distributions")
class Multinomial(OverCategories):
    """How often each category comes in `total_count` draws of a `Categorical`."""

    support = constraints.independent(constraints.nonnegative, 1)

    def __init__(
        self,
        total_count: int = 1,
        probs: Any = None,
        logits: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        self.total_count = operator.index(total_count)
        super().__init__(probs, logits, validate_args)

    mean = property(lambda self: self.total_count * self.probs)
    variance = property(lambda self: self.mean * (1 - self.probs))

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        drawn = self.base_dist.sample((self.total_count, *sample_shape)).movedim(0, -1)
        counts = drawn.new_zeros(self._extended_shape(sample_shape), dtype="int32")
        return counts.scatter(-1, drawn, 1, reduce="add").to(self.probs.dtype)

    def log_prob(self, value: Tensor) -> Tensor:
        ways = _log_factorial(value.sum(-1)) - _log_factorial(value).sum(-1)
        each = self.logits.masked_fill((value == 0) & self.logits.isinf(), 0) * value
        return self.base_dist._checked(self._checked(ways + each.sum(-1), value))
