"""The gamma distribution, and those that are drawn through it."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly.array import special
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import randn
from grilly_nn._tensor.shapes import stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import Function, default_generator, namespace, once_differentiable
from grilly_nn.autograd._conversion import inexact
from grilly_nn.autograd._primitive import widened
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution
from grilly_nn.distributions._continuous import LocationAndScale, noise


class _StandardGamma(Function):
    @staticmethod
    def forward(ctx: Any, concentration: Tensor) -> Tensor:
        # One that is out of range is reported by the distribution.
        shape = xp.where(concentration.array > 0, concentration.array, 1)
        drawn = default_generator(shape.device).standard_gamma(shape, shape.shape, shape.dtype)
        samples = Tensor(xp.maximum(drawn, xp.finfo(shape.dtype).smallest_normal))
        ctx.save_for_backward(concentration, samples)
        return samples

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        """A sample keeps its quantile as the concentration moves.

        No closed form gives the slope of its smaller tail, so that is a central difference of the
        tail's logarithm.
        """
        shape, x = (it.array for it in ctx.saved_tensors)
        step = xp.minimum(shape, xp.sqrt(shape)) * (1e-5 if x.dtype == xp.float64 else 2e-2)

        def log_tail(a: xp.ndarray) -> Any:
            return xp.log(xp.where(x < shape, special.gammainc(a, x), special.gammaincc(a, x)))

        above, below = shape + step, shape - step
        slope = abs(log_tail(above) - log_tail(below)) / (above - below)
        log_density = special.xlogy(shape - 1, x) - x - special.gammaln(shape)
        return grad * Tensor(slope * xp.exp(log_tail(shape) - log_density))


def standard_gamma(concentration: Tensor, shape: Sequence[int]) -> Tensor:
    """Positive samples of rate one, in at least float32."""
    return _StandardGamma.apply(widened(inexact(concentration)).expand(shape))


def _above_zero(x: Tensor, like: Tensor) -> Tensor:
    return x.to(like.dtype).clamp(min=float(xp.finfo(like.dtype).smallest_normal))


@public("grilly_nn.distributions")
class Gamma(Distribution):
    """With the shape `concentration`, and the mean `concentration / rate`."""

    has_rsample = True
    arg_constraints = {"concentration": constraints.positive, "rate": constraints.positive}
    support = constraints.nonnegative
    concentration: Tensor
    rate: Tensor

    def __init__(self, concentration: Any, rate: Any, validate_args: bool | None = None) -> None:
        self._take(validate_args, concentration=concentration, rate=rate)

    mean = property(lambda self: self.concentration / self.rate)
    mode = property(lambda self: ((self.concentration - 1) / self.rate).clamp(min=0))
    variance = property(lambda self: self.concentration / self.rate.square())

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        drawn = standard_gamma(self.concentration, self._extended_shape(sample_shape))
        return self._checked(_above_zero(drawn / self.rate, self.mean))

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self.concentration, self.rate
        return self._checked(a.xlogy(b) + (a - 1).xlogy(value) - b * value - a.lgamma(), value)

    def cdf(self, value: Tensor) -> Tensor:
        return self._checked(self.concentration.igamma(self.rate * value), value)

    def entropy(self) -> Tensor:
        a = self.concentration
        return self._checked(a - self.rate.log() + a.lgamma() + (1 - a) * a.digamma())


@public("grilly_nn.distributions")
class Chi2(Gamma):
    """The sum of the squares of `df` standard normal variables."""

    def __init__(self, df: Any, validate_args: bool | None = None) -> None:
        super().__init__(0.5 * df, 0.5, validate_args)

    df = property(lambda self: self.concentration * 2)


@public("grilly_nn.distributions")
class Dirichlet(Distribution):
    """Probabilities along the last dimension, whose means are proportional to `concentration`."""

    has_rsample = True
    arg_constraints = {"concentration": constraints.independent(constraints.positive, 1)}
    support = constraints.simplex

    def __init__(self, concentration: Any, validate_args: bool | None = None) -> None:
        self.concentration = given = inexact(concentration)
        if given.ndim == 0:
            raise ValueError("Dirichlet: the concentration needs a dimension of categories")
        super().__init__(given.shape[:-1], given.shape[-1:], validate_args)

    _total = property(lambda self: self.concentration.sum(-1, True))
    mean = property(lambda self: self.concentration / self._total)
    variance = property(lambda self: self.mean * (1 - self.mean) / (self._total + 1))

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp(min=0)
        first = namespace.arange(excess.shape[-1], device=excess.device) == 0
        return (excess / excess.sum(-1, True)).where((self.concentration >= 1).any(-1, True), first)

    def _log_normalizer(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        drawn = standard_gamma(self.concentration, self._extended_shape(sample_shape))
        shares = _above_zero(drawn / drawn.sum(-1, True), self.concentration)
        return self._checked(shares.clamp(max=1 - float(xp.finfo(shares.dtype).eps) / 2))

    def log_prob(self, value: Tensor) -> Tensor:
        kernel = (self.concentration - 1).xlogy(value).sum(-1)
        return self._checked(kernel - self._log_normalizer(), value)

    def entropy(self) -> Tensor:
        logarithms = self.concentration.digamma() - self._total.digamma()
        return self._checked(
            self._log_normalizer() - ((self.concentration - 1) * logarithms).sum(-1)
        )


@public("grilly_nn.distributions")
class Beta(Distribution):
    """A probability, with the mean `concentration1 / (concentration1 + concentration0)`."""

    has_rsample = True
    arg_constraints = dict.fromkeys(("concentration1", "concentration0"), constraints.positive)
    support = constraints.unit_interval
    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self, concentration1: Any, concentration0: Any, validate_args: bool | None = None
    ) -> None:
        self._take(validate_args, concentration1=concentration1, concentration0=concentration0)

    @property
    def _pair(self) -> Dirichlet:
        return Dirichlet(stack([self.concentration1, self.concentration0], -1), False)

    mean = property(lambda self: self._pair.mean[..., 0])
    mode = property(lambda self: self._pair.mode[..., 0])
    variance = property(lambda self: self._pair.variance[..., 0])

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        return self._checked(self._pair.rsample(sample_shape)[..., 0])

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(self._pair.log_prob(stack([value, 1 - value], -1)), value)

    def entropy(self) -> Tensor:
        return self._checked(self._pair.entropy())


@public("grilly_nn.distributions")
class StudentT(LocationAndScale):
    """Student's distribution with `df` degrees of freedom, shifted and scaled."""

    arg_constraints = {"df": constraints.positive, **LocationAndScale.arg_constraints}
    df: Tensor

    def __init__(
        self, df: Any, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool | None = None
    ) -> None:
        self._take(validate_args, df=df, loc=loc, scale=scale)

    mean = property(lambda self: self.loc.where(self.df > 1, math.nan))

    @property
    def variance(self) -> Tensor:
        finite = self.scale.square() * self.df / (self.df - 2).where(self.df > 2, 1)
        return finite.where(self.df > 2, math.inf).where(self.df > 1, math.nan)

    def _log_normalizer(self) -> Tensor:
        half = self.df / 2
        return (self.df * math.pi).log() / 2 + half.lgamma() - (half + 0.5).lgamma()

    def _draw(self, shape: Sequence[int]) -> Tensor:
        spread = (self.df / 2).sqrt() * standard_gamma(self.df / 2, shape).rsqrt()
        return noise(randn, shape, self.loc) * spread.to(self.loc.dtype)

    def _log_density(self, z: Tensor) -> Tensor:
        return (self.df + 1) / -2 * (z.square() / self.df).log1p() - self._log_normalizer()

    def entropy(self) -> Tensor:
        half = self.df / 2
        tails = (half + 0.5) * ((half + 0.5).digamma() - half.digamma())
        return self._checked(self.scale.log() + tails + self._log_normalizer())
