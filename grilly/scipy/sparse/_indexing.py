"""Reading by index. Results are copies."""

import operator
from collections.abc import Iterator
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly.scipy.sparse._arguments import Shape
from grilly.scipy.sparse._compressed import Compressed
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import flattened, nonzero_entries
from grilly.scipy.sparse._keys import Index, Key, key_for, parsed, selected


def line_of(index: Index) -> range | Array:
    if isinstance(index, int):
        return range(index, index + 1)
    return index if isinstance(index, range) else index.ravel()


class CoordinateIndexing(Container):
    def __getitem__(self, given: Any) -> Any:
        found = selected(self._entries(), parsed(given, self._shape, self.device))
        return self._from_entries(found) if found.shape else xp.sum(found.data, dtype=self.dtype)

    def __iter__(self) -> Iterator[Any]:
        return (self[at] for at in range(self._shape[0]))


class CompressedIndexing(Compressed):
    def _key(self, given: Any) -> Key:
        key = parsed(given, self._shape, self.device)
        if any(it.ndim > 2 for it in key.arrays.values()):
            raise IndexError("an index array may have one or two axes")
        return key

    def _by_major(self, indices: tuple[Any, ...]) -> tuple[Any, ...]:
        return (0, *indices)[-2:] if self._format == "csr" else indices[::-1]

    def _span(self, major: int) -> slice:
        return slice(*self.indptr[major : major + 2].tolist())

    def _element(self, major: int, minor: int) -> Array:
        span = self._span(major)
        values = xp.where(self.indices[span] == minor, self.data[span], self.dtype.type(0))
        return xp.sum(values, dtype=self.dtype)

    def _elements(self, key: Key) -> Array:
        stored = self._canonical()._stored()
        wanted = flattened(self._by_major(key.indices), stored.shape)
        if stored.data.size == 0:
            return xp.zeros(key.joint, self.dtype, device=self.device)
        places, is_found = stored.find(wanted)
        return xp.where(is_found, stored.data[places], self.dtype.type(0))

    def _submatrix(self, indices: tuple[Index, ...]) -> Any:
        """Keeps every axis."""
        lines = tuple(map(line_of, indices))
        shape: Shape = tuple(map(len, lines))
        majors, minors = map(line_of, self._by_major(lines))
        width = self._extents(self._shape)[1]
        if isinstance(minors, range) and minors == range(width):
            return self._majors(majors, shape)
        extents = len(majors), width
        band = self._majors(majors, extents if self._format == "csr" else extents[::-1])
        found = selected(band._stored(), key_for((range(len(majors)), minors)))
        return self._from_stored(found, shape, is_grouped=True)

    def __getitem__(self, given: Any) -> Any:
        key = self._key(given)
        shape, arrays = key.shape, list(key.arrays.values())
        if len(shape) > 2:
            raise IndexError(f"{self._format} cannot hold a result of shape {shape}; COO can")
        if all(isinstance(it, int) for it in key.indices):
            element = self._element(*self._by_major(key.indices))
            if not shape or not self._is_array():
                return element.reshape(1, 1) if shape else element
            kind = self if len(self._shape) == 1 else self._kin("coo")
            return kind._from_entries(nonzero_entries(element.reshape(shape)))
        is_grid = len(arrays) < 2 or (
            arrays[0].shape[1:] == (1,) and (1, *arrays[1].shape)[-2] == 1
        )
        if not is_grid and 0 not in shape:
            elements = self._elements(key).reshape(shape)
            if len(key.joint) == 1:
                return self._dense_result(elements)
            return self._from_entries(nonzero_entries(elements))
        if is_grid:
            made = self._submatrix(key.indices)
        else:
            made = self._from_entries(
                nonzero_entries(xp.zeros((1, *shape)[-2:], self.dtype, device=self.device))
            )
        return made if len(shape) == 1 and not self._is_array() else made.reshape(shape)


def line(matrix: Any, axis: int, index: Any) -> Any:
    """One row or column as a matrix, for any format."""
    source = matrix if matrix._format in ("csr", "csc") else matrix.tocsr()
    index = operator.index(index)
    return source[:, index] if axis else source[index, :].tocsr()
