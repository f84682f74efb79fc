"""Matrix products in which at least one operand is sparse."""

from typing import Any

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting, zeros
from grilly._ops.sparse import by_rows
from grilly._ops.sparse.csr_operand import Rows, index_dtype
from grilly._ops.sparse.dense_product import csr_times_dense
from grilly._ops.sparse.sparse_product import csr_times_csr
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, int32, int64
from grilly.array._common._function import planned


def multiply(left: Any, right: Any) -> Any:
    """`left @ right`, for sparse containers and Grilly arrays of one or two axes."""
    if type(right) is Array:
        shape = left.shape
        if left.format == "csr" and len(shape) == 2:
            return _rows_times_dense(left.data, left.indices, left.indptr, shape, right)
        return _times_dense(left, right, False)
    if type(left) is Array:
        product = _times_dense(right, left.T, True)
        return product.T if product.ndim == 2 else product
    return _times_sparse(left, right)


def _result_dtype(*dtypes: DType) -> DType:
    return _dtypes.computing_dtype(_dtypes.defaulted(_dtypes.promote(dtypes), dtypes))


def _check_depths(left: int, right: int) -> None:
    if left != right:
        raise ValueError(
            f"matmul: dimension mismatch with signature (n,k={left}),(k={right},m)->(n,m)"
        )


def _check_operand(dense: Array, depth: int) -> None:
    if dense.ndim not in (1, 2):
        raise ValueError(
            f"matmul: could not interpret dimensions; the dense operand has {dense.ndim} axes"
        )
    _check_depths(depth, len(dense))


def _as_indices(x: Array, size: int) -> Array:
    if x.shape != (size,) or x.dtype.kind not in "iu":
        raise ValueError(
            f"matmul: the sparse operand needs an index array of {size} integers, and has one of"
            f" shape {x.shape} and dtype {x.dtype}"
        )
    return x if x.dtype in (int32, int64) else _native.convert(x, int64)


def _check_data(data: Array) -> None:
    if data.ndim != 1:
        raise ValueError(f"matmul: the sparse operand's data has the shape {data.shape}")


def _checked(data: Array, indices: Array, indptr: Array, rows: int) -> Rows:
    _check_data(data)
    return Rows(data, _as_indices(indices, data.size), _as_indices(indptr, rows + 1))


@planned
def _rows_times_dense(
    data: Array, indices: Array, indptr: Array, shape: tuple[int, int], x: Array
) -> Array:
    _check_operand(x, shape[1])
    matrix = _checked(data, indices, indptr, shape[0])
    dtype = _result_dtype(data.dtype, x.dtype)
    if data.size == 0 or x.size == 0:
        return zeros((shape[0], *x.shape[1:]), dtype, x.device)
    return csr_times_dense(*matrix, x if x.dtype == dtype else _native.convert(x, dtype))


def _shape_of(matrix: Any, is_transposed: bool) -> tuple[int, int]:
    """A vector is a row."""
    rows, columns = (1, *matrix.shape)[-2:]
    return (columns, rows) if is_transposed else (rows, columns)


def _rows_of(matrix: Any, is_transposed: bool) -> Rows:
    """The CSR form of a container or its transpose."""
    if matrix.format not in ("csr", "csc", "coo"):
        matrix = matrix.tocsr()
    rows, columns = _shape_of(matrix, is_transposed)
    data = matrix.data
    if matrix.format == ("csc" if is_transposed else "csr"):
        return _checked(data, matrix.indices, matrix.indptr, rows)
    if 0 in (data.size, rows, columns):
        pointers = zeros((rows + 1,), int32, data.device)
        return Rows(zeros((0,), data.dtype, data.device), pointers[:0], pointers)
    if matrix.format != "coo":
        return by_rows.from_columns(*_checked(data, matrix.indices, matrix.indptr, columns), rows)
    _check_data(data)
    coordinates = [_as_indices(it, data.size) for it in matrix.coords]
    if len(coordinates) == 2:
        owners, indices = coordinates[::-1] if is_transposed else coordinates
        return by_rows.from_coordinates(data, owners, indices, rows)
    row = Rows(data, coordinates[0], counting(2, data.device) * data.size)
    return by_rows.from_columns(*row, rows) if is_transposed else row


def _times_dense(matrix: Any, x: Array, is_transposed: bool) -> Array:
    is_vector = matrix.ndim == 1
    is_transposed = is_transposed and not is_vector
    shape = _shape_of(matrix, is_transposed)
    product = _rows_times_dense(*_rows_of(matrix, is_transposed), shape, x)
    return product[0] if is_vector else product


def _index_arrays(matrix: Any) -> tuple[Array, ...]:
    if matrix.format == "coo":
        return tuple(matrix.coords)
    return (matrix.indices, matrix.indptr) if matrix.format in ("csr", "csc") else ()


def _product_of_rows(left: Rows, right: Rows, width: int) -> Rows:
    dtype, device = _result_dtype(left.data.dtype, right.data.dtype), left.data.device
    if min(left.data.size, right.data.size, left.indptr.size - 1, right.indptr.size - 1, width):
        return Rows(*csr_times_csr(left, right, width, dtype))
    nothing = zeros((0,), dtype, device), zeros((0,), int32, device)
    return Rows(*nothing, zeros(left.indptr.shape, int32, device))


def _times_sparse(left: Any, right: Any) -> Any:
    _check_depths(left.shape[-1], right.shape[0])
    shape = left.shape[:-1] + right.shape[1:]
    # The product of the transposes has the result's columns as its rows, or a vector as its one.
    is_transposed = right.ndim == 1 or left.format == "csc"
    if is_transposed:
        operands = _rows_of(right, right.ndim == 2), _rows_of(left, True)
    else:
        operands = _rows_of(left, False), _rows_of(right, False)
    width = _shape_of(left, False)[0] if is_transposed else right.shape[1]
    data, indices, indptr = _product_of_rows(*operands, width)
    if not shape:
        return data.sum(dtype=data.dtype)
    place = index_dtype(max(*shape, data.size))
    is_array = left._is_array()
    if is_array and any(it.dtype == int64 for it in _index_arrays(left) + _index_arrays(right)):
        place = int64
    indices, indptr = (it.astype(place, copy=False) for it in (indices, indptr))
    if len(shape) == 1:
        kin = left if is_array else right
        return kin._kin("coo")._from_parts(data, (indices,), shape, is_canonical=True)
    kind = left._kin("csc" if is_transposed else "csr")
    product = kind._from_parts(data, indices, indptr, shape, is_canonical=True)
    return product.todia() if left.format == right.format == "dia" else product
