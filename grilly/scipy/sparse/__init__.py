"""Sparse arrays and matrices."""

from scipy.sparse import (
    issparse as issparse,
    isspmatrix as isspmatrix,
    isspmatrix_bsr as isspmatrix_bsr,
    isspmatrix_coo as isspmatrix_coo,
    isspmatrix_csc as isspmatrix_csc,
    isspmatrix_csr as isspmatrix_csr,
    isspmatrix_dia as isspmatrix_dia,
    isspmatrix_dok as isspmatrix_dok,
    isspmatrix_lil as isspmatrix_lil,
)

from grilly.scipy import _fallback
from grilly.scipy.sparse._axes import (
    expand_dims as expand_dims,
    matrix_transpose as matrix_transpose,
    permute_dims as permute_dims,
    swapaxes as swapaxes,
)
from grilly.scipy.sparse._banded import (
    diags as diags,
    diags_array as diags_array,
    eye as eye,
    eye_array as eye_array,
    identity as identity,
    spdiags as spdiags,
)
from grilly.scipy.sparse._classes import (
    bsr_array as bsr_array,
    bsr_matrix as bsr_matrix,
    coo_array as coo_array,
    coo_matrix as coo_matrix,
    csc_array as csc_array,
    csc_matrix as csc_matrix,
    csr_array as csr_array,
    csr_matrix as csr_matrix,
    dia_array as dia_array,
    dia_matrix as dia_matrix,
    dok_array as dok_array,
    dok_matrix as dok_matrix,
    lil_array as lil_array,
    lil_matrix as lil_matrix,
)
from grilly.scipy.sparse._combining import (
    block_array as block_array,
    block_diag as block_diag,
    bmat as bmat,
    hstack as hstack,
    kron as kron,
    kronsum as kronsum,
    vstack as vstack,
)
from grilly.scipy.sparse._extracting import find as find, tril as tril, triu as triu
from grilly.scipy.sparse._files import load_npz as load_npz, save_npz as save_npz
from grilly.scipy.sparse._random import rand as rand, random as random, random_array as random_array

__getattr__ = _fallback.twins.module_getattr("sparse")
__dir__ = _fallback.twins.module_dir("sparse")
