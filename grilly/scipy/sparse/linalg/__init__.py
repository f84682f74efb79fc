"""Linear operators and iterative solvers."""

from grilly.scipy import _fallback
from grilly.scipy.sparse.linalg._biconjugate import bicg as bicg, bicgstab as bicgstab, cgs as cgs
from grilly.scipy.sparse.linalg._cg import cg as cg
from grilly.scipy.sparse.linalg._eigsh import eigsh as eigsh
from grilly.scipy.sparse.linalg._gmres import gmres as gmres
from grilly.scipy.sparse.linalg._lsmr import lsmr as lsmr
from grilly.scipy.sparse.linalg._lsqr import lsqr as lsqr
from grilly.scipy.sparse.linalg._minres import minres as minres
from grilly.scipy.sparse.linalg._norm import norm as norm
from grilly.scipy.sparse.linalg._operator import (
    LinearOperator as LinearOperator,
    aslinearoperator as aslinearoperator,
)
from grilly.scipy.sparse.linalg._superlu import SuperLU as SuperLU
from grilly.scipy.sparse.linalg._svds import svds as svds

__getattr__ = _fallback.twins.module_getattr("sparse.linalg")
__dir__ = _fallback.twins.module_dir("sparse.linalg")
