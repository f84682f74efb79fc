"""A CSR matrix as products take it: three arrays that the user may have filled with anything."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.glsl_types import conversion
from grilly._native import Array
from grilly._ops.checks import require
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.runs import loop_for
from grilly._ops.sorting.search import search
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType


class Rows(NamedTuple):
    """`data` and `indices` are vectors of one size, and the index arrays are int32 or int64."""

    data: Array
    indices: Array
    indptr: Array


def index_dtype(largest: int) -> DType:
    return _dtypes.int32 if largest < 2**31 else _dtypes.int64


def narrowed(x: Array, dtype: DType) -> Array:
    """A cast that is stored at once, so that what it came from can be freed."""
    result = _native.convert(x, dtype)
    _native.evaluate(result)
    return result


def corrupt() -> ValueError:
    return ValueError(
        "matmul: the sparse operand has an index out of bounds, or an indptr that decreases or"
        " leaves its stored entries"
    )


def check_on_host(indices: NDArray[Any], indptr: NDArray[Any], depth: int) -> None:
    """SciPy's compiled products check nothing."""
    first, end = indptr[0], indptr[-1]
    if first < 0 or end > indices.size or (indptr[1:] < indptr[:-1]).any():
        raise corrupt()
    # A negative index is large once it has no sign.
    unsigned, bits = indices[first:end].view(f"u{indices.itemsize}"), 8 * indices.itemsize
    if first < end and int(unsigned.max()) >= min(depth, 1 << bits - 1):
        raise corrupt()


def below(indices: Array, bound: int, is_stored: Array | bool = True) -> Array:
    """The indices, with zero where none is stored. One out of bounds makes them hold an error."""
    stored = OPERATIONS["where"](is_stored, indices, 0) if is_stored is not True else indices
    fits = (stored >= 0) & (stored <= min(bound - 1, np.iinfo(indices.dtype).max))
    return OPERATIONS["where"](require(fits, corrupt()) & fits, stored, 0)


def checked_pointers(indptr: Array, count: int) -> Array:
    """`indptr`, of two or more elements, or zeros that hold an error."""
    fits = (indptr[0] >= 0) & (indptr[:-1] <= indptr[1:]) & (indptr[-1] <= np.int64(count))
    return OPERATIONS["where"](require(fits, corrupt()), indptr, 0)


def rows_of_entries(indptr: Array, count: int) -> Array:
    """The row of each of one or more entries. One that is in no row gets the number of rows."""
    after = search(checked_pointers(indptr, count), counting(count, indptr.device), True)
    rows = OPERATIONS["where"](after == 0, indptr.size, after) - 1
    return narrowed(rows, index_dtype(indptr.size))


def arithmetic(dtype: DType) -> dict[str, Any]:
    """A shader's choices for sums of products."""
    add, multiply = (loop_for(name, dtype, dtype).glsl for name in ("add", "multiply"))
    return {"T": dtype, "ADD": add, "MULTIPLY": multiply}


def entry_choices(matrix: Rows, dtype: DType) -> dict[str, Any]:
    """Those of shaders/sparse/csr_entries.glsl."""
    return arithmetic(dtype) | {
        "DATA": matrix.data.dtype,
        "COLUMN": matrix.indices.dtype,
        "POINTER": matrix.indptr.dtype,
        "FROM_STORED": conversion("stored", matrix.data.dtype, dtype),
    }
