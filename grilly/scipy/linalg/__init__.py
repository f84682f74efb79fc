"""Dense linear algebra."""

from grilly.scipy import _fallback
from grilly.scipy.linalg._banded import solve_banded as solve_banded, solveh_banded as solveh_banded
from grilly.scipy.linalg._eigenvalues import (
    eigh as eigh,
    eigh_tridiagonal as eigh_tridiagonal,
    eigvalsh as eigvalsh,
    eigvalsh_tridiagonal as eigvalsh_tridiagonal,
    pinvh as pinvh,
)
from grilly.scipy.linalg._functions import (
    coshm as coshm,
    cosm as cosm,
    expm as expm,
    sinhm as sinhm,
    sinm as sinm,
    tanhm as tanhm,
    tanm as tanm,
)
from grilly.scipy.linalg._lu import (
    det as det,
    lu as lu,
    lu_factor as lu_factor,
    lu_solve as lu_solve,
)
from grilly.scipy.linalg._norms import norm as norm
from grilly.scipy.linalg._qr import qr as qr
from grilly.scipy.linalg._singular_values import (
    diagsvd as diagsvd,
    lstsq as lstsq,
    null_space as null_space,
    orth as orth,
    orthogonal_procrustes as orthogonal_procrustes,
    pinv as pinv,
    polar as polar,
    svd as svd,
    svdvals as svdvals,
)
from grilly.scipy.linalg._special_matrices import (
    block_diag as block_diag,
    circulant as circulant,
    hankel as hankel,
    khatri_rao as khatri_rao,
    toeplitz as toeplitz,
)
from grilly.scipy.linalg._systems import inv as inv, solve as solve
from grilly.scipy.linalg._triangular import (
    cho_factor as cho_factor,
    cho_solve as cho_solve,
    cholesky as cholesky,
    solve_triangular as solve_triangular,
)
from grilly.scipy.linalg.lapack._lookup import get_lapack_funcs as get_lapack_funcs

__getattr__ = _fallback.twins.module_getattr("linalg")
__dir__ = _fallback.twins.module_dir("linalg")
