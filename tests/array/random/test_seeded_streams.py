"""A seed gives NumPy's numbers, and leaves NumPy's state behind."""

import random as python_random

import numpy as np
import pytest

import grilly.array as xp
from grilly._ops.random.seeded import fill, twister
from grilly.array import random
from grilly.array.random._seeded.call import LARGE
from support import INTEGERS, assert_same, counting, run_python, running_in

GENERATORS = {
    "PCG64": lambda module, seed: module.default_rng(seed),
    "PCG64DXSM": lambda module, seed: module.Generator(module.PCG64DXSM(seed)),
    "MT19937": lambda module, seed: module.Generator(module.MT19937(seed)),
    "SFC64": lambda module, seed: module.Generator(module.SFC64(seed)),
    "legacy": lambda module, seed: module.RandomState(seed),
    "legacy PCG64": lambda module, seed: module.RandomState(module.PCG64(seed)),
}
# Each is called on `rng`, with `n` for a size and `x` for an array of six rows.
IN_SHADERS = """
    random(n); uniform(-1, 3, n); uniform(x[0, 0] * 1.0, 99, n); standard_normal(n); normal(0, 3, n)
    normal(x, size=(3, *x.shape)); standard_exponential(n); exponential(2, n); rayleigh(2, n)
    lognormal(0, 0.1, n); laplace(0, 2, n); logistic(0, 2, n); gumbel(9, 1, n); standard_cauchy(n)
    triangular(1, 2, 4, n); choice(7, n); choice(x[:, 0], n); choice(3, n, p=[0.2, 0.5, 0.3])
    multivariate_normal([20, 30], [[2, 1], [1, 3]], n)
"""
ON_THE_HOST = """
    beta(1, 2, n); binomial(30, 0.4, n); chisquare(3, n); dirichlet([1, 2], n); f(3, 4, n)
    gamma(x + 1); geometric(0.2, n); hypergeometric(9, 7, 5, n); logseries(0.5, n); pareto(2, n)
    multinomial(9, [0.5, 0.5], n); negative_binomial(3, 0.5, n); noncentral_chisquare(2, 1, n)
    noncentral_f(2, 3, 1, n); poisson(x); power(2, n); standard_gamma(0.5, n); standard_t(3, n)
    vonmises(0, 1, n); wald(1, 2, n); weibull(2, n); zipf(2, n); bytes(5); permutation(9)
    permutation(x); shuffle(x); shuffle(x[:, :0]); choice(x[:, 1], 4, False); choice(1, n)
"""
NEWER_IN_SHADERS = """
    random(n, 'f4'); standard_normal(n, 'f4'); standard_exponential(n, 'f4'); choice(x, n, axis=1)
    standard_exponential(n, method='inv'); standard_exponential(n, 'f4', 'inv')
    random(out=lib.empty((3, 5), order='F')); integers(3, 9, n, 'i2', True)
"""
NEWER_ON_THE_HOST = """
    permuted(x); permuted(x.T); permuted(x, axis=1, out=x); permutation(x, 1); shuffle(x, 1)
    multivariate_hypergeometric([3, 4], 2, n); integers(x + 1); choice(99, 5, False, shuffle=False)
    standard_gamma(2, out=lib.empty(3))
"""
OLDER_IN_SHADERS = "rand(); rand(2, 3); randn(); randn(3, 1); random_sample(n); randint(5, size=n)"
OLDER_ON_THE_HOST = "tomaxint(n); randint(x + 1)"


def listed(*texts):
    lines = "\n".join(texts).replace(";", "\n").splitlines()
    return [line.strip() for line in lines if line.strip()]


def integer_calls(name):
    for dtype in INTEGERS:
        limits = np.iinfo(dtype)
        least, most = int(limits.min), int(limits.max)
        for ends in ((least, most + 1), (least, most // 3), (5, 6), (1, 17), (most - 99, most)):
            yield f"{name}(*{ends}, n, '{dtype}')"
    yield from (f"{name}(0, {end}, n)" for end in (2**32 - 1, 2**32, 2**32 + 1, 2**40))
    yield f"{name}(0, 2, n, bool)"


def calls_of(kind):
    """Those that run in shaders, and the others."""
    if "legacy" in kind:
        common = [*listed(IN_SHADERS, OLDER_IN_SHADERS), *integer_calls("randint")]
        return common, listed(ON_THE_HOST, OLDER_ON_THE_HOST)
    common = [*listed(IN_SHADERS, NEWER_IN_SHADERS), *integer_calls("integers")]
    return common, listed(ON_THE_HOST, NEWER_ON_THE_HOST)


def state_of(rng):
    return rng.get_state(False) if hasattr(rng, "get_state") else rng.bit_generator.state


def assert_in_step(call, ours, numpys, n):
    data = np.arange(18).reshape(6, 3)
    x = xp.asarray(data, copy=True)
    actual = eval(f"rng.{call}", {"rng": ours, "n": n, "x": x, "lib": xp})
    expected = eval(f"rng.{call}", {"rng": numpys, "n": n, "x": data, "lib": np})
    if isinstance(expected, np.ndarray):
        is_exact = call.startswith(("rand(", "random", "uniform", "triangular", "choice"))
        # A sum with the location keeps the error of the larger term.
        atol = 4e-15 if call.startswith("normal(x") else 0
        assert_same(actual, expected, ulps=0 if is_exact else 4, atol=atol)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=4 * 2**-52, abs=0)
    else:
        assert np.array_equal(xp.asnumpy(actual), expected)
    assert_same(x, data)
    np.testing.assert_equal(state_of(ours), state_of(numpys), err_msg=call)


@pytest.mark.parametrize(
    ("where", "kind"),
    [
        *[(where, kind) for where in ("cpu", "relaxed") for kind in ("PCG64", "SFC64", "legacy")],
        ("fused", "PCG64"),
        ("fused", "legacy"),
        *[
            pytest.param("fused", kind, marks=pytest.mark.slow)
            for kind in ("PCG64DXSM", "MT19937", "SFC64", "legacy PCG64")
        ],
    ],
)
def test_mixed_calls_never_part_from_numpy(where, kind):
    chooser, (common, rare) = python_random.Random(kind), calls_of(kind)
    ours, numpys = (GENERATORS[kind](module, 2026) for module in (random, np.random))
    calls = 3 * common + rare
    chooser.shuffle(calls)
    with running_in(where):
        for call in calls:
            n = chooser.choice([None, (), 0, 1, 2, 31, 33, (3, 5), 623, 625, 4099])
            with counting() as counts:
                assert_in_step(call, ours, numpys, n)
            if where == "fused" and kind != "SFC64" and call in common and n != 0:
                assert counts["host_ops"] == 0, call


@pytest.mark.parametrize("kind", ["PCG64", "legacy"])
def test_large_draws_run_in_shaders_and_small_ones_do_not(relaxed, kind):
    ours, numpys = (GENERATORS[kind](module, 1) for module in (random, np.random))
    for call in ("random(n)", "standard_normal(n)", "choice(7, n)"):
        with counting() as small:
            assert_in_step(call, ours, numpys, LARGE - 1)
        with counting() as large:
            assert_in_step(call, ours, numpys, LARGE + 1)
        assert small["dispatches"] == 0 < large["dispatches"]
        assert large["uploaded_bytes"] < LARGE


@pytest.mark.parametrize("kind", ["PCG64", "legacy"])
def test_a_draw_of_many_rounds(fused, monkeypatch, kind):
    monkeypatch.setattr(fill, "_MOST_OF_A_ROUND", 512)
    ours, numpys = (GENERATORS[kind](module, 3) for module in (random, np.random))
    name = "randint" if kind == "legacy" else "integers"
    bounded = [f"{name}(0, 77, n, '{dtype}')" for dtype in ("u1", "i4")]
    for call in ("random(n)", "standard_normal(n)", f"{name}(0, 2, n, bool)", *bounded):
        assert_in_step(call, ours, numpys, 3001)


@pytest.mark.parametrize("lane_bits", [12, twister._LANE_BITS])
def test_the_twister_jumps_to_each_lane(fused, monkeypatch, lane_bits):
    monkeypatch.setattr(twister, "_LANE_BITS", lane_bits)
    assert_in_step("rand(n)", random.RandomState(4), np.random.RandomState(4), 5 << lane_bits - 1)


def test_the_modules_functions_follow_seed(mode):
    for module in (random, np.random):
        module.seed(17)
    assert_same(random.randn(5, 3), np.random.randn(5, 3), ulps=4)
    assert random.rand() == np.random.rand()
    np.testing.assert_equal(random.get_state(), np.random.get_state())
    random.seed()
    assert random.get_state()["bit_generator"] == "Philox4x32-10"


@pytest.mark.slow
def test_a_default_of_float32_rounds_numpys_samples():
    run_python(
        """
        for make in ("default_rng", "RandomState"):
            ours, numpys = (getattr(module.random, make)(0) for module in (xp, np))
            for call in ("random(99)", "normal(9, 1, 99)", "gamma(2, 1, 9)", "choice(7, 99)"):
                grilly.reset_stats()
                actual, expected = eval(f"ours.{call}, numpys.{call}")
                assert actual.dtype in (np.float32, np.int64)
                np.testing.assert_allclose(xp.asnumpy(actual), expected, rtol=2e-7)
                assert grilly.stats()["host_ops"] == call.startswith("gamma")
        """,
        GRILLY_DEFAULT_DTYPE="float32",
        GRILLY_STRICT=1,
    )
