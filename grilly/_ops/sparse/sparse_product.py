"""The product of two CSR matrices.

A device lists the *terms*, one for each entry of the left and entry of the right's matching row. It
sorts each row's terms by column, and sums equal ones. Rows go in pieces, to bound the workspace.
"""

import itertools
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.concatenate import concatenate
from grilly._ops.creation import counting, zeros
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.indexing.compact import nonzero
from grilly._ops.indexing.gather import gather
from grilly._ops.indexing.runs import Runs, fold, key_dtype, loop_for
from grilly._ops.pieces import UNTILED_WORK, Work, long_shader
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._ops.scan import scan
from grilly._ops.sorting.search import search
from grilly._ops.sorting.sort import argsort
from grilly._ops.sparse.csr_operand import (
    Rows,
    below,
    check_on_host,
    checked_pointers,
    index_dtype,
    rows_of_entries,
)
from grilly._runtime import _dtypes, _views
from grilly._runtime._dtypes import DType, int64

# A piece has this many terms and the rest of its last row. Each takes up to 100 bytes.
_MOST_TERMS = 1 << 25
_MEMORY_BYTES_FOR_A_TERM = 512
# Comparing each term with its whole row beats a radix sort up to this mean length, over the terms.
_LONGEST_MEAN_MERGED, _LONGEST_MERGED = 256, 4096


def _rule(left: Rows, right: Rows, width: int, dtype: DType) -> Outline:
    """Gives `data` without zeros, sorted `indices`, and an int64 `indptr`. A device waits.

    Both operands have entries and rows, and the right one has `width` columns.
    """
    indptr = Result(left.indptr.shape, int64)
    return Outline((Result(None, dtype), Result(None, index_dtype(width)), indptr))


def _scipys(matrix: Any, width: int, dtype: DType) -> Any:
    data, indices, indptr = matrix
    check_on_host(indices, indptr, width)
    stored = slice(indptr[0], indptr[-1])
    parts = data[stored].astype(dtype, copy=False), indices[stored], indptr - indptr[0]
    return scipy.sparse.csr_array(parts, (indptr.size - 1, width))


def _on_host(left: Any, right: Any, width: int, dtype: DType) -> tuple[NDArray[Any], ...]:
    product = _scipys(left, right.indptr.size - 1, dtype) @ _scipys(right, width, dtype)
    product.sort_indices()
    return product.data, product.indices, product.indptr


def _at(x: Array, places: Array) -> Array:
    return gather(x, (places,), 0)


class _Terms(NamedTuple):
    """Those of a piece, row by row."""

    owners: Array  # counted from its first row
    columns: Array
    values: Array
    starts: Array  # each row's first term, and the end


def _merged_by_comparing(terms: _Terms, mean_extent: float) -> tuple[Array, Array, Array]:
    """Gives the sums that are not zero, their columns, and their places among the sorted terms."""
    count, dtype = terms.values.size, terms.values.dtype
    columns = _views.allocate(terms.values, (count,), terms.columns.dtype)
    sums = _views.allocate(terms.values, (count,), dtype)
    long_shader(
        "sparse/merge_terms.comp",
        Work(UNTILED_WORK * count * mean_extent, "float32"),
        FETCHED=terms.owners.dtype,
        COLUMN=columns.dtype,
        T=dtype,
        ADD=loop_for("add", dtype, dtype).glsl,
    ).launch_fused(
        workgroups_for(count),
        terms.owners,
        False,
        columns=terms.columns,
        terms=terms.values,
        starts=terms.starts,
        sorted_columns=columns,
        sums=sums,
    )
    (places,) = nonzero(sums)
    return _at(sums, places), _at(columns, places), places


def _merged_by_sorting(terms: _Terms, width: int) -> tuple[Array, Array, Array]:
    """As `_merged_by_comparing`. Two sorts need no key that could overflow."""
    dtype, device = terms.values.dtype, terms.values.device
    owners = _native.convert(terms.owners, key_dtype(terms.starts.size))
    _native.evaluate(owners)
    order = argsort(_native.convert(terms.columns, key_dtype(width)), 0, False, True)
    order = _at(order, argsort(_at(owners, order), 0, False, True))
    columns = _at(terms.columns, order)
    is_first = _native.full(device._context, order.shape, _dtypes.bool_, True)
    is_first[1:] = (columns[1:] != columns[:-1]) | (owners[1:] != owners[:-1])
    (firsts,) = nonzero(is_first)
    sums = zeros((firsts.size, 1), dtype, device)
    keys = scan("add", is_first, 0, key_dtype(firsts.size)) - 1
    fold("add", loop_for("add", dtype, dtype), sums, Runs(keys, order), terms.values[:, None])
    (kept,) = nonzero(sums[:, 0])
    places = _at(firsts, kept)
    return _at(sums[:, 0], kept), _at(columns, places), places


class _Expansion:
    """Where each term comes from."""

    def __init__(self, left: Rows, right: Rows, width: int, dtype: DType) -> None:
        self.left, self.right, self.width, self.dtype = left, right, width, dtype
        self.owners = rows_of_entries(left.indptr, left.data.size)
        is_stored = self.owners < left.indptr.size - 1
        matching = below(left.indices, right.indptr.size - 1, is_stored)
        pointers = checked_pointers(right.indptr, right.data.size)
        begins = _at(pointers, matching)
        counts = OPERATIONS["where"](is_stored, _at(pointers[1:], matching) - begins, 0)
        self.entry_starts = scan("add", counts, 0, int64, True)
        self.row_starts = _at(self.entry_starts, checked_pointers(left.indptr, left.data.size))
        self.shifts = begins - self.entry_starts[:-1]

    def measure(self) -> tuple[int, int, float]:
        """The number of terms, those of the longest row, and the sum of the rows' squares."""
        extents = self.row_starts[1:] - self.row_starts[:-1]
        squares = OPERATIONS["square"](_native.convert(extents, _dtypes.float32))
        longest = reduce("maximum", extents, (0,), False, int64)
        total = reduce("add", squares, (0,), False, _dtypes.float32)
        _native.evaluate(longest, total)
        return int(self.row_starts[-1]), int(longest), float(total)

    def cuts(self, count: int) -> list[tuple[int, int]]:
        """The first row and term of each piece, and the ends."""
        device, end = self.owners.device, (self.row_starts.size - 1, count)
        memory_bytes = min(device.limits["memory_bytes"], device._context.limit_bytes)
        most = min(_MOST_TERMS, memory_bytes // _MEMORY_BYTES_FOR_A_TERM)
        if count <= most:
            return [(0, 0), end]
        rows = search(self.row_starts, counting(-(-count // most), device) * most, False)
        found = map(_native.read_host, (rows, _at(self.row_starts, rows)))
        return sorted({*zip(*map(np.ndarray.tolist, found), strict=True), end})

    def terms(self, rows: range, numbers: range) -> _Terms:
        listed = counting(len(numbers), self.owners.device) + numbers.start
        entries = search(self.entry_starts[1:], listed, True)
        matching = listed + _at(self.shifts, entries)
        columns = below(_at(self.right.indices, matching), self.width)
        factors = _at(self.left.data, entries), _at(self.right.data, matching)
        values = OPERATIONS["multiply"](*[_native.convert(it, self.dtype) for it in factors])
        columns = _native.convert(columns, index_dtype(self.width))
        _native.evaluate(columns, values)
        starts = self.row_starts[rows.start : rows.stop + 1] - numbers.start
        return _Terms(_at(self.owners, entries) - rows.start, columns, values, starts)


def _on_device(left: Rows, right: Rows, width: int, dtype: DType) -> tuple[Array, Array, Array]:
    expansion, device = _Expansion(left, right, width, dtype), left.data.device
    count, longest, squares = expansion.measure()
    has_short_rows = longest <= _LONGEST_MERGED and squares <= _LONGEST_MEAN_MERGED * count
    data, indices, indptr, done = [], [], [zeros((1,), int64, device)], 0
    for (row, term), (end_row, end_term) in itertools.pairwise(expansion.cuts(count)):
        ends = _native.full(device._context, (end_row - row,), int64, done)
        if term < end_term:
            terms = expansion.terms(range(row, end_row), range(term, end_term))
            sums, columns, places = (
                _merged_by_comparing(terms, squares / count)
                if has_short_rows
                else _merged_by_sorting(terms, width)
            )
            if places.size:
                ends = search(places, terms.starts[1:], False) + done
                _native.evaluate(sums, columns, ends)
                data.append(sums)
                indices.append(columns)
                done += places.size
            del terms, places
        indptr.append(ends)
    del expansion
    return (
        _joined(data, dtype, left.data),
        _joined(indices, index_dtype(width), left.data),
        _joined(indptr, int64, left.data),
    )


def _joined(pieces: list[Array], dtype: DType, beside: Array) -> Array:
    """Empties the list, so that only one array at a time is held twice."""
    if len(pieces) < 2:
        return pieces.pop() if pieces else _views.allocate(beside, (0,), dtype)
    whole = concatenate(pieces, 0, dtype)
    _native.evaluate(whole)
    pieces.clear()
    return whole


csr_times_csr = primitive("csr_times_csr", _rule, host=_on_host, device=_on_device)
