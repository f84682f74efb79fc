"""eigh and svd at real sizes, within ten times the errors of LAPACK in the same precision."""

import pytest

from spectral_support import check_eigh, check_svd, hard_matrices

HARD = ["random", "ill-conditioned", "rank-deficient", "clustered"]


@pytest.mark.parametrize(
    ("kind", "dtype"), [*((kind, "float32") for kind in HARD), ("random", "float64")]
)
def test_one_large_matrix(large, kind, dtype):
    shape = large((140, 140), (2048, 2048))
    check_eigh(hard_matrices(kind, shape, dtype, hermitian=True))
    check_svd(hard_matrices(kind, shape, dtype))


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_one_complex_matrix(large, dtype):
    shape = large((70, 70), (700, 700))
    check_eigh(hard_matrices("random", shape, dtype, hermitian=True))
    check_svd(hard_matrices("random", shape, dtype))


@pytest.mark.parametrize("kind", ["random", "rank-deficient"])
def test_many_small_matrices(large, kind):
    shape = (large(1000, 100_000), 8, 8)
    check_eigh(hard_matrices(kind, shape, "float32", hermitian=True))
    check_svd(hard_matrices(kind, shape, "float32"))


@pytest.mark.parametrize("kind", ["ill-conditioned", "rank-deficient"])
def test_tall_and_wide(large, kind):
    a = hard_matrices(kind, (large(10_000, 1_000_000), 10), "float32")
    check_svd(a)
    check_svd(a.T)


def test_full_matrices(large):
    check_svd(hard_matrices("rank-deficient", large((60, 150), (600, 1500)), "float32"), True)
