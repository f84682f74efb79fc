"""The solvers of linear systems and least squares take the steps that SciPy's take."""

from collections import Counter

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg as theirs

import grilly
import grilly.array as xp
from grilly.scipy import sparse
from grilly.scipy.sparse import linalg as ours
from support import assert_same, counting, on_device, running_in, sample

SQUARE = ["cg", "bicg", "bicgstab", "cgs", "gmres", "minres"]
LEAST_SQUARES = ["lsqr", "lsmr"]


def system(name, size=700, dtype="float64"):
    off = sample(size - 1, dtype) * 0.3
    below = off.conj() if name in ("cg", "minres") else sample(size - 1, dtype, seed=1) * 0.3
    A = scipy.sparse.diags_array([below, np.linspace(2, 9, size), off], offsets=[-1, 0, 1])
    return A.tocsr().astype(dtype), sample(size, dtype, seed=2)


def jacobi(A):
    return scipy.sparse.diags_array(1 / A.diagonal()).tocsr()


def compare(name, A, b, tolerance=1e-9, **options):
    expected = getattr(theirs, name)(A, b, **options)
    found = getattr(ours, name)(sparse.csr_array(A), xp.asarray(b), **options)
    assert_same(found[0], expected[0], atol=tolerance * abs(expected[0]).max())
    assert found[1:3] == expected[1:3]
    for estimate, scipys in zip(found[3:], expected[3:], strict=True):
        np.testing.assert_allclose(xp.asnumpy(estimate), scipys, rtol=100 * tolerance)


def compare_all(name, dtype, tolerance):
    """A step more or less changes the solution by far more than the tolerance."""
    A, b = system(name, dtype=dtype)
    if name in LEAST_SQUARES:
        compare(name, A[:, :513], b, tolerance, atol=0.02, btol=0.02)
        compare(name, A[:513], b[:513], tolerance, damp=0.5, atol=0.02, x0=b)
    else:
        compare(name, A, b, tolerance, rtol=0.01)
        compare(name, A, b, tolerance, x0=b, rtol=0.001, M=jacobi(A))


@pytest.mark.parametrize("name", ["cg", "gmres", "minres", "lsqr"])
def test_shaders_stop_where_scipy_does(in_shaders, name):
    compare_all(name, "float64", 1e-9)
    assert grilly.stats()["host_ops"] == 0


@pytest.mark.parametrize("name", ["bicgstab", "gmres"])
def test_shaders_take_complex_single_precision(in_shaders, name):
    compare_all(name, "complex64", 2e-5)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("name", ["cg", "bicg", "bicgstab", "cgs", "gmres", *LEAST_SQUARES])
def test_the_host_stops_where_scipy_does(on_host, name, dtype):
    compare_all(name, dtype, 1e-9)


def test_minres_solves_a_shifted_hermitian_system(on_host):
    A, b = system("minres", 40, "complex128")
    x, info = ours.minres(A, b, shift=4.1, rtol=1e-12)
    assert info == 0
    assert_same(x, np.linalg.solve(A.toarray() - 4.1 * np.eye(40), b), atol=1e-7)


@pytest.mark.parametrize("name", SQUARE + LEAST_SQUARES)
def test_every_limit_gives_scipys_outcome(on_host, name):
    A, b = system(name, 60)
    loose = {"atol": 0.01, "btol": 0.01} if name in LEAST_SQUARES else {"rtol": 0.01}
    extra = {"gmres": {"restart": 3}, "lsqr": {"calc_var": True}}.get(name, {})
    for limit in range(1, 14):
        compare(
            name, A, b, **loose, **extra, **{"iter_lim" if name == "lsqr" else "maxiter": limit}
        )


def calls_of(library, name, A, b):
    calls, seen = Counter(), []

    def noting(label, matrix):
        def product(x):
            calls[label] += 1
            return matrix @ xp.asnumpy(x)

        return product

    def operator(label, matrix):
        products = noting(label, matrix), noting(f"{label}.H", matrix.T)
        return library.LinearOperator(matrix.shape, *products, dtype=float)

    options = {"M": operator("M", jacobi(A)), "callback": lambda x: seen.append(xp.asnumpy(x))}
    options |= {"callback_type": "pr_norm", "restart": 4} if name == "gmres" else {}
    getattr(library, name)(operator("A", A), b, **({} if name in LEAST_SQUARES else options))
    return calls, np.array(seen)


@pytest.mark.parametrize("name", SQUARE + LEAST_SQUARES)
def test_the_programs_functions_are_called_as_scipy_calls_them(on_host, name):
    for A, b in (system(name, 60), (scipy.sparse.eye_array(4).tocsr(), np.ones(4))):
        (calls, seen), (expected_calls, expected) = (
            calls_of(it, name, A, b) for it in (ours, theirs)
        )
        assert calls == expected_calls
        np.testing.assert_allclose(seen, expected, atol=1e-9)


@pytest.mark.parametrize("name", SQUARE)
def test_zeros_breakdowns_and_nan(on_host, name):
    exchange = scipy.sparse.csr_array([[0.0, 1.0], [1.0, 0.0]])
    for b, options in [([0.0, 0], {"x0": np.ones(2)}), ([1.0, 0], {}), ([np.nan, 1], {})]:
        with np.errstate(all="ignore"):
            expected, info = getattr(theirs, name)(exchange, np.array(b), **options)
        x, found = getattr(ours, name)(exchange, b, **options)
        assert found == info
        assert_same(x, expected, atol=1e-12)


def test_the_inputs_are_left_alone(on_host):
    A, b = system("cg", 30)
    ours_b, x0 = xp.asarray(b.copy()), xp.ones(30)
    for name in SQUARE + LEAST_SQUARES:
        getattr(ours, name)(A, ours_b, x0=x0)
        assert_same((ours_b, x0), (b, np.ones(30)))


def test_most_iterations_move_no_data(in_shaders):
    A, b = system("cg")
    A, b = sparse.csr_array(A), on_device(b)
    grilly.evaluate(A @ b)
    with counting() as counts:
        assert ours.cg(A, b, rtol=0, maxiter=100)[1] == 100
    assert counts["uploads"] == 1
    assert counts["downloads"] <= 16
    assert counts["dispatches"] < 800


def test_a_small_system_launches_nothing():
    A, b = system("cg", 50)
    with running_in("relaxed"):
        seen = []
        M = ours.LinearOperator(A.shape, lambda x: seen.append(type(x)) or x, dtype=float)
        x, _ = ours.cg(
            sparse.csr_array(A), xp.asarray(b), M=M, callback=lambda x: seen.append(type(x))
        )
        assert_same(x, theirs.cg(A, b)[0])
        assert set(seen) == {xp.ndarray}
        assert grilly.stats()["dispatches"] == grilly.stats()["fallbacks"] == 0


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_factors_from_the_host_precondition_a_large_system():
    A, b = system("gmres", 5000)
    with running_in("relaxed"):
        matrix = sparse.csc_array(A)
        solve = ours.spilu(matrix).solve
        expected = theirs.spsolve(A.tocsc(), b)
        for library in (ours, theirs):
            M = library.LinearOperator(A.shape, solve)
            x, info = ours.gmres(A, xp.asarray(b), rtol=1e-10, M=M)
            assert info == 0
            assert_same(x, expected, atol=1e-8)
        assert_same(ours.spsolve(matrix, xp.asarray(b)), expected)
        assert_same(ours.factorized(matrix)(xp.asarray(b)), expected, atol=1e-12)


def test_bad_arguments_are_refused(on_host):
    A, b = system("cg", 5)
    for call, message in [
        (lambda: ours.cg(A[:4], b), "square"),
        (lambda: ours.cg(A, b[:4]), "incompatible"),
        (lambda: ours.cg(A, b, x0="b"), "x0"),
        (lambda: ours.cg(A, b, atol=-1), "atol"),
        (lambda: ours.gmres(A, b, M=np.eye(4)), "different shapes"),
        (lambda: ours.gmres(A, b, restart=0), "restart"),
        (lambda: ours.minres(A, b, M=-np.eye(5)), "indefinite"),
        (lambda: ours.lsqr(A, b[:4]), "mismatch"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
