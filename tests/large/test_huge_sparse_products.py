"""Sparse products with over 2^31 entries, and distances between over 2^31 pairs."""

import numpy as np
import pytest
import scipy.spatial.distance

import grilly.array as xp
from grilly._ops.sparse import dense_product_kernels
from grilly.scipy import sparse
from grilly.scipy.spatial import distance
from huge_support import PERIOD, assert_repeats, block, repeated, repeats_for, whole_block
from support import assert_same

pytestmark = pytest.mark.oversized

LENGTHS = [5, 0, 1500, 40, 1, 0, 301]


def block_of_rows():
    indptr = np.cumsum([0, *LENGTHS])
    values = np.random.default_rng(0).integers(0, PERIOD, (2, indptr[-1]))
    return scipy.sparse.csr_array(
        (values[0].astype("float32"), values[1], indptr), (PERIOD, PERIOD)
    )


def stacked(rows, repeats):
    starts = xp.arange(repeats + 1)[:, None] * rows.nnz + xp.asarray(rows.indptr[:-1])
    indptr = starts.ravel()[: repeats * PERIOD + 1]
    parts = repeated(rows.data, repeats), repeated(rows.indices, repeats), indptr
    return sparse.csr_array(parts, shape=(repeats * PERIOD, PERIOD))


def test_products_with_dense_operands(size, monkeypatch):
    monkeypatch.setattr(dense_product_kernels, "_LONGEST_UNPREPARED_PATH", 0)
    rows = block_of_rows()
    matrix = stacked(rows, repeats_for(size, rows.data))
    for x in (whole_block(), whole_block(3)):
        assert_repeats(matrix @ xp.asarray(x), rows @ x)


def test_a_product_of_sparse_matrices(size):
    rows, right = (scipy.sparse.csr_array(x) for x in (whole_block(PERIOD), whole_block(30)))
    left = stacked(rows, repeats_for(size, np.empty(rows.nnz * 25)))
    product, expected = left @ sparse.csr_array(right), (rows @ right).sorted_indices()
    assert_repeats(product.data, expected.data)


def test_distances(size):
    a, b, metric = block(2), block(2, seed=1)[:5], {"metric": "mahalanobis", "VI": np.eye(2) + 1}
    found = distance.cdist(repeated(a, size // 35 + 1), b, **metric)
    assert_repeats(found, scipy.spatial.distance.cdist(a, b, **metric), 1e-14)


def test_distances_between_long_rows(size):
    data, repeats = whole_block(3), size // 21 + 1
    found = distance.pdist(repeated(data, repeats).T, "cityblock")
    assert_same(found, scipy.spatial.distance.pdist(data.T, "cityblock") * repeats)
