import hashlib

import numpy as np
import pytest

import grilly.array as xp
import grilly_nn as nn
from grilly_nn.vsa import BinaryOps, BlockCodeOps, FourierOps, HolographicOps, PackedOps
from nn_support import assert_close
from support import counting, run_python, running_in, sample

SHAPES = {
    BinaryOps: (1000,),
    PackedOps: (1024,),
    HolographicOps: (1000,),
    FourierOps: (1000,),
    BlockCodeOps: (64, 16),
}
every_algebra = pytest.mark.parametrize("ops", SHAPES)


@pytest.fixture(params=["cpu", "fused"], autouse=True)
def device(request):
    with running_in(request.param):
        nn.manual_seed(0)
        yield


@every_algebra
def test_a_record_gives_back_its_values(ops):
    keys, values = ops.random(2, 4, 3, *SHAPES[ops])
    with counting() as counts:
        records = ops.bundle(ops.bind(values, keys))
        found = ops.search(ops.unbind(records[:, None], keys), values.flatten(0, 1))
    assert counts["downloads"] == 0
    assert found.indices.flatten().tolist() == list(range(12))


@every_algebra
def test_similarities_agree_and_permutation_is_undone(ops):
    x = ops.random(3, *SHAPES[ops])
    table = ops.pairwise_similarity(x, x)
    assert_close(ops.similarity(x[:, None], x), table)
    assert_close(table.diagonal(), np.ones(3, "float32"))
    assert ops.similarity(ops.permute(x), x).max() < 0.6
    assert_close(ops.permute(ops.permute(x, 37), -37), x)
    assert_close(ops.bundle(list(x)), ops.bundle(x))


@every_algebra
def test_arrays_give_arrays(ops):
    x = ops.random(3, *SHAPES[ops])
    for given, kind in ((x, nn.Tensor), (x.array, xp.ndarray), (x.numpy().copy(), xp.ndarray)):
        results = [ops.bind(given, given), ops.bundle(given), ops.permute(given)]
        results += [ops.similarity(given, given), *ops.search(given, given)]
        assert {type(result) for result in results} == {kind}
    assert type(ops.bind(x.array, x)) is nn.Tensor


@every_algebra
def test_levels_grow_apart_evenly(ops):
    levels = ops.levels(5, *SHAPES[ops])
    found = ops.similarity(levels, levels[0]).numpy()
    chance = {PackedOps: 1 / 2, BlockCodeOps: 1 / 16}.get(ops, 0)
    np.testing.assert_allclose(found, np.linspace(1, chance, 5), atol=0.15)


@every_algebra
def test_strings_give_the_same_vectors_on_every_device(ops):
    both = ops.from_string(["cat", "Katze 猫"], *SHAPES[ops])
    assert_close(both[1], ops.from_string("Katze 猫", *SHAPES[ops], device="cpu"))
    assert ops.similarity(both[0], both[1]) < 0.6


def test_strings_follow_their_documented_hash():
    words = np.frombuffer(hashlib.shake_256(b"cat").digest(512), "<u4")
    assert_close(PackedOps.from_string("cat", 4096), words)
    assert_close(PackedOps.pack(BinaryOps.from_string("cat", 4096)), words)


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_strings_agree_across_processes():
    code = "from grilly_nn import vsa; print(vsa.HolographicOps.from_string('cat', 8).tolist())"
    printed = run_python(code, PYTHONHASHSEED=123, GRILLY_DEVICE="cpu").stdout
    assert printed.strip() == str(HolographicOps.from_string("cat", 8).tolist())


def test_strings_have_independent_components():
    x = HolographicOps.from_string([str(n) for n in range(400)], 300).numpy()
    assert np.linalg.matrix_rank(x) == 300
    assert np.abs(np.corrcoef(x.T) - np.eye(300)).max() < 0.27
    assert np.mean((x * np.sqrt(300)) ** 4) == pytest.approx(3, abs=0.15)


def test_generator_and_dtype():
    def draw(dtype):
        return BinaryOps.random((2, 70), generator=nn.Generator().manual_seed(1), dtype=dtype)

    assert_close(draw(nn.int8), draw(None).to(nn.int8))
    assert np.unique(draw(None).numpy()).tolist() == [-1, 1]
    assert FourierOps.random(4, requires_grad=True).requires_grad


def test_narrow_signs_do_not_overflow():
    ones = xp.ones((200, 300), dtype=xp.int8)
    assert_close(BinaryOps.bundle(ones), ones[0])
    assert BinaryOps.bundle(ones, normalize=False).tolist() == [200] * 300
    assert BinaryOps.similarity(ones[0], ones[0]).item() == 1


def test_ties_give_plus_one():
    assert BinaryOps.bundle([[1.0, -1.0, -1.0], [-1.0, 1.0, -1.0]]).tolist() == [1, 1, -1]


def test_bit_order():
    bits = np.isin(np.arange(64), [0, 31, 33])
    assert PackedOps.pack(bits).tolist() == [2**31 + 1, 2]
    assert_close(PackedOps.unpack(PackedOps.pack(bits), nn.bool), bits)


def test_packed_results_equal_binary_ones():
    x = BinaryOps.random(2, 5, 96)
    words = PackedOps.pack(x)
    assert words.nbytes * 32 == x.nbytes
    assert_close(PackedOps.unpack(PackedOps.bind(*words)), BinaryOps.bind(*x))
    for count in (1, 4, 5):
        expected = BinaryOps.bundle(x[:, :count])
        assert_close(PackedOps.unpack(PackedOps.bundle(words[:, :count])), expected)
    assert_close(PackedOps.bundle(words, normalize=False), BinaryOps.bundle(x, False).int())
    for shifts in (0, 1, -1, 31, 32, 33, 96, 1000):
        expected = BinaryOps.permute(x, shifts)
        assert_close(PackedOps.unpack(PackedOps.permute(words, shifts)), expected)
    assert_close(2 * PackedOps.similarity(*words) - 1, BinaryOps.similarity(*x))


@pytest.mark.parametrize("dim", [1000, 75])
def test_unbinding_is_exact_only_for_unitary_keys(dim):
    a, key = HolographicOps.random(2, dim)
    restored = HolographicOps.correlate(HolographicOps.convolve(a, key), key)
    assert 0.5 < HolographicOps.similarity(restored, a) < 0.9
    key = HolographicOps.unitary(key)
    np.testing.assert_allclose(np.abs(np.fft.fft(key.numpy())), 1, rtol=1e-5)
    assert_close(HolographicOps.correlate(HolographicOps.convolve(a, key), key), a)


@pytest.mark.parametrize("ops", [HolographicOps, FourierOps])
def test_whole_powers_repeat_binding(ops):
    x = ops.random(1000)
    powers = ops.power(x, [1, 3])
    assert_close(powers, nn.stack([x, ops.bind(x, ops.bind(x, x))]))


def test_bundles_that_cancel_stay_finite():
    x, z = HolographicOps.random(8), FourierOps.random(8)
    zero = HolographicOps.bundle([x, -x])
    assert zero.tolist() == [0] * 8
    assert (
        HolographicOps.similarity(zero, x) == HolographicOps.pairwise_similarity(x, zero[None]) == 0
    )
    assert FourierOps.bundle([z, -z]).tolist() == [1] * 8


def test_block_indices_add_and_subtract():
    a, b = BlockCodeOps.random(2, 64, 16)
    first, second = a.numpy().argmax(-1), b.numpy().argmax(-1)
    one_hots = np.eye(16, dtype="float32")
    assert_close(BlockCodeOps.bind(a, b), one_hots[(first + second) % 16])
    assert_close(BlockCodeOps.unbind(a, b), one_hots[(first - second) % 16])
    assert_close(BlockCodeOps.bundle([a, a, b]), (2 * a + b) / 3)
    assert_close(BlockCodeOps.discretize(BlockCodeOps.bundle([a, a, b])), a)


def test_projection_mixes_the_codebook():
    query, codebook = sample((2, 4, 5)) / 10, sample((6, 4, 5), seed=1)
    weights = np.exp(40 * np.einsum("qkl,nkl->qn", query, codebook) / 4)
    expected = np.einsum("qn,nkl->qkl", weights / weights.sum(1, keepdims=True), codebook)
    assert_close(BlockCodeOps.project(query, codebook), expected)


@pytest.mark.parametrize("device", ["cpu"], indirect=True)
def test_gradients_that_torchhd_lacks():
    def leaf(*shape):
        return nn.tensor(sample(shape, "float64", seed=len(shape)), requires_grad=True)

    assert nn.autograd.gradcheck(HolographicOps.unitary, (leaf(2, 6),))
    assert nn.autograd.gradcheck(HolographicOps.power, (leaf(2, 7), leaf(2)))
    assert nn.autograd.gradcheck(BlockCodeOps.bundle, (leaf(2, 3, 4),))
    assert nn.autograd.gradcheck(
        lambda *xs: BlockCodeOps.project(*xs, 2), (leaf(3, 4), leaf(2, 3, 4))
    )


def test_bad_arguments():
    x, words = BinaryOps.random(2, 64), PackedOps.random(2, 64)
    for error, message, call in [
        (ValueError, "use 10016", lambda: PackedOps.random(10000)),
        (ValueError, "multiple of 32", lambda: PackedOps.pack(x[:, :50])),
        (TypeError, "not uint32", lambda: PackedOps.pack(words)),
        (TypeError, "not uint32", lambda: BinaryOps.bind(words, words)),
        (TypeError, "uint32 words", lambda: PackedOps.similarity(x, x)),
        (TypeError, "complex", lambda: FourierOps.bind(x, x)),
        (TypeError, "cannot make", lambda: HolographicOps.random(4, dtype=nn.int32)),
        (ValueError, "differ in size", lambda: BinaryOps.bind(x, x[:, :1])),
        (ValueError, "empty", lambda: BinaryOps.bundle([])),
        (ValueError, "a list or a stack", lambda: BinaryOps.bundle(x[0])),
        (ValueError, "one leading axis", lambda: BinaryOps.search(x, x[0])),
        (ValueError, "block length", lambda: BlockCodeOps.random(8)),
        (ValueError, "at least 1", lambda: BinaryOps.random(3, 0)),
        (ValueError, "one vector", lambda: BinaryOps.from_string("a", 3, 8)),
        (TypeError, "not bytes", lambda: BinaryOps.from_string(b"a", 8)),
    ]:
        with pytest.raises(error, match=message):
            call()
