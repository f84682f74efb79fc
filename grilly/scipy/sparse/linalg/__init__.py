"""Linear operators and iterative solvers."""

from grilly.scipy import _fallback
from grilly.scipy.sparse.linalg._biconjugate import bicg, bicgstab, cgs
from grilly.scipy.sparse.linalg._cg import cg
from grilly.scipy.sparse.linalg._eigsh import eigsh
from grilly.scipy.sparse.linalg._gmres import gmres
from grilly.scipy.sparse.linalg._lsmr import lsmr
from grilly.scipy.sparse.linalg._lsqr import lsqr
from grilly.scipy.sparse.linalg._minres import minres
from grilly.scipy.sparse.linalg._norm import norm
from grilly.scipy.sparse.linalg._operator import LinearOperator, aslinearoperator
from grilly.scipy.sparse.linalg._superlu import SuperLU
from grilly.scipy.sparse.linalg._svds import svds

__getattr__ = _fallback.twins.module_getattr("sparse.linalg")
__dir__ = _fallback.twins.module_dir("sparse.linalg")
