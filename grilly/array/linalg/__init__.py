"""Linear algebra: the standard's extension, and NumPy's additions."""

from numpy.linalg import LinAlgError

from grilly.array._interop import _fallback
from grilly.array._products._matmul import matmul, matrix_transpose, tensordot, vecdot
from grilly.array.linalg._chains import multi_dot
from grilly.array.linalg._condition import cond
from grilly.array.linalg._factors import cholesky, qr
from grilly.array.linalg._least_squares import lstsq
from grilly.array.linalg._norms import matrix_norm, norm, vector_norm
from grilly.array.linalg._products import cross, diagonal, outer, trace
from grilly.array.linalg._results import EighResult, EigResult, QRResult, SlogdetResult, SVDResult
from grilly.array.linalg._spectral import (
    eig,
    eigh,
    eigvals,
    eigvalsh,
    matrix_rank,
    pinv,
    svd,
    svdvals,
)
from grilly.array.linalg._systems import det, inv, matrix_power, slogdet, solve
from grilly.array.linalg._tensors import tensorinv, tensorsolve

__getattr__ = _fallback.twins.module_getattr("linalg")
