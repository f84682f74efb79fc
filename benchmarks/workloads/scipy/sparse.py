"""Building and adding sparse matrices."""

from typing import Any

import numpy as np

from benchmarks.checks import Arrays
from benchmarks.inputs import Inputs
from benchmarks.workloads.scipy.common import row, scipys

ENTRIES_FOR_A_ROW = 16


def _triplets(inputs: Inputs, matrices: int = 1) -> Arrays:
    """In random order. A quarter lie near the diagonal, where many are duplicates."""
    side = inputs.count(1 << 20)
    count = ENTRIES_FOR_A_ROW * side
    rows, columns = inputs.integers(2, matrices, count, below=side, dtype=np.int32)
    columns[:, ::4] = (rows[:, ::4] + columns[:, ::4] % 3) % side
    return inputs.fractions(matrices, count), rows, columns


def _matrices(xp: Any, *triplets: Any) -> list[Any]:
    shape = (triplets[0].shape[1] // ENTRIES_FOR_A_ROW,) * 2
    kind = scipys(xp, "sparse").coo_matrix
    return [kind((data, places), shape) for data, *places in zip(*triplets, strict=True)]


def _arrays(matrix: Any) -> tuple[Any, ...]:
    return matrix.data, matrix.indices, matrix.indptr


WORKLOADS = [
    row("sparse_coo_to_csr", lambda xp, coo: _arrays(coo.tocsr()), _triplets, prepare=_matrices),
    row(
        "sparse_add",
        lambda xp, a, b: _arrays(a + b),
        lambda inputs: _triplets(inputs, 2),
        prepare=lambda *given: [it.tocsr() for it in _matrices(*given)],
    ),
]
