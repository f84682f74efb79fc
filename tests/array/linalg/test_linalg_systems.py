"""Solutions, inverses, powers and determinants."""

from pathlib import Path

import numpy as np
import pytest

import grilly.array as xp
from grilly._ops.linalg import blocking
from linalg_support import DTYPES, check_solve, general
from support import HALVES, assert_same, check, counting, on_device, run_python, sample

CLOSE = {"rtol": 1e-4, "atol": 1e-4}


def needing_pivots(shape, dtype="float32"):
    """Well conditioned, with a determinant of moderate size."""
    size = shape[-1]
    shuffled = np.random.default_rng(size).permutation(np.eye(size))
    return (sample(shape, dtype) / (4 * size**0.5) + shuffled).astype(dtype)


def determinants(xp, a):
    return xp.linalg.det(a), *xp.linalg.slogdet(a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_solve_either_side_of_each_tile(fused, dtype):
    small = [(1, 1), (2, 100), (8, 8), (31, 33), (33, 1), (45, 45), (63, 63), (64, 1), (64, 64)]
    for size, columns in [*small, (65, 1), (96, 65), (97, 32), (161, 3)]:
        a = general("random", (3, size, size), dtype)
        check_solve(a, sample((3, size, columns), dtype, seed=1))
    check_solve(general("random", (1001, 5, 5), dtype))


@pytest.mark.parametrize("size", [257, 1060])
def test_solve_with_more_rows_than_invocations(fused, size):
    check_solve(general("random", (size, size), "float32"), sample((size, 2), seed=1))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "kind", ["ill-conditioned", "huge", "tiny", "scaled-rows", "scaled-columns"]
)
def test_solve_and_invert_hard_matrices(fused, kind, dtype):
    for size in (8, 100):
        a = general(kind, (4, size, size), dtype)
        check_solve(a, a @ sample((4, size, 3), dtype, seed=1))
        if kind != "huge":
            check_solve(a)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_several_blocks(fused, monkeypatch, dtype):
    monkeypatch.setattr(blocking, "_BLOCK_WIDTH", 64)
    monkeypatch.setattr(blocking, "_WIDEST_LAST_BLOCK", 64)
    check_solve(general("random", (2, 172, 172), dtype))
    check(determinants, needing_pivots((2, 172, 172), dtype), **CLOSE)


@pytest.mark.parametrize("size", [4, 70])
@pytest.mark.parametrize(
    ("a_batch", "b_batch"), [((), (2, 3)), ((1, 1), (3,)), ((2, 1), (3,)), ((3,), ())]
)
def test_solve_broadcasts(mode, size, a_batch, b_batch):
    a = needing_pivots((*a_batch, size, size))
    for b in (sample((*b_batch, size, 2)), sample(size)):
        check(lambda xp, a, b: xp.linalg.solve(a, b), a, b, **CLOSE)


@pytest.mark.parametrize("size", [4, 70])
def test_views_pending_and_overlapping_operands(mode, size):
    a = needing_pivots((size, size))
    check(lambda xp, a: xp.linalg.solve(a[::-1], a.mT[:, ::-2]), a, **CLOSE)
    check(lambda xp, a: xp.linalg.solve(2 * a, xp.broadcast_to(a[0], a.shape)), a, **CLOSE)
    check(lambda xp, a: xp.linalg.inv(xp.broadcast_to(a.mT, (2, size, size))), a, **CLOSE)
    check(lambda xp, a: determinants(xp, -a[:, ::-1]), a, **CLOSE)


@pytest.mark.parametrize("dtype", DTYPES)
def test_determinants(mode, dtype):
    for size in (1, 2, 3, 9, 64, 65, 100):
        a = needing_pivots((2, 3, size, size), dtype)
        check(determinants, a, ulps=200, atol=200 * np.finfo(dtype).eps)


def test_det_is_out_of_range_only_if_the_result_is(mode):
    a = np.diag(np.float32([1e30, 1e30, -1e30, 1e-30, 1e-30, 1e-30]))
    check(determinants, np.stack([a, np.abs(a).clip(max=1), np.diag(a.max(0) + 1)]), **CLOSE)


@pytest.mark.parametrize("size", [3, 70])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("flaw", ["zero column", "zero row", "constant"])
def test_one_singular_matrix(mode, size, dtype, flaw):
    a = needing_pivots((3, size, size), dtype)
    spoiled = {"zero column": a[1, :, size // 2], "zero row": a[1, 0], "constant": a[1]}[flaw]
    spoiled[...] = 2 if flaw == "constant" else 0
    check(determinants, a, **CLOSE)
    x = xp.asarray(a)
    assert [part[1].item() for part in determinants(xp, x)] == [0, 0, -np.inf]
    for call in (
        lambda: xp.linalg.inv(x),
        lambda: xp.linalg.solve(x, x[0, 0]),
        lambda: xp.linalg.matrix_power(x, -2),
    ):
        with pytest.raises(xp.linalg.LinAlgError, match=r"[Ss]ingular"):
            call()


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_equal_rows_of_a_small_matrix_cancel_exactly(fused, dtype):
    a = sample((50, 6, 6), dtype)
    a[:, 4] = a[:, 1]
    assert_same(xp.linalg.det(xp.asarray(a)), np.zeros(50, dtype))


@pytest.mark.parametrize("size", [4, 70])
def test_a_bad_value_spoils_only_its_own_matrix(fused, size):
    a = needing_pivots((4, size, size))
    a[1, 2, 1], a[3] = np.nan, np.inf
    inverse, determinant = xp.linalg.inv(xp.asarray(a)), xp.linalg.det(xp.asarray(a))
    assert_same(inverse[::2], np.linalg.inv(a[::2]), **CLOSE)
    assert np.isnan(xp.asnumpy(inverse[1::2])).any(axis=(1, 2)).all()
    assert np.isnan(xp.asnumpy(determinant)).tolist() == [False, True, False, True]


@pytest.mark.parametrize("n", [-3, -1, 0, 1, 2, 5, 6])
def test_matrix_power(mode, n):
    check(lambda xp, a: xp.linalg.matrix_power(a, n), needing_pivots((2, 5, 5)), **CLOSE)
    check(lambda xp, a: xp.linalg.matrix_power(a, n), np.array([[1, 1], [1, 0]]), ulps=8)


def test_first_power_is_a_copy(mode):
    x = xp.ones((2, 2))
    xp.linalg.matrix_power(x, 1)[...] = 0
    assert_same(x, np.ones((2, 2)))


def test_empty_matrices(mode):
    for shape in ((0, 0), (0, 3, 3), (2, 0, 0)):
        check(determinants, sample(shape))
        check(lambda xp, a: (xp.linalg.inv(a), xp.linalg.solve(a, a)), sample(shape))
        check(lambda xp, a: xp.linalg.matrix_power(a, -2), sample(shape))
    check(lambda xp, a: xp.linalg.solve(a, a[:, :0]), sample((3, 3)))


def test_integers_halves_and_mixed_dtypes(mode):
    a = np.array([[0, 2], [4, 1]])
    check(lambda xp, a: (xp.linalg.inv(a), *determinants(xp, a)), a, ulps=4)
    check(lambda xp, a, b: xp.linalg.solve(a, b), a.astype("f8"), sample(2, "complex64"), ulps=4)
    for dtype in HALVES:
        x = xp.asarray(a, dtype=dtype)
        assert_same(xp.linalg.inv(x), np.linalg.inv(a).astype(dtype), ulps=1)
        assert_same(xp.linalg.det(x), np.array(-8, dtype))


def test_bad_arguments(mode):
    for name in ("inv", "det", "slogdet"):
        with pytest.raises(np.linalg.LinAlgError, match=f"{name}: needs square"):
            getattr(xp.linalg, name)(xp.ones((2, 3)))
    for shape in ((), (3,), (3, 2), (3, 2, 2)):
        with pytest.raises(ValueError, match="solve"):
            xp.linalg.solve(xp.ones((2, 2, 2)), xp.ones(shape))
    with pytest.raises(TypeError, match="integer"):
        xp.linalg.matrix_power(xp.eye(2), 0.5)


def test_determinants_of_small_matrices_take_two_launches_and_no_wait(fused):
    a = on_device(sample((500, 8, 8)))
    with counting() as counts:
        xp.linalg.slogdet(a)
    assert (counts["dispatches"], counts["downloads"]) == (2, 0)


def test_inverse_repeats_bit_for_bit(fused):
    a = on_device(np.sign(sample((150, 150))))
    assert_same(xp.linalg.inv(a), xp.asnumpy(xp.linalg.inv(a)))


def test_factorisations_on_the_least_device():
    run_python(
        f"""
        import sys
        sys.path.append({str(Path(__file__).parents[2])!r})
        from linalg_support import check_cholesky, check_qr, check_solve, general, positive_definite

        device = grilly.default_device()
        least = dict(shared_memory_bytes=16384, workgroup_invocations=128)
        device._limits = dict(device.limits) | least
        for size in (7, 40, 270):
            check_solve(general("random", (2, size, size), "complex64"))
            check_cholesky(positive_definite("random", (2, size, size), "complex64"))
            check_qr(general("random", (2, size, 20), "complex64"))
        """,
        GRILLY_DISABLE="subgroups,small_storage",
    )
