"""Matrices made of others: Kronecker products, stacks and blocks."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse, sparray

import grilly.array as xp
from grilly._runtime._warnings import warn
from grilly.scipy._function import unplanned_function
from grilly.scipy.sparse._arguments import Shape, as_dense, data_dtype, index_dtype, on_device
from grilly.scipy.sparse._banded import SCIPY_VERSION, eye_array
from grilly.scipy.sparse._entries import Entries, cast, counting, joined, unflattened
from grilly.scipy.sparse._twin import CLASSES


def gives_array(name: str, operands: Sequence[Any]) -> bool:
    """Whether the result is an array rather than a matrix."""
    if not any(map(issparse, operands)) and SCIPY_VERSION >= (1, 18):
        warn(
            f"{name} of dense operands gives a matrix, and will give an array; pass a sparse one",
            DeprecationWarning,
        )
    return any(isinstance(it, sparray) for it in operands)


def entries_of(value: Any, is_array: bool = True) -> Entries:
    source = on_device(value) if issparse(value) else CLASSES["coo", is_array](value)
    entries: Entries = source._entries()
    return entries


def _kronecker(left: Entries, right: Entries) -> Entries:
    ndim = max(len(left.shape), len(right.shape))
    left, right = (it.reshaped((1,) * (ndim - len(it.shape)) + it.shape) for it in (left, right))
    shape = tuple([a * b for a, b in zip(left.shape, right.shape, strict=True)])
    dtype = index_dtype(max(shape), *left.coords)
    coords = [
        (cast(outer, dtype)[:, None] * extent + cast(inner, dtype)).ravel()
        for outer, inner, extent in zip(left.coords, right.coords, right.shape, strict=True)
    ]
    return Entries((left.data[:, None] * right.data).ravel(), tuple(coords), shape)


@unplanned_function
def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product. Unless a format is named it is COO, or BSR if `B` is half full."""
    is_array = gives_array("kron", (A, B))
    left, right = entries_of(A, is_array), entries_of(B, is_array)
    has_blocks = len(left.shape) == len(right.shape) == 2 and left.data.size and right.data.size
    if has_blocks and format in (None, "bsr") and 2 * right.data.size >= math.prod(right.shape):
        product = _kronecker(left.canonical(), right.canonical())
        return CLASSES["bsr", is_array]._in_blocks(product, right.shape)
    return CLASSES["coo", is_array]._from_entries(_kronecker(left, right)).asformat(format)


@unplanned_function
def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """`kron(I, A) + kron(B, I)`, for square operands. It is CSR unless a format is named."""
    is_array = gives_array("kronsum", (A, B))
    left, right = entries_of(A, is_array), entries_of(B, is_array)
    if any(len(it.shape) != 2 or it.shape[0] != it.shape[1] for it in (left, right)):
        raise ValueError(f"kronsum needs square matrices, not {left.shape} and {right.shape}")
    dtype = xp.result_type(left.data.dtype, right.data.dtype)
    inner, outer = (
        eye_array(it.shape[0], dtype=dtype, format="coo")._entries() for it in (left, right)
    )
    terms = _kronecker(outer, left), _kronecker(right, inner)
    first, second = map(CLASSES["coo", is_array]._from_entries, terms)
    return (first + second).asformat(format)


def _as_matrix(entries: Entries) -> Entries:
    if len(entries.shape) > 2:
        raise ValueError(f"a block may have one or two axes, and has shape {entries.shape}")
    return entries.reshaped((1, *entries.shape)[-2:])


def _placed(blocks: list[tuple[Entries, int, int]], shape: Shape, dtype: Any) -> Entries:
    """Each block comes with its first row and column."""
    width, moved = index_dtype(max(shape), *[it[0].coords[0] for it in blocks]), []
    for block, *corner in blocks:
        coords = tuple(
            [cast(it, width) + first for it, first in zip(block.coords, corner, strict=True)]
        )
        moved.append(block._replace(coords=coords))
    if not moved:
        return entries_of(shape)
    return joined(moved, shape, None if dtype is None else data_dtype(dtype))


def _edges(name: str, extents: list[set[int]]) -> list[int]:
    """Where each row or column of blocks begins."""
    for at, found in enumerate(extents):
        if len(found) > 1:
            raise ValueError(f"the blocks in {name} {at} have different extents, {sorted(found)}")
    return [0, *itertools.accumulate(max(it, default=0) for it in extents)]


def _blocks(blocks: Any, format: str | None, dtype: Any, is_array: bool | None = None) -> Any:
    if not all(isinstance(it, list | tuple | np.ndarray) for it in blocks):
        raise ValueError("blocks must be a sequence of rows of blocks")
    grid = [list(row) for row in blocks]
    given = [it for row in grid for it in row]
    if len({len(row) for row in grid}) != 1 or not given:
        raise ValueError("blocks must have one or more rows, all of one length")
    if is_array is None:
        is_array = any(isinstance(it, sparray) for it in given)
    found = {
        (row, column): _as_matrix(entries_of(block))
        for row, line in enumerate(grid)
        for column, block in enumerate(line)
        if block is not None
    }
    heights, widths = [set[int]() for _ in grid], [set[int]() for _ in grid[0]]
    for (row, column), block in found.items():
        heights[row].add(block.shape[0])
        widths[column].add(block.shape[1])
    tops, lefts = _edges("row", heights), _edges("column", widths)
    shape = tops[-1], lefts[-1]
    entries = _placed(
        [(it, tops[row], lefts[column]) for (row, column), it in found.items()], shape, dtype
    )
    formats = {it.format if issparse(it) else None for it in given}
    if formats not in ({"csr"}, {"csc"}) or format not in (None, *formats):
        return CLASSES["coo", is_array]._from_entries(entries).asformat(format)
    kind = CLASSES[given[0].format, is_array]
    is_grouped = len(grid[0] if formats == {"csr"} else grid) == 1
    return kind._from_stored(kind._oriented(entries), shape, is_grouped)


@unplanned_function
def block_array(blocks: Any, *, format: str | None = None, dtype: Any = None) -> Any:
    """An array from rows of blocks, with None for zeros: COO, unless all are CSR or all CSC."""
    return _blocks(blocks, format, dtype, True)


@unplanned_function
def bmat(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """As `block_array`, but a matrix unless a block is a sparse array."""
    return _blocks(blocks, format, dtype)


@unplanned_function
def hstack(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """`bmat` of one row."""
    return _blocks([list(blocks)], format, dtype)


@unplanned_function
def vstack(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """`bmat` of one column."""
    return _blocks([[it] for it in blocks], format, dtype)


def _diagonal_block(given: Any) -> Entries:
    if issparse(given):
        return _as_matrix(entries_of(given))
    dense = xp.atleast_2d(as_dense(given, None))
    if not hasattr(given, "shape"):
        return _as_matrix(entries_of(dense))
    # SciPy stores the zeros of a dense array.
    return _as_matrix(
        Entries(dense.ravel(), unflattened(counting(dense.size, dense), dense.shape), dense.shape)
    )


@unplanned_function
def block_diag(mats: Any, format: str | None = None, dtype: Any = None) -> Any:
    """These matrices along the diagonal, as COO unless a format is named."""
    mats = list(mats)
    if not mats:
        raise ValueError("block_diag needs at least one matrix")
    is_array, blocks = gives_array("block_diag", mats), list(map(_diagonal_block, mats))
    tops, lefts = ([0, *itertools.accumulate(it.shape[axis] for it in blocks)] for axis in (0, 1))
    entries = _placed(list(zip(blocks, tops, lefts, strict=False)), (tops[-1], lefts[-1]), dtype)
    return CLASSES["coo", is_array]._from_entries(entries).asformat(format)
