"""The generator's stream, arguments and errors, and the legacy functions."""

import functools
import importlib
import inspect
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.random.philox import philox
from grilly._ops.random.sampler import sampler
from grilly.array import random
from grilly.array.random import default_rng
from random_cases import counting_rng
from support import INTEGERS, assert_same, counting, on_device, running_in

# Counter, key and block, from the known answers that Random123 publishes for philox4x32-10.
KNOWN_ANSWERS = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


@sampler("uuuu", 40)
def half_of_block(real, low, high, key, half):
    return np.where(half == 0, *philox(low, high, key))


def on_cpu(draw, seed=0):
    with running_in("cpu"):
        return xp.asnumpy(draw(counting_rng(seed)))


@pytest.mark.parametrize("answer", KNOWN_ANSWERS)
def test_philox_gives_the_published_answers(mode, answer):
    counter, key, block = (np.array(words, "<u4").view("<u8") for words in answer)
    halves = xp.asarray([0, 1], "uint64")
    assert_same(half_of_block(np.dtype("float32"), *counter, *key, halves), block)


@pytest.mark.parametrize("where", ["cpu", "fused", "relaxed"])
@pytest.mark.parametrize("start", [0, 2**33 - 3, 2**63 - 3, 2**64 - 3])
def test_pieces_of_a_draw_make_the_whole(where, start):
    def started(rng):
        rng.bit_generator.state |= {"position": start}
        return rng

    for method in ("standard_normal", "integers"):
        bounds = [1000] if method == "integers" else []
        whole = on_cpu(lambda rng: getattr(started(rng), method)(*bounds, size=5400))  # noqa: B023
        with running_in(where):
            draw = getattr(started(counting_rng(0)), method)
            sizes = [None, 0, 3, *[60] * 5, (2, 48), 5000]
            pieces = [xp.asnumpy(draw(*bounds, size=size)).ravel() for size in sizes]
        np.testing.assert_array_equal(np.concatenate(pieces), whole)


def test_dropout_is_one_kernel_without_transfers(fused):
    rng, x = counting_rng(0), on_device(np.ones((50, 100), "float32"))
    with counting() as counts:
        kept = xp.where(rng.random(x.shape, dtype="float32") < 0.25, 0.0, x)
        grilly.evaluate(kept)
    assert (counts["dispatches"], counts["uploads"], counts["downloads"]) == (1, 0, 0)
    assert_same(kept, on_cpu(lambda rng: rng.random((50, 100), "float32") >= 0.25).astype("f4"))


def test_scalar_draws_stay_on_the_host(relaxed):
    rng = counting_rng(0)
    with counting() as counts:
        total = sum(float(rng.normal(1.0, 2.0)) + int(rng.integers(5)) for _ in range(300))
    assert (counts["dispatches"], counts["downloads"]) == (0, 0)
    assert 700 < total < 1100


def test_threads_share_a_stream_without_overlap(fused):
    rng = counting_rng(0)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: xp.asnumpy(rng.random(50)), range(100)))
    assert sorted(np.concatenate(parts)) == sorted(on_cpu(lambda rng: rng.random(5000)))


def test_seeds():
    def first(seed):
        return float(counting_rng(seed, "cpu").random())

    assert first(7) == first([7]) == first(np.int8(7)) == first(np.random.SeedSequence(7))
    assert first(7) == first(xp.asarray(7))
    assert first(np.random.PCG64(1)) == first(np.random.default_rng(1))
    seeds = [None, None, 0, 2**64, 2**200, [1, 2], (2, 1), *np.random.SeedSequence(0).spawn(2)]
    assert len(set(map(first, seeds))) == len(seeds)
    rng = counting_rng(0)
    assert default_rng(rng) is rng
    assert default_rng(rng, "cpu").bit_generator is rng.bit_generator
    for seed, error in [(-1, ValueError), (1.5, TypeError), ("1", TypeError)]:
        with pytest.raises(error):
            counting_rng(seed)


def test_samples_go_to_the_generators_device_or_the_parameters(fused):
    assert str(counting_rng(0, "cpu").random(2).device) == "cpu"
    assert str(counting_rng(0).normal(xp.zeros(2, device="cpu")).device) == "cpu"
    with pytest.raises(ValueError, match="different devices"):
        counting_rng(0, "cpu").normal(xp.zeros(2))


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers_reach_the_ends_of_their_dtype(fused, dtype):
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)

    def draw(rng, low, high):
        return rng.integers(low, high, 64, dtype, endpoint=True)

    for ends in ((least, least + 1), (most - 1, most)):
        assert set(on_cpu(lambda rng: draw(rng, *ends))) == set(ends)  # noqa: B023
    whole = on_cpu(lambda rng: rng.integers(least, most + 1, 64, dtype))
    assert whole.dtype == dtype and whole.min() <= (least + most) // 2 < whole.max()
    assert_same(draw(counting_rng(0), least, most), whole)


@pytest.mark.parametrize("convert", [list, np.array, xp.asarray])
def test_parameters_broadcast(mode, convert):
    rng = counting_rng(0)
    low, high = convert([[-5], [10]]), convert([11, 12, 13])
    for samples in (rng.integers(low, high, (400, 2, 3)), rng.uniform(low, high, (400, 2, 3))):
        samples = np.floor(xp.asnumpy(samples))
        assert samples.min(axis=0).tolist() == [[-5] * 3, [10] * 3]
        assert samples.max(axis=0).tolist() == [[10, 11, 12]] * 2
    assert rng.normal(low, high).shape == (2, 3)
    with pytest.raises(ValueError, match="scale < 0"):
        rng.normal(high, low)


def test_bounds_in_a_list_are_not_rounded(relaxed):
    bounds = [2**64 - 1, 3]
    assert counting_rng(0).integers(bounds, bounds, None, "uint64", True).tolist() == bounds


@pytest.mark.parametrize(
    ("legacy", "call"),
    [
        *[(False, call) for call in ("random()", "integers(5)", "normal(1, 2)", "choice([1.5])")],
        *[(True, call) for call in ("rand()", "randn()", "randint(5)", "poisson(3)", "choice(5)")],
        (True, "randint(5, dtype='int8')"),
        (True, "binomial(n=5, p=0.5, size=None)"),
    ],
)
@pytest.mark.parametrize("seed", [0, None])
def test_a_draw_without_size_is_a_number_of_numpys_type(mode, legacy, call, seed):
    makers = [it.RandomState if legacy else it.default_rng for it in (random, np.random)]
    ours, numpys = (run(call, make(seed)) for make in makers)
    assert type(ours) is type(numpys)


def test_a_drawn_number_leaves_float32_as_it_is(mode):
    assert (xp.ones(2, "float32") * random.rand()).dtype == "float32"
    assert type(random.normal(size=())) is xp.ndarray


@pytest.mark.parametrize("make", [counting_rng, default_rng])
def test_parameters_are_checked_in_each_replay(fused, make):
    rng = make(0)
    draw = grilly.jit(lambda scale: rng.normal(0, scale) + 1)
    good, bad, again = (draw(xp.full(3, scale)) for scale in (1.0, -1.0, 0.0))
    with pytest.raises(ValueError, match="normal: scale < 0"):
        bad.tolist()
    assert xp.isfinite(good).all() and again.tolist() == [1, 1, 1]


@pytest.mark.parametrize("make", [counting_rng, default_rng])
def test_out_is_filled(mode, make):
    out = xp.zeros((4, 2), "float32")
    column = out[:, 0]
    assert make(0).random(dtype="float32", out=column) is column
    assert_same(column, xp.asnumpy(make(0, "cpu").random(4, "float32")))


def test_reordering_keeps_the_items(fused):
    rng, data = counting_rng(0), np.arange(60).reshape(6, 10)
    order = on_cpu(lambda rng: rng.permutation(10))
    assert sorted(order) == list(range(10)) != list(order)
    assert_same(counting_rng(0).permutation(data, axis=1), data[:, order])
    for x in (xp.asarray(data), data.copy()):
        counting_rng(0).shuffle(x, axis=-1)
        np.testing.assert_array_equal(xp.asnumpy(x), data[:, order])
    letters = list("abcdefghij")
    counting_rng(0).shuffle(letters)
    assert letters == ["abcdefghij"[at] for at in order]
    assert counting_rng(0).permutation(list("abcdefghij")).tolist() == letters
    x = xp.asarray(data)
    assert rng.permuted(x, axis=0, out=x) is x
    assert_same(xp.sort(x, axis=0), data)
    assert len({tuple(column // 10) for column in xp.asnumpy(x).T}) > 1
    assert_same(xp.sort(rng.permuted(data), axis=None), data.ravel())
    picks = on_cpu(lambda rng: rng.integers(10, size=(2, 3)))
    assert_same(counting_rng(0).choice(data, (2, 3), axis=1), data[:, picks])
    assert rng.choice(["no", "yes"], p=[0, 1]) == "yes"
    assert rng.choice(3, 4, p=xp.asarray([0, 0, 1], "float32")).tolist() == [2] * 4


def test_bytes_are_the_streams_values(mode):
    words = xp.asnumpy(random.Philox(3).random_raw(2))
    assert counting_rng(3).bytes(11) == words.astype("<u8").tobytes()[:11]


SHAPES = [
    "random()",
    "random(())",
    "random((2, 0))",
    "normal([1, 2], size=(3, 2))",
    "normal([])",
    "integers(5.0)",
    "integers(0, size=0)",
    "integers([1, 2], 2**64, dtype='uint64')",
    "integers(0, [2**64, 3], dtype='uint64')",
    "poisson(np.ones(2, 'float16'))",
    "choice(3, p=np.ones(3, 'float16') / 3)",
    "standard_gamma([1, 2], dtype='float32')",
    "binomial(5.0, [0.5, 0.1])",
    "binomial([5.0], 0.5)",
    "choice(5)",
    "choice(0, 0)",
    "choice([], (0, 2))",
    "choice([[1.5, 2], [3, 4]])",
    "choice([1, 2, 3], replace=False)",
    "choice(1, p=[1])",
    "choice(4, (2, 2), replace=False, shuffle=False)",
    "permutation(0)",
    "permutation(range(3))",
    "permuted(np.ones((0, 2)), axis=1)",
    "dirichlet([1, 2], (3, 0))",
    "multinomial(3, [1.0])",
    "multinomial(3.0, [0.5, 0.5], 0)",
    "multinomial([3, 4], [0.5, 0.5], (5, 2))",
    "multivariate_normal([0], [[1]])",
    "multivariate_normal([0, 0], np.eye(2), (3, 4))",
    "multivariate_hypergeometric([], 0)",
    "multivariate_hypergeometric([3], 2, 4)",
]
MISTAKES = [
    "random(-1)",
    "random(2.0)",
    "random(2, 'int32')",
    "random(2, 'float16')",
    "random(3, out=np.empty(2))",
    "random(out=np.empty(2, 'float32'))",
    "uniform(0, np.inf)",
    "uniform([-1e308], 1e308)",
    "uniform(2, 1)",
    "normal(1j)",
    "normal(0, -1)",
    "normal([1, 2], size=3)",
    "normal([[1], [2]], size=2)",
    "normal([1, 2], [1, 2, 3])",
    "integers(0)",
    "integers(3, 3)",
    "integers([1, 5], 5)",
    "integers(3, 2, endpoint=True)",
    "integers(-1, 3, dtype='uint8')",
    "integers(257, dtype='uint8')",
    "integers(3, dtype=bool)",
    "integers(2**63 + 1)",
    "integers(3, dtype=float)",
    "exponential(-1)",
    "gamma(-1)",
    "standard_gamma(-1)",
    "beta(0, 1)",
    "chisquare(0)",
    "noncentral_chisquare(1, -1)",
    "f(1, 0)",
    "standard_t(0)",
    "pareto(0)",
    "triangular(1, 0, 2)",
    "triangular(1, 1, 1)",
    "wald(0, 1)",
    "vonmises(0, -1)",
    "binomial(-1, 0.5)",
    "binomial(1, np.nan)",
    "binomial(np.array([1.5]), 0.5)",
    "binomial(2**70, 0.5)",
    "poisson(np.nan)",
    "poisson(1e19)",
    "geometric(0)",
    "negative_binomial(0, 0.5)",
    "negative_binomial(1e9, 1e-12)",
    "hypergeometric(1, 1, 3)",
    "hypergeometric(10**9, 1, 3)",
    "logseries(1)",
    "zipf(1)",
    "dirichlet([-1, 1])",
    "dirichlet([[1, 1]])",
    "multinomial(3, [0.7, 0.7, 0.1])",
    "multinomial(3, [])",
    "multinomial([1, 2], [0.5, 0.5], 3)",
    "multivariate_normal([0, 0], [[1]])",
    "multivariate_normal([0], [[1]], method='qr')",
    "multivariate_normal([0], [[-1]], method='cholesky')",
    "multivariate_hypergeometric([1, 2], 4)",
    "multivariate_hypergeometric([-1, 2], 1)",
    "choice(0)",
    "choice([])",
    "choice(2.5)",
    "choice(2, 3, replace=False)",
    "choice(2, p=[0.5, 0.6])",
    "choice(2, p=[1.5, -0.5])",
    "choice(2, p=[1.0])",
    "choice(2, 2, False, [1.0, 0.0])",
    "choice([1, 2], axis=1)",
    "permutation(2.5)",
    "shuffle((1, 2))",
    "shuffle([1, 2], axis=1)",
    "shuffle(np.broadcast_to(1, 3))",
    "permuted([1, 2], out=np.empty(3, int))",
]


def run(call, rng):
    return eval(f"rng.{call}", {"rng": rng, "np": np})


@pytest.mark.parametrize("call", SHAPES)
def test_shapes_and_dtypes_are_numpys(relaxed, call):
    ours, numpys = run(call, counting_rng(0)), np.asarray(run(call, np.random.default_rng(0)))
    assert (np.shape(ours), xp.asnumpy(ours).dtype) == (numpys.shape, numpys.dtype)
    with running_in("fused"):
        assert_same(xp.asarray(run(call, default_rng(0))), numpys, ulps=4)


@pytest.mark.parametrize("call", MISTAKES)
def test_errors_are_numpys(relaxed, call):
    with pytest.raises(Exception) as numpys, np.errstate(all="ignore"):
        run(call, np.random.default_rng(0))
    with pytest.raises(numpys.type):
        run(call, counting_rng(0))
    with running_in("fused"), pytest.raises(numpys.type), np.errstate(all="ignore"):
        run(call, default_rng(0))


@pytest.mark.parametrize("name", ["Generator", "RandomState"])
def test_every_method_of_numpy_is_there_with_its_arguments(name):
    for method, theirs in vars(getattr(np.random, name)).items():
        if method.startswith("_"):
            continue
        ours = getattr(getattr(random, name), method)
        assert ours.__doc__
        if callable(theirs) and method not in ("rand", "randn"):
            assert [*inspect.signature(ours).parameters] == [*inspect.signature(theirs).parameters]


def test_no_function_escapes_seed():
    functions = {name for name in np.random.__all__ if name.islower()}
    assert functions <= set(random.__all__)
    mtrand = importlib.import_module("grilly.array.random.mtrand")
    assert mtrand is random.mtrand and mtrand._rand is random.rand.__self__
    assert (mtrand.rand, mtrand.shuffle) == (random.rand, random.shuffle)


def test_legacy_functions_follow_seed_on_philox(mode, request):
    request.addfinalizer(functools.partial(random.set_bit_generator, random.get_bit_generator()))
    random.set_bit_generator(random.Philox())
    random.seed(5)
    state = random.get_state()
    assert_same(random.rand(2, 3), on_cpu(lambda rng: rng.random((2, 3)), 5))
    random.set_state(state)
    assert_same(random.randn(4), on_cpu(lambda rng: rng.standard_normal(4), 5))
    assert_same(
        random.RandomState(random.Philox(5)).randint(9, size=4),
        on_cpu(lambda r: r.integers(9, size=4), 5),
    )
    assert set(random.random_integers(2, size=64).tolist()) == {1, 2}
    assert 1 <= float(random.uniform(2, 1)) <= 2
