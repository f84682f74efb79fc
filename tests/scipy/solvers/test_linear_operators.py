"""`LinearOperator`, among our arrays and in SciPy's own functions; and `norm`."""

import pickle

import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import scipy.sparse.linalg as theirs

import grilly.array as xp
from grilly.scipy import sparse
from grilly.scipy.sparse import linalg as ours
from support import assert_same, running_in, sample

A, B = sample((4, 4), "complex128"), sample((4, 4), "float64", seed=1)


@pytest.fixture(autouse=True)
def relaxed():
    with running_in("relaxed"):
        yield


class Subclass(ours.LinearOperator):
    def __init__(self, matrix):
        self.shape, self.dtype, self.matrix = matrix.shape, matrix.dtype, xp.asarray(matrix)

    def _matvec(self, x):
        assert type(x) is xp.ndarray
        return self.matrix @ x

    def _rmatvec(self, x):
        assert type(x) is xp.ndarray
        return self.matrix.conj().T @ x


@pytest.mark.parametrize(
    "make",
    [
        Subclass,
        ours.aslinearoperator,
        lambda it: ours.aslinearoperator(scipy.sparse.coo_array(it)),
        lambda it: ours.aslinearoperator(theirs.aslinearoperator(it)),
        lambda it: ours.LinearOperator(it.shape, lambda x: it @ x, lambda x: it.conj().T @ x),
    ],
)
def test_algebra_follows_the_matrices(make):
    a, b, x = make(A), make(B), sample((4, 3), "complex128", seed=2)
    formula = (2j * a - b / xp.asarray(4.0)).H @ a.T**2
    expected = (2j * A - B / 4).conj().T @ A.T @ A.T
    assert (formula.shape, formula.dtype) == (expected.shape, expected.dtype)
    for operand in (x, x[:, 0]):
        assert_same(formula @ xp.asarray(operand), expected @ operand, atol=1e-12)
        assert_same(formula.H @ xp.asarray(operand), expected.conj().T @ operand, atol=1e-12)
        assert_same(xp.asarray(operand.T) @ formula, operand.T @ expected, atol=1e-12)


def test_scipys_own_functions_take_it():
    matrix = np.diag(np.arange(1.0, 31)) + sample((30, 30), "float64") / 100
    matrix, b = matrix + matrix.T, np.ones(30)
    operator, values = Subclass(matrix), np.linalg.eigvalsh(matrix)
    operator = ours.aslinearoperator(operator) * 1
    assert type(operator @ b) is np.ndarray
    np.testing.assert_allclose(theirs.eigs(operator, 1)[0], values[-1:])
    start = sample((30, 1), "float64")
    np.testing.assert_allclose(theirs.lobpcg(operator, start, maxiter=200)[0], values[-1:])
    grown = theirs.expm_multiply(operator / 60, b, traceA=matrix.trace() / 60)
    np.testing.assert_allclose(grown, theirs.expm_multiply(matrix / 60, b))
    fit = scipy.optimize.least_squares(lambda x: matrix @ x - b, b, lambda x: operator)
    np.testing.assert_allclose(matrix @ fit.x, b, atol=1e-5)


def test_a_dtype_that_no_device_holds_stays_numpys():
    matrix = B.astype(np.longdouble)
    for operator in (
        ours.aslinearoperator(matrix),
        ours.LinearOperator((4, 4), lambda x: matrix @ xp.asnumpy(x)),
    ):
        assert operator.dtype == np.longdouble
        np.testing.assert_array_equal(xp.asnumpy(operator @ xp.ones(4)), matrix @ np.ones(4))


def test_a_pickle_opens():
    operator = pickle.loads(pickle.dumps(2 * ours.aslinearoperator(B)))
    assert_same(operator @ xp.ones(4), 2 * B.sum(1), atol=1e-12)


def test_misuse_is_refused():
    operator = ours.LinearOperator((2, 3), lambda x: x[:2])
    for call in (lambda: operator @ xp.ones(2), lambda: operator + operator.T, lambda: operator**2):
        with pytest.raises(ValueError, match=r"mismatch|square"):
            call()
    with pytest.raises(NotImplementedError, match="rmatvec"):
        operator.H @ xp.ones(2)


def test_norms_are_scipys():
    rows, columns = [0, 0, 1, 2, 2], [1, 1, 0, 3, 2]
    matrix = scipy.sparse.coo_array(([3.0, -1, 4, -5, 2], (rows, columns)), shape=(3, 4))
    for ord, axis in [(None, None), (1, None), (-np.inf, (1, 0)), (2, None), (0, 0), (3, 1)]:
        expected = np.linalg.norm(matrix.toarray(), ord, axis)
        found = ours.norm(sparse.coo_array(matrix), ord, axis)
        np.testing.assert_allclose(xp.asnumpy(found), expected)
