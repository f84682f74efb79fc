"""Limits, dtypes, placement and errors of the special functions, against SciPy and PyTorch."""

import itertools
import math
import pickle

import numpy as np
import pytest
import scipy.special

import grilly
import grilly.array as xp
from grilly.array import special
from support import FLOATS, HALVES, assert_same, counting, on_device, run_python, running_in, sample

FINITE = [-3, -2.5, -1, 0, 0.25, 0.5, 1, 2, 7]
EDGES = [-math.inf, *FINITE, math.inf, math.nan]
AS_SCIPY_EVERYWHERE = """erf erfc erfcx erfinv erfcinv ndtr log_ndtr ndtri expit log_expit logit
    rgamma gammaln gammasgn loggamma digamma i0e i1e k0 k0e k1 k1e j0 j1 y0 y1 exp1 expi entr exprel
    cosm1 xlogy xlog1py rel_entr huber boxcox boxcox1p inv_boxcox inv_boxcox1p gammainc gammaincc
    gammaincinv gammainccinv betainc betaincc chdtr chdtrc chdtri stdtr gdtr gdtrc kl_div gamma"""
AS_SCIPY_IF_FINITE = "betaln binom poch pseudo_huber betaincinv fdtr fdtrc fdtri pdtr pdtrc"


def grid(values, count):
    return np.array(list(itertools.product(values, repeat=count)), float).T.copy()


@pytest.mark.parametrize("name", [*AS_SCIPY_EVERYWHERE.split(), *AS_SCIPY_IF_FINITE.split()])
def test_limits_and_bad_arguments_give_what_scipy_gives(name, fused):
    theirs = getattr(scipy.special, name)
    arguments = grid(EDGES if name in AS_SCIPY_EVERYWHERE.split() else FINITE, theirs.nin)
    actual = getattr(special, name)(*map(xp.asarray, arguments))
    assert_same(actual, theirs(*arguments), rtol=1e-13, atol=1e-15)


def test_limits_that_scipy_misses(mode):
    assert special.stdtrit(3.0, xp.asarray([0.0, 1.0])).tolist() == [-math.inf, math.inf]
    assert special.i0(xp.asarray([-math.inf, math.inf])).tolist() == [math.inf, math.inf]
    assert special.i1(xp.asarray([-math.inf, math.inf])).tolist() == [-math.inf, math.inf]


@pytest.mark.parametrize(
    ("dtype", "huge"), [("float32", 1e30), ("float64", 1e30), ("float64", 1e300)]
)
def test_huge_parameters_give_the_normal_limit(dtype, huge, fused):
    a, factors = xp.asarray(huge, dtype=dtype), xp.asarray([0.999, 1, 1.001], dtype=dtype)
    expected = np.array([0, 0.5, 1], dtype)
    assert_same(special.gammainc(a, a * factors), expected, rtol=1e-5)
    assert_same(special.betainc(a, a, factors / 2), expected, rtol=1e-5)
    assert_same(special.gammaincinv(a, 0.3), np.asarray(huge, dtype), ulps=8)
    assert_same(special.betaincinv(a, a, 0.3), np.asarray(0.5, dtype), ulps=8)
    assert_same(special.stdtr(a, -3.0), np.asarray(scipy.special.ndtr(-3), dtype), ulps=60)
    assert_same(special.betaincc(2, a, 3 / a), np.asarray(4 * math.exp(-3), dtype), ulps=60)
    assert_same(
        special.gammaincc(1 / a, 1), np.asarray(scipy.special.exp1(1) / huge, dtype), ulps=60
    )


def test_shapes_at_the_top_of_the_range(fused):
    actual = special.betainc(1.5e308, 1.5e308, xp.asarray([0.4, 0.5, 0.6]))
    assert_same(actual, np.array([0, 0.5, 1]), rtol=1e-13)
    ends = xp.asarray([1.5e308, 2.0])
    assert special.betainc(ends, ends[::-1], 0.5).tolist() == [0, 1]
    assert special.gammainc(ends, ends[::-1]).tolist() == [0, 1]


def test_whole_results_are_exact(fused):
    assert special.gamma(xp.arange(1.0, 24)).tolist() == [math.factorial(n) for n in range(23)]
    assert special.binom(50, xp.arange(51.0)).tolist() == [math.comb(50, k) for k in range(51)]
    assert special.poch(xp.asarray([3.0]), 4).tolist() == [360]


def test_hurwitz_zeta_and_polygamma_take_negative_arguments(fused):
    n, x = np.arange(6)[:, None], np.array([-100.25, -3.7, -0.1, 0.3, 12])
    assert_same(
        special.polygamma(xp.asarray(n), xp.asarray(x)), scipy.special.polygamma(n, x), rtol=1e-12
    )
    assert_same(special.zeta(xp.asarray(n), xp.asarray(x)), scipy.special.zeta(n, x), rtol=1e-12)


def test_multigammaln_checks_its_domain(mode):
    a = np.array([[1.6, 3.0], [40.0, 1e6]])
    assert_same(
        special.multigammaln(xp.asarray(a), 4), scipy.special.multigammaln(a, 4), rtol=1e-14
    )
    with pytest.raises(ValueError, match="must exceed"):
        special.multigammaln(xp.asarray(a), 5)
    with pytest.raises(ValueError, match="one integer"):
        special.multigammaln(xp.asarray(a), 1.5)


ACTIVATIONS = {
    "relu": (special.relu, lambda x: np.maximum(x, 0)),
    "leaky_relu": (lambda x: special.leaky_relu(x, 0.2), lambda x: np.maximum(x, 0.2 * x)),
    "gelu": (special.gelu, lambda x: x * scipy.special.ndtr(x)),
    "gelu_tanh": (
        lambda x: special.gelu(x, approximate="tanh"),
        lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    ),
    "silu": (special.silu, lambda x: x / (1 + np.exp(-x))),
    "softplus": (special.softplus, lambda x: np.log1p(np.exp(x))),
    "softsign": (special.softsign, lambda x: x / (1 + abs(x))),
    "mish": (special.mish, lambda x: x * np.tanh(np.log1p(np.exp(x)))),
    "rsqrt": (lambda x: special.rsqrt(abs(x)), lambda x: abs(x) ** -0.5),
}


@pytest.mark.parametrize("dtype", [*HALVES, *FLOATS])
@pytest.mark.parametrize("where", ["cpu", "fused"])
def test_activations_keep_their_dtype(dtype, where):
    x = sample(301, dtype)
    with running_in(where):
        results = [ours(xp.asarray(x)) for ours, _ in ACTIVATIONS.values()]
        for result, (_, formula) in zip(results, ACTIVATIONS.values(), strict=True):
            expected = formula(x.astype(float)).astype(dtype)
            assert_same(result, expected, ulps=1 if dtype in HALVES else 16, atol=1e-15)


def test_activations_have_limits_at_infinity(mode):
    x = xp.asarray([-math.inf, math.inf, math.nan], dtype=xp.float32)
    for name in ("relu", "gelu", "gelu_tanh", "silu", "softplus", "mish"):
        assert_same(abs(ACTIVATIONS[name][0](x)), np.array([0, np.inf, np.nan], "float32"))
    assert_same(special.softsign(x), np.array([-1, 1, np.nan], "float32"))
    assert_same(special.rsqrt(x), np.array([np.nan, 0, np.nan], "float32"))


def test_activation_fuses_with_its_neighbours(fused):
    x = on_device(sample(5000))
    with counting() as counts:
        grilly.evaluate(special.gelu(x * 2) + special.expit(x))
    assert counts["dispatches"] == 1


def test_operands_promote_and_broadcast(mode):
    a, x = np.arange(1, 4)[:, None], np.array([0.5, 2.0], "float32")[::-1]
    assert_same(special.gammainc(xp.asarray(a), x), scipy.special.gammainc(a, x), rtol=1e-14)
    assert_same(
        special.gammainc(2.5, xp.asarray(x)), scipy.special.gammainc(np.float32(2.5), x), ulps=16
    )
    assert_same(special.gammainc(2, 1.0), scipy.special.gammainc(2, 1.0), rtol=1e-14)
    assert special.gammainc(xp.zeros((0, 2), dtype=xp.float16), 1).dtype == xp.float16
    assert_same(special.erf([1, 2]), scipy.special.erf([1, 2]), rtol=1e-15)
    assert_same(special.relu(xp.asarray([-1, 2], dtype=xp.int8)), np.array([0, 2], "int8"))
    with pytest.raises(ValueError, match="broadcast"):
        special.gammainc(xp.ones(2), xp.ones(3))


def test_out_receives_the_result(mode):
    out = xp.zeros((2, 3))
    assert special.gammainc(1, xp.asarray([1.0, 2, 3]), out=out) is out
    assert_same(out, np.tile(-np.expm1([-1.0, -2, -3]), (2, 1)), rtol=1e-14)
    with pytest.raises(TypeError, match="cast"):
        special.erf(out, xp.zeros((2, 3), dtype=xp.int32))


def test_where_and_dtype_act_as_for_a_ufunc(mode):
    x, out = xp.asarray([1.0, 2.0]), xp.full(2, 7.0)
    special.gamma(x + 2, out=out, where=x > 1)
    assert out.tolist() == [7, 6]
    assert_same(special.gammaincc(1, x, dtype="float32"), np.exp(np.float32([-1, -2])), ulps=8)
    with pytest.raises(TypeError, match="cannot compute in int64"):
        special.erf(xp.arange(2), dtype=xp.int64)
    with pytest.raises(TypeError, match="axis"):
        special.erf(x, axis=0)


def test_complex_input_is_computed_or_refused(relaxed):
    z = sample(5000, "complex128")
    assert_same(special.xlogy(xp.asarray(z), xp.asarray(z)), scipy.special.xlogy(z, z), rtol=1e-14)
    with pytest.warns(grilly.FallbackWarning, match="special.loggamma of complex128"):
        assert_same(special.loggamma(xp.asarray(z)), scipy.special.loggamma(z))
    with pytest.raises(TypeError, match="gammainc is not defined"):
        special.gammainc(xp.asarray(z), 1)
    with running_in("fused"), pytest.raises(RuntimeError, match="GRILLY_STRICT"):
        special.erf(xp.asarray(z))


def test_unknown_approximation_is_refused():
    with pytest.raises(ValueError, match="'none' or 'tanh'"):
        special.gelu(1.0, approximate="erf")


def test_functions_pickle_by_name():
    assert pickle.loads(pickle.dumps(special.betainc)) is special.betainc


def test_without_scipy_tiny_work_takes_the_shader():
    run_python(
        """
        import sys, math, pytest
        sys.modules["scipy"] = None
        from grilly.array import special
        assert float(special.gammaincc(1, 2.0)) == pytest.approx(math.exp(-2))
        assert special.ndtri(xp.asarray([0.5])).tolist() == [0]
        x = xp.asarray([0.0, 1.0], device="cpu")
        assert special.erf(x).tolist() == [0, math.erf(1)]
        assert special.gammaln(x).tolist() == [math.inf, 0]
        assert special.gelu(x).tolist() == pytest.approx([0, 0.8413447460685429])
        assert special.i0(x).tolist() == pytest.approx([1, 1.2660658777520084])
        with pytest.raises(ImportError, match="needs SciPy"):
            special.ndtri(x)
        """,
        GRILLY_STRICT=0,
    )


def test_integers_follow_the_default_dtype():
    run_python(
        """
        from grilly.array import special
        n = xp.asarray([1, 2], dtype=xp.int32)
        results = special.gammaincc(n, 2.0), special.ndtr(n), special.logsumexp(n)
        assert all(result.dtype == xp.float32 for result in results)
        assert np.allclose(xp.asnumpy(results[0]), np.exp(-2) * np.array([1, 3]))
        assert np.allclose(xp.asnumpy(results[1]), [0.84134475, 0.97724987])
        assert np.isclose(float(results[2]), np.logaddexp(1, 2))
        """,
        GRILLY_DEFAULT_DTYPE="float32",
    )
