"""Lists the entries of a CSC or COO matrix row by row, once for all of its products.

Summing by columns would take floating atomics, whose results vary from run to run. Every matrix
here has entries and rows.
"""

from grilly import _native
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.runs import key_dtype
from grilly._ops.sorting.search import search
from grilly._ops.sorting.sort import argsort
from grilly._ops.sparse.csr_operand import Rows, below, index_dtype, narrowed, rows_of_entries
from grilly._ops.sparse.derived import Arrays, derived


def _grouped(owners: Array, columns: Array, rows: int) -> Arrays:
    """The order of the entries, and `indices` and `indptr`. Those of no row come last."""
    place = index_dtype(owners.size)
    keys = narrowed(owners, key_dtype(rows))
    order = narrowed(argsort(keys, 0, False, True), place)
    indptr = search(gather(keys, (order,), 0), counting(rows + 1, keys.device), False)
    indices = gather(columns, (order,), 0)
    return order, indices, _native.convert(indptr, place)


def _coordinates_grouped(owners: Array, columns: Array, rows: int) -> Arrays:
    return _grouped(below(owners, rows), columns, rows)


def _columns_grouped(indices: Array, indptr: Array, rows: int) -> Arrays:
    columns = rows_of_entries(indptr, indices.size)
    is_stored = columns < indptr.size - 1
    keys = _native.convert(below(indices, rows, is_stored), key_dtype(rows))
    owners = OPERATIONS["where"](is_stored, keys, rows)
    return _grouped(owners, columns, rows)


def _reordered(data: Array, order: Array) -> Arrays:
    return (gather(data, (order,), 0),)


def _with_data(data: Array, order: Array, indices: Array, indptr: Array) -> Rows:
    return Rows(derived(_reordered, (data, order))[0], indices, indptr)


def from_columns(data: Array, indices: Array, indptr: Array, rows: int) -> Rows:
    return _with_data(data, *derived(_columns_grouped, (indices, indptr), rows))


def from_coordinates(data: Array, owners: Array, columns: Array, rows: int) -> Rows:
    return _with_data(data, *derived(_coordinates_grouped, (owners, columns), rows))
