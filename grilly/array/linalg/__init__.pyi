from typing import Any

from numpy.linalg import LinAlgError as LinAlgError

from grilly.array._products._matmul import matmul as matmul
from grilly.array._products._matmul import matrix_transpose as matrix_transpose
from grilly.array._products._matmul import tensordot as tensordot
from grilly.array._products._matmul import vecdot as vecdot
from grilly.array.linalg._chains import multi_dot as multi_dot
from grilly.array.linalg._condition import cond as cond
from grilly.array.linalg._factors import cholesky as cholesky
from grilly.array.linalg._factors import qr as qr
from grilly.array.linalg._least_squares import lstsq as lstsq
from grilly.array.linalg._norms import matrix_norm as matrix_norm
from grilly.array.linalg._norms import norm as norm
from grilly.array.linalg._norms import vector_norm as vector_norm
from grilly.array.linalg._products import cross as cross
from grilly.array.linalg._products import diagonal as diagonal
from grilly.array.linalg._products import outer as outer
from grilly.array.linalg._products import trace as trace
from grilly.array.linalg._spectral import eig as eig
from grilly.array.linalg._spectral import eigh as eigh
from grilly.array.linalg._spectral import eigvals as eigvals
from grilly.array.linalg._spectral import eigvalsh as eigvalsh
from grilly.array.linalg._spectral import matrix_rank as matrix_rank
from grilly.array.linalg._spectral import pinv as pinv
from grilly.array.linalg._spectral import svd as svd
from grilly.array.linalg._spectral import svdvals as svdvals
from grilly.array.linalg._systems import det as det
from grilly.array.linalg._systems import inv as inv
from grilly.array.linalg._systems import matrix_power as matrix_power
from grilly.array.linalg._systems import slogdet as slogdet
from grilly.array.linalg._systems import solve as solve
from grilly.array.linalg._tensors import tensorinv as tensorinv
from grilly.array.linalg._tensors import tensorsolve as tensorsolve

def __getattr__(name: str) -> Any: ...
