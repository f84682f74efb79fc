"""Draws from every distribution, with what SciPy says that they should follow."""

import numpy as np
from scipy import stats

from grilly.array.random import Generator, Philox

COUNT = 20_000
# Each method's parameters, and the distribution for them. Cases of one method share its kernels.
UNIVARIATE = [
    ("random", (), stats.uniform()),
    ("uniform", (-2.0, 5.0), stats.uniform(-2, 7)),
    ("standard_normal", (), stats.norm()),
    ("normal", (3.0, 2.0), stats.norm(3, 2)),
    ("lognormal", (0.5, 0.7), stats.lognorm(0.7, scale=np.exp(0.5))),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (3.0,), stats.expon(scale=3)),
    *[("standard_gamma", (a,), stats.gamma(a)) for a in (0.1, 0.9, 1.0, 2.5, 1e5)],
    ("gamma", (2.0, 3.0), stats.gamma(2, scale=3)),
    *[("beta", pair, stats.beta(*pair)) for pair in ((0.4, 0.6), (2.0, 50.0))],
    ("chisquare", (3.0,), stats.chi2(3)),
    *[("noncentral_chisquare", pair, stats.ncx2(*pair)) for pair in ((0.5, 2.0), (4.0, 9.0))],
    ("f", (4.0, 9.0), stats.f(4, 9)),
    ("noncentral_f", (4.0, 9.0, 2.0), stats.ncf(4, 9, 2)),
    ("standard_t", (2.5,), stats.t(2.5)),
    ("standard_cauchy", (), stats.cauchy()),
    ("laplace", (1.0, 2.0), stats.laplace(1, 2)),
    ("logistic", (1.0, 2.0), stats.logistic(1, 2)),
    ("gumbel", (1.0, 2.0), stats.gumbel_r(1, 2)),
    ("weibull", (1.7,), stats.weibull_min(1.7)),
    ("pareto", (2.5,), stats.lomax(2.5)),
    ("power", (3.0,), stats.powerlaw(3)),
    ("rayleigh", (2.0,), stats.rayleigh(scale=2)),
    ("triangular", (-1.0, 0.5, 4.0), stats.triang(0.3, -1, 5)),
    ("wald", (2.0, 3.0), stats.invgauss(2 / 3, scale=3)),
    ("vonmises", (0.0, 0.0), stats.uniform(-np.pi, 2 * np.pi)),
    *[("vonmises", (0.0, kappa), stats.vonmises(kappa)) for kappa in (0.5, 8.0, 1e5)],
    ("integers", (-3, 20), stats.randint(-3, 20)),
    *[("poisson", (lam,), stats.poisson(lam)) for lam in (0.01, 1.0, 7.3, 400.0, 1e6)],
    *[
        ("binomial", pair, stats.binom(*pair))
        for pair in ((1, 0.5), (10, 0.3), (40, 0.95), (10**6, 1e-6), (10**6, 0.4))
    ],
    ("negative_binomial", (3.5, 0.3), stats.nbinom(3.5, 0.3)),
    *[("geometric", (p,), stats.geom(p)) for p in (0.6, 1e-4)],
    *[
        ("hypergeometric", (good, bad, drawn), stats.hypergeom(good + bad, good, drawn))
        for good, bad, drawn in ((1, 1, 1), (7, 13, 12), (30, 3, 25), (900, 2000, 700))
    ],
    *[("logseries", (p,), stats.logser(p)) for p in (0.2, 0.95)],
    *[("zipf", (a,), stats.zipf(a)) for a in (2.0, 4.0)],
]

# Draws that are the same to the last bit on every device.
EXACT = {
    **{
        f"{name}{parameters}": lambda rng, name=name, parameters=parameters: getattr(rng, name)(
            *parameters, size=COUNT
        )
        for name, parameters, _ in UNIVARIATE
    },
    "random float32": lambda rng: rng.random(COUNT, "float32"),
    "standard_normal float32": lambda rng: rng.standard_normal(COUNT, "float32"),
    "standard_exponential float32": lambda rng: rng.standard_exponential(COUNT, "float32"),
    "standard_gamma float32": lambda rng: rng.standard_gamma(0.7, COUNT, "float32"),
    "integers that reject": lambda rng: rng.integers(2**63 + 1, size=COUNT, dtype="uint64"),
    "permutation": lambda rng: rng.permutation(1000),
    "choice with p": lambda rng: rng.choice(4, 1000, p=[0.1, 0.0, 0.6, 0.3]),
    "choice of a few": lambda rng: rng.choice(5000, 200, replace=False),
    "choice of a few with p": lambda rng: rng.choice(40, 9, False, np.arange(40) / 780),
    "dirichlet": lambda rng: rng.dirichlet([0.3, 2.0, 5.0], 500),
    "multinomial": lambda rng: rng.multinomial(50, [0.2, 0.5, 0.3], 500),
    "multivariate_hypergeometric": lambda rng: rng.multivariate_hypergeometric([4, 9, 6], 8, 500),
}


def counting_rng(seed, device=None):
    """A seeded generator on the counter-based stream."""
    return Generator(Philox(seed), device=device)


def p_value(samples, distribution):
    """Of Kolmogorov and Smirnov's test, or of Pearson's for a discrete distribution."""
    if samples.dtype.kind == "f":
        return stats.kstest(samples, distribution.cdf).pvalue
    quantiles = [0.001, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 0.999]
    edges = np.unique(distribution.ppf(quantiles))
    expected = np.diff([0, *distribution.cdf(edges), 1]) * samples.size
    observed = np.bincount(np.searchsorted(edges, samples), minlength=expected.size)
    possible = expected > 1e-9
    assert not observed[~possible].any()
    return stats.chisquare(observed[possible], expected[possible]).pvalue
