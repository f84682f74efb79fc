"""Every family of kernels on arrays of over 2^31 elements and over 4 GiB."""

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly._ops.product import matmul
from grilly.array import fused as layers
from huge_support import (
    PERIOD,
    assert_follows,
    assert_repeats,
    beside,
    block,
    check_rows,
    check_sum_of_rows,
    landmarks,
    repeated,
    repeats_for,
    whole_block,
)
from support import assert_same

pytestmark = pytest.mark.oversized


def test_elementwise(size):
    check_rows(lambda x: x * 3 + 1, 2 * size, block(dtype="int8"))
    check_rows(lambda x, y: xp.exp(x) * y, size, block(5), block(1, seed=1), rtol=1e-6)


def test_ranges(size):
    x = xp.arange(size)
    grilly.evaluate(x)
    assert_follows(x, lambda rows: rows)


def test_casts(size):
    check_rows(lambda x: x.astype("float16"), 2 * size, block(dtype="int8"))


def test_copies_and_transposes(size):
    check_rows(lambda x: x[::-1].copy(), 2 * size, block(dtype="int8"))
    check_rows(lambda x: x.mT.copy(), size, block(17, 19, dtype="int16"))
    check_rows(lambda x: x.T.copy().T, size, block(33, dtype="int16"))


def test_a_few_elements_far_apart(size):
    x, step = xp.zeros(2 * size, "int8"), size // 4
    x[::step] = xp.arange(1, 10, dtype="int8")
    assert [int(x[at * step]) for at in range(9)] == list(range(1, 10))
    assert_same(x[::step] + 1, np.arange(2, 11, dtype="int8"))
    assert int(xp.count_nonzero(x)) == 9
    assert xp.concat([x[::step], x[step::step]]).tolist() == [*range(1, 10), *range(2, 10)]
    assert xp.concat([x[::step]] * 9).tolist() == [*range(1, 10)] * 9


def test_reductions(size):
    data = block(5, dtype="int8") // 2
    repeats = repeats_for(2 * size, data)
    x = repeated(data, repeats)
    assert int(x.sum()) == repeats * int(data.sum())
    assert_same(x.sum(axis=0), repeats * data.sum(axis=0))
    assert_repeats(x.max(axis=1), data.max(axis=1))
    flat = x.reshape(-1)
    for place in reversed(landmarks(flat)):
        flat[place] = 100
        assert int(flat.argmax()) == place


def test_scans(size):
    data = block(dtype="uint8")
    totals = xp.cumulative_sum(repeated(data, repeats_for(size, data)), dtype="uint32")
    within = np.cumsum(data, dtype="int64")
    assert_follows(
        totals, lambda rows: (rows // PERIOD * within[-1] + within[rows % PERIOD]) % 2**32
    )
    del totals
    counts = xp.cumulative_sum(xp.ones((size // 5 + 1, 5), "uint8"), axis=0, dtype="uint32")
    assert_follows(counts, lambda rows: np.repeat(rows[:, None] + 1, 5, axis=1))


def test_sort_of_one_row(size):
    data = block(dtype="uint16")
    repeats, order = repeats_for(size, data), np.argsort(data)
    x = repeated(data, repeats)
    assert_follows(xp.sort(x), lambda rows: data[order][rows // repeats])
    assert_follows(xp.argsort(x), lambda rows: rows % repeats * PERIOD + order[rows // repeats])


@pytest.mark.parametrize("extent", [100, 2100])
def test_sort_of_many_rows(size, extent):
    check_rows(xp.sort, size, block(extent, dtype="uint16"))


def test_search(size):
    ordered = xp.arange(size, dtype="uint32")
    places = np.array(landmarks(ordered))
    assert_same(xp.searchsorted(ordered, xp.asarray(places.astype("uint32"))), places)
    del ordered
    data = block(dtype="uint16")
    check_rows(lambda x: xp.isin(x, beside(x, data[::2])), size, data)


def test_selection(size):
    data = block(dtype="uint16")
    assert float(xp.median(repeated(data, repeats_for(size, data)))) == np.median(data)
    check_rows(lambda x: xp.median(x, 1), size, block(701, dtype="float16"))


def test_histograms(size):
    data, edges = whole_block(), [-3, -1, 0, 2]
    repeats = repeats_for(size, data)
    x = repeated(data, repeats)
    assert_same(xp.histogram(x, edges)[0], np.histogram(data, edges)[0] * repeats)
    expected = np.histogram(data, edges, weights=data)[0] * np.float32(repeats)
    assert_same(xp.histogram(x, edges, weights=x)[0], expected, ulps=2)


def test_correlation(size):
    data, taps = whole_block(), whole_block(seed=1)[:4]
    expected = np.correlate(np.tile(data, 2), taps)[:PERIOD]
    found = xp.correlate(repeated(data, repeats_for(size, data)), xp.asarray(taps))
    assert_follows(found, lambda rows: expected[rows % PERIOD])


def test_a_few_indices(size):
    data = block(dtype="int8") // 2
    x = repeated(data, repeats_for(2 * size, data))
    places = np.array(landmarks(x))
    indices = xp.asarray(places)
    assert_same(x[indices], data[places % PERIOD])
    assert_same(x[:, None][indices, indices * 0], data[places % PERIOD])
    x[indices] = 100
    xp.add.at(x, indices, np.int8(7))
    xp.maximum.at(x, indices, np.int8(0))
    xp.floor_divide.at(x, indices, np.int8(-1))
    assert [int(x[place]) for place in places] == [-107] * len(places)
    assert_same(xp.nonzero(x == -107)[0], places)


def test_many_indices(size):
    data = block(dtype="uint16")
    check_rows(lambda at: beside(at, data)[at], size, np.arange(PERIOD, dtype="int8")[::-1])
    x = xp.zeros(size, "uint32")
    x[xp.arange(size - 1, -1, -1)] = xp.arange(size, dtype="uint32")
    assert_follows(x, lambda rows: size - 1 - rows)


def test_masks(size):
    data = np.arange(PERIOD, dtype="int8")
    repeats = repeats_for(2 * size, data)
    x = repeated(data, repeats)
    kept = x[x > 1]
    assert len(kept) == 5 * repeats
    assert_repeats(kept, data[2:])


def test_masks_of_rows(size):
    data = np.arange(PERIOD * 16, dtype="int8").reshape(PERIOD, 16)
    repeats = repeats_for(2 * size, data)
    x = repeated(data, repeats)
    is_kept = x[:, 0] > 16
    kept = x[is_kept]
    assert len(kept) == 5 * repeats
    assert_repeats(kept, data[2:])
    x[is_kept] = kept[::-1]
    assert_repeats(x, data[[0, 1, 6, 5, 4, 3, 2]])


def test_sets(size):
    x = xp.full(size, 5, "uint16")
    x[-1], x[size // 2] = 2, 900
    assert_same(tuple(xp.unique_counts(x)), (np.uint16([2, 5, 900]), np.array([1, size - 2, 1])))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_matmul_of_many_rows(size, dtype):
    right = whole_block(24, 24, dtype=dtype, seed=1)[0]
    check_rows(lambda a: a @ beside(a, right) + 0, size, whole_block(24, dtype=dtype))


def test_matmul_from_residues(size, monkeypatch):
    monkeypatch.setattr(matmul, "residues_gain", lambda *sizes: True)
    right = whole_block(256, 24, dtype="float64", seed=1)[0]
    check_rows(lambda a: a @ beside(a, right), size, whole_block(256, dtype="float64"))


def test_matmul_of_stacks_and_of_long_sums(size):
    check_rows(lambda a: a @ a, size, whole_block(24, 24))
    check_sum_of_rows(lambda a: a.T @ a, size, whole_block(24))


def test_fft_of_many_lines(size):
    # The least size that keeps its points in registers.
    check_rows(xp.fft.fft, max(size, 2**20), block(64), rtol=1e-5)
    check_rows(xp.fft.rfft, size, block(8320), rtol=1e-5)
    # Bluestein's algorithm doubles the length.
    check_rows(xp.fft.fft, size // 2, block(31), rtol=1e-5)


def test_fft_of_one_line(large, size):
    points = 65 * large(2**12, 2**25)
    impulse = xp.zeros(points, "float32")
    impulse[-3] = 1
    assert_follows(xp.fft.fft(impulse), lambda k: np.exp(2j * np.pi * 3 * k / points), 1e-5)


def well_conditioned(side):
    """Positive definite, with eigenvalues far enough apart to fix their vectors."""
    noise = block(side, side) / side
    return (noise + noise.mT) / 4 + np.diag(np.arange(1, side + 1, dtype="float32"))


@pytest.mark.parametrize("side", [4, 72])
def test_factorisations(size, side):
    a = well_conditioned(side)
    check_rows(lambda a: xp.linalg.solve(a, a[..., :3] + 1), size, a, rtol=1e-4)
    check_rows(lambda a: xp.linalg.slogdet(a)[1], size, a, rtol=1e-4)
    check_rows(xp.linalg.cholesky, size, a, rtol=1e-4)
    check_rows(lambda a: tuple(xp.linalg.qr(a)), size, a, rtol=1e-4)


def test_spectra(size):
    def values_and_sizes(a):
        values, vectors = xp.linalg.eigh(a)
        return values, abs(vectors)

    check_rows(values_and_sizes, size, well_conditioned(4), rtol=1e-4)
    check_rows(xp.linalg.svdvals, size, well_conditioned(4), rtol=1e-4)
    check_rows(xp.linalg.eigvalsh, size, well_conditioned(40), rtol=1e-4)
    # The vectors of large matrices take about ten times their memory.
    check_rows(values_and_sizes, size // 2, well_conditioned(40), rtol=1e-3)


def test_random(size):
    def drawn_apart(rows):
        generator = xp.random.Generator(xp.random.Philox(5))
        generator.random(int(rows[0]), "float32")  # never computed
        return xp.asnumpy(generator.random(len(rows), "float32"))

    x = xp.random.Generator(xp.random.Philox(5)).random(size, "float32")
    grilly.evaluate(x)
    assert_follows(x, drawn_apart)
    assert abs(float(x.mean()) - 0.5) < 2 / size**0.5 + 1e-6


def test_seeded_random(size):
    def drawn_apart(rows):
        first = int(rows[0])
        generator = np.random.Generator(np.random.PCG64(5).advance(first // 2))
        return generator.random(first % 2 + len(rows), "float32")[first % 2 :]

    assert_follows(xp.random.default_rng(5).random(size, "float32"), drawn_apart)
    # Enough for the twister to jump.
    ours, numpys = (it.random.RandomState(5).randint(0, 99, 2**19, "int32") for it in (xp, np))
    assert_same(ours, numpys)


def test_special_functions(size):
    check_rows(xp.special.erf, size, block(), rtol=1e-6)
    check_rows(lambda x: xp.special.gammainc(x, x), size, abs(block()) + 1, rtol=1e-5)


@pytest.mark.parametrize("filters", [2, 8])
def test_convolution(size, filters):
    x, weight = whole_block(filters, 6, 5), whole_block(filters, filters, 3, 3, seed=1)[0]
    check_rows(lambda x: layers.convolution(x, beside(x, weight), padding=1), size, x)
    check_rows(
        lambda g: layers.convolution_input_gradient(g, beside(g, weight), (6, 5), padding=1),
        size,
        x,
    )
    check_sum_of_rows(lambda x: layers.convolution_weight_gradient(x, x, 3, padding=1), size, x)


def test_pooling(size):
    def both_ways(x):
        maxima, indices = layers.max_pool(x, layers.Pooling(2))
        return maxima, indices, layers.max_pool_backward(maxima, indices, (6, 5), layers.Pooling(2))

    check_rows(both_ways, size, block(3, 6, 5))


def test_pooling_of_one_signal(size):
    data = block(3)
    x = repeated(data, repeats_for(size, data)).reshape(1, 1, -1)
    assert_repeats(layers.average_pool(x, layers.Pooling(3))[0, 0], data.mean(axis=1), 1e-6)
    x[..., -2] = 9
    maximum, place = layers.max_pool(x, layers.Pooling(output_size=1))
    assert (maximum.item(), place.item()) == (9, x.size - 2)


def test_norm_of_each_row(size):
    check_rows(lambda x: xp.linalg.norm(x, axis=1), size, block(300), rtol=1e-6)


def test_check_of_values(size):
    x = repeated(block(), repeats_for(size, block()))
    assert_repeats(layers.checked(x, xp.isfinite(x), ValueError("not finite")), block())
    x[-1] = np.inf
    with pytest.raises(ValueError, match="not finite"):
        float(layers.checked(x, xp.isfinite(x), ValueError("not finite"))[0])


def test_layer_norm(size):
    def both_ways(x, gradient):
        result, *saved = layers.layer_norm(x)
        return result, layers.layer_norm_backward(gradient, x, *saved)[0]

    check_rows(both_ways, size, block(300), block(300, seed=1), rtol=1e-5)


def test_batch_norm(size):
    def both_ways(x, gradient):
        weight, mean, variance = (beside(x, np.float32([1, 2, 3])) for _ in range(3))
        result, *saved = layers.batch_norm(x, weight, running_mean=mean, running_variance=variance)
        return result, layers.batch_norm_backward(gradient, x, *saved, weight)[0]

    check_rows(both_ways, size, block(3, 20), block(3, 20, seed=1), rtol=1e-4)


def test_attention(size):
    def both_ways(x):
        output, statistics = layers.attention(x, x, x, causal=True)
        return output, *layers.attention_backward(x, x, x, x, output, statistics, causal=True)[:3]

    check_rows(both_ways, size, block(2, 40, 16, dtype="float16") / 2, rtol=5e-3)


def test_attention_to_many_keys(size):
    # With this few heads, workgroups share out the keys. The last outweighs all the others.
    data, last = block(16), 30 + block(16, seed=1)
    x = repeated(data, repeats_for(size, data)).reshape(1, -1, PERIOD, 16).transpose(0, 2, 1, 3)
    x[0, :, -1] = xp.asarray(last)
    output, _ = layers.attention(xp.ones((1, PERIOD, 1, 16), "float32"), x, x)
    assert_same(output[0, :, 0], last, rtol=1e-5)


def test_cross_entropy(size):
    def both_ways(logits, targets):
        losses, *saved = layers.cross_entropy(logits, targets, reduction="none")
        return losses, layers.cross_entropy_backward(losses, logits, targets, *saved)

    check_rows(both_ways, size, block(301), np.arange(PERIOD) * 43, rtol=1e-5)


def test_linear_scan(size):
    check_rows(layers.linear_scan, size, block(70, 3), block(70, 3, seed=1) / 4, rtol=1e-5)


def test_neurons(size):
    def both_ways(by_neurons):
        x = by_neurons.T.copy()
        spikes, last, saved, _ = layers.integrate_and_fire(x, checkpoints=True)
        return spikes.T, last, layers.integrate_and_fire_backward(x, saved, x)[0].T

    check_rows(both_ways, size, block(11), rtol=1e-5)


def test_optimizers(size):
    def stepped(start, gradient):
        x = start.copy()
        state = {"averages": [xp.zeros_like(x)], "squares": [xp.zeros_like(x)]}
        count = beside(x, np.float32(0))
        layers.adam_step([x], [gradient], [0.1, 0.5, 0.1, 0.001, 1e-8], counts=[count], **state)
        layers.scale_all([x], 3.0)
        return x

    check_rows(stepped, size, block(), block(seed=1), rtol=1e-5)
    check_sum_of_rows(lambda x: layers.sum_of_squares([x]), size, block())


def test_hamming_distances(size):
    words = block(5, dtype="uint32")
    check_rows(lambda a: layers.hamming_distances(a, beside(a, words[:6])), size, words)
    check_rows(lambda b: layers.hamming_distances(beside(b, words[:6]), b).T, size, words)


def test_user_kernels(size):
    mix = grilly.kernel("x * 3 + y", "x, y", numpy=lambda x, y: x * 3 + y)
    check_rows(lambda x: mix(x, x), 2 * size, block(dtype="int8"))
    number = grilly.kernel("""
        parameters {
            Output<uint32> result;
        };

        void main() {
            if (invocation_index() < size(result)) {
                store(result, invocation_index(), uint(invocation_index() / 3));
            }
        }
    """)
    result = xp.empty(size, "uint32")
    number(result)
    assert_follows(result, lambda rows: rows // 3)


def test_upload_and_download(size):
    data = block(dtype="int8")
    repeats = repeats_for(2 * size, data)
    # Rows of one block would be slow to copy on the host.
    rows = np.broadcast_to(np.tile(data, 1001), (repeats // 1001 + 1, 1001 * PERIOD))
    x = ~xp.asarray(rows).reshape(-1)
    assert_repeats(x, ~data)
    assert np.array_equal(xp.asnumpy(x).reshape(rows.shape), np.broadcast_to(~rows[0], rows.shape))
