"""Eigenproblems of real symmetric tridiagonal matrices, by divide and conquer.

All merges of a level share their launches, and nothing is read back.
"""

from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.linalg import jacobi
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.product.matmul import matmul
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two

_LARGEST_LEAF = 16
# A lane's share of the terms of a secular equation, until a team is a whole workgroup. Shares are
# smaller while a launch has too few invocations to hide the time that each division takes.
_MOST_TERMS, _FEWEST_TERMS = 32, 2
_BUSY_INVOCATIONS = 1 << 15
# Of a term, which takes a division, and the most times that secular.comp takes each.
_TERM_WORK, _BISECTIONS = 16, 60
# As in merge.glsl.
_REAL_ROWS = 11
_INTEGER_ROWS = 4


def _merge(values: Array, vectors: Array, off_diagonal: Array) -> tuple[Array, Array]:
    """Joins neighbouring blocks. `vectors` may lack any rows but the first and the last."""
    halves, rows, half_size = vectors.shape
    merges, size, dtype = halves // 2, 2 * half_size, values.dtype
    state = {
        "reals": _views.allocate(values, (merges, _REAL_ROWS, size), dtype),
        "integers": _views.allocate(values, (merges, _INTEGER_ROWS, size), _dtypes.int32),
        "merges": merges,
        "size": size,
    }
    shader("linalg/spectral/deflate.comp", T=dtype).launch(
        merges,
        values=values,
        vectors=vectors,
        off_diagonal=off_diagonal,
        rows=rows,
        stride=off_diagonal.shape[1],
        merges_per_matrix=merges // off_diagonal.shape[0],
        **state,
    )

    terms = min(max(merges * size * size // _BUSY_INVOCATIONS, _FEWEST_TERMS), _MOST_TERMS)
    lanes = min(next_power_of_two(size // terms), WORKGROUP_SIZE)
    workgroups = workgroups_for(merges * size * lanes)
    teams = {"lane_bits": lanes.bit_length() - 1, **state}
    merged_values = _views.allocate(values, (merges, size), dtype)
    for name, turns, outputs in [
        ("secular", _BISECTIONS, {}),
        ("reweigh", 1, {}),
        ("rank", 1, {"values": merged_values}),
    ]:
        work = work_in(dtype, _TERM_WORK * turns * merges * size * size)
        kernel = long_shader(f"linalg/spectral/{name}.comp", work, T=dtype)
        kernel.launch(workgroups, **outputs, **teams)

    mixing = _views.allocate(values, (halves, half_size, size), dtype)
    shader("linalg/spectral/merged_vectors.comp", T=dtype).launch(
        merges * workgroups_for(size),
        vectors=mixing,
        workgroups_per_merge=workgroups_for(size),
        **state,
    )
    return merged_values, _views.reshaped(matmul(vectors, mixing), (merges, 2 * rows, size))


def eigh(
    diagonal: Array | None, off_diagonal: Array, size: int, norm_bound: float, with_vectors: bool
) -> tuple[Array, Array | None]:
    """Ascending eigenvalues and their vectors, as views.

    Both inputs are C-ordered, of one shape, with a row of at least `size` for each matrix. No
    diagonal stands for zeros, and the off-diagonal is zero from `size - 1` on. The matrices are
    finite, and their norms are zero or lie between about one and `norm_bound`.
    """
    batch, stride = off_diagonal.shape
    leaves_per_matrix = next_power_of_two(ceiling_divide(size, _LARGEST_LEAF))
    leaf_size = ceiling_divide(size, leaves_per_matrix)
    shape = (batch * leaves_per_matrix, leaf_size, leaf_size)
    leaves = _views.allocate(off_diagonal, shape, off_diagonal.dtype)
    shader("linalg/spectral/tear.comp", T=leaves.dtype).launch(
        workgroups_for(leaves.size),
        diagonal=diagonal,
        off_diagonal=off_diagonal,
        leaves=leaves,
        count=leaves.size,
        size=size,
        stride=stride,
        leaf_size=leaf_size,
        padded_size=leaves_per_matrix * leaf_size,
        padding=2.0 * norm_bound,  # so that its eigenvalues come last
    )
    values, vectors = jacobi.eigh(leaves, with_vectors=True)
    assert vectors is not None
    while values.shape[0] > batch:
        if not with_vectors:
            vectors = _views.contiguous(vectors[:, :: vectors.shape[1] - 1])
        values, vectors = _merge(values, vectors, off_diagonal)
    return values[:, :size], vectors[:, :size, :size] if with_vectors else None
