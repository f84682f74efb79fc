"""Probability distributions, as in `torch.distributions`."""

from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.distributions import constraint_registry, constraints, kl, transforms, utils
from grilly_nn.distributions._base import Distribution, Independent
from grilly_nn.distributions._continuous import Cauchy, Gumbel, Laplace, Normal, Uniform
from grilly_nn.distributions._counts import (
    Binomial,
    Geometric,
    Multinomial,
    NegativeBinomial,
    Poisson,
)
from grilly_nn.distributions._discrete import (
    Bernoulli,
    Categorical,
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
)
from grilly_nn.distributions._gamma import Beta, Chi2, Dirichlet, Gamma, StudentT
from grilly_nn.distributions._multivariate import MixtureSameFamily, MultivariateNormal
from grilly_nn.distributions._positive import (
    Exponential,
    HalfCauchy,
    HalfNormal,
    LogNormal,
    Pareto,
    Weibull,
)
from grilly_nn.distributions._relaxed import RelaxedBernoulli, RelaxedOneHotCategorical
from grilly_nn.distributions._transformed import TransformedDistribution
from grilly_nn.distributions.constraint_registry import biject_to, transform_to
from grilly_nn.distributions.kl import kl_divergence, register_kl
from grilly_nn.distributions.transforms import (
    AbsTransform,
    AffineTransform,
    ComposeTransform,
    ExpTransform,
    IndependentTransform,
    LowerCholeskyTransform,
    PowerTransform,
    SigmoidTransform,
    SoftmaxTransform,
    SoftplusTransform,
    StickBreakingTransform,
    TanhTransform,
    Transform,
    identity_transform,
)

__all__ = [
    "AbsTransform", "AffineTransform", "Bernoulli", "Beta", "Binomial", "Categorical", "Cauchy",
    "Chi2", "ComposeTransform", "Dirichlet", "Distribution", "ExpTransform", "Exponential", "Gamma",
    "Geometric", "Gumbel", "HalfCauchy", "HalfNormal", "Independent", "IndependentTransform",
    "Laplace", "LogNormal", "LowerCholeskyTransform", "MixtureSameFamily", "Multinomial",
    "MultivariateNormal", "NegativeBinomial", "Normal", "OneHotCategorical",
    "OneHotCategoricalStraightThrough", "Pareto", "Poisson", "PowerTransform", "RelaxedBernoulli",
    "RelaxedOneHotCategorical", "SigmoidTransform", "SoftmaxTransform", "SoftplusTransform",
    "StickBreakingTransform", "StudentT", "TanhTransform", "Transform", "TransformedDistribution",
    "Uniform", "Weibull", "biject_to", "constraint_registry", "constraints", "identity_transform",
    "kl", "kl_divergence", "register_kl", "transform_to", "transforms", "utils",
]  # fmt: skip

_register_paths(
    __name__,
    """
    bernoulli beta binomial categorical cauchy chi2 dirichlet distribution exponential gamma
    geometric gumbel half_cauchy half_normal independent laplace log_normal mixture_same_family
    multinomial multivariate_normal negative_binomial normal one_hot_categorical pareto poisson
    relaxed_bernoulli relaxed_categorical studentT transformed_distribution uniform weibull
    """,
)
