"""Eigenproblems and singular values of small matrices, in one launch, by Jacobi rotations."""

import functools

from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._native import Array
from grilly._ops.pieces import UNTILED_WORK, long_shader, work_in
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, real_dtype

# Every device has shared memory for 16 rows, in any dtype.
_MOST_ROWS = 32
_FEWEST_ROWS = 4
# A workgroup takes as many matrices as fit in this.
_WANTED_SHARED_BYTES = 20 * 1024
# Ten sweeps, in which each pair of columns is rotated in the matrix and in its vectors.
_TERMS_PER_CUBE = 40


def _capacity(a: Array) -> int:
    return max(next_power_of_two(max(a.shape[1:])), _FEWEST_ROWS)


@functools.cache
def _count_teams(device: Device, dtype: DType, capacity: int) -> int:
    """How many matrices a workgroup solves: zero if not even one fits."""
    team_bytes = capacity * (2 * (capacity + 1) * dtype.itemsize + 16)
    available_bytes = device.limits["shared_memory_bytes"] - 64
    if capacity > _MOST_ROWS or team_bytes > available_bytes:
        return 0
    fitting = max(min(available_bytes, _WANTED_SHARED_BYTES) // team_bytes, 1)
    return min(1 << (fitting.bit_length() - 1), 2 * WORKGROUP_SIZE // capacity)


def fits(a: Array) -> bool:
    return _count_teams(a.device, a.dtype, _capacity(a)) > 0


def _launch(path: str, a: Array, **arguments: Array | int | None) -> None:
    capacity = _capacity(a)
    teams = _count_teams(a.device, a.dtype, capacity)
    batch_stride, row_stride, column_stride = a._strides
    long_shader(
        path,
        work_in(a.dtype, UNTILED_WORK * _TERMS_PER_CUBE * a.shape[0] * capacity**3),
        teams * capacity // 2,
        T=a.dtype,
        REAL=real_dtype(a.dtype),
        CAPACITY=capacity,
        TEAMS=teams,
    ).launch(
        ceiling_divide(a.shape[0], teams),
        a=a,
        batch=a.shape[0],
        batch_stride=batch_stride,
        row_stride=row_stride,
        column_stride=column_stride,
        **arguments,
    )


def eigh(a: Array, with_vectors: bool) -> tuple[Array, Array | None]:
    """Ascending eigenvalues and their vectors, from the lower triangles. NaN if not finite."""
    values = _views.allocate(a, a.shape[:2], real_dtype(a.dtype))
    vectors = _views.allocate(a, a.shape, a.dtype) if with_vectors else None
    _launch("linalg/spectral/small_eigh.comp", a, values=values, vectors=vectors, size=a.shape[1])
    return values, vectors


def svd(a: Array, u_columns: int) -> tuple[Array, tuple[Array, Array] | None]:
    """Descending singular values of matrices that are not wide, NaN if they are not finite, and
    U and Vh unless `u_columns` is zero.
    """
    batch, rows, columns = a.shape
    values = _views.allocate(a, (batch, columns), real_dtype(a.dtype))
    shapes = (batch, rows, u_columns), (batch, columns, columns)
    u, vh = (_views.allocate(a, shape, a.dtype) if u_columns else None for shape in shapes)
    _launch(
        "linalg/spectral/small_svd.comp",
        a,
        u=u,
        values=values,
        vh=vh,
        rows=rows,
        columns=columns,
        u_columns=u_columns or columns,
    )
    return values, None if u is None or vh is None else (u, vh)
