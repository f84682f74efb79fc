"""The product of a CSR matrix with a vector or a dense matrix."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import _sparsetools

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import zeros
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.scatter_with import scatter_with
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.sparse.csr_operand import Rows, below, check_on_host, rows_of_entries
from grilly._ops.sparse.dense_product_kernels import times_matrix, times_vector
from grilly._runtime import _views


def _shape(indptr: Array | NDArray[Any], x: Array | NDArray[Any]) -> tuple[int, ...]:
    return (indptr.size - 1, *x.shape[1:])


def _rule(data: Array, indices: Array, indptr: Array, x: Array) -> Outline:
    """For the three arrays of `Rows`, and an `x` of one or two axes to whose dtype `data` is cast.

    Neither `data` nor `x` is empty. A bad index raises ValueError, on a device at the read.
    """
    steps = (data.size + indptr.size) * math.prod(x.shape[1:])
    return Outline(Result(_shape(indptr, x), x.dtype), steps)


def _on_host(
    data: NDArray[Any], indices: NDArray[Any], indptr: NDArray[Any], x: NDArray[Any]
) -> NDArray[Any]:
    check_on_host(indices, indptr, len(x))
    result = np.zeros(_shape(indptr, x), x.dtype)
    operands = indptr, indices, data, x.ravel(), result.ravel()
    if x.ndim == 1:
        _sparsetools.csr_matvec(len(result), len(x), *operands)
    else:
        _sparsetools.csr_matvecs(len(result), *x.shape, *operands)
    return result


def _on_device(data: Array, indices: Array, indptr: Array, x: Array) -> Array:
    matrix, x = Rows(*map(_views.contiguous, (data, indices, indptr))), _views.contiguous(x)
    if x.size > len(x):
        return times_matrix(matrix, x)
    return _views.reshaped(times_vector(matrix, x), _shape(indptr, x))


def _composed(data: Array, indices: Array, indptr: Array, x: Array) -> Array:
    owners = rows_of_entries(indptr, data.size)
    picked = gather(x, (below(indices, len(x), owners < indptr.size - 1),), 0)
    terms = _native.convert(data, x.dtype)[(..., *(None,) * (x.ndim - 1))] * picked
    sums = zeros((indptr.size, *x.shape[1:]), x.dtype, x.device)
    scatter_with("add", sums, (owners,), 0, terms)
    return sums[:-1]


csr_times_dense = primitive(
    "csr_times_dense", _rule, host=_on_host, device=_on_device, composed=_composed
)
