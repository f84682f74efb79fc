"""Statistics, histograms, sets, calculus and polynomials against NumPy."""

# ruff: noqa: E501

import warnings

import numpy as np
import pytest

import grilly.array as xp
from support import assert_same, check, counting, on_device, running_in, sample

X = sample((6, 7, 5), "float64")
V = sample(301, "float64", seed=1)
W = np.abs(sample(301, "float64", seed=2))
Z = sample(9, "complex128")
K = sample((12, 9), "uint8").astype("int64") % 5
HOLES = np.where(sample(X.shape, "bool", seed=3), np.nan, X)
HOLES[0, :, 0] = np.nan
ODD = np.array([0.0, -0.0, 1.5, -2.5, np.inf, -np.inf, np.nan, 1e-9])
TIMES = np.cumsum(W[:7] + 0.1)
METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
closest_observation interpolated_inverted_cdf hazen weibull median_unbiased normal_unbiased""".split()  # noqa: SIM905

CASES = [
    *(f"np.quantile(X, [0, 0.2, 0.25, 0.5, 0.7, 1], axis=(0, 2), method='{m}')" for m in METHODS),
    *(f"np.histogram(V, '{rule}')" for rule in ("fd", "scott", "rice", "sturges", "sqrt", "doane")),
    *(
        f"np.{f}(HOLES, axis=1)"
        for f in ("nansum", "nanprod", "nanmax", "nanmin", "nanmean", "nanmedian")
    ),
    *(f"np.{f}(HOLES, 1)" for f in ("nancumsum", "nancumprod", "nanvar", "median")),
    *(
        f"np.{f}(K)"
        for f in ("nanmean", "nanstd", "nanmax", "median", "ptp", "average", "unique", "cov")
    ),
    *(
        f"np.{f}(ODD)"
        for f in ("sinc", "isposinf", "isneginf", "nan_to_num", "angle", "isreal", "unique")
    ),
    *(f"np.{f}({n})" for f in ("bartlett", "blackman", "hamming", "hanning") for n in (0, 1, 8)),
    *(
        f"np.{f}({pair}, '{mode}')"
        for f in ("convolve", "correlate")
        for mode in ("full", "same", "valid")
        for pair in ("V, W[:4]", "Z[:4], Z", "K[0], K[1, :3]", "V[:4], W[:4]")
    ),
    *(f"np.{f}(K[0], K[1, :4] + 2)" for f in ("union1d", "intersect1d", "setdiff1d", "setxor1d")),
    *(f"np.{f}(V[:5], W[:3])" for f in ("polyadd", "polysub", "polymul", "polydiv")),
    "np.gradient(ODD, np.arange(8) * 2), np.poly(ODD[2:5]), np.poly(K[0].astype('float16') * 50 + 1)",
    "np.quantile(K, 1), np.quantile(ODD[:6], [0, 1]), np.quantile(K > 1, 0)",
    "np.interp([0.5, 2.5, 9], [0, 1, 2, 3], np.asarray([1, 2j, 3, np.inf]), right=1j).imag",
    "np.histogram(V, 'stone', (-20, 20)), np.roll(V, len(V) / 2)",
    "np.kaiser(9, 5.0), np.i0(V), np.angle(Z, deg=True), np.iscomplex(Z), np.real_if_close(V + 1e-20j)",
    "np.nan_to_num(ODD.astype('float32'), False, 7, 8), np.nan_to_num(ODD + 0j)",
    "np.isclose(ODD[:, None], ODD, equal_nan=True), np.isclose(K, 2), np.isclose(V, V + 1e-3, atol=W / 1000)",
    "np.nanstd(HOLES, 2, ddof=1, keepdims=True), np.nanargmax(HOLES.reshape(6, -1), 1), np.nanargmin(HOLES)",
    "np.nanmax(HOLES, 1, initial=0.5, where=X < 1), np.nanmean(HOLES, where=X > 0)",
    "np.median(X), np.median(X, (0, 1), keepdims=True), np.median(X.astype('float32'), -1), np.median(ODD[2:5])",
    "np.percentile(K, 30), np.percentile(K, [[10], [90]], 1, keepdims=True), np.percentile(K, 30, method='lower')",
    "np.quantile(HOLES, 0.3, 0), np.nanquantile(HOLES, [0.3, 1], 1), np.nanpercentile(HOLES, 45)",
    "np.quantile(V, np.asarray([0, 0.3, 1]), weights=W * (V > -1), method='inverted_cdf')",
    "np.average(X, 1, W[:7], True), np.average(X, (2, 0), W[:30].reshape(5, 6)), np.average(K, 0, returned=True)",
    "np.cov(X[0], X[1], rowvar=False), np.cov(V), np.cov(Z, Z[::-1], bias=True), np.corrcoef(X[0])",
    "np.cov(X[0], fweights=K[0, :5] + 1, aweights=W[:5]), np.corrcoef(V, W), np.corrcoef(Z, Z * Z)",
    "np.bincount(K.ravel(), minlength=9), np.bincount(K[0], W[:9]), np.bincount(K[0, :0])",
    "np.digitize(V, [-1, 0, 1]), np.digitize(K, [3, 2, 1], right=True), np.digitize(ODD, [0])",
    "np.histogram(V), np.histogram(K, 4), np.histogram(V.astype('float32'), 7, (-1, 1)), np.histogram(V[:0])",
    "np.histogram(V, [-1, 0, 0.3, 2], weights=W), np.histogram(V, 5, density=True), np.histogram(K, weights=K)",
    "np.histogram(ODD, 3, (0, 1.5)), np.histogram(V * 0), np.histogram_bin_edges(V[:20], 'stone')",
    "np.histogram2d(V, W, (3, 4)), np.histogram2d(V, W, [-1, 0, 1], density=True, weights=W)",
    "np.histogramdd(X[:, :, :3].reshape(-1, 3), [2, [-1, 0, 2], 3]), np.histogramdd([V, W], 2)",
    "np.partition(V, [3, -1])[[3, -1]], V[np.argpartition(V, 9)[9]], np.lexsort(K), np.lexsort((K, K % 2), 0)",
    "np.sort_complex(Z), np.sort_complex(K[0].astype('int8')), np.sort_complex(V)",
    "np.unique(K, True, True, True), np.unique(HOLES, return_counts=True), np.unique(K[:0], True, True, True)",
    "np.unique(K[:, :2] % 2, True, True, True, axis=0), np.unique(K[:2] % 2, axis=1)",
    "np.unique(HOLES[0], equal_nan=False), np.intersect1d(K[:2], K[3] + 1, return_indices=True)",
    "np.ediff1d(K, 9, [7, 8]), np.gradient(X), np.gradient(K, 0.5, axis=1, edge_order=2)",
    "np.gradient(X, TIMES, axis=1), np.gradient(X[0], TIMES, 2.0, edge_order=2), np.gradient(V[:2], TIMES[:2])",
    "np.trapezoid(X), np.trapezoid(X, TIMES, axis=1), np.trapezoid(K, dx=2, axis=0), np.trapezoid(X, X * X)",
    "np.unwrap(X * 4, axis=1), np.unwrap(K, period=4), np.unwrap(V * 3, 4.0)",
    "np.interp(X * 3, TIMES, V[:7]), np.interp(TIMES, TIMES, Z[:7]), np.interp(ODD, [0, 1], [5, 6], -1, -2)",
    "np.interp(V * 9, TIMES, V[:7], period=3), np.interp(0.5, [1], [2]), np.interp([0.5], [0, 1], [np.inf, 1])",
    "np.polyval(V[:6], X), np.polyval([1, 2], K), np.polyder(V[:6], 2), np.polyint(K[0], 2, [3, 4])",
    "np.poly(V[:4]), np.poly([1j, -1j]), np.poly(X[0, :3, :3]), np.sort(np.roots([0, 1, -3, 2, 0])).real",
    "np.polyfit(V, W, 3), np.polyfit(TIMES, X[0], 2, w=W[:7], cov=True), np.polyfit(V, W, 1, full=True)[:2]",
]
DATA = {"X": X, "V": V, "W": W, "Z": Z, "K": K, "HOLES": HOLES, "ODD": ODD, "TIMES": TIMES}


@pytest.mark.parametrize("where", ["cpu", "fused"])
@pytest.mark.parametrize("case", CASES)
def test_matches_numpy(case, where):
    def run(namespace, *arrays):
        may_warn = namespace is np or (where == "cpu" and "HOLES" in case)
        with warnings.catch_warnings(action="ignore" if may_warn else "error"):
            return eval(case, {"np": namespace, **dict(zip(DATA, arrays, strict=True))})

    with running_in(where):
        check(run, *DATA.values(), rtol=1e-11, atol=1e-13)


def test_whole_array_comparisons(mode):
    x = xp.asarray(ODD)
    assert xp.allclose(x, ODD * (1 + 1e-7), equal_nan=True) is True
    assert not xp.allclose(x, x)
    assert xp.array_equal(x, ODD, equal_nan=True) and not xp.array_equal(x, x)
    assert not xp.array_equal(x[:2], [[0, 0]]) and xp.array_equiv(x[:2], [[0, 0]])
    assert not xp.array_equiv(x[:2], [0, 0, 0]) and not xp.array_equal(x, None)


def test_large_data_stays_on_the_device(fused):
    data = sample(50_000)
    x = on_device(data)
    with counting() as counts:
        results = xp.histogram(x, 10)[0], xp.median(x), xp.quantile(x, 0.5), xp.nanmax(x)
        xp.convolve(x, x[:9]), xp.interp(x, x[:1], x[:1]), xp.gradient(x), xp.cov(x, x)
    assert counts["downloaded_bytes"] < 100
    expected = np.histogram(data, 10)[0], np.median(data), np.quantile(data, 0.5), np.nanmax(data)
    assert_same(results, expected, ulps=1)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        ("xp.quantile([1], 1.5)", ValueError, "range"),
        ("xp.percentile([1], xp.asarray([-1]))", ValueError, "range"),
        ("xp.quantile([1], 0.5, method='best')", ValueError, "method"),
        ("xp.quantile([1], 0.5, weights=[1])", ValueError, "inverted_cdf"),
        ("xp.nanargmax([np.nan])", ValueError, "All-NaN"),
        ("xp.average([1, 2], weights=[1, -1])", ZeroDivisionError, "zero"),
        ("xp.cov([1, 2], fweights=[1, 0.5])", TypeError, "integers"),
        ("xp.bincount([1, -1])", ValueError, "negative"),
        ("xp.bincount([1.0])", TypeError, "integers"),
        ("xp.histogram([np.nan])", ValueError, "not finite"),
        ("xp.histogram([1], [2, 1])", ValueError, "monotonically"),
        ("xp.histogram([1], 0)", ValueError, "positive"),
        ("xp.digitize([1], [1, 3, 2])", ValueError, "monotonically"),
        ("xp.partition([1, 2], 2)", ValueError, "out of bounds"),
        ("xp.gradient([1])", ValueError, "too short"),
        ("xp.convolve([], [1])", ValueError, "empty"),
        ("xp.interp(0, [1, 2], [1])", ValueError, "length"),
        ("xp.polyfit([1, 2], [1], 1)", TypeError, "row of y"),
    ],
)
def test_bad_input_is_refused(fused, call, error, words):
    with pytest.raises(error, match=words):
        eval(call)


def test_dtypes_that_cannot_hold_the_result_are_refused(fused):
    with pytest.raises(OverflowError, match="signed"):
        xp.unwrap(xp.asarray([3, 1, 9], dtype="uint8"), period=4)
    for function in (xp.nanmean, xp.nanvar):
        with pytest.raises(TypeError, match="out must be"):
            function(xp.asarray(HOLES[0]), 0, out=xp.empty(5, dtype=int))
