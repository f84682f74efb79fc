"""LAPACK's tridiagonal solver, in its four dtypes."""

import functools
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg.for_scipy.banded import solve_tridiagonal
from grilly._runtime._dtypes import DType
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import planned
from grilly.scipy._fallback import twins
from grilly.scipy._function import function
from grilly.scipy._on_host import run_in_scipy
from grilly.scipy.linalg._operands import as_columns, shaped_like
from grilly.scipy.linalg._overwriting import in_place_of
from grilly.scipy.linalg.lapack._deferred import Deferred


@planned
def _solved(
    name: str, dtype: DType, dl: Any, d: Any, du: Any, b: Any, overwrite_b: bool
) -> tuple[Array, Array, list[Array]]:
    """The solution, `info`, and copies of the bands, which stay pending."""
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
    return x, _native.as_scalar(info), [band.copy() for band in (lower, diagonal, upper)]


def _factor(name: str, bands: list[Array]) -> Any:
    path = f"linalg.lapack.{name}"
    return run_in_scipy(f"{path} for its factor", twins.original(path), (*bands, bands[1]), {})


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
    ) -> tuple[Any, Any, Any, Array, Array]:
        """`du2, d, du, x, info` for a tridiagonal system, solved with pivoting. Does not wait.

        `info` is positive if the matrix is singular. The first three are LAPACK's factor U,
        which a parallel elimination does not make. SciPy computes them if they are used.
        """
        x, info, bands = _solved(name, dtype, dl, d, du, b, bool(overwrite_b))
        factor = functools.cache(functools.partial(_factor, name, bands))
        du2, d, du = (Deferred(lambda at=at: factor()[at]) for at in range(3))  # type: ignore[misc]
        return du2, d, du, x, info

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
