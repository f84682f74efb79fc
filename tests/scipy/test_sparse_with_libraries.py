"""Our sparse matrices in the hands of code that imports SciPy and NumPy themselves."""

import io

import numpy as np
import pytest
import scipy.integrate
import scipy.io
import scipy.sparse.csgraph
import scipy.sparse.linalg

import grilly
import grilly.array as xp
from grilly.scipy import sparse
from support import assert_same, counting

DENSE = np.array([[4.0, 1, 0, 0], [1, 5, 2, 0], [0, 2, 6, 0], [0, 0, 0, 7]])


def written(matrix):
    scipy.io.mmwrite(file := io.BytesIO(), matrix)
    return scipy.io.mmread(io.BytesIO(file.getvalue()), spmatrix=False).toarray()


def decay(matrix):
    solved = scipy.integrate.solve_ivp(
        lambda t, y: -DENSE @ y, (0, 1), np.ones(4), "BDF", jac=-matrix
    )
    return solved.y[:, -1]


USES = [
    lambda m: scipy.sparse.csr_matrix(m).toarray(),
    lambda m: scipy.sparse.vstack([m, m]).toarray(),
    lambda m: scipy.sparse.linalg.spsolve(m.tocsr(), np.ones(4)),
    lambda m: scipy.sparse.linalg.splu(m.tocsc()).solve(np.ones(4)),
    lambda m: scipy.sparse.linalg.cg(m, np.ones(4))[0],
    lambda m: scipy.sparse.linalg.expm_multiply(m, np.ones(4)),
    lambda m: scipy.sparse.csgraph.dijkstra(m.tocsr()),
    lambda m: scipy.sparse.csgraph.laplacian(m).toarray(),
    lambda m: scipy.sparse.csgraph.reverse_cuthill_mckee(m.tocsr(), symmetric_mode=True),
    written,
    decay,
]


@pytest.mark.parametrize(
    "name", ["csr_array", "csc_matrix", "coo_matrix", "dia_array", "lil_array"]
)
def test_scipy_takes_ours(name):
    for use in USES:
        found, expected = (use(getattr(it, name)(DENSE)) for it in (sparse, scipy.sparse))
        assert type(found) is np.ndarray
        np.testing.assert_allclose(found, expected, 1e-12)


def test_scikit_learn_takes_ours():
    models = pytest.importorskip("sklearn.linear_model")
    preprocessing = pytest.importorskip("sklearn.preprocessing")
    ours, theirs = sparse.csr_matrix(DENSE), scipy.sparse.csr_matrix(DENSE)
    for model in (models.SGDRegressor(random_state=0, tol=None), models.Lasso(0.1)):
        found, expected = (model.fit(it, np.arange(4.0)).predict(it) for it in (ours, theirs))
        np.testing.assert_allclose(found, expected, 1e-12)
    preprocessing.normalize(ours, copy=False)
    assert_same(ours.toarray(), preprocessing.normalize(theirs).toarray())


def test_a_librarys_changes_in_place_arrive():
    ours = sparse.csr_array(([1.0, 2.0, 0.0, 4.0], [0, 0, 1, 1], [0, 3, 4]), (2, 2))
    sharing = scipy.sparse.csr_array(ours)
    sharing.sum_duplicates()
    sharing.eliminate_zeros()
    del sharing
    assert ours.nnz == 2
    assert_same(ours.T.tocsr().toarray(), np.diag([3.0, 4.0]))


def test_scipys_matrices_mix_with_ours():
    ours, theirs = sparse.csr_matrix(DENSE), scipy.sparse.csr_matrix(DENSE)
    assert isinstance(theirs, sparse.csr_matrix)
    assert isinstance(ours, scipy.sparse.csr_matrix)
    assert not isinstance(theirs, sparse.csc_matrix | sparse.csr_array)
    for total in (ours + theirs, theirs + ours, theirs.tocoo() + ours, 3 * theirs - ours):
        assert_same(xp.asarray(total.toarray()), 2 * DENSE)


def test_numpys_functions_and_operators():
    ours, dense = sparse.csr_array(-DENSE), xp.asarray(DENSE)
    for module in (np, xp):
        assert_same(module.sum(ours), -DENSE.sum())
        assert_same(module.abs(ours).toarray(), DENSE)
    assert_same((dense * ours).toarray(), -DENSE * DENSE + 0)
    assert_same((dense @ ours, DENSE @ ours, dense - ours), (0 - DENSE @ DENSE,) * 2 + (2 * DENSE,))
    assert_same(xp.asarray(sparse.csr_matrix(ours).sum(axis=1)).ravel(), -DENSE.sum(1))


def test_assembling_by_element_leads_to_the_device():
    for kind in (sparse.lil_matrix, sparse.dok_array):
        assembled = kind((4, 4))
        with counting() as counts:
            for place in zip(*DENSE.nonzero(), strict=True):
                assembled[place] += DENSE[place]
        assert not +counts
        assert type(assembled.tocsr().data) is type(assembled[1:].tocsc().data) is xp.ndarray
        assembled[xp.arange(4) > 2, :] = 0
        assert_same(assembled @ xp.ones(4), DENSE.sum(1) * [1, 1, 1, 0])


def test_what_no_device_can_do_is_left_to_scipy(relaxed):
    assert type(sparse.csr_array(DENSE, dtype=np.longdouble)) is scipy.sparse.csr_array
    matrix = sparse.coo_array(([1, 2], ([7, 7], [2**39, 2**39])), (2**40, 2**40))
    with pytest.warns(grilly.FallbackWarning, match="coo_array.sum_duplicates"):
        matrix.sum_duplicates()
    assert (matrix.data.tolist(), matrix.col.tolist()) == ([3], [2**39])
