"""`eigsh` and `svds` find what a dense decomposition finds, in SciPy's order."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg as theirs

import grilly
import grilly.array as xp
from grilly.scipy import sparse
from grilly.scipy.sparse import linalg as ours
from support import assert_same, counting, running_in, sample


def path(size):
    return scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(size, size)).tocsr()


def rings(parts, size):
    """A graph's Laplacian, with a null vector for each part."""
    blocks = []
    for seed in range(parts):
        weights = np.roll(np.diag(1 + sample(size, "float64", seed) ** 2), 1, axis=1)
        blocks.append(np.diag((weights + weights.T).sum(1)) - weights - weights.T)
    return scipy.sparse.csr_array(scipy.linalg.block_diag(*blocks))


def hermitian(size, dtype="float64", seed=0):
    A = sample((size, size), dtype, seed)
    return A + A.conj().T


def assert_pairs(A, found, expected, atol=1e-10, M=None):
    values, vectors = map(xp.asnumpy, found)
    assert_same(found[0], expected, atol=atol)
    weighted = vectors if M is None else M @ vectors
    np.testing.assert_allclose(A @ vectors, weighted * values, atol=atol)
    np.testing.assert_allclose(vectors.conj().T @ weighted, np.eye(len(values)), atol=atol)


def test_shaders_find_pairs_with_few_waits(in_shaders):
    A = scipy.sparse.diags_array(1 / np.arange(1.0, 701)) + path(700) * 0.01
    with counting() as counts:
        found = ours.eigsh(sparse.csr_array(A), 4, v0=xp.ones(700))
    assert counts["downloads"] < counts["dispatches"] / 20
    assert counts["fallbacks"] == 0
    assert_pairs(A, found, np.linalg.eigvalsh(A.toarray())[-4:])


def test_shaders_go_on_from_invariant_subspaces(in_shaders):
    A = scipy.sparse.diags_array(np.repeat([0.0, 1, 2], [40, 40, 3])).tocsr()
    assert_pairs(A, ours.eigsh(A, 5, rng=0), np.array([1.0, 1, 2, 2, 2]))


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("sigma, mode", [(None, "normal"), (0.4, "buckling"), (0.4, "cayley")])
def test_every_end_and_mode_has_scipys_order(on_host, which, sigma, mode):
    A, M = hermitian(26), path(26).toarray() + np.eye(26)
    A = A @ A / 26 + np.eye(26) / 4 if sigma else A
    options = {"which": which, "sigma": sigma, "mode": mode, "ncv": 24}
    for weights in (None, M):
        expected = theirs.eigsh(A, 3, weights, return_eigenvectors=False, **options)
        assert_same(
            ours.eigsh(A, 3, weights, return_eigenvectors=False, **options), expected, rtol=1e-9
        )
        values, vectors = map(xp.asnumpy, ours.eigsh(A, 3, weights, **options))
        np.testing.assert_allclose(values, np.sort(expected), rtol=1e-9)
        weighted = vectors if weights is None else M @ vectors
        np.testing.assert_allclose(A @ vectors, weighted * values, atol=1e-8)


def test_complex_pairs_come_most_wanted_first(on_host):
    A = hermitian(50, "complex64")
    assert_pairs(A, ours.eigsh(A, 3, which="LA"), np.linalg.eigvalsh(A)[:-4:-1], atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_repeated_values_are_all_found(on_host, seed):
    cube = scipy.sparse.kronsum(scipy.sparse.kronsum(path(6), path(6)), path(6))
    for A, options, atol in [
        (cube, {"which": "SA"}, 1e-10),
        (cube, {"which": "SA", "tol": 1e-7}, 1e-6),
        (rings(4, 20), {"which": "SM"}, 1e-10),
        (rings(4, 20), {"sigma": -1e-9}, 1e-10),
    ]:
        expected = np.linalg.eigvalsh(A.toarray())[:7]
        assert_pairs(A, ours.eigsh(A, 7, rng=seed, **options), expected, atol)


def test_a_singular_mass_matrix_leaves_no_trace(on_host):
    A, M = path(120), scipy.sparse.diags_array(np.arange(120) % 3 / 2).tocsr()
    expected = 1 / scipy.linalg.eigh(M.toarray(), A.toarray(), eigvals_only=True)[:-9:-1]
    assert_pairs(A, ours.eigsh(A, 8, M, sigma=0, rng=0), expected, M=M)


@pytest.mark.parametrize("scale", [0, 1e-30, 1e30])
def test_the_scale_does_not_matter(on_host, scale):
    A = hermitian(50, "float32")
    found = ours.eigsh(A * np.float32(scale), 3, which="LA", return_eigenvectors=False)
    assert_same(found, np.linalg.eigvalsh(A)[-3:] * np.float32(scale), rtol=1e-5)


def test_an_operator_is_inverted_by_iteration(on_host):
    A = path(15)
    found = ours.eigsh(ours.aslinearoperator(A), 2, sigma=-1, ncv=9)
    assert_pairs(A, found, np.linalg.eigvalsh(A.toarray())[:2])


@pytest.mark.filterwarnings("ignore::grilly.FallbackWarning")
def test_large_sparse_factors_are_a_fallback():
    A = path(5000)
    with running_in("relaxed"):
        found = ours.eigsh(A, 2, sigma=0, rng=0)
        assert grilly.stats()["fallbacks"] == 1
        assert grilly.stats()["downloaded_bytes"] < 2 * grilly.stats()["uploaded_bytes"]
        assert_pairs(A, found, 4 * np.sin(np.arange(1, 3) * np.pi / 10_002) ** 2)


def test_failures_raise_arpacks_errors(on_host):
    A = scipy.sparse.diags_array(np.r_[np.linspace(0, 1, 299), 50])
    with pytest.raises(theirs.ArpackNoConvergence, match="1/3") as caught:
        ours.eigsh(A, 3, maxiter=1)
    assert_pairs(A, (caught.value.eigenvalues, caught.value.eigenvectors), np.array([50.0]))
    with pytest.raises(theirs.ArpackError, match="NaN"):
        ours.eigsh(A * np.nan)
    with pytest.raises(theirs.ArpackError, match="zero"):
        ours.eigsh(A, v0=np.zeros(300))


@pytest.mark.parametrize("solver", ["arpack", "lobpcg", "propack"])
@pytest.mark.parametrize("shape", [(60, 30), (30, 60)])
def test_svds_of_a_matrix_of_low_rank(on_host, solver, shape):
    A = sample((shape[0], 3), "complex128") @ sample((3, shape[1]), "complex128", seed=1)
    u, s, vh = map(xp.asnumpy, ours.svds(A, 5, solver=solver, rng=0))
    np.testing.assert_allclose(s, scipy.linalg.svdvals(A)[4::-1], atol=1e-10)
    np.testing.assert_allclose(u * s @ vh, A, atol=1e-10)
    np.testing.assert_allclose([u.conj().T @ u, vh @ vh.conj().T], [np.eye(5)] * 2, atol=1e-10)
