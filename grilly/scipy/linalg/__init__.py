"""Dense linear algebra."""

from grilly.scipy import _fallback
from grilly.scipy.linalg._banded import solve_banded, solveh_banded
from grilly.scipy.linalg._eigenvalues import (
    eigh,
    eigh_tridiagonal,
    eigvalsh,
    eigvalsh_tridiagonal,
    pinvh,
)
from grilly.scipy.linalg._functions import coshm, cosm, expm, sinhm, sinm, tanhm, tanm
from grilly.scipy.linalg._lu import det, lu, lu_factor, lu_solve
from grilly.scipy.linalg._norms import norm
from grilly.scipy.linalg._qr import qr
from grilly.scipy.linalg._singular_values import (
    diagsvd,
    lstsq,
    null_space,
    orth,
    orthogonal_procrustes,
    pinv,
    polar,
    svd,
    svdvals,
)
from grilly.scipy.linalg._special_matrices import (
    block_diag,
    circulant,
    hankel,
    khatri_rao,
    toeplitz,
)
from grilly.scipy.linalg._systems import inv, solve
from grilly.scipy.linalg._triangular import cho_factor, cho_solve, cholesky, solve_triangular
from grilly.scipy.linalg.lapack._lookup import get_lapack_funcs

__getattr__ = _fallback.twins.module_getattr("linalg")
__dir__ = _fallback.twins.module_dir("linalg")
