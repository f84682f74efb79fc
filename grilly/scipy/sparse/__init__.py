"""Sparse arrays and matrices."""

from scipy.sparse import (
    issparse,
    isspmatrix,
    isspmatrix_bsr,
    isspmatrix_coo,
    isspmatrix_csc,
    isspmatrix_csr,
    isspmatrix_dia,
    isspmatrix_dok,
    isspmatrix_lil,
)

from grilly.scipy import _fallback
from grilly.scipy.sparse._axes import expand_dims, matrix_transpose, permute_dims, swapaxes
from grilly.scipy.sparse._banded import diags, diags_array, eye, eye_array, identity, spdiags
from grilly.scipy.sparse._classes import (
    bsr_array,
    bsr_matrix,
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
    dia_array,
    dia_matrix,
    dok_array,
    dok_matrix,
    lil_array,
    lil_matrix,
)
from grilly.scipy.sparse._combining import (
    block_array,
    block_diag,
    bmat,
    hstack,
    kron,
    kronsum,
    vstack,
)
from grilly.scipy.sparse._extracting import find, tril, triu
from grilly.scipy.sparse._files import load_npz, save_npz
from grilly.scipy.sparse._random import rand, random, random_array

__getattr__ = _fallback.twins.module_getattr("sparse")
__dir__ = _fallback.twins.module_dir("sparse")
