"""COO."""

import math
import operator
import sys
from typing import Any

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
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
from grilly.scipy.sparse._callers import reads_for_library
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import Entries, all_of, cast, zeros
from grilly.scipy.sparse._twin import Field


def _check_lengths(data: Array, coords: tuple[Array, ...], shape: Shape) -> None:
    if len(coords) != len(shape):
        raise ValueError(f"shape {shape} needs {len(shape)} index arrays, not {len(coords)}")
    if data.ndim != 1 or any(it.shape != data.shape for it in coords):
        listed = ", ".join(str(it.shape) for it in (data, *coords))
        raise ValueError(f"data and its indices must be vectors of one length, not {listed}")


def _check(data: Array, coords: tuple[Array, ...], shape: Shape) -> None:
    _check_lengths(data, coords, shape)
    inside = [(it >= 0) & (it < extent) for it, extent in zip(coords, shape, strict=True)]
    if data.size and not xp.all(all_of(inside)):
        axis = next(axis for axis, it in enumerate(inside) if not xp.all(it))
        index = int(coords[axis][~inside[axis]][0])
        raise ValueError(f"index {index} is out of bounds for axis {axis} of shape {shape}")


class Coordinates(Container):
    """A list of entries, whose `data` and `coords` (`row` and `col`) are Grilly arrays.

    It takes what SciPy's class does, and raises ValueError for an index that is out of bounds.
    `_from_parts(data, coords, shape)` makes one without checks or waits.
    """

    _fields = ("data", "coords")
    # `has_canonical_format` does not imply it: SciPy sets that for any entries without duplicates.
    _is_in_order = False
    coords = Field("coords")

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: Any = None,
        copy: bool = False,
        *,
        maxprint: int | None = None,
    ) -> None:
        if isinstance(arg1, tuple):
            made = self._from_tuple(arg1, shape, dtype)._or_copy(copy)
        else:
            made = self._converted(arg1, dtype, copy, shape)
            if getattr(arg1, "format", None) == "coo" and not copy:
                made.has_canonical_format = False
        self._become(made, maxprint)

    @classmethod
    def _from_parts(
        cls, data: Array, coords: tuple[Array, ...], shape: Shape, *, is_canonical: bool = False
    ) -> Any:
        flags = {"has_canonical_format": is_canonical, "_is_in_order": is_canonical}
        return cls._made(shape, data=data, coords=coords, **flags)

    @classmethod
    def _from_tuple(cls, given: tuple[Any, ...], shape: Any, dtype: Any) -> Any:
        if is_shape(given) and len(given) in cls._allow_nd:
            shape = shape_of(given, cls._allow_nd)
            coords = tuple([xp.zeros(0, _dtypes.int32) for _ in shape])
            return cls._from_entries(Entries(xp.zeros(0, data_dtype(dtype)), coords, shape, True))
        if len(given) != 2:
            raise TypeError("a tuple must be a shape, or hold the data and the indices")
        values, places = given[0], tuple(given[1])
        device = device_among(values, *places)
        data = as_dense(values, device, dtype)
        data_dtype(data.dtype)
        coords = tuple([as_indices(it, device) for it in places])
        if shape is None:
            if any(it.size == 0 for it in coords):
                raise ValueError("the shape cannot be inferred from no indices")
            shape = [max(int(xp.max(it)) + 1, 0) for it in coords]
        shape = shape_of(shape, cls._allow_nd)
        _check(data, coords, shape)
        return cls._from_entries(Entries(data, coords, shape))

    @classmethod
    def _from_entries(cls, entries: Entries) -> Any:
        dtype = index_dtype(max(entries.shape), *(entries.coords if cls._is_array() else ()))
        dtype = _dtypes.int64 if len(entries.shape) > 2 else dtype
        coords = tuple([cast(it, dtype) for it in entries.coords])
        return cls._from_parts(
            entries.data, coords, entries.shape, is_canonical=entries.is_canonical
        )

    def _entries(self) -> Entries:
        _check_lengths(self.data, self.coords, self._shape)
        return Entries(self.data, self.coords, self._shape, self._is_in_order)

    def _index_arrays(self) -> tuple[Array, ...]:
        return tuple(vars(self)["coords"])

    def _reconsider(self) -> None:
        state = vars(self)
        if state["has_canonical_format"]:
            is_whole = len({it.shape for it in self.coords}) == 1 and math.prod(self._shape) < 2**63
            entries = Entries(self.data, self.coords, self._shape)
            is_whole = is_whole and len(self.coords) == len(self._shape)
            state["has_canonical_format"] = is_whole and entries.is_in_order()
        self._is_in_order = state["has_canonical_format"]

    def _check_indices(self) -> None:
        _check(self.data, self.coords, self._shape)

    def _getnnz(self, axis: Any = None) -> Any:
        return self._entries().data.size if axis is None else self._scipys._getnnz(self, axis)

    @property
    def has_canonical_format(self) -> bool:
        self._settle(checks=False)
        return bool(vars(self)["has_canonical_format"])

    @has_canonical_format.setter
    def has_canonical_format(self, value: bool) -> None:
        self._settle(checks=False)
        vars(self)["has_canonical_format"] = bool(value)
        self._is_in_order &= bool(value)

    def _replace_axis(self, axis: int, indices: Any) -> None:
        if len(self._shape) < -axis:
            raise ValueError("an array with one axis has no row to set")
        coords = list(self.coords)
        coords[axis] = as_dense(indices, self.device, coords[axis].dtype)
        self.coords = coords

    @property
    def row(self) -> Any:
        if len(self._shape) > 1:
            row = self.coords[-2]
        else:
            row = zeros(self.coords[0].size, self.coords[0])
            _native.set_writable(row, False)
        return _native.export_host(row) if reads_for_library(sys._getframe(1)) else row

    @row.setter
    def row(self, indices: Any) -> None:
        self._replace_axis(-2, indices)

    @property
    def col(self) -> Any:
        col = self.coords[-1]
        return _native.export_host(col) if reads_for_library(sys._getframe(1)) else col

    @col.setter
    def col(self, indices: Any) -> None:
        self._replace_axis(-1, indices)

    def _cropped(self, shape: Shape) -> Entries:
        if max(len(shape), len(self._shape)) > 2:
            raise ValueError(f"resize takes one or two axes, not {self._shape} and {shape}")
        if len(shape) == len(self._shape):
            return super()._cropped(shape)
        flat = self._from_entries(self._entries().reshaped((math.prod(self._shape),)))
        kept: Entries = flat._cropped((math.prod(shape),))
        return kept.reshaped(shape)

    def _deduplicated(self) -> Any:
        if not self.has_canonical_format:
            self._become(self._from_entries(self._entries().canonical()))
        return self

    def sum_duplicates(self) -> None:
        self._deduplicated()

    def eliminate_zeros(self) -> None:
        self._become(self._from_entries(self._entries().keeping(self.data != 0)))

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        """It shares the arrays, unless `copy` is true."""
        ndim = len(self._shape)
        if not self._is_array():
            self._check_transposition(axes)
        if axes is None:
            axes = range(ndim)[::-1]
        elif not hasattr(axes, "__len__") or len(axes) != ndim:
            raise ValueError(f"transpose: axes must name each of {ndim} axes, and is {axes}")
        order = [range(ndim)[operator.index(it)] for it in axes]
        if len(set(order)) < ndim:
            raise ValueError(f"transpose: {axes} names an axis twice")
        return self._from_entries(self._entries().transposed(order))._or_copy(copy)
