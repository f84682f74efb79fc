"""Dense linear algebra against SciPy's. Its own tests, in `conformance`, have the breadth."""

import numpy as np
import pytest
import scipy.linalg

import grilly.array as xp
from grilly.scipy import linalg
from grilly_nn import func
from support import assert_same, counting, on_device, running_in, sample


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


@pytest.fixture
def on_cpu():
    with running_in("cpu"):
        yield


def normal(*shape, dtype="float64", seed=0):
    return sample(shape, dtype, seed)


def definite(size, dtype="float64"):
    a = normal(size, size, dtype=dtype, seed=1)
    return a @ a.conj().T / size + np.eye(size)


def agree(name, *arguments, atol=1e-11, **options):
    expected = getattr(scipy.linalg, name)(*arguments, **options)
    assert_same(getattr(linalg, name)(*arguments, **options), expected, atol=atol)


@pytest.mark.parametrize("size", [5, 300])
def test_triangles_in_either_direction(place, size):
    a, b = normal(size, size) / size + np.eye(size), normal(size, 9)
    agree("solve_triangular", a, b, lower=True)
    agree("solve_triangular", a, b, unit_diagonal=True)


@pytest.mark.parametrize("shape", [(2, 9, 5), (4, 50), (100, 70), (70, 100)])
def test_lu_factors_of_any_shape(place, shape):
    agree("lu_factor", normal(*shape))


def test_pivots_are_lapacks_among_near_and_exact_ties(fused):
    signs = scipy.linalg.hadamard(128, "float64")[np.random.default_rng(0).permutation(128)]
    agree("lu_factor", signs)
    agree("lu_factor", np.sign(normal(300, 1)) * (1 + 1e-12 * normal(300, 1, seed=1)))


def test_solving_with_lu_factors(place):
    factors, b = scipy.linalg.lu_factor(normal(20, 20)), normal(20, 2)
    for trans in (0, 1):
        agree("lu_solve", factors, b, trans)
    with pytest.raises(IndexError):
        xp.asnumpy(linalg.lu_solve((factors[0], factors[1] + 5), b))


def test_errors_and_warnings_come_from_the_call(place):
    a, b = np.diag([1.0, 0.0, 1.0]), np.ones((3, 2))
    with pytest.raises(np.linalg.LinAlgError):
        linalg.solve_triangular(a, b)
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.solve_triangular(np.eye(3), b * np.inf)
    with pytest.raises(ValueError, match="infs or NaNs"):
        linalg.lu_factor(a * np.nan)
    with pytest.warns(scipy.linalg.LinAlgWarning, match="number 2 is exactly zero"):
        linalg.lu_factor(a)


def test_solve_warns_only_of_ill_conditioning(on_cpu):
    with pytest.warns(scipy.linalg.LinAlgWarning):
        linalg.solve(scipy.linalg.hilbert(13), np.ones(13))
    agree("solve", np.diag([1.0, 1e-15]), [1.0, 1e-15])


def test_solving_with_factors_neither_waits_nor_transfers():
    with running_in("relaxed"):
        factors = tuple(map(on_device, scipy.linalg.lu_factor(normal(100, 100))))
        b = on_device(normal(100, 50))
        b = linalg.lu_solve(factors, b)
        with counting() as counts:
            for _ in range(3):
                b = linalg.lu_solve(factors, b)
        assert counts["uploads"] == counts["downloads"] == counts["waits"] == 0


def test_each_exponential_gets_its_own_scale(fused):
    a = normal(5, 3, 3) * np.array([1e-4, 0.1, 5, 1, 1])[:, None, None]
    a[3] = [[-1e10, 0, 0], [1e10, -1e-3, 0], [0, 1e-3, 0]]  # a chain of decays
    a[4] = [[1, 1e8, 0], [0, -1, 0], [0, 0, 0]]
    assert_same(linalg.expm(a), scipy.linalg.expm(a), rtol=1e-11)


@pytest.mark.parametrize(
    "structure",
    ["gen", "sym", "her", "pos", "diagonal", "tridiagonal", "upper triangular", "lower triangular"],
)
def test_structures_ignore_the_rest_of_a_matrix(on_cpu, structure):
    a = normal(2, 6, 6, dtype="complex128") / 6 + 2 * np.eye(6)
    a[:, range(6), range(6)] = 2
    for lower in (False, True):
        agree("solve", a, normal(6, 3), lower=lower, assume_a=structure)


def test_scipys_spellings(on_cpu):
    a, tall, b = definite(6, "complex128"), normal(6, 4), normal(6, 2, seed=2)
    for name in ("inv", "det", "cholesky", "pinvh", "eigvalsh", "cosm", "tanhm"):
        agree(name, a)
    for name in ("lu", "pinv", "svdvals", "qr", "polar", "circulant"):
        agree(name, tall)
    agree("cho_solve", scipy.linalg.cho_factor(a), b)
    agree("qr", tall, mode="economic", pivoting=True)
    agree("lstsq", tall, b)
    for kind in (1, 2, 3):
        agree("eigvalsh", a - 1, definite(6), type=kind, subset_by_index=(1, 3))
    agree("eigvalsh_tridiagonal", tall[:, 0], tall[1:, 1], "v", (-1, 1))
    agree("toeplitz", a[0], tall[0])
    agree("block_diag", a, tall[0], 3)


def test_results_overwrite_what_lapack_could_work_in(on_cpu):
    a, b = definite(4), normal(4, 2).copy("C")
    expected = scipy.linalg.solve(a, b)
    for given, after in [(b.copy("F"), expected), (xp.asarray(b).copy("F"), expected), (b + 0, b)]:
        assert_same(linalg.solve(a, given, overwrite_b=True), expected, atol=1e-14)
        np.testing.assert_allclose(xp.asnumpy(given), after, atol=1e-14)


@pytest.mark.parametrize(
    "function",
    [
        linalg.expm,
        linalg.det,
        lambda a: linalg.solve(a, a[0]),
        lambda a: linalg.solve_triangular(a, a[1], lower=True),
        lambda a: linalg.cho_solve(linalg.cho_factor(a), a[1]),
    ],
)
def test_gradients(on_cpu, function):
    a, step = xp.asarray(np.triu(definite(3))), xp.asarray(normal(3, 3) * 1e-6)
    gradient = func.grad(lambda a: function(a).sum())(a)
    change = function(a + step).sum() - function(a - step).sum()
    assert float((gradient * step).sum()) == pytest.approx(float(change) / 2, rel=1e-6, abs=1e-14)
