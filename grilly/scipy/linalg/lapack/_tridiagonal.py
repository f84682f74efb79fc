"""LAPACK's tridiagonal solver, in its four dtypes."""

import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._ops.linalg.for_scipy.banded import solve_tridiagonal
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import as_arrays
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import as_columns, shaped_like
from grilly.scipy.linalg._overwriting import in_place_of


def _routine(prefix: str, dtype: DType) -> Any:
    name = f"{prefix}gtsv"

    def gtsv(
        dl: Any,
        d: Any,
        du: Any,
        b: Any,
        overwrite_dl: int = 0,
        overwrite_d: int = 0,
        overwrite_du: int = 0,
        overwrite_b: int = 0,
    ) -> tuple[Array, Array, Array, Array, Array]:
        """`du2, d, du, x, info` for a tridiagonal system, solved with pivoting. Does not wait.

        `info` is positive if the matrix is singular. The first three hold NaN: they stand for
        LAPACK's factor U, which a parallel elimination does not make.
        """
        *bands, sides = (x.astype(dtype, copy=False) for x in as_arrays(name, dl, d, du, b))
        lower, diagonal, upper = (band.reshape(-1) for band in bands)
        size = diagonal.size
        if lower.size != size - 1 or upper.size != size - 1 or sides.ndim > 2:
            shapes = ", ".join(str(x.shape) for x in (*bands, sides))
            raise ValueError(f"{name}: dl, d, du and b do not fit, with shapes {shapes}")
        columns = as_columns(name, sides, size)
        if size > 1 and columns.size:
            lines, info = solve_tridiagonal(lower, diagonal, upper, columns.T)
        else:
            lines, info = columns.T / diagonal, ((diagonal[0] == 0) & (size == 1)).astype("int32")
        x = in_place_of(b, overwrite_b, shaped_like(lines.T, sides))
        du2, d, du = (xp.full_like(band, math.nan) for band in (lower, diagonal, upper))
        return du2, d, du, x, _native.as_scalar(info)

    gtsv.__name__ = gtsv.__qualname__ = name
    routine = function(gtsv)
    # As SciPy's `get_lapack_funcs` marks its routines.
    vars(routine).update(
        typecode=prefix,
        prefix=prefix,
        dtype=dtype,
        int_dtype=np.dtype(np.intc),
        module_name="flapack",
    )
    return routine


sgtsv = _routine("s", np.dtype(np.float32))
dgtsv = _routine("d", np.dtype(np.float64))
cgtsv = _routine("c", np.dtype(np.complex64))
zgtsv = _routine("z", np.dtype(np.complex128))
