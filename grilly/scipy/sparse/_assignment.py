"""Writing by index."""

import math
import operator
from typing import Any

import numpy as np
from scipy.sparse import SparseEfficiencyWarning, issparse

import grilly.array as xp
from grilly._native import Array
from grilly._ops.sorting.search import boundaries
from grilly._ops.sorting.sort import sort_below
from grilly._runtime._warnings import warn
from grilly.scipy.sparse._arguments import Shape, as_dense, index_dtype, on_device
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import (
    Entries,
    cast,
    counting,
    joined,
    nonzero_entries,
    unflattened,
)
from grilly.scipy.sparse._indexing import CompressedIndexing
from grilly.scipy.sparse._keys import Key, parsed, selected, targets


def _fitting(given: Shape, shape: Shape) -> Shape:
    """What values of the `given` shape are reshaped to, so that they broadcast to `shape`."""
    if [it for it in given if it != 1] == [it for it in shape if it != 1]:
        return shape
    while len(given) > len(shape) and given[0] == 1:
        given = given[1:]
    if np.broadcast_shapes(given, shape) != shape:
        raise ValueError(f"values of shape {given} do not fit a selection of shape {shape}")
    return given


def _dense_values(matrix: Any, value: Any, shape: Shape) -> Array:
    dense = as_dense(value.toarray() if issparse(value) else value, matrix.device, matrix.dtype)
    return xp.broadcast_to(dense.reshape(_fitting(dense.shape, shape)), shape)


def _sparse_values(matrix: Any, value: Any, shape: Shape) -> Entries:
    entries: Entries = on_device(value, matrix.device)._entries().canonical()
    entries = entries.reshaped(_fitting(entries.shape, shape) or (1,)).broadcast(shape)
    return entries._replace(data=cast(entries.data, matrix.dtype))


def _positions(entries: Entries, key: Key) -> Array:
    return selected(entries._replace(data=counting(entries.data.size, entries.data)), key).data


def _with_last_kept(entries: Entries) -> Entries:
    if entries.data.size == 0:
        return entries._replace(is_canonical=True)
    flat, order = sort_below(entries.flat(), math.prod(entries.shape))
    return entries.taken(order[boundaries(flat)[1:]])._replace(is_canonical=True)


class DiagonalAssignment(Container):
    _diagonal_widens = False  # whether an array of values can change the dtype

    def _set_diagonal(self, k: int, values: Array) -> None:
        raise NotImplementedError

    def _diagonal_entries(self, k: int, values: Array) -> Entries:
        steps = counting(values.size, values, index_dtype(max(self._shape)))
        return Entries(values, (steps + max(-k, 0), steps + max(k, 0)), self._shape)

    def setdiag(self, values: Any, k: int = 0) -> None:
        if len(self._shape) != 2:
            raise ValueError(f"setdiag needs two axes, and the shape is {self._shape}")
        k, (height, width) = operator.index(k), self._shape
        if k and not -height < k < width:
            raise ValueError(f"setdiag: diagonal {k} lies outside the shape {self._shape}")
        length = min(height + min(k, 0), width - max(k, 0))
        keeps_dtype = not (self._diagonal_widens and np.ndim(values))
        given = as_dense(values, self.device, self.dtype if keeps_dtype else None)
        given = given[:length].ravel() if given.ndim else xp.broadcast_to(given, length)
        if given.size > length:
            raise ValueError(f"setdiag: {given.size} values do not fit a diagonal of {length}")
        if given.size:
            self._set_diagonal(k, given)


class CoordinateDiagonal(DiagonalAssignment):
    _diagonal_widens = True

    def _set_diagonal(self, k: int, values: Array) -> None:
        entries, added = self._entries(), self._diagonal_entries(k, values)
        rows, columns = entries.coords
        kept = entries.keeping((columns - rows != k) | (xp.minimum(rows, columns) >= values.size))
        self._become(self._from_entries(joined([kept, added], self._shape)))


class CoordinateAssignment(Container):
    def __setitem__(self, given: Any, value: Any) -> None:
        key = parsed(given, self._shape, self.device)
        key = key if key.shape else parsed((*key.indices, None), self._shape, self.device)
        if 0 in key.shape:
            return
        if issparse(value):
            values = _sparse_values(self, value, key.shape)
        else:
            dense = as_dense(value, self.device, self.dtype)
            dense = dense.reshape(_fitting(dense.shape, key.shape) or (1,))
            values = nonzero_entries(dense).broadcast(key.shape)
        entries = self._entries()
        is_kept = xp.ones_like(entries.data, bool)
        is_kept[_positions(entries, key)] = False
        added = _with_last_kept(targets(key, values, self._shape))
        self._become(self._from_entries(joined([entries.keeping(is_kept), added], self._shape)))


class CompressedAssignment(CompressedIndexing, DiagonalAssignment):
    def _write(self, values: Entries) -> bool:
        """The last of duplicates stays. Tells whether that added entries."""
        if values.data.size == 0:
            return False
        stored, values = self._deduplicated()._stored(), self._oriented(values)
        places, is_found = stored.find(values.flat())
        if xp.all(is_found):
            self.data[places] = values.data
            return False
        self._become(
            self._from_stored(_with_last_kept(joined([stored, values], stored.shape)), self._shape)
        )
        return True

    def _overwrite(self, major: int, minor: int, value: Array) -> bool:
        """Tells whether there was just one such entry to write to."""
        span = self._span(major)
        places = xp.flatnonzero(self.indices[span] == minor)
        if places.size == 1:
            self.data[span][places] = value
        return places.size == 1

    def _set_diagonal(self, k: int, values: Array) -> None:
        self._write(self._diagonal_entries(k, values))

    def __setitem__(self, given: Any, value: Any) -> None:
        key = self._key(given)
        if all(isinstance(it, int) for it in key.indices):
            value = _dense_values(self, value, ())
            major, minor = self._by_major(key.indices)
            if self._overwrite(major, minor, value):
                return
            key = self._key((*key.indices, None))
        if issparse(value):
            if 0 in value.shape:
                return
            values = _sparse_values(self, value, key.shape).copy()
            positions = _positions(self._deduplicated()._entries(), key)
            self.data[positions] = 0
        else:
            if 0 in key.shape and np.size(value) == 0:
                return
            data = _dense_values(self, value, key.shape).flatten()
            values = Entries(data, unflattened(counting(data.size, data), key.shape), key.shape)
        if self._write(targets(key, values, self._shape)):
            message = f"adding entries to {self._format} is slow; assemble in lil, dok or coo"
            warn(message, SparseEfficiencyWarning)
