"""The shorter ways that large operations take on `cpu`: the same answers, and no extra memory."""

import tracemalloc

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.elementwise import on_host
from grilly._ops.sorting import on_host as sorting
from support import ALL, assert_same, check, running_in, sample

LARGE = 40 * on_host.BLOCK_ELEMENTS


@pytest.fixture(autouse=True)
def on_cpu():
    with running_in("cpu"):
        yield


def awkward(shape, dtype, seed=0):
    """Values with repeats, and among floats both zeros, infinities and NaNs of both signs."""
    generator, data = np.random.default_rng(seed), sample(shape, dtype, seed)
    flat = data.reshape(-1)
    flat[generator.integers(flat.size, size=flat.size // 4)] = flat[0]
    if data.dtype.kind not in "biu":
        special = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan] * 5
        flat[generator.integers(flat.size, size=len(special))] = special
    return data


def shifted(a, b):
    a[1:] = a[:-1]
    a[::-1] += a
    return a


def into_every_other(a, b):
    xp.maximum(b[:, ::2], b[:, 1::2], out=a[:, ::2])
    return a


OPERATIONS = {
    "mixed": lambda a, b: a + b.real.astype(xp.int16),
    "comparison": lambda a, b: a < b.real.astype(xp.uint64),
    "logical": lambda a, b: xp.logical_and(a, b),
    "cast": lambda a, b: a.real.astype(xp.float16),
    "crossed": lambda a, b: a.T * b.T[0] + b.reshape(b.shape[::-1]),
    "where": lambda a, b: xp.where(a == b[0], a, b),
    "where-scalar": lambda a, b: xp.where(a == b[0], 1, b),
    "power": lambda a, b: a**0.5,
    "overlap": shifted,
    "out": lambda a, b: xp.multiply(a, b, out=a),
    "out-scalar": lambda a, b: xp.multiply(b, True, out=a) + xp.add(a, 1.5, out=a + 0.5),
    "out-overlap": lambda a, b: xp.add(a[:-1], b[1:], out=a[1:]),
    "out-strided": into_every_other,
    "clip": lambda a, b: xp.clip(a, 0.25, 1),
    "var": lambda a, b: xp.var(b, axis=0),
    "count": lambda a, b: xp.count_nonzero(a),
    "zeros": lambda a, b: xp.zeros(a.shape, a.dtype),
    "unique": lambda a, b: tuple(xp.unique_counts(a)),
    "sort": lambda a, b: (xp.sort(a, 0), xp.sort(a, descending=True)),
    "argsort": lambda a, b: (xp.argsort(a, 0), xp.argsort(a, descending=True)),
}


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")
def test_short_ways_give_the_same_bits(name, monkeypatch):
    def answer(dtype, threshold):
        monkeypatch.setattr(on_host, "BLOCK_ELEMENTS", threshold)
        monkeypatch.setattr(sorting, "SHORTEST_AXIS", threshold)
        a, b = (xp.asarray(awkward((22, 46), dtype, seed)) for seed in (0, 1))
        return OPERATIONS[name](a, b)

    for dtype in ALL:
        # A complex product's last bit depends on whether NumPy's vector loop computed it.
        ulps = 8 if "complex" in dtype and name in ("crossed", "out", "var") else 0
        expected = answer(dtype, 1 << 30)
        expected = [*map(xp.asnumpy, expected)] if type(expected) is tuple else xp.asnumpy(expected)
        assert_same(answer(dtype, 20), expected, ulps=ulps)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("repeats", [1, LARGE // 8])
@pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")
def test_uniform_exponents_keep_the_special_cases(dtype, repeats):
    def tiled(*values):
        return np.tile(np.array(values, dtype), repeats)

    inf, nan = np.inf, np.nan
    x = xp.asarray(tiled(4, 0.25, 0.0, -0.0, inf, -inf, nan, -4))
    assert_same(xp.pow(x, 0.5), tiled(2, 0.5, 0.0, 0.0, inf, inf, nan, nan))
    assert_same(xp.pow(x, -1), tiled(0.25, 4, inf, -inf, 0.0, -0.0, nan, -0.25))
    assert_same(xp.sign(x), tiled(1, 1, 0.0, 0.0, 1, -1, nan, -1))


def test_sort_keeps_the_order_and_the_bits_of_zeros_and_nans():
    data = awkward(5000, "float32")
    data.view(np.uint32)[[7, 9]] = 0x7FC00123, 0xFFC00456
    assert xp.asnumpy(xp.sort(data)).tobytes() == np.sort(data, stable=True).tobytes()


@pytest.mark.parametrize("dtype", ["int64", "uint64", "float64"])
def test_argsort_tells_keys_apart_by_their_last_bit(dtype):
    keys = (2**62 + np.random.default_rng(0).integers(300, size=(2, 3000))).view(dtype)
    check(lambda xp, x: xp.argsort(x, stable=True), keys)


def test_composed_functions_agree_with_numpy():
    x, count = sample((301, 207), "float32"), 50_000
    check(lambda xp, x: xp.linalg.norm(x.T), x, rtol=1e-6)
    check(lambda xp, x: xp.linalg.norm(x * (1 + 2j), keepdims=True), x, rtol=1e-6)
    assert float(xp.linalg.norm(x * 2.0**100)) == pytest.approx(np.linalg.norm(x) * 2.0**100)
    check(lambda xp, x: xp.einsum("ij,ij->j", x, x), x, rtol=1e-5)
    check(lambda xp, x: xp.einsum("ij,ij", x, x), x, rtol=1e-5)
    check(lambda xp, x: xp.histogram(x, 9, (-1, 1)), awkward(count, "float32"))
    check(lambda xp: (xp.arange(count), xp.arange(5, count), xp.arange(0.0, -count, -0.7)))
    check(lambda xp: (xp.linspace(1, 3, count), xp.linspace(0, 99, count, False, dtype=xp.int8)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("dtype", ["int16", "uint64", "float32", "float64"])
@pytest.mark.parametrize("length", [40_000, 40_001])
def test_selection_and_equal_bins_agree_with_numpy(dtype, length):
    x = sample((3, length), dtype)
    check(lambda xp, x: xp.histogram(x, 64), x)
    check(lambda xp, x: xp.histogram(x, 7, (0, 3), density=True), x, rtol=1e-6)
    check(lambda xp, x: xp.histogram(x, [0, 1, 3], (5, 6)), x)
    if x.dtype.kind == "f":
        x[1, ::3], x[2] = np.nan, np.nan
    for skip in ("", "nan"):
        check(lambda xp, x, name=f"{skip}median": getattr(xp, name)(x, 1), x)
        for q in (0.3, [0, 0.25, 1], np.linspace(0, 1, 20)):
            ours, theirs = (getattr(module, f"{skip}quantile") for module in (xp, np))
            assert_same(ours(xp.asarray(x), q, 1), theirs(x, q, 1), rtol=1e-6)


def test_random_numbers_do_not_depend_on_the_blocks(monkeypatch):
    expected = xp.asnumpy(xp.random.Generator(xp.random.Philox(0)).gamma(2.0, size=300))
    monkeypatch.setattr(on_host, "BLOCK_ELEMENTS", 64)
    assert_same(xp.random.Generator(xp.random.Philox(0)).gamma(2.0, size=300), expected)


def test_out_is_still_checked():
    x = xp.ones(LARGE, xp.int8)
    with pytest.raises(ValueError, match="read-only"):
        xp.add(x, x, out=xp.broadcast_to(x, x.shape))
    with pytest.raises(ValueError, match="negative"):
        xp.power(x, -x, out=x)
    with pytest.raises(OverflowError):
        xp.add(x, 1000, out=x)
    assert xp.all(x == 1)


@pytest.mark.parametrize(
    ("function", "arrays"),
    [
        (lambda x: x.astype(xp.int32), 1),
        (lambda x: x + x.view(xp.int32), 2),
        (lambda x: xp.sign(x), 1),
        (lambda x: xp.add(x, x, out=x), 0),
        (lambda x: xp.clip(x, 0, 1), 1),
        (xp.argmax, 0),
        (xp.std, 1),
        (lambda x: xp.var(x.reshape(1024, -1), axis=0), 1),
        (xp.linalg.norm, 0),
        (lambda x: xp.einsum("i,i", x, x), 0),
        (lambda x: xp.arange(x.size), 2),
        (lambda x: xp.linspace(0, 1, x.size), 2),
    ],
)
def test_memory_is_what_numpy_takes(function, arrays):
    x = xp.ones(LARGE, xp.float32)
    function(x)
    grilly.empty_cache()
    tracemalloc.start()
    try:
        function(x)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert arrays <= peak / x.nbytes < arrays + 0.5
