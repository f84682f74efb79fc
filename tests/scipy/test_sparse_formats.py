"""The sparse containers and constructors, beside SciPy's."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse

import grilly
import grilly.array as xp
from grilly._ops.sparse.union import union
from grilly.scipy import sparse
from support import assert_same, counted, counting, running_in

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

SHAPE = 30, 44


def triplets(seed, shape=SHAPE, count=400):
    """Small whole numbers, so that sums are exact. Row 3 has half of them, and some have none."""
    generator = np.random.default_rng(seed)
    rows, columns = (generator.integers(2, it, count, "int32") for it in shape)
    rows[::2] = 3
    return generator.integers(-4, 5, count).astype("float64"), (rows, columns)


def assert_alike(ours, theirs):
    if isinstance(theirs, tuple | list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif scipy.sparse.issparse(theirs):
        assert type(ours) is getattr(sparse, type(theirs).__name__)
        assert_same(ours.toarray() + False, theirs.toarray() + False)
        if theirs.format in ("csr", "csc"):
            assert (ours.nnz, ours.indices.dtype) == (theirs.nnz, theirs.indices.dtype)
            ours.get().check_format()
    elif isinstance(theirs, np.matrix | int):
        assert type(ours) is type(theirs)
        np.testing.assert_allclose(ours, theirs, 1e-14, 1e-14, strict=True)
    else:
        assert_same(ours, theirs, rtol=1e-14, atol=1e-14)


def compare(case, name, *sizes):
    def run(module):
        return case(
            module,
            *[
                getattr(module, name)(triplets(it, *sizes), sizes[0] if sizes else SHAPE)
                for it in (0, 1)
            ],
        )

    assert_alike(run(sparse), run(scipy.sparse))


def assigned(a, key, value):
    a[key] = value
    return a


def after(a, method, *arguments):
    getattr(a, method)(*arguments)
    return a


def banded(s, offsets=(-2, 0, 3), shape=SHAPE):
    return s.diags([np.arange(1.0, 999) * it + 1 for it in offsets], offsets, shape)


CASES = {
    "conversions": lambda s, a, b: [a.asformat(it) for it in ("csr", "csc", "coo")],
    "other formats": lambda s, a, b: [a.todia().tocsr(), a.tobsr((3, 2)), a.tolil(), a.todok()],
    "from dense": lambda s, a, b: type(a)(a.toarray()),
    "sum": lambda s, a, b: (a + b, a - b, a - a),
    "mixed sums": lambda s, a, b: (a + b.tocsc(), a + np.ones(a.shape), np.ones(a.shape[1]) - a),
    "multiply": lambda s, a, b: (a.multiply(b), a.multiply(b.toarray()), 2 * a, a / 4),
    "broadcast": lambda s, a, b: [a.multiply(it) for it in (b.tocsr()[[3]], b.tocsr()[:, [5]])],
    "compare": lambda s, a, b: (a != b, a > b, a > 1, a <= b, a == 0),
    "bounded": lambda s, a, b: (a.maximum(b), a.minimum(0), a.maximum(1)),
    "values": lambda s, a, b: (abs(a), -a, a.power(2), a.sign(), a.astype("int16")),
    "sums": lambda s, a, b: (a.sum(), a.sum(0), a.sum(1), a.mean(1), a.count_nonzero()),
    "extremes": lambda s, a, b: (a.max(), a.min(0), a.max(1), a.max(1, explicit=True)),
    "places": lambda s, a, b: (a.argmax(0), a.argmin(1), (-abs(a)).argmax(1), int(a.argmax())),
    "diagonals": lambda s, a, b: (a.diagonal(), a.diagonal(-2), after(a, "setdiag", 7, 2)),
    "shapes": lambda s, a, b: (a.T, a.reshape(-1, 4), a.reshape(10, -1, order="F")),
    "resize": lambda s, a, b: after(a, "resize", 9, 5000),
    "zeros": lambda s, a, b: after(after(a, "sum_duplicates"), "eliminate_zeros"),
    "parts": lambda s, a, b: (s.tril(a, 1), s.triu(a, format="csr"), s.find(a)),
    "kron": lambda s, a, b: (s.kron(a, s.eye(3), "csr"), s.kron(a, np.ones((2, 2))) * 2),
    "stacks": lambda s, a, b: (s.vstack([a, b]), s.hstack([a, b]), s.block_diag([a, b, [[2]]])),
    "blocks": lambda s, a, b: s.bmat([[a, None], [b, s.eye(a.shape[0])]], "csr"),
}
INDEXING = {
    "rows": lambda s, a, b: (a[2:9], a[3], a[::-3], a[[5, 3, -1, 3]], a[4:4]),
    "columns": lambda s, a, b: (a[:, 2:9], a[:, 5], a[3:, ::-2], a[:, [7, 2, 7]]),
    "grid": lambda s, a, b: (a[np.ix_([3, 9], [8, 2, 8])], a[np.arange(a.shape[0]) % 3 == 0]),
    "elements": lambda s, a, b: (a[3, 5], a[0, 0], a[[3, 0, 3], [5, 1, -2]], a[a > 2]),
    "set": lambda s, a, b: (
        assigned(a, (0, 1), 5.0),
        assigned(b, ([3, 1, 1], [4, 2, 2]), [1, 2, 3]),
    ),
    "set parts": lambda s, a, b: (assigned(a, np.s_[2:5, :9], b[3:6, 1:10]), assigned(b, 3, 0)),
}
BANDED = {
    "arithmetic": lambda s: (banded(s) * 2 + banded(s, (0, 1)), banded(s) - banded(s), banded(s).T),
    "products": lambda s: (banded(s) @ np.arange(44.0), np.ones((2, 30)) @ banded(s)),
    "to rows": lambda s: (banded(s).tocsr(), banded(s, shape=(90, 5)).tocsr(), banded(s).sum(1)),
    "squares": lambda s: (banded(s) @ banded(s).T).tocsr(),
    "identities": lambda s: (s.eye(4, 6, 1), s.eye_array(5, format="csc"), s.identity(3, "int8")),
    "laplacian": lambda s: s.kronsum(banded(s, shape=(9, 9)), banded(s, shape=(7, 7))),
}


@pytest.fixture
def on_host():
    with running_in("cpu"):
        yield


@pytest.mark.parametrize("name", ["csr_array", "csc_matrix", "coo_array", "csr_matrix"])
def test_methods_match_scipys(name, on_host):
    for case in (CASES | ({} if name == "coo_array" else INDEXING)).values():
        compare(case, name)


def test_diagonals_match_scipys(on_host):
    for case in BANDED.values():
        assert_alike(case(sparse), case(scipy.sparse))


@pytest.mark.parametrize("case", ["conversions", "sum", "sums", "rows"])
def test_methods_in_shaders(case, fused):
    compare((CASES | INDEXING)[case], "csr_array", (300, 500), 9000)


def test_vectors_and_stacks(on_host):
    dense = np.random.default_rng(0).integers(-2, 3, (3, 4, 5)).astype("float64")

    def case(s):
        vector, stack = s.csr_array(dense.ravel()), s.coo_array(dense)
        return (
            vector[3:40:2],
            vector + vector,
            vector @ vector.toarray(),
            stack @ stack.transpose((0, 2, 1)),
            stack.sum((0, 2)),
            stack - 2 * stack,
        )

    assert_alike(case(sparse), case(scipy.sparse))


def test_duplicates_of_bools_count_once(on_host):
    def case(s):
        a, full = s.coo_array(([True] * 3, ([0, 0, 1], [1, 1, 0]))), np.full((2, 2), 3.0)
        return a.multiply(full), a @ s.csr_array(full), s.kron(a, full), a.sum()

    assert_alike(case(sparse), case(scipy.sparse))


def test_flags_from_outside_do_not_stand_for_order(on_host):
    keyed = scipy.sparse.dok_array(banded(scipy.sparse)).T
    flagged = sparse.coo_array(keyed.tocoo())
    flagged.has_canonical_format = True
    mirrored = keyed.tocsr()
    assert mirrored.has_canonical_format
    mirrored.indices[:] = SHAPE[0] - 1 - mirrored.indices
    assert_alike((sparse.csr_array(keyed), flagged.tocsr()), (keyed.tocsr(),) * 2)
    assert_alike(sparse.csr_array(mirrored) + flagged, mirrored + keyed)


def test_memory_follows_the_entries(on_host):
    size = 2**30
    far = sparse.coo_array(
        ([1.0, 2.0, 3.0], ([5, size - 1, 5], [size - 1, 0, size - 1])), (size, size)
    )
    far.sum_duplicates()
    assert [it.tolist() for it in sparse.find(far.T)] == [[0, size - 1], [size - 1, 5], [2, 4]]
    wide = sparse.csr_array(([1.0], [2**40], [0, 1]), (1, 2**41))
    assert (wide + wide)[:, 2**40 :].indices.tolist() == [0]
    assert wide.sum() + far.max() == 5


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("csr_array", ([1, 2], [0, 3], [0, 1, 2])),
        ("csr_array", ([1, 2], [0, -1], [0, 1, 2])),
        ("csr_matrix", ([1, 2], [0, 2**32], [0, 1, 2])),
        ("csr_array", ([1, 2], [0, 0.5], [0, 1, 2])),
        ("csr_array", ([1, 2], [0, 1], [0, 2, 1])),
        ("csr_array", ([1, 2], [0, 1], [0, 1, 3])),
        ("csc_array", ([1, 2], [0, 1], [0, 1, 2])),
        ("coo_array", ([1, 2], ([0, 2], [0, 1]))),
        ("csc_matrix", ([1, 2], ([0, 1], [0, -1]))),
        ("bsr_array", ([[[1]]], [3], [0, 1, 1])),
        ("dia_array", ([[1], [2]], [0, 0])),
    ],
)
def test_bad_indices_are_refused(name, parts, on_host):
    with pytest.raises(ValueError, match=r"ind|offset"):
        getattr(sparse, name)(parts, shape=(2, 3))


def test_corrupted_indices_stay_in_bounds(fused):
    a, b = (sparse.csr_array(triplets(it, (300, 500), 9000), (300, 500)) for it in (0, 1))
    expected = b.get().toarray()
    a.indptr[5:9] = xp.asarray([2**31 - 1, -7, 0, 10**6], "int32")
    a.indices[::3] = -(2**31)
    a.has_canonical_format = True
    for use in (lambda: b + a, a.toarray, a.get, a.check_format):
        with pytest.raises(ValueError, match="indptr"):
            use()
    for sides in ((a, b), (b, a)):
        indices = union(*[it for side in sides for it in (side.indices, side.indptr)])[0]
        assert xp.asnumpy(indices).size <= a.data.size + b.data.size
    assert_same(b.toarray(), expected)


def test_edited_arrays_are_noticed(on_host):
    def case(s, a, b):
        a.data **= 2
        a.data[a.data > 9] = 0
        a.indices[:] = SHAPE[1] - 1 - a.indices
        b.indptr[-8:] = b.indptr[-9]
        return a + b, a.max(axis=1), b.tocsc()

    compare(case, "csr_array")


def test_a_loop_on_diagonals_moves_no_data(fused):
    operator, x = banded(sparse, shape=(500, 500)), xp.ones(500)
    identity, expected = sparse.eye(500), banded(scipy.sparse, shape=(500, 500)) @ np.ones(500)
    for _ in range(2):
        with counting() as counts:
            grilly.evaluate(y := (identity - 0.5 * operator) @ x)
    assert (counts["uploads"], counts["downloads"], counts["host_ops"]) == (0, 0, 0)
    assert_same(y, 1 - 0.5 * expected)


def test_a_recording_follows_new_data(fused):
    matrix, x = sparse.eye(500), xp.ones(500)
    product, runs = counted(lambda x: matrix @ x)
    for _ in range(3):
        product(x)
    matrix.data *= 2
    assert (product(x)[0], len(runs)) == (2, 1)
    matrix.data = matrix.data + 1
    assert product(x)[0] == 3


@pytest.mark.parametrize("format", ["csr", "coo", "dia", "bsr", "lil", "dok"])
def test_copies_and_files(format, tmp_path):
    theirs = banded(scipy.sparse).asformat(format)
    ours = getattr(sparse, f"{format}_matrix")(theirs, copy=True)
    copies = [pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours), ours.copy()]
    if format not in ("lil", "dok"):
        sparse.save_npz(tmp_path / "m.npz", ours)
        copies.append(sparse.load_npz(tmp_path / "m.npz"))
        assert type(ours.get()) is type(theirs)
    ours *= 2
    assert_alike([*copies, ours], [theirs] * len(copies) + [theirs * 2])


@pytest.mark.parametrize("format", ["csr", "coo", "dia"])
@pytest.mark.parametrize("values", [2.5, [0.5, 1.5]])
def test_setdiag_with_fractions_in_integers(relaxed, format, values):
    ours, theirs = (
        it.csr_array([[1, 2], [0, 3]]).asformat(format) for it in (sparse, scipy.sparse)
    )
    ours.setdiag(values)
    theirs.setdiag(values)
    assert_same(ours.toarray(), theirs.toarray())
