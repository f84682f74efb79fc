"""Products of sparse matrices."""

import functools
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from benchmarks import checks
from benchmarks.checks import Arrays
from benchmarks.inputs import Inputs
from benchmarks.workload import one_pass
from benchmarks.workloads.scipy.common import row, scipys

# Of the share of nodes with a degree, as in links between pages.
DEGREE_EXPONENT = 2.1
EDGES_FOR_A_NODE = 16


def laplacian(xp: Any, side: int) -> tuple[Any, Any, Any]:
    """Return the CSR arrays of the five-point stencil on a square grid, made with `xp`."""
    nodes = xp.arange(side * side, dtype=np.int32)
    across, always = nodes % side, nodes >= 0
    sides = [nodes >= side, across > 0, always, across < side - 1, nodes < side * (side - 1)]
    is_stored = xp.stack(sides, axis=1)
    indices = (nodes[:, None] + xp.asarray([-side, -1, 0, 1, side], dtype=np.int32))[is_stored]
    data = xp.broadcast_to(xp.asarray([-1.0, -1, 4, -1, -1]), is_stored.shape)[is_stored]
    indptr = xp.zeros(nodes.size + 1, dtype=np.int32)
    indptr[1:] = xp.cumsum(is_stored.sum(axis=1))
    return data, indices, indptr


def _grid(inputs: Inputs, side: int = 4096) -> Arrays:
    return laplacian(np, inputs.side(side))


def _graph(inputs: Inputs, nodes: int = 1 << 22, edges: int = EDGES_FOR_A_NODE) -> Arrays:
    """Both ends of an edge are drawn with weights from a power law (Chung and Lu)."""
    nodes = inputs.count(nodes)
    names = np.argsort(inputs.fractions(nodes))
    power = (DEGREE_EXPONENT - 2) / (DEGREE_EXPONENT - 1)
    ranks = (1 + inputs.fractions(2, edges * nodes) * (nodes**power - 1)) ** (1 / power)
    ends = names[ranks.astype(np.int64) - 1]
    keys = np.sort(ends[0] * nodes + ends[1])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    indptr = np.searchsorted(keys, np.arange(nodes + 1) * nodes)
    return inputs.fractions(keys.size), (keys % nodes).astype(np.int32), indptr.astype(np.int32)


def _with_dense(matrix: Any, *columns: int, dtype: DTypeLike = np.float64) -> Any:
    def make(inputs: Inputs) -> list[NDArray[Any]]:
        data, indices, indptr = matrix(inputs)
        x = inputs.uniform(indptr.size - 1, *columns, dtype=dtype)
        return [data.astype(dtype, copy=False), indices, indptr, x]

    return make


def _as_matrix(xp: Any, data: Any, indices: Any, indptr: Any, *others: Any) -> tuple[Any, ...]:
    shape = (indptr.size - 1,) * 2
    return scipys(xp, "sparse").csr_matrix((data, indices, indptr), shape=shape), *others


def _square(xp: Any, matrix: Any) -> tuple[Any, Any]:
    product = matrix @ matrix
    return product.data, product.indptr


def _same_entries(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """SciPy leaves each row in any order."""
    checks.equal(actual[1:], expected[1:], inputs)
    checks.close(1e-12)([np.sort(actual[0])], [np.sort(expected[0])], inputs)


def _times(xp: Any, matrix: Any, x: Any) -> Any:
    return matrix @ x


_product = functools.partial(row, prepare=_as_matrix)
_streamed = functools.partial(_product, bytes_moved=one_pass)
_smaller_grid = functools.partial(_grid, side=1024)

WORKLOADS = [
    _streamed("csr_vector_laplacian", _times, _with_dense(_grid), targets={"cupy": 0.9}),
    _streamed("csr_vector_power_law", _times, _with_dense(_graph), targets={"cupy": 0.9}),
    _streamed(
        "csr_vector_power_law_float32",
        _times,
        _with_dense(_graph, dtype=np.float32),
        check=checks.close(1e-4),
    ),
    _streamed("csr_transposed_vector", lambda xp, matrix, x: matrix.T @ x, _with_dense(_graph)),
    _product(
        "csr_dense_64_columns", _times, _with_dense(functools.partial(_graph, nodes=1 << 20), 64)
    ),
    _product("csr_csr_laplacian", _square, _smaller_grid, check=_same_entries),
]
