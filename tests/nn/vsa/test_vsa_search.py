import numpy as np
import pytest
from scipy.spatial.distance import cdist

import grilly
import grilly.array as xp
import grilly_nn as nn
from grilly.array.fused import hamming_distances
from grilly_nn import vsa
from grilly_nn.vsa import _search
from nn_support import TORCH, check
from support import assert_same, counting, on_device, running_in, sample


@pytest.fixture(params=["cpu", "fused"])
def device(request):
    with running_in(request.param):
        yield


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(_search, "_BLOCK_DISTANCES", 4096)
    monkeypatch.setattr(_search, "_BLOCK_QUERIES", 4)


def expected_distances(queries, items, metric):
    if metric == "hamming":
        return np.bitwise_count(queries[:, None] ^ items).sum(-1, "int32")
    found = -queries.astype(float) @ items.T if metric == "dot" else cdist(queries, items, metric)
    return found.astype("float32")


def assert_nearest(queries, items, k, metric, **tolerances):
    expected = expected_distances(queries, items, metric)
    order = np.argsort(expected, axis=1, stable=True)[:, :k]
    found = vsa.nearest(queries, items, k, metric)
    assert_same(found.indices, order)
    assert_same(found.distances, np.take_along_axis(expected, order, 1), **tolerances)


@pytest.mark.parametrize(
    "rows, columns, words",
    [(1, 1, 1), (3, 129, 16), (16, 127, 17), (17, 65, 3), (64, 64, 32), (65, 130, 20), (0, 4, 2)],
)
def test_hamming_distances(device, rows, columns, words):
    a, b = sample((rows, words), "uint32"), sample((columns, words), "uint32", seed=1)
    assert_same(hamming_distances(a, b), expected_distances(a, b, "hamming"))


def test_hamming_distances_of_unaligned_and_strided_views(fused):
    data = sample(1 + 40 * 8, "uint32")
    a, b = (x[1:].reshape(40, 8) for x in (on_device(data), data))
    assert_same(hamming_distances(a, a[::-2]), expected_distances(b, b[::-2], "hamming"))


def test_hamming_distances_when_every_bit_differs(fused):
    zeros = xp.zeros((20, 320), dtype=xp.uint32)
    assert_same(hamming_distances(zeros, ~zeros), np.full((20, 20), 10240, "int32"))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "dot"])
def test_distances_and_neighbours(device, small_blocks, metric):
    queries, items = sample((6, 9)), sample((2301, 9), seed=1)
    expected = expected_distances(queries, items, metric)
    assert_same(vsa.distances(queries, items, metric), expected, atol=1e-5)
    assert_nearest(queries, items, 5, metric, atol=1e-5)


@pytest.mark.parametrize("k", [1, 7, 1500, 2301])
def test_ties_go_to_the_lower_index(device, small_blocks, k):
    assert_nearest(sample((5, 1), "uint32") & 63, sample((2301, 1), "uint32") & 63, k, "hamming")


def test_ties_between_integer_points_are_exact(device, small_blocks):
    queries, items = sample((5, 3), "int8") % 4, sample((2301, 3), "int8", seed=1) % 4
    assert_nearest(queries, items, 50, "euclidean", ulps=2)


def test_neighbours_that_share_a_group_or_lie_at_the_end(device):
    items = np.zeros((1003, 1), "float32")
    items[[500, 501, 502, 1001, 1002], 0] = [3, 5, 4, 2, 6]
    assert_nearest(np.ones((1, 1), "float32"), items, 5, "dot")


def test_euclidean_search_far_from_the_origin(device):
    items = sample((300, 9)) + np.float32(1e4)
    items[0] = 1e9
    assert_nearest(items[1:5], items, 3, "euclidean", rtol=1e-6)


def test_nan_hides_no_neighbour(device):
    items = sample((600, 9))
    items[::2, 3] = np.nan
    for metric in ("euclidean", "dot"):
        assert_nearest(items[1:9:2], items, 3, metric, atol=1e-5)


def test_search_holds_a_block_and_never_waits(fused, monkeypatch):
    monkeypatch.setattr(_search, "_BLOCK_DISTANCES", 1 << 17)
    queries, items = on_device(sample((64, 1), "uint32")), on_device(sample((40000, 1), "uint32"))
    grilly.reset_peak_memory_stats()
    before = grilly.memory_allocated()
    with counting() as counts:
        grilly.evaluate(*vsa.nearest(queries, items, 3, "hamming"))
    assert grilly.max_memory_allocated() - before < 64 * 40000 * 4 / 4
    assert counts["downloads"] == counts["host_ops"] == 0


def test_gradients_of_euclidean_neighbours(fused):
    def search(library, queries, items):
        if library is TORCH:
            return tuple(library.cdist(queries, items).topk(3, largest=False))
        return vsa.nearest(queries, items, 3)[::-1]

    check(search, sample((4, 9)), sample((20, 9), seed=1))


def test_coinciding_points_have_finite_gradients(device):
    points = nn.tensor([[1.0, 2.0], [4.0, 6.0]], requires_grad=True)
    (vsa.distances(points, points).sum() + vsa.nearest(points, points, 2)[1].sum()).backward()
    np.testing.assert_allclose(points.grad.numpy(), [[-2.4, -3.2], [2.4, 3.2]], rtol=1e-6)


@pytest.mark.parametrize("batch", [(), (2, 3), (0,), (2, 0)])
def test_leading_axes(device, batch):
    queries, items = sample((*batch, 9)), sample((20, 9))
    assert [x.shape for x in vsa.nearest(queries, items, 2)] == [(*batch, 2)] * 2
    assert vsa.distances(queries, items).shape == (*batch, 20)
    assert vsa.distances(queries, items[:0]).shape == (*batch, 0)


def test_search_replays_under_jit(fused):
    items = on_device(sample((700, 4), "uint32"))
    search = grilly.jit(lambda queries: vsa.nearest(queries, items, 1, "hamming").indices)
    for start in (0, 100, 650):
        assert search(items[start : start + 2].copy()).tolist() == [[start], [start + 1]]


def test_bad_arguments(device):
    x, words = sample((4, 3)), sample((4, 3), "uint32")
    for error, message, call in [
        (ValueError, "only 4 items", lambda: vsa.nearest(x, x, 5)),
        (ValueError, "at least 1", lambda: vsa.nearest(x, x, 0)),
        (ValueError, "metric must", lambda: vsa.nearest(x, x, 1, "manhattan")),
        (ValueError, r"\(4, 3\) and \(3, 4\)", lambda: vsa.nearest(x, x.T)),
        (TypeError, "got float32", lambda: vsa.nearest(x, x, 1, "hamming")),
        (TypeError, "got uint32", lambda: vsa.distances(words, words)),
        (TypeError, "uint32 words", lambda: hamming_distances(x, words)),
        (ValueError, "one width", lambda: hamming_distances(words, words.T)),
    ]:
        with pytest.raises(error, match=message):
            call()
