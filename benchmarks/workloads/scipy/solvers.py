"""Iterative solvers on the Laplacian of a square grid, for a fixed number of iterations."""

import math
from collections.abc import Callable
from typing import Any

from benchmarks import checks
from benchmarks.workload import Workload
from benchmarks.workloads.scipy.common import row, scipys

_ITERATIONS = 100


def grid_matrix(xp: Any, b: Any, weights: tuple[float, ...] = (-1, -1, 4, -1, -1)) -> Any:
    """Return a five-point stencil as a CSR matrix, with a row for each element of `b`."""
    side, places = math.isqrt(b.size), xp.arange(b.size, dtype=xp.int32)[:, None]
    columns = places + xp.asarray([-side, -1, 0, 1, side], dtype=xp.int32)
    inside = (columns >= 0) & (columns < b.size) & (abs(columns % side - places % side) <= 1)
    data = xp.broadcast_to(xp.asarray(weights, dtype=b.dtype), columns.shape)[inside]
    ends = xp.cumsum(inside.sum(axis=1), dtype=xp.int32)
    indptr = xp.concatenate([xp.zeros(1, dtype=xp.int32), ends])
    return scipys(xp, "sparse").csr_matrix((data, columns[inside], indptr), shape=(b.size, b.size))


def _cg(xp: Any, matrix: Any, b: Any) -> Any:
    return scipys(xp, "sparse.linalg").cg(matrix, b, atol=0, maxiter=_ITERATIONS)[0]


def _gmres(xp: Any, matrix: Any, b: Any) -> Any:
    # CuPy counts steps, and SciPy cycles.
    limit = _ITERATIONS if xp.__name__ == "cupy" else _ITERATIONS // 20
    return scipys(xp, "sparse.linalg").gmres(matrix, b, atol=0, restart=20, maxiter=limit)[0]


def _lsmr(xp: Any, matrix: Any, b: Any) -> Any:
    return scipys(xp, "sparse.linalg").lsmr(matrix, b, atol=0, btol=0, maxiter=_ITERATIONS)[0]


def _lsqr(xp: Any, matrix: Any, b: Any) -> Any:
    return scipys(xp, "sparse.linalg").lsqr(matrix, b, atol=0, btol=0, iter_lim=_ITERATIONS)[0]


def _eigsh(xp: Any, matrix: Any, b: Any) -> Any:
    """To convergence."""
    return xp.sort(scipys(xp, "sparse.linalg").eigsh(matrix, k=6, which="LA", ncv=32, v0=b)[0])


def _plain(xp: Any, b: Any) -> tuple[Any, Any]:
    return grid_matrix(xp, b), b


def _with_wind(xp: Any, b: Any) -> tuple[Any, Any]:
    return grid_matrix(xp, b, (-1.1, -1.2, 4, -0.8, -0.9)), b


def _with_mass(xp: Any, b: Any) -> tuple[Any, Any]:
    """It converges in time, since on a small grid rounding steers the iterates on their way."""
    return grid_matrix(xp, b, (-1.1, -1.2, 5, -0.8, -0.9)), b


def _with_disorder(xp: Any, b: Any) -> tuple[Any, Any]:
    matrix = grid_matrix(xp, b)
    matrix.data[matrix.data > 0] += b
    return matrix, b


def _row(name: str, side: int, solve: Callable[..., Any], prepare: Any, **options: Any) -> Workload:
    return row(
        name,
        solve,
        lambda make: [make.normal(make.side(side) ** 2, dtype="float64")],
        prepare=prepare,
        check=checks.close(1e-7),
        **options,
    )


WORKLOADS = [
    _row("cg-512", 512, _cg, _plain, targets={"cupy": 1.5}),
    _row("cg-4096", 4096, _cg, _plain, targets={"cupy": 1.5}),
    _row("gmres-1024", 1024, _gmres, _with_wind),
    _row("lsmr-1024", 1024, _lsmr, _with_mass),
    # CuPy's function of this name is a direct factorisation.
    _row("lsqr-512", 512, _lsqr, _with_mass, peers=("numpy",)),
    _row("eigsh-1024", 1024, _eigsh, _with_disorder),
]
