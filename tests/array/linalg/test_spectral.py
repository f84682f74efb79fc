"""eigh, svd, eig and what derives from them."""

import numpy as np
import pytest

import grilly.array as xp
from spectral_support import KINDS, adjoint, check_eigh, check_svd, hard_matrices
from support import (
    COMPLEX,
    FLOATS,
    HALVES,
    assert_same,
    check,
    counting,
    in_shaders_only,
    on_device,
    sample,
)

DTYPES = FLOATS + COMPLEX
# One launch solves the first; the second is reduced, then divided and conquered.
SIZES = [7, 37]
SINGULAR = ["svd", "svdvals", "pinv", "matrix_rank"]
SQUARE = ["eigh", "eigvalsh", "eig", "eigvals"]


def all_kinds(shape, dtype, hermitian=False):
    return [hard_matrices(kind, shape, dtype, hermitian) for kind in KINDS]


@pytest.mark.parametrize("size", SIZES)
def test_decompositions_in_every_mode(mode, size):
    check_eigh(hard_matrices("random", (2, 3, size, size), "float32", hermitian=True))
    check_svd(sample((2, 3, size, size)))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", SIZES)
def test_eigh_of_hard_matrices(fused, size, dtype):
    for a in all_kinds((3, size, size), dtype, hermitian=True):
        check_eigh(a)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("size", SIZES)
def test_svd_of_hard_matrices(fused, size, dtype):
    for a in all_kinds((3, size, size), dtype):
        check_svd(a)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 64, 65, 129, 257])
def test_sizes_around_each_change_of_method(fused, size):
    shape = (35 if size <= 33 else 1, size, size)
    check_eigh(hard_matrices("random", shape, "float32", hermitian=True))
    check_svd(sample(shape))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("full_matrices", [False, True])
@pytest.mark.parametrize("shape", [(8, 3), (1, 6), (70, 1), (5, 70), (50, 37), (37, 38)])
def test_svd_of_tall_and_wide_matrices(fused, shape, full_matrices, dtype):
    for kind in ("random", "rank-deficient", "zero", "huge"):
        check_svd(hard_matrices(kind, (2, *shape), dtype), full_matrices)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("triangle", ["L", "U"])
def test_eigh_reads_one_triangle(mode, size, triangle):
    a = hard_matrices("random", (size, size), "complex64", hermitian=True)
    unread = np.triu(np.ones(a.shape, bool), 1)
    spoiled = np.where(unread if triangle == "L" else unread.T, np.nan, a) + 3j * np.eye(size)
    spoiled = xp.asarray(spoiled.astype(a.dtype))
    values, vectors = map(xp.asnumpy, xp.linalg.eigh(spoiled, UPLO=triangle))
    np.testing.assert_allclose((vectors * values) @ adjoint(vectors), a, atol=2e-5)
    assert_same(xp.linalg.eigvalsh(spoiled, triangle), values, atol=2e-5)


@pytest.mark.parametrize("size", SIZES)
def test_layout_and_pending_operands_change_no_bit(fused, size):
    x = on_device(sample((2, size, 2 * size)))
    views = x[::-1, ::-1, ::2], x[..., :size].mT, xp.broadcast_to(x[0, :, size:], (2, size, size))
    for function in (xp.linalg.eigh, xp.linalg.svd):
        for view in views:
            expected = tuple(map(xp.asnumpy, function(on_device(xp.asnumpy(view).copy()))))
            assert_same(function(view), expected)
            assert_same(function(view * 1), expected)


def test_many_small_matrices_take_one_launch(fused):
    x = on_device(sample((500, 8, 8)))
    with counting() as counts:
        xp.linalg.eigh(x)
    assert (counts["dispatches"], counts["downloads"]) == (1, 0)
    with counting() as counts:
        xp.linalg.svd(x)
    # The others look for NaN.
    assert counts["dispatches"] <= 3
    assert counts["downloaded_bytes"] <= 16


def test_large_eigh_reads_nothing_back(fused):
    x = on_device(sample((37, 37)))
    with counting() as counts:
        xp.linalg.eigh(x)
    assert counts["downloads"] == 0


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_matrix_that_is_not_finite(mode, size, bad):
    a = sample((3, size, size))
    expected = np.linalg.eigvalsh(a)
    a[1, 4, 2], expected[1] = bad, np.nan
    values, vectors = xp.linalg.eigh(xp.asarray(a))
    assert_same(values, expected, atol=2e-5)
    assert np.array_equal(np.isnan(xp.asnumpy(vectors)).mean(axis=(1, 2)), [0, 1, 0])
    for name in [*SINGULAR, "eig", "eigvals"]:
        with pytest.raises(np.linalg.LinAlgError):
            getattr(xp.linalg, name)(xp.asarray(a))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (2, 3, 0), (0, 4), (0, 2, 5)])
def test_empty_matrices(mode, shape):
    a = np.zeros(shape, "complex64")
    check(lambda xp, x: xp.linalg.svd(x, full_matrices=False), a)
    check(lambda xp, x: xp.linalg.svd(x), a)
    check(lambda xp, x: xp.linalg.svdvals(x), a)
    check(lambda xp, x: xp.linalg.pinv(x), a)
    assert_same(xp.linalg.matrix_rank(xp.asarray(a)), np.zeros(shape[:-2], "int64"))
    for name in SQUARE if shape[-1] == shape[-2] else ():
        check(lambda xp, x, name=name: getattr(xp.linalg, name)(x), a)


def test_integers_are_solved_in_double_precision(mode):
    a = np.array([[2, 1], [1, 3]])
    for name in ("eigvalsh", "svdvals", "pinv", "matrix_rank"):
        check(lambda xp, x, name=name: getattr(xp.linalg, name)(x), a, ulps=8)


@pytest.mark.parametrize("dtype", HALVES)
def test_halves_are_solved_in_single_precision(mode, dtype):
    a = np.array([[2, 1], [1, 3]], "float32")
    for name in ("eigvalsh", "svdvals", "pinv"):
        expected = getattr(np.linalg, name)(a).astype(dtype)
        assert_same(getattr(xp.linalg, name)(xp.asarray(a.astype(dtype))), expected, ulps=1)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("shape", [(2, 7, 5), (2, 5, 7), (2, 50, 37)])
def test_pinv_and_rank(mode, shape, dtype):
    eps = np.finfo(dtype).eps
    for kind in ("random", "rank-deficient", "zero", "ones"):
        a = hard_matrices(kind, shape, dtype)
        expected = np.linalg.pinv(a, rtol=None)
        # Adding zero makes every zero positive: a sum of zeros has no fixed sign.
        actual = xp.linalg.pinv(xp.asarray(a)) + 0
        assert_same(actual, expected + 0, atol=100 * eps * abs(expected).max())
        check(lambda xp, x: xp.linalg.matrix_rank(x), a)


def test_tolerances(mode):
    a = np.stack([np.diag([8.0, 4, 2, 1])] * 3).astype("float32")
    each = np.array([0.1, 0.25, 0.6])
    check(lambda xp, x: xp.linalg.matrix_rank(x, rtol=0.3), a)
    check(lambda xp, x: xp.linalg.matrix_rank(x, 1.5), a)
    check(lambda xp, x, rtol: xp.linalg.matrix_rank(x, rtol=rtol), a, each)
    check(lambda xp, x: xp.linalg.matrix_rank(x[0, 0]) + xp.asarray(0), a)
    check(lambda xp, x: xp.linalg.pinv(x, 0.3), a, ulps=1)
    check(lambda xp, x, rtol: xp.linalg.pinv(x, rtol=rtol), a, each, ulps=1)


def test_numpys_other_arguments(mode):
    a = sample((5, 5), "float64")
    check(lambda xp, x: xp.linalg.svd(x, compute_uv=False), a, atol=1e-14)
    check(lambda xp, x: xp.linalg.svd(x, False, False, True), a, atol=1e-14)
    check(lambda xp, x: xp.linalg.pinv(x, hermitian=True), a, atol=1e-12)
    check(lambda xp, x: xp.linalg.matrix_rank(xp.tril(xp.ones_like(x)), hermitian=True), a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_eig_is_complex_and_counted_apart(mode, dtype):
    a = np.stack([sample((6, 6), dtype), np.eye(6, dtype=dtype)])
    complex_dtype = np.result_type(dtype, "complex64")
    x = on_device(a)
    with counting() as counts:
        result, values, real_values = xp.linalg.eig(x), xp.linalg.eigvals(x), xp.linalg.eig(x[1])[0]
    assert (counts["host_eigenproblems"], counts["host_ops"]) == (3, 0 if in_shaders_only() else 3)
    assert result.eigenvectors.device == x.device
    assert_same(result, [it.astype(complex_dtype) for it in np.linalg.eig(a)])
    assert_same(values, np.linalg.eigvals(a).astype(complex_dtype))
    assert_same(real_values, np.ones(6, complex_dtype))


def test_bad_arguments(mode):
    for name in [*SQUARE, "svd", "svdvals", "pinv"]:
        with pytest.raises(np.linalg.LinAlgError, match=f"{name}: needs at least two"):
            getattr(xp.linalg, name)(xp.ones(3))
    for name in SQUARE:
        with pytest.raises(np.linalg.LinAlgError, match=f"{name}: needs square"):
            getattr(xp.linalg, name)(xp.ones((2, 3)))
    x = xp.ones((2, 3, 3))
    with pytest.raises(ValueError, match="UPLO"):
        xp.linalg.eigh(x, UPLO="X")
    for function in (xp.linalg.pinv, xp.linalg.matrix_rank):
        with pytest.raises(ValueError, match="not both"):
            function(x, 0.1, rtol=0.1)
        with pytest.raises(ValueError, match=function.__name__):
            function(x, rtol=xp.ones(3))
        with pytest.raises(TypeError, match="must be real"):
            function(x, rtol=1j)
