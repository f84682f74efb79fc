"""Products of sparse matrices. Whole numbers make every order of summation exact."""

import gc

import numpy as np
import pytest
import scipy.sparse

import grilly
import grilly.array as xp
from grilly._ops.sparse import sparse_product
from grilly.scipy import sparse
from grilly_nn import func
from support import assert_same, counting, on_device, running_in

DEPTH = 300
# On both sides of the lengths at which a row is summed in another way.
EDGES = [32, 33, 64, 65, 127, 128, 129, 1471, 1472, 1473, 1536, 1537, 5000]


@pytest.fixture(params=["cpu", "fused"])
def place(request):
    with running_in(request.param):
        yield


@pytest.fixture
def on_cpu():
    """For what is decided before any kernel."""
    with running_in("cpu"):
        yield


def whole(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng(seed).integers(-3, 4, (2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def with_rows(lengths, depth=DEPTH, dtype="float64"):
    """Its rows are unsorted, and have duplicates and explicit zeros."""
    indptr = np.cumsum([0, *lengths], dtype="int32")
    indices = np.random.default_rng(1).integers(0, depth, indptr[-1], dtype="int32")
    return scipy.sparse.csr_array(
        (whole(indptr[-1], dtype), indices, indptr), (len(lengths), depth)
    )


def uneven(*longest):
    generator = np.random.default_rng(2)
    mixed = generator.permutation([*generator.integers(0, 70, 200), *EDGES, *longest])
    return with_rows([0, *mixed[:100], *[0] * 2100, *mixed[100:], 0])


def small(dtype="float64"):
    return with_rows([3, 0, 40, 7, 1], 6, dtype)


def ours(matrix):
    return getattr(sparse, type(matrix).__name__)(matrix.copy())


def assert_product(left, right):
    operands = [ours(x) if scipy.sparse.issparse(x) else xp.asarray(x) for x in (left, right)]
    found, expected = operands[0] @ operands[1], left @ right
    if scipy.sparse.issparse(expected):
        assert (type(found).__name__, found.nnz) == (type(expected).__name__, expected.nnz)
        found, expected = found.toarray(), expected.toarray()
    assert_same(found, expected, atol=1e-300)


@pytest.mark.parametrize("longest", [(), (140_000,)], ids=["one launch", "two launches"])
def test_a_vector_and_rows_of_every_length(fused, longest):
    assert_product(uneven(*longest), whole(DEPTH))


@pytest.mark.parametrize("columns", [1, 3, 8, 132])
def test_a_dense_matrix_and_rows_of_every_length(fused, columns):
    assert_product(uneven(13_000), whole((DEPTH, columns)))


def test_dense_operands_in_any_layout(place):
    matrix, data = small(), whole((12, 9))
    for view in (lambda x: x[::-2, 1], lambda x: x.T[:6], lambda x: x.ravel()[1:25].reshape(6, 4)):
        assert_same(ours(matrix) @ view(xp.asarray(data)), matrix @ view(data))


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_every_format_on_either_side(place, format):
    matrix = small().asformat(format)
    for right in (whole(6), whole((6, 3)), small().T):
        assert_product(matrix, right)
    for left in (whole(5), whole((3, 5)), scipy.sparse.coo_matrix(whole((2, 5)))):
        assert_product(left, matrix)


def test_diagonals_times_another_format(on_cpu):
    assert_product(small().todia(), small().T)
    assert_product(small().T, small().todia())


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_sparse_vectors(on_cpu, format):
    vector = scipy.sparse.coo_array(whole(6)).asformat(format)
    for other in (whole(6), whole((6, 3)), small().T, vector):
        assert_product(vector, other)
        assert_product(other.T, vector)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 3)])
def test_operands_without_entries(on_cpu, shape):
    for matrix in (scipy.sparse.csr_array(shape), scipy.sparse.csc_array(shape)):
        for right in (whole(shape[1]), whole((shape[1], 0)), matrix.T):
            assert_product(matrix, right)
    assert_product(with_rows([2, 0], 1), with_rows([0]))


@pytest.mark.parametrize("dtypes", [("bool", "bool"), ("float32", "complex128")], ids=str)
def test_dtypes(place, dtypes):
    assert_product(small(dtypes[0]), whole(6, dtypes[1]))


def test_only_stored_entries_meet_nan(place):
    matrix = scipy.sparse.csr_array(([0.0, 2.0], [0, 1], [0, 1, 2, 2]), (3, 2))
    assert_product(matrix, np.array([np.nan, 1]))
    assert_product(matrix, np.array([[np.inf, 1, 2], [1, 2, 3]]))


def test_a_long_row_keeps_its_digits(fused):
    count = 300_000
    parts = np.full(count, 0.1), np.zeros(count, "int32"), np.array([0, count], "int32")
    total = ours(scipy.sparse.csr_array(parts, (1, 1))) @ xp.ones(1)
    # In order, the error is 25,000 units.
    assert_same(total, np.array([count * 0.1]), ulps=8)


@pytest.mark.parametrize("longest", [9, 400], ids=["compared", "sorted"])
def test_sparse_products_in_pieces_drop_zeros(fused, monkeypatch, longest):
    monkeypatch.setattr(sparse_product, "_MOST_TERMS", 60)
    left, right = with_rows([0, 5, 9, 0, 0, longest, 2, 8, 0], 6), with_rows([4, 0, 3, 9, 1, 2], 40)
    assert_product(left, right)
    product = ours(left) @ ours(right)
    assert_same(product.indices, (left @ right).sorted_indices().indices)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_changes_in_place_are_noticed(place, format):
    theirs = small().asformat(format)
    matrix, x = ours(theirs), on_device(whole(6))
    jitted = grilly.jit(lambda x: matrix @ x)
    for turn in range(6):
        for it in (theirs, matrix):
            if turn == 2:
                it.data[1:] *= 2
            elif turn == 4:
                (it.coords[0] if format == "coo" else it.indices)[:4] = 4
        assert_same([jitted(x), matrix @ x], [theirs @ whole(6)] * 2)


def test_a_loop_of_products_only_launches_and_leaves_no_memory(fused):
    x, y = on_device(whole(6)), on_device(whole(5))
    gc.collect()
    before = grilly.memory_allocated()
    matrix = ours(small())
    grilly.evaluate(matrix @ x, matrix.T @ y)
    with counting() as counts:
        for _ in range(3):
            grilly.evaluate(matrix @ x, matrix.T @ y)
    assert (counts["dispatches"], counts["uploads"], counts["downloads"]) == (6, 0, 0)
    assert counts["waits"] == 0
    del matrix
    assert grilly.memory_allocated() == before


@pytest.mark.parametrize("name", ["indices", "indptr"])
@pytest.mark.parametrize("value", [-1, 2**31 - 1])
def test_corrupt_indices_raise(place, name, value):
    def corrupted(matrix, at):
        parts = {it: xp.array(getattr(matrix, it)) for it in ("data", "indices", "indptr")}
        parts[name][at] = value
        # The constructor would refuse them.
        return sparse.csr_array._from_parts(**parts, shape=matrix.shape)

    matrix, large = corrupted(small(), 2), corrupted(uneven(140_000), -2000)
    for product in (
        lambda: matrix @ xp.ones(6),
        lambda: matrix @ xp.ones((6, 3)),
        lambda: matrix.T @ xp.ones(5),
        lambda: large @ xp.ones(DEPTH),
        lambda: (matrix @ ours(with_rows([2] * 6))).data,
        lambda: (ours(with_rows([30], 5)) @ matrix).data,
    ):
        with pytest.raises(ValueError, match="index out of bounds, or an indptr"):
            xp.asnumpy(product())


def test_shapes_are_checked_in_the_call(on_cpu):
    matrix = ours(small())
    for product in (lambda: matrix @ xp.ones(5), lambda: matrix @ matrix):
        with pytest.raises(ValueError, match="dimension mismatch"):
            product()
    matrix = matrix._from_parts(matrix.data, matrix.indices, matrix.indptr[:-1], matrix.shape)
    with pytest.raises(ValueError, match="index array of 6 integers"):
        matrix @ xp.ones(6)


@pytest.mark.parametrize("format", ["csr", "csc"])
def test_gradients(format):
    theirs, x, weights = small().asformat(format), whole(6), whole(5, seed=3)

    def loss(data, x):
        matrix.data = data
        return (matrix @ x * xp.asarray(weights)).sum()

    with running_in("cpu"):
        matrix = ours(theirs)
        found = func.grad(loss, argnums=(0, 1))(matrix.data, xp.asarray(x))
    rows, columns = theirs.tocoo().coords
    assert_same(found, (weights[rows] * x[columns], theirs.T @ weights), atol=1e-300)


def test_a_product_of_sparse_matrices_refuses_a_gradient():
    def loss(data):
        matrix.data = data
        return (matrix @ matrix.T).data.sum()

    with running_in("cpu"):
        matrix = ours(small())
        with pytest.raises(NotImplementedError, match="csr_times_csr"):
            func.grad(loss)(matrix.data)
