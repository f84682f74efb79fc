"""Cholesky and QR."""

import numpy as np
import pytest

import grilly.array as xp
from grilly._ops.linalg import blocking, qr as qr_kernels
from linalg_support import DTYPES, check_cholesky, check_qr, general, positive_definite
from support import HALVES, assert_same, check, counting, on_device, sample

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


@pytest.mark.parametrize("dtype", DTYPES)
def test_cholesky_either_side_of_each_tile(fused, dtype):
    for size in (1, 2, 7, 31, 33, 45, 46, 63, 64, 65, 96, 97, 161):
        check_cholesky(positive_definite("random", (3, size, size), dtype))
    check_cholesky(positive_definite("random", (1001, 5, 5), dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", ["ill-conditioned", "scaled"])
def test_cholesky_of_hard_matrices(fused, kind, dtype):
    for size in (8, 130):
        check_cholesky(positive_definite(kind, (2, size, size), dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_cholesky_in_several_blocks(fused, monkeypatch, dtype):
    monkeypatch.setattr(blocking, "_BLOCK_WIDTH", 64)
    monkeypatch.setattr(blocking, "_WIDEST_LAST_BLOCK", 64)
    check_cholesky(positive_definite("random", (2, 172, 172), dtype))


@pytest.mark.parametrize("size", [5, 70])
@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_reads_one_triangle(mode, size, upper):
    a = positive_definite("random", (2, 1, size, size), "complex64")
    unread = np.tri(size, k=-1, dtype=bool)
    a[..., unread if upper else unread.T] = np.nan
    check(lambda xp, a: xp.linalg.cholesky(a, upper=upper), a, **CLOSE)


@pytest.mark.parametrize(("size", "at"), [(1, 0), (6, 5), (70, 0), (70, 40), (70, 69)])
@pytest.mark.parametrize("value", [0, -1])
def test_cholesky_refuses_one_indefinite_matrix(mode, size, at, value):
    a = positive_definite("random", (5, size, size), "float32")
    a[3, at, at] = value
    with pytest.raises(np.linalg.LinAlgError, match="not positive definite"):
        xp.linalg.cholesky(xp.asarray(a))


@pytest.mark.parametrize("dtype", DTYPES)
def test_qr_either_side_of_each_tile(fused, dtype):
    small = [(1, 1), (1, 5), (5, 1), (8, 8), (29, 29), (44, 44), (62, 62), (64, 9), (9, 70)]
    for shape in [*small, (65, 1), (65, 16), (65, 17), (65, 65), (70, 100), (3, 2800), (129, 33)]:
        check_qr(general("random", (2, *shape), dtype))
    # A small workgroup holds a panel of this height, and a large one eight times as much.
    held = 1024 // np.dtype(dtype).itemsize
    for rows in (held, held + 1, 8 * held, 8 * held + 1):
        check_qr(general("random", (2, rows, 18), dtype))
    check_qr(general("random", (1001, 5, 4), dtype))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "kind",
    [
        *("ill-conditioned", "rank-deficient", "constant"),
        *("huge", "tiny", "scaled-rows", "scaled-columns"),
    ],
)
def test_qr_of_hard_matrices(fused, kind, dtype):
    for shape in ((4, 20, 20), (90, 70), (66, 100), (2100, 3)):
        check_qr(general(kind, shape, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_qr_tall_enough_for_matmul(fused, dtype):
    check_qr(general("random", (2, 4097, 22), dtype))


def test_qr_with_more_parts_than_each_adds_up(fused, monkeypatch):
    monkeypatch.setattr(qr_kernels, "_MOST_MEASURED_PARTS", 4)
    check_qr(general("random", (2, 2500, 6), "float32"))


@pytest.mark.parametrize("shape", [(2, 3, 7, 4), (4, 7), (80, 20), (66, 70)])
@pytest.mark.parametrize("form", ["reduced", "complete"])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_qr_has_numpys_signs(mode, shape, form, dtype):
    check(lambda xp, a: xp.linalg.qr(a, mode=form), sample(shape, dtype), **CLOSE)


@pytest.mark.parametrize("size", [4, 70])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_qr_with_nothing_to_eliminate(fused, size, dtype):
    for a in (np.zeros((size, size), dtype), np.triu(sample((size, size), dtype))):
        check(lambda xp, a: xp.linalg.qr(a), a, **CLOSE)


@pytest.mark.parametrize("size", [6, 70])
@pytest.mark.parametrize("name", ["cholesky", "qr"])
def test_views_and_pending_operands(mode, name, size):
    a = positive_definite("random", (size, size), "float32")
    for view in (
        lambda xp, a: a[::-1, ::-1],
        lambda xp, a: 2 * a.mT,
        lambda xp, a: xp.broadcast_to(a, (2, 2, size, size)),
    ):
        check(lambda xp, a, view=view: getattr(xp.linalg, name)(view(xp, a)), a, **CLOSE)


@pytest.mark.parametrize("size", [6, 70])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_value_spoils_only_its_own_matrix(fused, size, value):
    a = positive_definite("random", (3, size, size), "float32")
    a[1, 0, 0] = value
    r, factor = xp.linalg.qr(xp.asarray(a)).R, xp.linalg.cholesky(xp.asarray(a))
    assert_same(r[::2], np.linalg.qr(a[::2]).R, **CLOSE)
    assert_same(factor[::2], np.linalg.cholesky(a[::2]), **CLOSE)
    assert not np.isfinite([float(r[1, 0, 0]), float(factor[1, 0, 0])]).any()


def test_empty_matrices(mode):
    for shape in ((0, 0), (0, 3, 3), (2, 0, 0)):
        check(lambda xp, a: xp.linalg.cholesky(a), sample(shape))
    for shape in ((0, 0), (0, 3), (2, 3, 0), (0, 4, 3)):
        check(lambda xp, a: (*xp.linalg.qr(a), *xp.linalg.qr(a, "complete")), sample(shape))


def test_integers_and_halves(mode):
    a = np.array([[4, 2], [2, 10]])
    check(lambda xp, a: (xp.linalg.cholesky(a), *xp.linalg.qr(a)), a, ulps=8)
    for dtype in HALVES:
        x = xp.asarray(a, dtype=dtype)
        assert_same(xp.linalg.cholesky(x), np.linalg.cholesky(a).astype(dtype))
        assert_same(xp.linalg.qr(x).Q, np.linalg.qr(a).Q.astype(dtype), ulps=1)


def test_bad_arguments(mode):
    with pytest.raises(np.linalg.LinAlgError, match="square"):
        xp.linalg.cholesky(xp.ones((2, 3)))
    with pytest.raises(np.linalg.LinAlgError, match="two dimensions"):
        xp.linalg.qr(xp.ones(3))
    with pytest.raises(ValueError, match="mode"):
        xp.linalg.qr(xp.ones((2, 2)), mode="full")


def test_many_small_matrices_take_one_launch(fused):
    a = on_device(sample((500, 8, 8)))
    with counting() as counts:
        xp.linalg.qr(a)
    assert (counts["dispatches"], counts["downloads"]) == (1, 0)


def test_qr_repeats_bit_for_bit(fused):
    a = on_device(sample((2100, 20)))
    assert_same(xp.linalg.qr(a), [xp.asnumpy(part) for part in xp.linalg.qr(a)])
