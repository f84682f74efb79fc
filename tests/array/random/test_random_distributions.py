"""The counter-based samples follow their distributions, and are the same on every device."""

import hashlib
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import grilly.array as xp
from grilly._ops.random import continuous, elementary
from random_cases import COUNT, EXACT, UNIVARIATE, counting_rng, p_value
from support import assert_same, counting, run_python, running_in

# About a hundred tests share it, and the seeds are fixed.
SIGNIFICANCE = 1e-4
DIGESTS = Path(__file__).parents[2] / "fixtures" / "random" / "digests.json"


def digest(x):
    data = xp.asnumpy(x)
    return hashlib.sha256(f"{data.dtype}{data.shape}".encode() + data.tobytes()).hexdigest()[:16]


@pytest.mark.parametrize("name", EXACT)
@pytest.mark.parametrize("where", ["cpu", "fused"])
def test_a_seed_gives_the_stored_bits(name, where):
    """The digests must never change: saved states depend on them."""
    with running_in(where), counting() as counts:
        assert digest(EXACT[name](counting_rng(2026))) == json.loads(DIGESTS.read_text())[name]
    assert where == "cpu" or counts["host_ops"] == 0


@pytest.mark.parametrize("where", ["unfused", "relaxed"])
def test_the_bits_do_not_depend_on_fusion_or_placement(where):
    stored = json.loads(DIGESTS.read_text())
    with running_in(where):
        for name in ("normal(3.0, 2.0)", "random float32", "integers(-3, 20)", "choice with p"):
            assert digest(EXACT[name](counting_rng(2026))) == stored[name]


# The device gives the same bits, so the statistics can be taken where they are cheapest.
@pytest.mark.parametrize(("name", "parameters", "distribution"), UNIVARIATE)
def test_samples_follow_the_distribution(name, parameters, distribution):
    samples = getattr(counting_rng(2026, "cpu"), name)(*parameters, size=COUNT)
    assert samples.dtype == getattr(np.random.default_rng(0), name)(*parameters, size=1).dtype
    assert p_value(xp.asnumpy(samples), distribution) > SIGNIFICANCE


@pytest.mark.slow
def test_draws_follow_the_default_dtype():
    run_python(
        f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parents[2])!r})
        from random_cases import p_value, stats
        rng = xp.random.Generator(xp.random.Philox(3))
        for samples, distribution in [
            (rng.normal(1.0, 2.0, 9999), stats.norm(1, 2)),
            (rng.poisson(1e6, 9999), stats.poisson(1e6)),
            (rng.choice(2, 9999, p=[0.3, 0.7]), stats.bernoulli(0.7)),
        ]:
            assert samples.dtype in (np.float32, np.int64)
            assert p_value(xp.asnumpy(samples), distribution) > {SIGNIFICANCE}
        assert grilly.stats()["host_ops"] == 0
        """,
        GRILLY_DEFAULT_DTYPE="float32",
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_normal_inverts_its_distribution_function_to_the_last_tail(dtype):
    dtype = np.dtype(dtype)
    bits = np.append(np.geomspace(1, 2**63 - 4096, 5000).astype("uint64"), np.uint64(0))
    outside = continuous.open_uniform.on_host(dtype, bits << 1).astype("float64")
    samples = continuous.normal.on_host(dtype, bits)
    np.testing.assert_allclose(samples, -special.ndtri(outside / 2), rtol=5 * np.finfo(dtype).eps)
    assert samples.max() > 7.9


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "operands"),
    [
        ("log", np.geomspace(1e-30, 1e30, 2000)),
        ("log1p", [*np.geomspace(1e-20, 1e9, 999), *-np.geomspace(1e-20, 0.999, 999)]),
        ("exp", [*np.linspace(-85, 88, 2000), -np.inf, np.inf, np.nan]),
        ("expm1", [*np.geomspace(1e-20, 80, 999), *-np.geomspace(1e-20, 80, 999)]),
        ("atan", np.geomspace(1e-9, 1e9, 2000)),
    ],
)
def test_elementary_functions_are_accurate(name, operands, dtype):
    x = np.array(operands, dtype)
    with np.errstate(all="ignore"):
        actual = getattr(elementary, name)(x)
    expected = getattr(np, name)(x.astype("float64"))
    np.testing.assert_allclose(actual, expected, rtol=4 * np.finfo(dtype).eps)


def test_integers_are_unbiased_where_a_remainder_or_a_product_would_not_be():
    samples = xp.asnumpy(counting_rng(1, "cpu").integers(3 * 2**62, size=COUNT, dtype="uint64"))
    for thirds in (samples % 3, samples >> 62):
        assert p_value(thirds.astype(int), stats.randint(0, 3)) > SIGNIFICANCE


def test_degenerate_parameters_give_their_one_value():
    rng = counting_rng(0, "cpu")
    for value, samples in [
        (0, rng.poisson(0.0, 99)),
        (0, rng.binomial([[0], [9]], [[0.5], [0.0]], (2, 99))),
        (9, rng.binomial(9, 1.0, 99)),
        (1, rng.geometric(1.0, 99)),
        (2**63 - 1, rng.geometric(1e-300, 99)),
        (1, rng.logseries(0.0, 99)),
        (1, rng.zipf(1e9, 99)),
        (0, rng.hypergeometric([0, 0, 5], [0, 5, 5], [0, 3, 0], (99, 3))),
        (5, rng.hypergeometric(5, 4, 9, 99)),
        (0, rng.gamma(0.0, size=99)),
        (0, rng.weibull(0.0, 99)),
        (2, rng.normal(2, 0, 99)),
        (1, rng.vonmises(1.0, np.inf, 99)),
        (0, rng.dirichlet([0.0, 1.0], 99)[:, 0]),
    ]:
        assert (xp.asnumpy(samples) == value).all()
    for name, count in [("gamma", 1), ("beta", 2), ("vonmises", 2), ("noncentral_chisquare", 2)]:
        assert xp.isnan(getattr(rng, name)(*[1.0] * (count - 1), np.nan))


def test_extreme_parameters_keep_their_distribution():
    rng = counting_rng(0, "cpu")
    for samples, mean, variance in [
        (rng.poisson(1e18, COUNT), 10**18, 1e18),
        (rng.binomial(2**60, 0.75, COUNT), 3 * 2**58, 3 * 2.0**56),
        (rng.hypergeometric(8 * 10**8, 8 * 10**8, 8 * 10**8, COUNT), 4 * 10**8, 1e8),
    ]:
        assert p_value(xp.asnumpy(samples - mean) / variance**0.5, stats.norm()) > SIGNIFICANCE
    tiny = xp.asnumpy(rng.beta(1e-9, 3e-9, COUNT))
    assert p_value(tiny.round().astype(int), stats.bernoulli(0.25)) > SIGNIFICANCE
    angles = xp.asnumpy(rng.vonmises(3.0 + 4 * np.pi, 2.0, COUNT))
    assert abs(angles).max() <= np.pi
    assert p_value(np.angle(np.exp(1j * (angles - 3))), stats.vonmises(2)) > SIGNIFICANCE


def test_vectors_have_their_marginals_and_totals():
    rng = counting_rng(4, "cpu")
    weights = [4, 9, 1, 6, 5]
    for samples, total, marginal in [
        (rng.dirichlet(weights, COUNT), 1, lambda w: stats.beta(w, 25 - w)),
        (rng.multinomial(30, np.divide(weights, 25), COUNT), 30, lambda w: stats.binom(30, w / 25)),
        (
            rng.multivariate_hypergeometric(weights, 8, COUNT),
            8,
            lambda w: stats.hypergeom(25, w, 8),
        ),
    ]:
        samples = xp.asnumpy(samples)
        np.testing.assert_allclose(samples.sum(axis=1), total, rtol=1e-15)
        for column, weight in zip(samples.T, weights, strict=True):
            assert p_value(column, marginal(weight)) > SIGNIFICANCE
    # The last outcome takes what is left, and leading axes broadcast.
    assert rng.multinomial([[2], [3]], [[0.0, 0.1], [1.0, 0.5]]).tolist() == [
        [[0, 2], [2, 0]],
        [[0, 3], [3, 0]],
    ]


@pytest.mark.parametrize("method", ["svd", "cholesky"])
def test_multivariate_normal_has_its_moments_on_every_device(fused, method):
    mean, cov = [1.0, -2.0], [[2.0, -1.2], [-1.2, 1.0]]
    ours, hosts = (
        counting_rng(5, device).multivariate_normal(mean, cov, COUNT, method=method)
        for device in (None, "cpu")
    )
    assert_same(ours, xp.asnumpy(hosts), atol=1e-12)
    np.testing.assert_allclose(xp.asnumpy(ours).mean(axis=0), mean, atol=0.05)
    np.testing.assert_allclose(np.cov(xp.asnumpy(ours).T), cov, atol=0.08)


def test_multivariate_normal_takes_singular_covariance_and_reports_invalid():
    rng = counting_rng(0, "cpu")
    samples = xp.asnumpy(rng.multivariate_normal([0, 0], [[1, 1], [1, 1]], 9))
    np.testing.assert_allclose(samples[:, 0], samples[:, 1], atol=1e-6)
    for cov in ([[1, 2], [2, 1]], [[1, 0.5], [0, 1]]):
        with pytest.warns(RuntimeWarning, match="positive-semidefinite"):
            rng.multivariate_normal([0, 0], cov)
        with pytest.raises(ValueError, match="positive-semidefinite"):
            rng.multivariate_normal([0, 0], cov, check_valid="raise")


def test_every_order_is_as_likely():
    rows = counting_rng(6, "cpu").permuted(np.tile([0, 1, 2, 3], (COUNT, 1)), axis=1)
    orders, counts = np.unique(xp.asnumpy(rows), axis=0, return_counts=True)
    assert orders.tolist() == [list(order) for order in itertools.permutations(range(4))]
    assert stats.chisquare(counts).pvalue > SIGNIFICANCE


def test_choice_follows_its_chances():
    rng, p = counting_rng(7, "cpu"), np.array([0.1, 0.0, 0.6, 0.3])
    picks = xp.asnumpy(rng.choice(4, COUNT, p=p))
    assert p_value(picks, stats.rv_discrete(values=(range(4), p))) > SIGNIFICANCE
    pairs = np.array([rng.choice(4, 2, False, p).tolist() for _ in range(1500)])
    found, counts = np.unique(pairs, axis=0, return_counts=True)
    assert found.tolist() == [list(pair) for pair in itertools.permutations([0, 2, 3], 2)]
    expected = [1500 * p[first] * p[second] / (1 - p[first]) for first, second in found]
    assert stats.chisquare(counts, expected).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("choices", [3000, 50_000, 10**15])
def test_choice_without_replacement_is_distinct_and_unordered(choices):
    picks = xp.asnumpy(counting_rng(8, "cpu").choice(choices, 3000, replace=False))
    assert len(set(picks)) == 3000
    assert p_value(picks[:1000] / choices, stats.uniform()) > SIGNIFICANCE
