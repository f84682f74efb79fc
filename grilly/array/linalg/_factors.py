"""The Cholesky and QR factorisations."""

from typing import Any, Literal, overload

from grilly._native import Array
from grilly._ops.linalg import factors
from grilly._runtime import _views
from grilly.array._common._function import Operand, function
from grilly.array.linalg._operands import check_matrices, check_square, finished, working
from grilly.array.linalg._results import QRResult


@function
def cholesky(x: Operand, /, *, upper: bool = False) -> Array:
    """The lower triangular L with `L @ conj(L.mT) == x`, or with `upper` its conjugate transpose.

    Reads only that triangle of `x`. Waits for the device, and raises LinAlgError if a matrix is
    not positive definite.

    >>> cholesky(asarray([[4.0, 2.0], [2.0, 10.0]])).tolist()
    [[2.0, 0.0], [1.0, 3.0]]
    """
    check_square("cholesky", x)
    if upper:
        return finished(_views.contiguous(factors.cholesky(working(x).mT).mT), x)
    return finished(factors.cholesky(working(x)), x)


@overload
def qr(a: Operand, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: Operand, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: Operand, mode: Literal["raw"]) -> tuple[Array, Array]: ...
@function
def qr(a: Operand, mode: str = "reduced") -> Any:
    """Q with orthonormal columns and upper triangular R, with `Q @ R == a` and NumPy's signs.

    Q is square in the mode "complete", and otherwise no wider than `a`. The mode "r" gives R
    alone, and "raw" LAPACK's packed reflectors, transposed, and their scales. Does not wait.

    >>> qr(asarray([[3.0], [4.0]])).R.tolist()
    [[-5.0]]
    """
    check_matrices("qr", a)
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"qr: mode is 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    if mode == "raw":
        packed, scales = factors.reflectors(working(a))
        return finished(packed, a).mT, finished(scales, a)
    q, r = factors.qr(working(a), mode)
    return finished(r, a) if mode == "r" else QRResult(finished(q, a), finished(r, a))
