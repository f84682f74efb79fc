import math

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import ALL, COMPLEX, FLOATS, HALVES, REAL, assert_same, check, running_in, sample

EXACT = ["min", "max", "argmin", "argmax", "any", "all", "count_nonzero"]
ROUNDED = ["sum", "prod", "mean", "var", "std"]


def reduction(name, **options):
    return lambda xp, x: getattr(xp, name)(x, **options)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("name", EXACT + ROUNDED)
def test_every_dtype(mode, name, dtype):
    x = sample((5, 23), dtype)
    if name in ("any", "all", "count_nonzero"):
        x[0], x[1, 7], x[2] = 0, 0, 1
    # Wide integers are summed as floats, where a mean can cancel.
    size = float(np.abs(x.astype("float64")).max()) if name in ("sum", "mean") else 0.0
    eps = np.finfo(dtype if dtype in FLOATS else "float64").eps
    tolerances = {"ulps": 16, "atol": 8 * eps * size} if name in ROUNDED else {}
    check(reduction(name, axis=1), x, **tolerances)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("name", [*ROUNDED, "any", "all"])
def test_complex(mode, name, dtype):
    check(reduction(name, axis=0), sample((9, 6), dtype) + 2, ulps=16)


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_accumulate_in_float32(mode, dtype):
    x = np.ones(5000, dtype)
    assert_same(xp.sum(xp.asarray(x)), np.asarray(5000, dtype))
    assert_same(xp.mean(xp.asarray(x) * 100), np.asarray(100, dtype))
    x[4321] = 2
    assert_same(xp.max(xp.asarray(x)), np.asarray(2, dtype))
    assert int(xp.argmax(xp.asarray(x))) == 4321


@pytest.mark.parametrize("keepdims", [False, True])
@pytest.mark.parametrize("axis", [None, 0, 1, -1, (0, 1), (0, 2), (2, 1), (0, 1, 2), ()])
def test_any_axes(mode, axis, keepdims):
    x = sample((7, 12, 9), "int32")
    check(reduction("sum", axis=axis, keepdims=keepdims), x)
    check(reduction("var", axis=axis, keepdims=keepdims), x, ulps=16)


@pytest.mark.parametrize(
    "shape",
    [(1, 1), (3, 4), (127, 5), (129, 33), (2, 511), (2, 513), (3, 16385), (4100, 131), (70001, 3)],
)
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sizes_around_each_plan(mode, shape, axis):
    x = sample(shape, "int32") >> 24
    check(reduction("sum", axis=axis), x)
    check(reduction("argmax", axis=axis), x)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_reversed_transposed_and_broadcast_operands(mode, axis):
    x = sample((40, 52), "int32") >> 28
    for view in (
        lambda xp, x: x[::-1, ::-3],
        lambda xp, x: x.T,
        lambda xp, x: x[1:, 1:],
        lambda xp, x: xp.broadcast_to(x[0], (30, 52)),
        lambda xp, x: (x[:, :1] * x[:1]).T,
    ):
        for name in ("sum", "argmin"):
            check(lambda xp, x, v=view, n=name: getattr(xp, n)(v(xp, x), axis=axis), x)


@pytest.mark.parametrize("name", EXACT + ROUNDED)
def test_zero_dimensional(mode, name):
    check(reduction(name), np.asarray(2.5))


def test_empty(mode):
    x = np.zeros((0, 3), "float32")
    for name in ("sum", "prod", "any", "all"):
        for axis in (None, 0, 1):
            check(reduction(name, axis=axis), x)
    for name in ("max", "argmin"):
        check(reduction(name, axis=1), x)
        with pytest.raises(ValueError, match=f"{name}: cannot reduce an empty axis"):
            getattr(xp, name)(xp.asarray(x), axis=0)
    for function in (xp.mean, xp.var):
        with pytest.warns(RuntimeWarning):
            assert math.isnan(function(xp.asarray(x)))


@pytest.mark.parametrize("size", [4, 100_003])
@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax", "sum"])
def test_first_nan_wins(mode, name, size):
    x = sample(size)
    x[[size // 3, size - 2]] = np.nan
    check(reduction(name), x)


@pytest.mark.parametrize("value", [-np.inf, np.inf, 0.0])
@pytest.mark.parametrize("name", ["min", "max", "argmin", "argmax"])
def test_first_of_equals_wins(mode, name, value):
    check(reduction(name), np.full(70_000, value, "float32"))
    check(reduction(name, axis=0), np.full((700, 5), value, "float32"))


def test_dtype_and_correction(mode):
    x = sample(1000, "int32")
    check(reduction("sum", dtype="int8"), x)
    check(reduction("sum", dtype="float64"), x)
    check(reduction("var", correction=1), x, ulps=16)
    check(reduction("std", ddof=2), x, ulps=16)


def test_variance_survives_a_large_mean(mode):
    check(reduction("var"), sample(10_000, "float64") + 1e9, rtol=1e-9)


def test_sum_of_millions_does_not_drift(mode):
    x = np.full(5_000_001, 0.1, "float32")
    assert float(xp.sum(xp.asarray(x))) == pytest.approx(x.sum(dtype="float64"), rel=1e-6)
    check(reduction("argmin"), sample(3_000_000))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_sums_repeat_bit_for_bit_with_and_without_fusion(axis):
    a, b = sample((301, 203)), sample((203, 301), seed=1)
    results = []
    for mode in ("fused", "fused", "unfused"):
        with running_in(mode):
            total = xp.sum(xp.asarray(a) * xp.asarray(b).T + xp.asarray(a[0]), axis=axis)
            results.append(xp.asnumpy(total).tobytes())
    assert len(set(results)) == 1


@pytest.mark.parametrize("dtype", ALL)
def test_result_dtypes(mode, dtype):
    x = np.zeros((2, 0), dtype)
    assert xp.sum(xp.asarray(x)).dtype == xp.prod(xp.asarray(x)).dtype == np.sum(x).dtype


def test_bad_axes_are_named(mode):
    with pytest.raises(np.exceptions.AxisError, match="sum: axis 2 is out of bounds"):
        xp.sum(xp.ones((2, 2)), axis=2)
    with pytest.raises(ValueError, match="repeated axis"):
        xp.mean(xp.ones((2, 2)), axis=(0, -2))
    with pytest.raises(TypeError):
        xp.max(xp.ones(3), axis=0.5)


@pytest.mark.parametrize("name", ["sum", "argmax"])
def test_a_total_is_read_without_a_copy(fused, name):
    data = sample(300, "int32")
    x = xp.asarray(data)
    grilly.evaluate(x + 1)
    with grilly.profile() as profile:
        assert int(getattr(x, name)()) == getattr(data, name)()
    assert [event.kind for event in profile.events if event.kind != "wait"] == ["kernel"]


def test_totals_that_are_read_late_or_after_a_write(fused):
    x = xp.ones(8, "int32")
    totals = [(x * step).sum(keepdims=True) for step in range(600)]
    totals[-1] += 1
    totals[-2][0] = 5
    assert [total.item() for total in totals] == [*range(0, 8 * 598, 8), 5, 8 * 599 + 1]


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "complex128"])
@pytest.mark.parametrize("shape", [(20_000,), (4000, 20)])
def test_a_stretch_that_overflows_spoils_no_product(mode, dtype, shape):
    check(lambda xp, x: xp.prod(x, axis=0) == 0, np.indices(shape)[0].astype(dtype))
    huge = 2.0 ** (xp.finfo(dtype).maxexp - 2)
    swings = np.resize([1 / huge, huge, huge, 1 / huge], shape[::-1]).T.astype(dtype, order="C")
    check(lambda xp, x: xp.multiply.reduce(x), swings)


def test_products_overflow_and_underflow(mode):
    for factor in (-2, 0.5, np.inf, np.nan):
        check(lambda xp, x: xp.prod(x), np.full(20_001, factor, "float32"))
