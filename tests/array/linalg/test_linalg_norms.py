"""Norms, diagonals and products of vectors."""

import numpy as np
import pytest

import grilly.array as xp
from support import HALVES, assert_same, check, sample

ORDERS = [2, 1, 0, 3, 0.5, -1, -2, np.inf, -np.inf]


@pytest.mark.parametrize("order", ORDERS)
def test_vector_norm(mode, order):
    x = sample((3, 700))
    x[1, 5] = 0
    check(lambda xp, x: xp.linalg.vector_norm(x, axis=1, ord=order), x, rtol=1e-5)
    special = np.float32([[0, 0], [np.inf, 1], [np.nan, 1], [np.inf, np.inf], [np.inf, np.nan]])
    check(lambda xp, x: xp.linalg.vector_norm(x, axis=1, ord=order), special, rtol=1e-5)


@pytest.mark.parametrize("axis", [None, 0, (2, 0), ()])
@pytest.mark.parametrize("keepdims", [False, True])
def test_vector_norm_axes(mode, axis, keepdims):
    x = sample((3, 4, 5))
    check(lambda xp, x: xp.linalg.vector_norm(x[::-1], axis=axis, keepdims=keepdims), x, ulps=4)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
@pytest.mark.parametrize("order", [2, 5, -3])
def test_vector_norm_stays_in_range(mode, dtype, order):
    x, limits = sample(100, dtype), np.finfo(dtype)
    scales = np.ldexp(limits.dtype.type(1), np.arange(limits.minexp + 16, limits.maxexp - 8, 3))
    norms = xp.linalg.vector_norm(xp.asarray(scales[:, None] * x), axis=1, ord=order)
    assert_same(norms, np.linalg.vector_norm(x, ord=order) * scales, ulps=8)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_euclidean_norm_either_side_of_one_workgroup(mode, dtype):
    for length in (1, 3, 33, 2048, 2049, 16385, 65536, 65537):
        check(lambda xp, x: xp.linalg.norm(x, axis=-1), sample((3, length), dtype), ulps=64)
    check(lambda xp, x: xp.linalg.norm(x, axis=(2, 0)), sample((5, 70, 3), dtype), ulps=4)


@pytest.mark.parametrize("exponent", [-42, 42])
def test_euclidean_norm_joins_terms_of_different_scales(mode, exponent):
    x = np.float32([0.75, 1.5, 0.5, 2]) * np.float32(2.0**exponent)
    assert_same(xp.linalg.norm(xp.asarray(x)), np.float32(np.linalg.norm(x.astype("f8"))), ulps=1)


def test_vector_norm_of_other_dtypes_and_shapes(mode):
    check(lambda xp, x: xp.linalg.vector_norm(x), np.array([5, -12], "int8"))
    check(lambda xp, x: xp.linalg.vector_norm(x), np.array(-2, "float32"))
    for order in (2, 1, 0, 3, -1, np.inf):
        norms = xp.linalg.vector_norm(xp.ones((2, 0)), axis=1, ord=order)
        assert_same(norms, np.full(2, np.inf if order < 0 else 0.0))
    for dtype in HALVES:
        assert_same(xp.linalg.vector_norm(xp.full(4096, 256, dtype)), np.array(16384, dtype))


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
@pytest.mark.parametrize("keepdims", [False, True])
def test_matrix_norm(mode, order, keepdims):
    x = sample((2, 6, 4))
    check(lambda xp, x: xp.linalg.matrix_norm(x, ord=order, keepdims=keepdims), x, rtol=1e-5)


@pytest.mark.parametrize("offset", [0, 1, -2, 4, -9])
def test_diagonal_and_trace(mode, offset):
    x = sample((2, 3, 4), "int8")
    check(lambda xp, x: xp.linalg.diagonal(x[:, ::-1], offset=offset), x)
    check(lambda xp, x: xp.linalg.trace(x, offset=offset), x)
    check(lambda xp, x: xp.linalg.trace(x, offset=offset, dtype=xp.float32), x)


def test_diagonal_is_a_read_only_view(mode):
    x = xp.zeros((2, 2))
    view = xp.linalg.diagonal(x)
    x[1, 1] = 3
    assert view.tolist() == [0, 3]
    with pytest.raises(ValueError, match="read-only"):
        view[0] = 1


def test_outer(mode):
    check(lambda xp, a, b: xp.linalg.outer(a, b[::-1]), sample(5), sample(300, "int8"))


@pytest.mark.parametrize(
    ("first", "second", "axis"), [((3,), (3,), -1), ((4, 1, 3), (5, 3), -1), ((3, 2), (3, 1), -2)]
)
@pytest.mark.parametrize("dtype", ["float32", "int16"])
def test_cross(mode, first, second, axis, dtype):
    a, b = sample(first, dtype), sample(second, dtype, seed=1)
    check(lambda xp, a, b: xp.linalg.cross(a, b, axis=axis), a, b)


def test_products_are_those_of_the_main_namespace(mode):
    x = xp.asarray([[1, 2], [3, 5]])
    for name, count in (("matmul", 2), ("matrix_transpose", 1), ("tensordot", 2), ("vecdot", 2)):
        ours, main = (getattr(module, name)(*[x] * count) for module in (xp.linalg, xp))
        assert ours.tolist() == main.tolist()


def test_bad_arguments(mode):
    vector, matrix = xp.ones(2), xp.ones((2, 2))
    for name, call in {
        "vector_norm": lambda: xp.linalg.vector_norm(vector, ord="fro"),
        "matrix_norm: the order": lambda: xp.linalg.matrix_norm(matrix, ord=3),
        "matrix_norm: needs": lambda: xp.linalg.matrix_norm(vector),
        "diagonal": lambda: xp.linalg.diagonal(vector),
        "trace": lambda: xp.linalg.trace(vector),
        "outer": lambda: xp.linalg.outer(vector, matrix),
        "cross": lambda: xp.linalg.cross(vector, vector),
    }.items():
        with pytest.raises(ValueError, match=name):
            call()


@pytest.mark.parametrize("order", [None, 1, 2, "fro", "nuc", np.inf])
def test_condition_of_matrices_that_are_not_finite(mode, order):
    stack = np.array([[[1, corner], [0, 1]] for corner in (np.inf, np.nan, 0)])
    expected = np.array([np.inf, np.nan, np.linalg.cond(np.eye(2), order)])
    assert_same(xp.linalg.cond(xp.asarray(stack), order), expected, ulps=8)
