import numpy as np
import pytest

import grilly.array as xp
from support import HALVES, STANDARD, assert_same, check, counting, on_device, sample


def small_integers(shape, dtype):
    """Their sums are exact in any order."""
    values = sample(shape, "int8") % 7 - 3
    return (values * (1 + 2j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((size,), None) for size in (1, 3, 16, 17, 2047, 2048, 2049, 16384, 16385, 100_003)]
    + [((300, 5), 1), ((70, 64), -1), ((9, 1000), 1), ((3, 20_001), 1), ((512, 16_388), 1)]
    + [((16, 3), 0), ((17, 3), 0), ((5000, 2), 0), ((64, 20), 0), ((65, 20), 0), ((2100, 131), 0)]
    + [((3, 70, 33), 1), ((40_000, 20, 5), 1), ((1, 5), 0), ((5, 1), 0), ((5, 1), 1)]
    + [((), None), ((0,), 0), ((3, 0), 1), ((3, 0), 0)],
)
@pytest.mark.parametrize("initial", [False, True])
def test_sums_around_tiles_and_parts(mode, shape, axis, initial):
    x = small_integers(shape, "float32")
    check(lambda xp, x: xp.cumulative_sum(x, axis=axis, include_initial=initial), np.asarray(x))


@pytest.mark.parametrize("dtype", STANDARD)
def test_every_dtype(mode, dtype):
    x = small_integers(20_000, dtype) if np.dtype(dtype).kind in "fc" else sample(20_000, dtype)
    check(lambda xp, x: xp.cumulative_sum(x), x)


@pytest.mark.parametrize("dtype", ["int64", "float32", "complex128"])
@pytest.mark.parametrize(("shape", "axis"), [((20_000,), 0), ((200, 20), 0)])
def test_products(mode, dtype, shape, axis):
    x = sample(shape, dtype)
    x = x | 1 if dtype == "int64" else 1 + x / 100
    check(lambda xp, x: xp.cumulative_prod(x, axis=axis, include_initial=True), x, ulps=500)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(20_000,), (1000, 20)])
def test_a_stretch_that_overflows_spoils_no_product(mode, dtype, shape):
    def products(xp, x):
        return xp.cumulative_prod(x, axis=0)

    check(products, np.indices(shape)[0].astype(dtype))
    huge = 2.0 ** (np.finfo(dtype).maxexp - 2)
    swings = np.resize([1 / huge, huge, huge, 1 / huge, 1], shape[::-1]).T.astype(dtype)
    check(products, swings)


# Across quads, groups, tiles, parts, and parts of the parts' totals.
SHAPES = [((30, 100), 1), ((3, 5000), 1), ((300_001,), 0), ((20_000, 3), 0), ((3000, 21), 0)]


def with_gaps(values, neutral=0):
    """Half the elements become neutral: some singly, some in long stretches."""
    stretches = np.resize(np.repeat(sample(97, "bool"), 1111), values.shape[::-1]).T
    return np.where(
        sample(values.shape, "bool", 1) & (sample(values.shape) > 0) | stretches, neutral, values
    )


def steps_of(running, axis):
    return np.diff(xp.asnumpy(running).astype("complex128"), axis=axis)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64", "complex64"])
@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_a_sum_never_moves_against_its_term(fused, dtype, shape, axis):
    sizes = np.exp(6 * sample(shape, "float64", 2))
    for signs in (1, -1, np.sign(sample(shape, seed=3) + 0.1)):
        x = with_gaps(signs * sizes * (1 - 2j if dtype == "complex64" else 1)).astype(dtype)
        sums = xp.cumulative_sum(xp.asarray(x), axis=axis, include_initial=True)
        for part in (np.real, np.imag):
            moves, terms = np.sign(part(steps_of(sums, axis))), part(x.astype("complex128"))
            assert np.all((moves == 0) | (moves == np.sign(terms)))


@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_a_product_never_moves_against_its_factor(fused, shape, axis):
    x = with_gaps(1 + sample(shape) * np.exp(3 * sample(shape, seed=2) - 17), 1)
    products = xp.cumulative_prod(xp.asarray(x), axis=axis, include_initial=True)
    moves = np.sign(steps_of(products, axis).real)
    assert np.all((moves == 0) | (moves == np.sign(x - 1)))
    assert_same(products.take(-1, axis), x.prod(axis, "float64").astype(x.dtype), rtol=1e-3)


def test_a_sum_that_starts_subnormal_never_goes_down(fused):
    x = np.array([1e-310, 0, 1e-310, 1.0])
    assert np.all(steps_of(xp.cumulative_sum(xp.asarray(x)), 0).real >= 0)


def test_products_overflow_and_underflow(mode):
    for factor in (-2, 0.5):
        x = np.full(20_000, factor, "float32")
        check(lambda xp, x: xp.cumulative_prod(x), x, atol=np.finfo("float32").smallest_normal)


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_accumulate_in_float32(mode, dtype):
    expected = np.arange(1, 20_001, dtype="float32").astype(dtype)
    assert_same(xp.cumulative_sum(xp.asarray(np.ones(20_000, dtype))), expected)


@pytest.mark.parametrize("dtype", ["int8", "bool", "float32"])
def test_dtype_argument(mode, dtype):
    check(lambda xp, x: xp.cumulative_sum(x, dtype=dtype), sample(20_000, "int8"))


def test_strided_and_pending_operands(mode):
    x = small_integers((60, 70), "float32")
    check(lambda xp, x: xp.cumulative_sum(x.T[::-1] * 2, axis=1), x)
    check(lambda xp, x: xp.cumulative_sum(xp.broadcast_to(x[0, 1:], (99, 69)), axis=0), x)


@pytest.mark.parametrize("extent", [5, 7, 16])
def test_short_sums_round_as_numpys_along_either_axis(mode, extent):
    x = sample((300, extent))
    check(lambda xp, x: xp.cumulative_sum(x, axis=1), x)
    check(lambda xp, x: xp.cumulative_sum(x, axis=0), x.T)


def test_special_values(mode):
    check(lambda xp, x: xp.cumulative_sum(x), np.full(20_000, -0.0, "float32"))
    x = np.ones(20_000, "float32")
    x[[5000, 17_000]] = np.inf, -np.inf
    check(lambda xp, x: xp.cumulative_sum(x), x)
    check(lambda xp, x: xp.cumulative_prod(x), np.array([np.inf + 1j], "complex64"))


@pytest.mark.parametrize("shape", [(2**21,), (2**19, 2)])
def test_error_does_not_grow_with_the_length(fused, shape):
    x = np.full(shape, 0.1, "float32")
    sums = xp.cumulative_sum(xp.asarray(x), axis=0)
    np.testing.assert_allclose(xp.asnumpy(sums), np.cumsum(x, 0, "float64"), rtol=2e-6)


def test_launch_counts(fused):
    for shape, launches in [((1000, 100), 1), ((2**20,), 3)]:
        x = on_device(sample(shape))
        with counting() as counts:
            xp.cumulative_sum(x, axis=-1)
        assert (counts["dispatches"], counts["downloads"]) == (launches, 0)


def test_bad_arguments(mode):
    x = xp.ones((2, 2), dtype="complex64")
    with pytest.raises(ValueError, match="needs an axis"):
        xp.cumulative_sum(x)
    with pytest.raises(np.exceptions.AxisError):
        xp.cumulative_prod(x, axis=2)
    with pytest.raises(TypeError, match="imaginary"):
        xp.cumulative_sum(x, axis=0, dtype="float32")


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_every_running_sum_is_level_over_zeros(mode, dtype):
    x = with_gaps(abs(sample(40_000, dtype)))
    for sums in (xp.add.accumulate(xp.asarray(x)), xp.nancumsum(xp.where(x == 0, np.nan, x))):
        steps = steps_of(sums, 0).real
        assert np.all(steps >= 0)
        assert np.all(steps[x[1:] == 0] == 0)


def test_weighted_quantile_skips_zero_weights(mode):
    weights = np.random.default_rng(2).random(20_000) * (np.arange(20_000) < 9000)
    last = xp.quantile(xp.arange(20_000.0), 1.0, weights=xp.asarray(weights), method="inverted_cdf")
    assert last == 8999
