"""The Kullback-Leibler divergence, as in `torch.distributions.kl`."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeVar

from grilly_nn._tensor.linalg.triangular import solve_triangular
from grilly_nn._tensor.shapes import stack
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd._conversion import checked
from grilly_nn.distributions._base import Distribution, Independent
from grilly_nn.distributions._continuous import (
    EULER_GAMMA,
    LOG_ROOT_TWO_PI,
    Cauchy,
    Gumbel,
    Laplace,
    Normal,
    Uniform,
)
from grilly_nn.distributions._counts import Binomial, Geometric, Poisson
from grilly_nn.distributions._discrete import Bernoulli, Categorical, OneHotCategorical
from grilly_nn.distributions._gamma import Beta, Dirichlet, Gamma
from grilly_nn.distributions._multivariate import MultivariateNormal
from grilly_nn.distributions._positive import Exponential, HalfCauchy, HalfNormal
from grilly_nn.distributions._transformed import TransformedDistribution
from grilly_nn.distributions.utils import _sum_rightmost

__all__ = ["kl_divergence", "register_kl"]

Formula = TypeVar("Formula", bound=Callable[[Any, Any], Tensor])
_FORMULAS: dict[tuple[type, type], Callable[[Any, Any], Tensor]] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[Formula], Formula]:
    """A decorator that gives `kl_divergence` its formula for these classes and their subclasses."""

    def register(formula: Formula) -> Formula:
        _FORMULAS[type_p, type_q] = formula
        return formula

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The divergence of `p` from `q`, by the formula for their nearest classes."""
    pairs = ((first, second) for first in type(p).__mro__ for second in type(q).__mro__)
    formula = next((_FORMULAS[pair] for pair in pairs if pair in _FORMULAS), None)
    if formula is None or len(p.event_shape) != len(q.event_shape):
        raise NotImplementedError(f"kl_divergence: not defined between {p} and {q}")
    return p._checked(q._checked(formula(p, q)))


@register_kl(Normal, Normal)
def _normals(p: Normal, q: Normal) -> Tensor:
    ratio, shift = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return (ratio.square() + shift.square() - 1) * 0.5 - ratio.log()


def _from_normal(p: Distribution, q: Normal) -> Tensor:
    spread = (p.variance + (p.mean - q.loc).square()) / q.variance
    return spread / 2 + q.scale.log() + LOG_ROOT_TWO_PI - p.entropy()


for _kind in (Beta, Exponential, Gamma, Gumbel, Laplace, Uniform):
    register_kl(_kind, Normal)(_from_normal)


@register_kl(Uniform, Uniform)
def _uniforms(p: Uniform, q: Uniform) -> Tensor:
    return (q.entropy() - p.entropy()).where((q.low <= p.low) & (p.high <= q.high), math.inf)


@register_kl(Laplace, Laplace)
def _laplaces(p: Laplace, q: Laplace) -> Tensor:
    ratio, distance = p.scale / q.scale, (p.loc - q.loc).abs()
    return distance / q.scale + ratio * (-distance / p.scale).exp() - ratio.log() - 1


@register_kl(Cauchy, Cauchy)
def _cauchys(p: Cauchy, q: Cauchy) -> Tensor:
    return (
        ((p.scale + q.scale).square() + (p.loc - q.loc).square()) / (4 * p.scale * q.scale)
    ).log()


@register_kl(Gumbel, Gumbel)
def _gumbels(p: Gumbel, q: Gumbel) -> Tensor:
    ratio, shift = p.scale / q.scale, (p.loc - q.loc) / q.scale
    tail = ((1 + ratio).lgamma() - shift).exp()
    return shift + EULER_GAMMA * (ratio - 1) + tail - ratio.log() - 1


@register_kl(Exponential, Exponential)
def _exponentials(p: Exponential, q: Exponential) -> Tensor:
    ratio = q.rate / p.rate
    return ratio - ratio.log() - 1


@register_kl(Gamma, Gamma)
def _gammas(p: Gamma, q: Gamma) -> Tensor:
    a, b = p.concentration, q.concentration
    shapes = (a - b) * a.digamma() + b.lgamma() - a.lgamma()
    return shapes + b * (p.rate / q.rate).log() + a * (q.rate / p.rate - 1)


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Dirichlet, q: Dirichlet) -> Tensor:
    logarithms = p.concentration.digamma() - p._total.digamma()
    shapes = ((p.concentration - q.concentration) * logarithms).sum(-1)
    return shapes + q._log_normalizer() - p._log_normalizer()


@register_kl(Beta, Beta)
def _betas(p: Beta, q: Beta) -> Tensor:
    return _dirichlets(p._pair, q._pair)


@register_kl(MultivariateNormal, MultivariateNormal)
def _multivariate_normals(p: MultivariateNormal, q: MultivariateNormal) -> Tensor:
    if p.event_shape != q.event_shape:
        raise ValueError(
            f"kl_divergence: the events have shapes {p.event_shape} and {q.event_shape}"
        )
    trace = solve_triangular(q._factor, p._factor, upper=False).square().sum((-2, -1))
    spread = trace + q._squared_distance(p.loc - q.loc) - p.event_shape[0]
    return spread / 2 + q._half_log_determinant() - p._half_log_determinant()


@register_kl(Categorical, Categorical)
def _categoricals(p: Categorical, q: Categorical) -> Tensor:
    impossible = ((q.probs == 0) & (p.probs != 0)).any(-1)
    return p._expectation(p.logits - q.logits).masked_fill(impossible, math.inf)


@register_kl(Bernoulli, Bernoulli)
def _trials(p: Any, q: Any) -> Tensor:
    ours, theirs = (
        Categorical(None, stack([x.logits, x.logits.new_zeros(x.batch_shape)], -1), False)
        for x in (p, q)
    )
    impossible = ((q.probs == 0) | (q.probs == 1)) & (p.probs != q.probs)
    return _categoricals(ours, theirs).masked_fill(impossible, math.inf)


@register_kl(Binomial, Binomial)
def _binomials(p: Binomial, q: Binomial) -> Tensor:
    error = NotImplementedError("kl_divergence: not defined where q has the greater total_count")
    found = (p.total_count * _trials(p, q)).where(p.total_count == q.total_count, math.inf)
    return checked(found, p.total_count >= q.total_count, error)


@register_kl(Geometric, Geometric)
def _geometrics(p: Geometric, q: Geometric) -> Tensor:
    return _trials(p, q) / p.probs


@register_kl(Poisson, Poisson)
def _poissons(p: Poisson, q: Poisson) -> Tensor:
    return p.rate.xlogy(p.rate / q.rate) - p.rate + q.rate


@register_kl(HalfCauchy, HalfCauchy)
@register_kl(HalfNormal, HalfNormal)
@register_kl(OneHotCategorical, OneHotCategorical)
@register_kl(Independent, Independent)
def _of_bases(p: Any, q: Any) -> Tensor:
    each = kl_divergence(p.base_dist, q.base_dist)
    return _sum_rightmost(each, getattr(p, "reinterpreted_batch_ndims", 0))


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: TransformedDistribution, q: TransformedDistribution) -> Tensor:
    if p.transforms != q.transforms:
        raise NotImplementedError("kl_divergence: not defined between different transforms")
    return kl_divergence(p.base_dist, q.base_dist)
