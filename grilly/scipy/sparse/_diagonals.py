"""DIA. Its offsets are known on the host, so that its products and sums never wait."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import SparseEfficiencyWarning

import grilly.array as xp
from grilly._native import Array
from grilly._runtime._dtypes import DType
from grilly._runtime._warnings import warn
from grilly.array._common._function import planned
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
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import Entries, cast, counting, zeros
from grilly.scipy.sparse._twin import Field

# SciPy warns of a conversion that gives more.
_MANY_DIAGONALS = 100
# A product of more pairs of diagonals goes by rows, in fewer launches.
_MOST_PAIRS = 1024


class Span(NamedTuple):
    """Part of a diagonal, from column `first` on."""

    offset: int
    first: int
    values: Array

    @property
    def end(self) -> int:
        return self.first + self.values.size

    def between(self, first: int, end: int) -> Array:
        return self.values[first - self.first : end - self.first]


def _check_data(data: Array, offsets: Sequence[int]) -> None:
    if data.ndim != 2 or len(data) != len(offsets):
        raise ValueError(f"{len(offsets)} offsets do not fit data of shape {data.shape}")


def _spans(data: Array, offsets: Sequence[int], shape: Shape) -> Iterator[Span]:
    _check_data(data, offsets)
    for row, offset in enumerate(offsets):
        first, end = max(offset, 0), min(shape[0] + offset, shape[1], data.shape[1])
        if first < end:
            yield Span(offset, first, data[row, first:end])


@planned
def _product(
    data: Array, offsets: tuple[int, ...], shape: Shape, x: Array, is_transposed: bool
) -> Array:
    """The writes fuse, so a few diagonals take one launch."""
    result = zeros((shape[is_transposed], *x.shape[1:]), x, xp.result_type(data.dtype, x.dtype))
    for span in _spans(data, offsets, shape):
        columns = slice(span.first, span.end)
        rows = slice(span.first - span.offset, span.end - span.offset)
        written, read = (columns, rows) if is_transposed else (rows, columns)
        result[written] += (span.values[:, None] if x.ndim == 2 else span.values) * x[read]
    return result


class Diagonals(Container):
    """Diagonals, whose `data` and `offsets` are Grilly arrays. It takes what SciPy's class does."""

    _fields = ("data", "offsets")
    _offsets: list[int]
    offsets = Field("offsets")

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
        elif len(arg1) != 2:
            raise ValueError("a tuple must be a shape, or hold the data and the offsets")
        elif is_shape(arg1):
            made = self._from_parts(xp.zeros((0, 0), data_dtype(dtype)), [], shape_of(arg1, (2,)))
        elif shape is None:
            raise ValueError("diagonals and their offsets need a shape")
        else:
            data = xp.atleast_2d(as_dense(arg1[0], device_among(*arg1), dtype))
            data_dtype(data.dtype)
            offsets = as_indices(arg1[1], data.device)
            if offsets.ndim > 1:
                raise ValueError(f"offsets must be a vector, and has shape {offsets.shape}")
            listed = xp.atleast_1d(offsets).tolist()
            made = self._from_parts(data.copy() if copy else data, listed, shape_of(shape, (2,)))
            made._check_indices()
        self._become(made, maxprint)

    @classmethod
    def _from_parts(cls, data: Array, offsets: list[int], shape: Shape) -> Any:
        dtype = index_dtype(max(*shape, *map(abs, offsets)))
        held = xp.asarray(np.array(offsets, dtype), device=data.device)
        return cls._made(shape, data=data, offsets=held, _offsets=offsets)

    @classmethod
    def _from_scipys(cls, matrix: Any, device: Any = None) -> Any:
        data = xp.asarray(matrix.data, device=device, copy=True)
        return cls._from_parts(data, matrix.offsets.tolist(), tuple(map(int, matrix.shape)))

    @classmethod
    def _from_spans(
        cls, spans: list[Span], offsets: list[int], shape: Shape, dtype: DType, beside: Array
    ) -> Any:
        """Their sum."""
        width = max([0, *[min(shape[0] + it, shape[1]) for it in offsets]])
        data = zeros((len(offsets), width), beside, dtype)
        rows = {offset: row for row, offset in enumerate(offsets)}
        for span in spans:
            data[rows[span.offset], span.first : span.end] += span.values
        return cls._from_parts(data, offsets, shape)

    @classmethod
    def _from_entries(cls, entries: Entries) -> Any:
        data, (rows, columns), shape, _ = entries.canonical()
        if data.size == 0:
            return cls._from_parts(zeros((0, 0), data), [], shape)
        offsets, diagonals = xp.unique(columns - rows, return_inverse=True)
        if offsets.size > _MANY_DIAGONALS:
            warn(f"DIA is inefficient for {offsets.size} diagonals", SparseEfficiencyWarning)
        table = zeros((offsets.size, int(xp.max(columns)) + 1), data)
        table[diagonals, columns] = data
        return cls._from_parts(table, offsets.tolist(), shape)

    def _reconsider(self) -> None:
        self._offsets = self.offsets.ravel().tolist()

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._reconsider()

    def _check_indices(self) -> None:
        offsets = self._offsets
        _check_data(self.data, offsets)
        if len(set(offsets)) < len(offsets):
            raise ValueError("an offset is given twice")

    def _revalued(self, data: Array, copies_indices: bool = True) -> Any:
        made = super()._revalued(data, False)
        return self._from_parts(made.data, self._offsets, self._shape) if copies_indices else made

    def _spans(self) -> Iterator[Span]:
        return _spans(self.data, self._offsets, self._shape)

    def _entries(self) -> Entries:
        """Those that are not zero."""
        self._check_indices()
        (height, width), data = self._shape, self.data
        width, dtype = min(width, data.shape[1]), index_dtype(2 * max(self._shape))
        inside = sorted((it, row) for row, it in enumerate(self._offsets) if -height < it < width)
        if not inside or not width or not height:
            return Entries(zeros(0, data), (zeros(0, data, dtype),) * 2, self._shape, True).copy()
        offsets, diagonals = xp.asarray(np.array(inside, dtype).T, device=data.device)
        # A table by rows is in order, but may be far larger than the data.
        is_by_rows = height <= 2 * width
        lines = counting(height if is_by_rows else width, data, dtype)[:, None]
        rows, columns = (lines, lines + offsets) if is_by_rows else (lines - offsets, lines)
        values = data[diagonals, xp.clip(columns, 0, width - 1)]
        kept = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width) & (values != 0)
        narrow = index_dtype(max(self._shape))
        coords = tuple(
            [cast(xp.broadcast_to(it, kept.shape)[kept], narrow) for it in (rows, columns)]
        )
        return Entries(values[kept], coords, self._shape, is_by_rows).canonical()

    def _getnnz(self, axis: Any = None) -> int:
        if axis is not None:
            raise NotImplementedError("DIA does not count its entries along an axis")
        self._settle(checks=False)
        return sum(span.values.size for span in self._spans())

    def __repr__(self) -> str:
        self._settle(checks=False)
        return repr(self._as_scipys(lambda x: _unread(x) if x is self.data else xp.asnumpy(x)))

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        self._check_transposition(axes)
        spans = [Span(-it.offset, it.first - it.offset, it.values) for it in self._spans()]
        offsets = [-it for it in self._offsets]
        return self._from_spans(spans, offsets, self._shape[::-1], self.dtype, self.data)

    def _diagonal(self, k: int, length: int) -> Array:
        result = zeros(length, self.data)
        for span in self._spans():
            if span.offset == k:
                result[: span.values.size] = span.values
        return result

    def _set_diagonal(self, k: int, values: Array) -> None:
        first, data, offsets = max(k, 0), self.data, self._offsets
        if k not in offsets or first + values.size > data.shape[1]:
            offsets = offsets if k in offsets else [*offsets, k]
            grown = zeros((len(offsets), max(first + values.size, data.shape[1])), data)
            grown[: len(data), : data.shape[1]] = data
            self._become(self._from_parts(grown, offsets, self._shape))
        self.data[offsets.index(k), first : first + values.size] = values

    def _plus(self, other: Any, sign: int) -> Any:
        """With other diagonals."""
        if self._offsets == other._offsets and self.data.shape == other.data.shape:
            return self._revalued(self.data + other.data if sign > 0 else self.data - other.data)
        dtype = xp.result_type(self.dtype, other.dtype)
        theirs = [it._replace(values=cast(it.values, dtype)) for it in other._spans()]
        theirs = theirs if sign > 0 else [it._replace(values=-it.values) for it in theirs]
        offsets = sorted({*self._offsets, *other._offsets})
        return self._from_spans([*self._spans(), *theirs], offsets, self._shape, dtype, self.data)

    def _times_elements(self, other: Any) -> Any:
        """With other diagonals, or with a dense array of the same shape."""
        if type(other) is Array:
            offsets, theirs = (
                self._offsets,
                [
                    Span(k, max(k, 0), other.diagonal(k))
                    for k in self._offsets
                    if -self._shape[0] < k < self._shape[1]
                ],
            )
        else:
            offsets, theirs = sorted({*self._offsets} & {*other._offsets}), list(other._spans())
        by_offset, spans = {it.offset: it for it in theirs}, []
        for span in self._spans():
            if (match := by_offset.get(span.offset)) is not None:
                shared = span.first, min(span.end, match.end)
                spans.append(span._replace(values=span.between(*shared) * match.between(*shared)))
        dtype = xp.result_type(self.dtype, other.dtype)
        return self._from_spans(spans, offsets, self._shape, dtype, self.data)

    def _times_dense(self, x: Array, is_transposed: bool = False) -> Array:
        """The product of this, or of its transpose, with a vector or a matrix."""
        return _product(self.data, tuple(self._offsets), self._shape, x, is_transposed)

    def _has_few_pairs(self, other: Any) -> bool:
        return len(self._offsets) * len(other._offsets) <= _MOST_PAIRS

    def _times_diagonals(self, other: Any) -> Any:
        spans = []
        for left, right in itertools.product(self._spans(), list(other._spans())):
            step = right.offset
            first, end = max(right.first, left.first + step), min(right.end, left.end + step)
            if first < end:
                values = left.between(first - step, end - step) * right.between(first, end)
                spans.append(Span(left.offset + step, first, values))
        offsets, shape = sorted({it.offset for it in spans}), (self._shape[0], other._shape[1])
        dtype = xp.result_type(self.dtype, other.dtype)
        made = self._from_spans(spans, offsets, shape, dtype, self.data)
        return made._revalued(made.data[:, : max([0, *[it.end for it in spans]])], False)


def _unread(x: Array) -> Any:
    """A NumPy array of the same shape and dtype, which takes no memory."""
    return np.broadcast_to(np.zeros((), x.dtype), x.shape)
