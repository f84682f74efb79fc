"""Sparse arrays and matrices."""

from grilly.scipy import _fallback
from grilly.scipy.sparse._classes import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
    issparse,
)

__getattr__ = _fallback.twins.module_getattr("sparse")
__dir__ = _fallback.twins.module_dir("sparse")
