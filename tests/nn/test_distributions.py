"""The distributions beside PyTorch's. Their formulas are elementwise, so most run on `cpu`."""

import contextlib
import pickle

import numpy as np
import pytest
import scipy.stats
import torch

import grilly
import grilly_nn
from grilly_nn import distributions
from nn_support import TORCH, check, to_numpy
from support import counting, running_in, sample

X = sample((2, 3), "float64")
RTOL = 1e-8  # PyTorch's trigamma has nine digits


def positive(x):
    return x.abs() + 0.5


def chance(x):
    return x.sigmoid() * 0.8 + 0.1


def spread(x):
    return x[..., :, None] * x[..., None, :] + positive(x).diag_embed()


def transformed(D, x, *parts):
    return D.TransformedDistribution(D.Normal(x.sin(), chance(x)), list(parts))


FAMILIES = {
    "Bernoulli": lambda D, x: D.Bernoulli(logits=x),
    "Beta": lambda D, x: D.Beta(positive(x), 1.5),
    "Binomial": lambda D, x: D.Binomial(7, chance(x)),
    "Categorical": lambda D, x: D.Categorical(positive(x)),
    "Cauchy": lambda D, x: D.Cauchy(x, positive(x)),
    "Chi2": lambda D, x: D.Chi2(positive(x)),
    "Dirichlet": lambda D, x: D.Dirichlet(positive(x)),
    "Exponential": lambda D, x: D.Exponential(positive(x)),
    "Gamma": lambda D, x: D.Gamma(positive(x), chance(x)),
    "Geometric": lambda D, x: D.Geometric(chance(x)),
    "Gumbel": lambda D, x: D.Gumbel(x, positive(x)),
    "HalfCauchy": lambda D, x: D.HalfCauchy(positive(x)),
    "HalfNormal": lambda D, x: D.HalfNormal(positive(x)),
    "Independent": lambda D, x: D.Independent(D.Laplace(x, 2.0), 1),
    "Laplace": lambda D, x: D.Laplace(x, positive(x)),
    "LogNormal": lambda D, x: D.LogNormal(x, chance(x)),
    "mixture": lambda D, x: D.MixtureSameFamily(D.Categorical(logits=x), D.Normal(x, chance(x))),
    "mixture of vectors": lambda D, x: D.MixtureSameFamily(
        D.Categorical(logits=x[:, 0]), D.Independent(D.Normal(x, 1.0), 1)
    ),
    "Multinomial": lambda D, x: D.Multinomial(6, logits=x),
    "covariance": lambda D, x: D.MultivariateNormal(x, spread(x[0])),
    "precision": lambda D, x: D.MultivariateNormal(x, precision_matrix=spread(x)),
    "scale_tril": lambda D, x: D.MultivariateNormal(x[0], scale_tril=spread(x).tril()),
    "NegativeBinomial": lambda D, x: D.NegativeBinomial(positive(x), logits=x.sin()),
    "Normal": lambda D, x: D.Normal(x, positive(x)),
    "OneHotCategorical": lambda D, x: D.OneHotCategorical(logits=x),
    "straight through": lambda D, x: D.OneHotCategoricalStraightThrough(logits=x),
    "Pareto": lambda D, x: D.Pareto(positive(x), positive(x) + 2),
    "Poisson": lambda D, x: D.Poisson(positive(x)),
    "RelaxedBernoulli": lambda D, x: D.RelaxedBernoulli(x.new_tensor(0.9), logits=x),
    "RelaxedOneHot": lambda D, x: D.RelaxedOneHotCategorical(x.new_tensor(0.9), logits=x),
    "StudentT": lambda D, x: D.StudentT(positive(x) + 2, x, chance(x)),
    "Uniform": lambda D, x: D.Uniform(x, x + 4),
    "Weibull": lambda D, x: D.Weibull(positive(x), chance(x) + 1),
    "squashed": lambda D, x: transformed(D, x, D.TanhTransform(), D.AffineTransform(x, -2.0)),
    "rooted": lambda D, x: transformed(
        D, x, D.SoftplusTransform(), D.PowerTransform(x[0, 0].exp())
    ),
    "inverted": lambda D, x: transformed(D, x, D.SigmoidTransform(), D.ExpTransform().inv),
    "simplex": lambda D, x: transformed(D, x, D.AffineTransform(0, 2), D.StickBreakingTransform()),
    "events": lambda D, x: transformed(D, x, D.IndependentTransform(D.ExpTransform(), 1)),
}
ASKED = {
    "log_prob": lambda p, q, value: p.log_prob(value),
    "expanded": lambda p, q, value: p.expand((4, *p.batch_shape)).log_prob(value),
    "mean": lambda p, q, value: p.mean,
    "mode": lambda p, q, value: p.mode.detach(),
    "stddev": lambda p, q, value: p.stddev,
    "entropy": lambda p, q, value: p.entropy(),
    "cdf": lambda p, q, value: p.cdf(value).detach(),
    "icdf": lambda p, q, value: p.icdf(value.cos() * 0.4 + 0.5),
    "enumerated": lambda p, q, value: p.enumerate_support(),
    "divergence": lambda p, q, value: q(p),
}
# PyTorch has formulas for these, which are seldom used.
LACKING = {("Multinomial", "entropy"), ("Pareto", "divergence")}


@pytest.fixture
def on_cpu():
    torch.manual_seed(0)
    grilly_nn.manual_seed(0)
    with running_in("cpu"):
        yield


@pytest.mark.parametrize("family", FAMILIES)
def test_formulas_are_pytorchs(on_cpu, family):
    make = FAMILIES[family]
    drawn = make(torch.distributions, torch.tensor(X)).sample((4,)).numpy()

    def ask(question, nn, x):
        D = nn.distributions
        other = make(D, x.flip(0) * 0.9)
        return ASKED[question](make(D, x), lambda p: D.kl_divergence(p, other), nn.tensor(drawn))

    answered = []
    for question in ASKED:
        with contextlib.suppress(NotImplementedError):
            ask(question, TORCH, torch.tensor(X))
            answered += [question] * ((family, question) not in LACKING)
    assert "log_prob" in answered
    for question in answered:
        check(lambda nn, x, question=question: ask(question, nn, x), X, rtol=RTOL)


@pytest.mark.parametrize("family", FAMILIES)
def test_samples_follow_pytorchs(on_cpu, family):
    ours, theirs = (
        FAMILIES[family](nn.distributions, nn.tensor(X, dtype=nn.float32))
        for nn in (grilly_nn, TORCH)
    )
    ours = pickle.loads(pickle.dumps(ours))
    for name in ("batch_shape", "event_shape", "has_rsample"):
        assert getattr(ours, name) == getattr(theirs, name)
    first, second = (to_numpy(it.sample((3000,))) for it in (ours, theirs))
    assert (first.shape, first.dtype) == (second.shape, second.dtype)
    assert scipy.stats.ks_2samp(first, second, method="asymp").pvalue.min() > 1e-4


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gamma_samples_keep_their_quantiles(on_cpu, dtype):
    shapes = np.repeat([0.05, 0.7, 3.0, 200.0], 50)
    concentration = grilly_nn.tensor(shapes, dtype, requires_grad=True)
    drawn = distributions.Gamma(concentration, 1.0).rsample()
    drawn.sum().backward()
    levels = scipy.stats.gamma.cdf(to_numpy(drawn).astype(float), shapes)
    above, below = (scipy.stats.gamma.ppf(levels, shapes * (1 + it)) for it in (1e-6, -1e-6))
    expected = (above - below) / (2e-6 * shapes)
    np.testing.assert_allclose(to_numpy(concentration.grad), expected, rtol=1e-3)


@pytest.mark.parametrize("family", ["Beta", "Gamma", "Gumbel", "Laplace", "Uniform"])
def test_divergence_from_a_normal(on_cpu, family):
    def divergence(nn, x):
        D = nn.distributions
        return D.kl_divergence(FAMILIES[family](D, x), D.Normal(x.cos(), 2.0))

    check(divergence, X, rtol=RTOL)


def test_a_registered_divergence_goes_before_that_of_the_base(on_cpu):
    class Narrow(distributions.Normal):
        pass

    distributions.register_kl(Narrow, distributions.Normal)(lambda p, q: p.loc - q.loc)
    assert distributions.kl_divergence(Narrow(3.0, 1.0), Narrow(1.0, 1.0)).item() == 2
    with pytest.raises(NotImplementedError, match="not defined"):
        distributions.kl_divergence(Narrow(3.0, 1.0), distributions.Poisson(1.0))


def test_a_cached_transform_inverts_a_saturated_sample(on_cpu):
    squash = distributions.TanhTransform(cache_size=1)
    policy = distributions.TransformedDistribution(distributions.Normal(30.0, 1.0), squash)
    action = policy.rsample()
    assert action.item() == 1 and policy.log_prob(action).isfinite()


@pytest.mark.parametrize("find", ["biject_to", "transform_to"])
def test_transforms_onto_constraints(on_cpu, find):
    def images(nn, x):
        C = nn.distributions.constraints
        sets = C.real, C.positive, C.simplex, C.interval(-1, 3), C.less_than(2), C.real_vector
        maps = [getattr(nn.distributions, find)(it) for it in sets]
        return [(it(x), it.inv(it(x))) for it in maps]

    check(images, X)


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (lambda D, x: D.Gamma(x - 2, 1.0).sample(), "concentration must be greater than 0"),
        (lambda D, x: D.Poisson(x).log_prob(x / 4), "a value must be a whole number"),
        (lambda D, x: D.LogNormal(x, 1.0).log_prob(-x), "a value must be greater than 0"),
        (lambda D, x: D.Dirichlet(x).log_prob(x), "sum of one"),
        (lambda D, x: D.MultivariateNormal(x, scale_tril=x.outer(x)).entropy(), "triangular"),
        (lambda D, x: D.MultivariateNormal(x, -x.diag()), "positive definite"),
        (lambda D, x: D.Binomial(3, x / 4, x), "either probs or logits"),
    ],
)
def test_a_bad_argument_is_named(on_cpu, compute, message):
    with pytest.raises(ValueError, match=message):
        compute(distributions, grilly_nn.tensor([1.0, 2.0])).tolist()


def test_a_policy_is_replayed_without_reading(fused):
    from grilly_nn.distributions.multivariate_normal import MultivariateNormal

    @grilly.jit
    def act(mean, factor):
        policy = MultivariateNormal(mean, scale_tril=factor)
        action = policy.sample()
        return action, policy.log_prob(action)

    mean, factor = grilly_nn.zeros(2), grilly_nn.tensor([[2.0, 0.0], [1.0, 1.0]])
    with counting() as counts:
        _, (action, found) = act(mean, factor), act(mean + 1, factor)
    assert counts["downloads"] == 0
    expected = scipy.stats.multivariate_normal.logpdf(to_numpy(action), [1, 1], [[4, 2], [2, 2]])
    assert found.item() == pytest.approx(expected, rel=1e-5)
