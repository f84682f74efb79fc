"""CSR and CSC. The *major* axis is the one that `indptr` runs along, and the other is *minor*."""

import math
from collections.abc import Iterator
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.sorting.sort import sort_below
from grilly.scipy.sparse._arguments import (
    Shape,
    as_dense,
    as_indices,
    data_dtype,
    device_among,
    index_dtype,
    is_shape,
    shape_of,
)
from grilly.scipy.sparse._entries import Entries, cast, flattened, owners, pointers_to, runs
from grilly.scipy.sparse._pointers import Pointers, check_compressed


class Compressed(Pointers):
    """Compressed rows or columns, whose `data`, `indices` and `indptr` are Grilly arrays.

    It takes what SciPy's class does, and raises ValueError for an index that is out of bounds.
    `_from_parts(data, indices, indptr, shape)` makes one without checks or waits.
    """

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: Any = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
    ) -> None:
        if not isinstance(arg1, tuple):
            made = self._converted(arg1, dtype, copy, shape)
        elif len(arg1) == 3 and not is_shape(arg1):
            made = self._from_triple(*arg1, shape=shape, dtype=dtype, copy=copy)
        elif len(arg1) == 2 or (is_shape(arg1) and len(arg1) in self._allow_nd):
            made = self._kin("coo")._from_tuple(arg1, shape, dtype).asformat(self._format)
        else:
            raise ValueError(f"a tuple must be a shape, or hold two or three arrays: {arg1}")
        self._become(made, maxprint)

    @classmethod
    def _extents(cls, shape: Shape) -> Shape:
        """Of the major and the minor axis. A vector is a row."""
        return (1, *shape)[-2:] if cls._format == "csr" else shape[::-1]

    def _grid(self) -> Shape:
        return self._extents(self._shape)

    @classmethod
    def _from_parts(
        cls, data: Array, indices: Array, indptr: Array, shape: Shape, *, is_canonical: bool = False
    ) -> Any:
        made = cls._made(shape, data=data, indices=indices, indptr=indptr)
        if is_canonical:
            made._has_sorted_indices = made._has_canonical_format = True
        return made

    @classmethod
    def _fitted(
        cls,
        data: Array,
        indices: Array,
        indptr: Array,
        shape: Shape,
        is_canonical: bool,
        *kept: Array,
    ) -> Any:
        """With the index dtype that the sizes need. An array's is also as wide as those `kept`."""
        dtype = index_dtype(max(*shape, data.size), *(kept if cls._is_array() else ()))
        indices, indptr = cast(indices, dtype), cast(indptr, dtype)
        return cls._from_parts(data, indices, indptr, shape, is_canonical=is_canonical)

    @classmethod
    def _from_triple(cls, *triple: Any, shape: Any, dtype: Any, copy: bool) -> Any:
        device = device_among(*triple)
        data = as_dense(triple[0], device, dtype)
        indices, indptr = (as_indices(it, device) for it in triple[1:])
        data_dtype(data.dtype)
        if data.ndim != 1:
            raise ValueError(f"data must be a vector, and has shape {data.shape}")
        if shape is None:
            if indices.size == 0:
                raise ValueError("the shape cannot be inferred from no indices")
            shape = cls._extents((indptr.size - 1, int(xp.max(indices)) + 1))
        shape = shape_of(shape, cls._allow_nd)
        used = check_compressed(data.size, indices, indptr, cls._extents(shape))
        if used < data.size:
            data, indices = data[:used], indices[:used]
        made = cls._fitted(data, indices, indptr, shape, False, indices, indptr)
        return made._or_copy(copy)

    def _with_shape(self, shape: Shape) -> Any:
        return self._from_triple(
            self.data, *self._index_arrays(), shape=shape, dtype=None, copy=False
        )

    @classmethod
    def _from_stored(cls, stored: Entries, shape: Shape, is_grouped: bool = False) -> Any:
        """From entries by major and minor index, which are sorted by the first if `is_grouped`."""
        (majors, minors), data = stored.coords, stored.data
        if not (is_grouped or stored.is_canonical) and data.size:
            majors, order = sort_below(majors, stored.shape[0])
            data, minors = data[order], minors[order]
        indptr = pointers_to(majors, stored.shape[0])
        return cls._fitted(data, minors, indptr, shape, stored.is_canonical, minors)

    @classmethod
    def _oriented(cls, entries: Entries) -> Entries:
        if len(entries.shape) == 1:
            return entries.reshaped((1, *entries.shape))
        return entries if cls._format == "csr" else entries.transposed((1, 0))

    @classmethod
    def _from_entries(cls, entries: Entries) -> Any:
        stored = cls._oriented(entries)
        if not entries.is_canonical:
            return cls._from_stored(stored.canonical(), entries.shape)
        made = cls._from_stored(stored, entries.shape)
        made._has_sorted_indices = made._has_canonical_format = True
        return made

    def _stored(self) -> Entries:
        """By major and minor index."""
        data, indices = self.data, self.indices
        if data.shape != indices.shape or data.ndim != 1:
            raise ValueError("data and indices must be vectors of one length")
        majors = cast(owners(self.indptr, data.size), index_dtype(self.indptr.size, indices))
        is_canonical = vars(self).get("_has_canonical_format", False)
        return Entries(data, (majors, indices), self._extents(self._shape), is_canonical)

    def _entries(self) -> Entries:
        stored = self._stored()
        return stored.reshaped(self._shape) if len(self._shape) == 1 else self._oriented(stored)

    def _as(self, format: str, copy: bool) -> Any:
        if format == "coo" and self._format == "csr":
            self._examine()
        if {format, self._format} != {"csr", "csc"}:
            return super()._as(format, copy)
        if len(self._shape) != 2:
            raise ValueError("CSC needs two axes, and this array has one")
        made = self._kin(format)._from_stored(self._stored().transposed((1, 0)), self._shape)
        made._has_sorted_indices = True
        if vars(self).get("_has_canonical_format"):
            made._has_canonical_format = True
        return made

    def check_format(self, full_check: bool = True) -> None:
        """Raises ValueError for a bad index. The check is always full."""
        self._become(self._with_shape(self._shape))

    def _getnnz(self, axis: Any = None) -> Any:
        if axis is not None:
            return self._scipys._getnnz(self, axis)
        return int(self.indptr[-1]) if self._may_have_changed() else self.data.size

    def _canonical(self) -> Any:
        if self.has_canonical_format:
            return self
        return self._from_stored(self._stored().canonical(), self._shape)

    def _deduplicated(self) -> Any:
        if (canonical := self._canonical()) is not self:
            self._become(canonical)
        return self

    def sum_duplicates(self) -> None:
        self._deduplicated()

    def sort_indices(self) -> None:
        if not self.has_sorted_indices and self.data.size:
            stored = self._stored()
            order = sort_below(flattened(stored.coords, stored.shape), math.prod(stored.shape))[1]
            self._become(
                self._from_parts(self.data[order], self.indices[order], self.indptr, self._shape)
            )
        self._has_sorted_indices = True

    def _without_zeros(self) -> Any:
        """Itself if it has none. Waits."""
        if xp.all(self.data != 0):
            return self
        kept = xp.flatnonzero(self.data)
        indptr = cast(xp.searchsorted(kept, self.indptr), self.indptr.dtype)
        is_canonical = vars(self).get("_has_canonical_format", False)
        parts = self.data[kept], self.indices[kept], indptr
        return self._from_parts(*parts, self._shape, is_canonical=is_canonical)

    def eliminate_zeros(self) -> None:
        if (made := self._without_zeros()) is not self:
            self._become(made)

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        """It shares the arrays, unless `copy` is true."""
        self._check_transposition(axes)
        if len(self._shape) == 1:
            return self._or_copy(copy)
        made = self._kin("csc" if self._format == "csr" else "csr")._sharing(self)
        made._shape = self._shape[::-1]
        return made._or_copy(copy)

    def _majors(self, which: range | Array, shape: Shape) -> Any:
        """A copy of these rows of CSR, or columns of CSC. Waits."""
        indptr, is_canonical = self.indptr, vars(self).get("_has_canonical_format", False)
        if isinstance(which, range) and which.step == 1 and which:
            pointers = indptr[which.start : which.stop + 1]
            first, end = pointers[:: len(which)].tolist()
            data, indices = self.data[first:end].copy(), self.indices[first:end].copy()
            return self._fitted(data, indices, pointers - first, shape, is_canonical, indices)
        if isinstance(which, range):
            which = xp.arange(which.start, which.stop, which.step, device=self.device)
        starts = indptr[which]
        counts = xp.clip(indptr[which + 1] - starts, 0, self.data.size)
        positions, pointers = runs(starts, counts)
        data, indices = self.data[positions], self.indices[positions]
        return self._fitted(data, indices, pointers, shape, is_canonical, indices)

    def __iter__(self) -> Iterator[Any]:
        if len(self._shape) == 1:
            yield from self.toarray()
            return
        rows = self.tocsr()
        shape = self._shape[1:] if self._is_array() else (1, self._shape[1])
        for row in range(self._shape[0]):
            yield rows._majors(range(row, row + 1), shape)
