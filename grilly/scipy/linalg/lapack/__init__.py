"""LAPACK's routines, by their own names."""

from grilly.scipy import _fallback
from grilly.scipy.linalg.lapack._lookup import get_lapack_funcs as get_lapack_funcs
from grilly.scipy.linalg.lapack._tridiagonal import (
    cgtsv as cgtsv,
    dgtsv as dgtsv,
    sgtsv as sgtsv,
    zgtsv as zgtsv,
)

__getattr__ = _fallback.twins.module_getattr("linalg.lapack")
__dir__ = _fallback.twins.module_dir("linalg.lapack")
