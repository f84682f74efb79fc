"""LU, Cholesky and QR at real sizes, with residuals within ten times LAPACK's."""

import numpy as np
import pytest

import grilly.array as xp
from linalg_support import (
    DTYPES,
    check_cholesky,
    check_qr,
    check_solve,
    general,
    positive_definite,
)
from support import assert_same, sample


@pytest.fixture
def square(large):
    return large((140, 140), (2048, 2048))


@pytest.fixture
def stack(large):
    return large((600, 8, 8), (100_000, 8, 8))


@pytest.mark.parametrize("dtype", DTYPES)
def test_one_large_matrix(square, dtype):
    check_solve(general("random", square, dtype), sample(square, dtype, seed=1))
    check_cholesky(positive_definite("random", square, dtype))
    check_qr(general("random", square, dtype))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_many_small_matrices(stack, dtype):
    check_solve(general("random", stack, dtype), sample(stack, dtype, seed=1))
    check_cholesky(positive_definite("random", stack, dtype))
    check_qr(general("random", stack, dtype))


def test_ill_conditioned(square):
    a = general("ill-conditioned", square, "float32")
    check_solve(a)
    check_qr(a)
    check_cholesky(positive_definite("ill-conditioned", square, "float32"))


def test_rank_deficient(square):
    a = general("rank-deficient", square, "float32")
    check_qr(a)
    a[:, -3] = 0
    with pytest.raises(np.linalg.LinAlgError):
        xp.linalg.inv(xp.asarray(a))


def test_tall_and_wide(large):
    check_qr(general("random", large((40_000, 10), (1_000_000, 10)), "float32"))
    check_qr(general("random", large((10, 5000), (10, 1_000_000)), "float32"))
    check_qr(general("random", large((300, 40), (5000, 300)), "float32"))
    check_qr(general("random", large((150, 40), (2048, 300)), "float32"), "complete")


def test_several_blocks(large):
    size = large(100, 2700)
    check_solve(general("random", (size, size), "float32"), sample((size, 100), seed=1))
    check_cholesky(positive_definite("random", (size, size), "float32"))


def test_slogdet(square):
    a = general("random", square, "float64")
    assert_same(xp.linalg.slogdet(xp.asarray(a)), np.linalg.slogdet(a), rtol=1e-12)
