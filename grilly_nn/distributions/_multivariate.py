"""The multivariate normal distribution, and mixtures."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from grilly_nn._runtime._naming import public
from grilly_nn._tensor.blocks import broadcast_shapes
from grilly_nn._tensor.linalg.factorizations import cholesky
from grilly_nn._tensor.linalg.operands import identity
from grilly_nn._tensor.linalg.triangular import cholesky_inverse, solve_triangular
from grilly_nn._tensor.sampling import randn
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import no_grad
from grilly_nn.autograd._conversion import inexact
from grilly_nn.distributions import constraints
from grilly_nn.distributions._base import Distribution
from grilly_nn.distributions._continuous import LOG_ROOT_TWO_PI, noise
from grilly_nn.distributions._discrete import Categorical


@public("grilly_nn.distributions")
class MultivariateNormal(Distribution):
    """With the mean `loc`, and a covariance, its inverse, or its Cholesky factor.

    The first two are factored at once, which waits for the device.
    """

    has_rsample = True
    arg_constraints = {"loc": constraints.real_vector, "scale_tril": constraints.lower_cholesky}
    support = constraints.real_vector

    def __init__(
        self,
        loc: Any,
        covariance_matrix: Any = None,
        precision_matrix: Any = None,
        scale_tril: Any = None,
        validate_args: bool | None = None,
    ) -> None:
        given = [x for x in (covariance_matrix, precision_matrix, scale_tril) if x is not None]
        if len(given) != 1:
            raise ValueError("MultivariateNormal: give one of covariance, precision and scale_tril")
        loc, matrix = inexact(loc), inexact(given[0])
        if not loc.ndim or matrix.shape[-2:] != loc.shape[-1:] * 2:
            raise ValueError(
                f"MultivariateNormal: a matrix of {matrix.shape} for means {loc.shape}"
            )
        if precision_matrix is not None:
            inverse = cholesky(matrix.flip(-2, -1)).flip(-2, -1).mT
            matrix = solve_triangular(inverse, identity(matrix, loc.shape[-1]), upper=False)
        # It is not broadcast, so that one matrix is solved with once.
        self._factor = matrix if covariance_matrix is None else cholesky(matrix)
        batch = broadcast_shapes(loc.shape[:-1], matrix.shape[:-2])
        self.loc = loc.expand(*batch, -1)
        super().__init__(batch, loc.shape[-1:], validate_args)

    def _for_each(self, matrix: Tensor) -> Tensor:
        return matrix.expand(*self.batch_shape, -1, -1)

    scale_tril = property(lambda self: self._for_each(self._factor))
    covariance_matrix = property(lambda self: self._for_each(self._factor @ self._factor.mT))
    precision_matrix = property(lambda self: self._for_each(cholesky_inverse(self._factor)))
    mean = mode = property(lambda self: self.loc)
    variance = property(lambda self: self.scale_tril.square().sum(-1))

    def _half_log_determinant(self) -> Tensor:
        return self._factor.diagonal(0, -2, -1).log().sum(-1)

    def _squared_distance(self, offsets: Tensor) -> Tensor:
        """Mahalanobis's."""
        return (
            solve_triangular(self._factor, offsets[..., None], upper=False).square().sum((-2, -1))
        )

    def rsample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        drawn = noise(randn, self._extended_shape(sample_shape), self.loc)
        return self._checked(self.loc + (self._factor @ drawn[..., None])[..., 0])

    def log_prob(self, value: Tensor) -> Tensor:
        normalizer = self._half_log_determinant() + self.event_shape[0] * LOG_ROOT_TWO_PI
        return self._checked(self._squared_distance(value - self.loc) / -2 - normalizer, value)

    def entropy(self) -> Tensor:
        entropy = self._half_log_determinant() + self.event_shape[0] * (0.5 + LOG_ROOT_TWO_PI)
        return self._checked(entropy.expand(self.batch_shape))


@public("grilly_nn.distributions")
class MixtureSameFamily(Distribution):
    """A `Categorical` chooses along the last dimension of another distribution's batch."""

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        weights, parts = mixture_distribution, component_distribution
        if (
            not isinstance(weights, Categorical)
            or weights.probs.shape[-1:] != parts.batch_shape[-1:]
        ):
            raise ValueError(f"MixtureSameFamily: {weights} cannot choose among {parts}")
        batch = broadcast_shapes(weights.batch_shape, parts.batch_shape[:-1])
        self.mixture_distribution = weights.expand(batch)
        self.component_distribution = parts.expand((*batch, parts.batch_shape[-1]))
        super().__init__(batch, parts.event_shape, validate_args)

    _dim = property(lambda self: -1 - len(self.event_shape))
    support = property(lambda self: self.component_distribution.support)
    mean = property(lambda self: self._averaged(self.component_distribution.mean))

    def _averaged(self, each: Tensor) -> Tensor:
        weights = self.mixture_distribution.probs[(..., *(None,) * len(self.event_shape))]
        return (weights * each).sum(self._dim)

    @property
    def variance(self) -> Tensor:
        parts = self.component_distribution
        return self._averaged(
            parts.variance + (parts.mean - self.mean.unsqueeze(self._dim)).square()
        )

    @no_grad()
    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        chosen = self.mixture_distribution.sample(sample_shape)[(..., *(None,) * -self._dim)]
        each = self.component_distribution.sample(sample_shape)
        return each.take_along_dim(chosen, self._dim).squeeze(self._dim)

    def log_prob(self, value: Tensor) -> Tensor:
        each = self.component_distribution.log_prob(value.unsqueeze(self._dim))
        weights = self.mixture_distribution
        return weights._checked((each + weights.logits.log_softmax(-1)).logsumexp(-1))

    def cdf(self, value: Tensor) -> Tensor:
        return self._averaged(self.component_distribution.cdf(value.unsqueeze(self._dim)))
