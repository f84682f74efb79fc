"""`at`, `reduce`, `accumulate` and `reduceat`."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, check, counting, on_device, running_in, sample


@pytest.fixture(params=["cpu", "fused"])
def mode(request):
    with running_in(request.param):
        yield request.param


def picks(shape, extent, seed=1):
    return np.random.default_rng(seed).integers(-extent, extent, shape)


def whole(shape, dtype="float32", seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    return (np.abs(picks(shape, 8, seed)) + 1).astype(dtype)


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 256, 257, 4500])
@pytest.mark.parametrize("bins", [1, 10, 255, 256, 3000])
def test_repeated_indices_accumulate(count, bins, mode):
    check(lambda xp, *arrays: xp.add.at(*arrays), whole(bins), picks(count, bins), whole(count))


@pytest.mark.parametrize(
    "key",
    [
        picks(300, 5),
        (picks((4, 9), 5), picks(9, 6, 2)),
        (slice(None), picks(40, 6)),
        (picks(40, 5), slice(None, None, -2), picks(40, 4, 2)),
        (..., [0, 0, 3]),
        sample((5, 6), "bool"),
        (2, slice(1, 4)),
        (1, 2, 3),
    ],
    ids=["rows", "pairs", "middle", "apart", "list", "mask", "basic", "element"],
)
def test_at_takes_every_kind_of_key(key, mode):
    a = whole((5, 6, 4))

    def add(xp, a, values):
        xp.add.at(a, key, values)
        xp.add.at(a[::-1], key, 1)

    check(add, a, whole(a[key].shape[-1:], seed=3))


@pytest.mark.parametrize(
    ("name", "target", "values"),
    [
        ("add", "int8", "int64"),
        ("add", "float32", "float64"),
        ("add", "float16", "float16"),
        ("add", "complex128", "float32"),
        ("add", "int32", "float32"),
        ("subtract", "int64", "uint8"),
        ("maximum", "float64", "float64"),
        ("minimum", "int16", "int64"),
        ("logical_xor", "bool", "bool"),
        ("remainder", "float32", "float32"),
    ],
)
def test_at_with_other_functions_and_dtypes(name, target, values, mode):
    given = whole(1200, values) - (1.5 if values == "float32" else 0)
    given = given > 4 if values == "bool" else given
    a = whole(40, target)
    check(lambda xp, *arrays: getattr(xp, name).at(*arrays), a, picks(1200, 40), given)


def test_at_of_a_unary_function_and_with_overlap(mode):
    check(lambda xp, a: xp.negative.at(a, [0, 1, 1, 3, 3, 3]), sample(5))
    check(lambda xp, a: xp.add.at(a, [1, 2, 2, 0], a), whole(4))
    target = np.zeros(3)
    xp.add.at(target, xp.asarray([1, 1]), 2)
    assert target.tolist() == [0, 4, 0]


def test_at_neither_waits_nor_changes_pending_results_and_repeats_exactly(fused):
    indices, values = on_device(picks(70_000, 10)), on_device(sample(70_000))
    totals = [on_device(np.ones(10, "float32")) for _ in range(2)]
    before = totals[0] * 2
    with counting() as counts:
        for total in totals:
            xp.add.at(total, indices, values)
    assert counts["downloads"] == 0
    assert counts["dispatches"] < 40
    assert before.tolist() == [2] * 10
    expected = np.ones(10)
    np.add.at(expected, xp.asnumpy(indices), xp.asnumpy(values))
    assert_same(totals[0], expected.astype("float32"), atol=1e-4)
    assert_same(totals[1], xp.asnumpy(totals[0]))


def test_at_out_of_bounds_writes_nothing_outside(fused):
    guarded = on_device(np.zeros(9, "float32"))
    with pytest.raises(IndexError, match="out of bounds"):
        xp.add.at(guarded[3:6], xp.asarray([0, 3, -4] * 20), 1)
        grilly.synchronize()
    grilly.clear_error(guarded)
    assert guarded.tolist() == [0, 0, 0, 20, 0, 0, 0, 0, 0]


def test_at_is_replayed_with_new_indices(fused):
    @grilly.jit
    def count(totals, indices):
        xp.add.at(totals, indices, 1)

    totals = on_device(np.zeros(3, "float32"))
    for indices in ([0, 0], [2, 2], [1, 2]):
        count(totals, on_device(np.array(indices)))
    assert totals.tolist() == [2, 1, 3]


def test_small_work_mixes_host_and_device(relaxed):
    a = xp.zeros(4)
    xp.add.at(a, [1, 1], 1)
    xp.add.at(a, xp.arange(8000) % 4, 1)
    xp.add.at(a, [1, 1], 1)
    assert a.tolist() == [2000, 2004, 2000, 2000]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("add", "int8"),
        ("bitwise_and", "uint16"),
        ("logical_xor", "int32"),
        ("gcd", "int32"),
        ("fmax", "float32"),
        ("logaddexp", "float32"),
        ("subtract", "float32"),
        ("floor_divide", "int16"),
        ("not_equal", "bool"),
    ],
)
def test_folds_along_an_axis(name, dtype, mode):
    def folds(xp, x):
        ufunc = getattr(xp, name)
        return [
            ufunc.reduce(x),
            ufunc.reduce(x, 1, keepdims=True, initial=7),
            ufunc.accumulate(x, axis=1),
            ufunc.reduceat(x, [0, 550, 3, 3, 40], axis=-1),
        ]

    x = whole((3, 600), dtype) * 6 if dtype != "bool" else sample((3, 600), dtype)
    if name == "fmax":
        x[:, ::3] = np.nan
    check(folds, x.astype(dtype), ulps=16 if name == "logaddexp" else 0)


def test_reduce_takes_where_initial_dtype_and_out(mode):
    def reduce(xp, x, mask, out):
        assert xp.add.reduce(x, axis=1, out=out) is out
        return [
            xp.add.reduce(x, None, where=mask),
            xp.add.reduce(x, (), dtype=xp.int8),
            xp.minimum.reduce(x, axis=(0, 1), where=mask, initial=99),
            xp.subtract.reduce(x, axis=1, where=mask, initial=50),
            xp.maximum.reduce(x[:0], initial=3),
            xp.subtract.reduce(x[:0], initial=3),
            xp.bitwise_and.reduce(xp.zeros((0, 2), dtype="uint8")),
            xp.logical_or.reduce([x > 8, x < 2]),
            xp.divide.reduce(xp.arange(1, 4)),
            xp.add.reduce(x[0, 0]),
            xp.add.reduceat(x, []),
            xp.add.accumulate(x[:, :0]),
        ]

    check(reduce, whole((4, 5)), np.array([True, False, True, True, False]), sample(4, "float64"))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda xp, x: xp.sin.reduce(x)),
        (ValueError, lambda xp, x: xp.sin.outer(x, x)),
        (ValueError, lambda xp, x: xp.divmod.reduce(x)),
        (ValueError, lambda xp, x: xp.subtract.reduce(x, axis=None)),
        (ValueError, lambda xp, x: xp.maximum.reduce(x[:0])),
        (ValueError, lambda xp, x: xp.maximum.reduce(x, where=x > 0)),
        (ValueError, lambda xp, x: xp.add.reduce(x, out=xp.ones(7))),
        (ValueError, lambda xp, x: xp.add.accumulate(x, axis=None)),
        (ValueError, lambda xp, x: xp.power.reduce(xp.asarray([2, -1]))),
        (ValueError, lambda xp, x: xp.add.at(x, [0])),
        (ValueError, lambda xp, x: xp.sin.at(x, [0], 1)),
        (ValueError, lambda xp, x: xp.add.at(x, [0], xp.ones(2))),
        (TypeError, lambda xp, x: xp.add.at([1], [0], 1)),
        (TypeError, lambda xp, x: xp.less.reduce(x)),
        (TypeError, lambda xp, x: xp.add.accumulate(x[0, 0])),
        (TypeError, lambda xp, x: xp.gcd.at(x, [0], 1)),
        (IndexError, lambda xp, x: xp.add.at(x, [2], 1)),
        (IndexError, lambda xp, x: xp.add.reduceat(x, [0, 2])),
        (IndexError, lambda xp, x: xp.add.reduceat(x, [-1])),
        (RuntimeError, lambda xp, x: xp.matmul.reduce(x)),
    ],
)
def test_bad_calls_raise_what_numpy_raises(error, call, mode):
    for namespace in (np, xp):
        with pytest.raises(error):
            call(namespace, namespace.ones((2, 3)))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_a_stretch_that_overflows_spoils_no_run_of_factors(mode, dtype):
    huge = 2.0 ** (xp.finfo(dtype).maxexp - 2)
    swings = np.resize([1 / huge, huge, huge, 1 / huge], 3000).astype(dtype)
    factors = np.stack([swings, np.arange(3000).astype(dtype), np.roll(swings, 2)], axis=1)

    def scatter(xp, x):
        products = xp.ones((2, 3), dtype)
        xp.multiply.at(products, xp.arange(3000) // 2996, x)
        return products

    check(scatter, factors, ulps=1)
    check(lambda xp, x: xp.multiply.reduceat(x[:, ::2], [0, 4, 1004]), factors, ulps=1)
    check(lambda xp, x: xp.multiply.reduce(x[1:, 1], initial=0), factors, ulps=1)
    check(lambda xp, x: xp.nanprod(x[1:, :2], 0, initial=1 / huge)[0], factors, ulps=1)
    check(lambda xp, x: xp.multiply.reduceat(x[:, 1], [0]), factors, ulps=1)


@pytest.mark.parametrize("columns", [1, 3])
def test_runs_of_every_length_and_alignment(fused, columns):
    lengths = np.append(np.random.default_rng(0).integers(1, 50, 300), [16, 32, 5000, 1, 256])
    x = sample((lengths.sum(), columns), "int32")
    check(lambda xp, x, starts: xp.add.reduceat(x, starts), x, lengths.cumsum() - lengths)
