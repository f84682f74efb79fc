"""`x.flat`: the elements in C order, whatever the layout."""

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly.array._common._casting import assigned
from grilly.array._common._conversion import asarray, asnumpy
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import planned
from grilly.array._manipulation._repeat import tile


def _cycled(values: Array, shape: tuple[int, ...], count: int) -> Array:
    line = _views.reshaped(values, (values.size,))
    if line.size < count:
        line = tile(line, -(-count // line.size))
    return _views.reshaped(line[:count], shape)


def _checked(key: Any) -> Any:
    """The key for one axis. NumPy's iterator differs from its arrays in booleans and floats."""
    if key is None:
        raise IndexError("flat: the iterator has one axis, and None cannot add another")
    if type(key) is bool:
        deprecated(
            "2.4", "Indexing flat iterators with a 0-dimensional boolean index is deprecated"
        )
        return 0 if key else slice(0)
    if type(key) is list and key:
        if all(type(item) is bool for item in key):
            raise IndexError("flat: a mask must be an array, not a list of booleans")
        if any(type(item) is float for item in key):
            deprecated("2.4", "Invalid non-array indices for iterator objects are deprecated")
            return [int(item) for item in key]
    return key


def _comparison(relation: Any) -> Any:
    return lambda self, other: relation(self.copy(), other)


class flatiter:
    """An iterator over an array's elements in C order, which can be indexed and assigned to."""

    __module__ = "grilly.array"

    def __init__(self, base: Array) -> None:
        self._base = base
        self._index = 0

    @property
    def base(self) -> Array:
        """The array whose elements these are."""
        return self._base

    @property
    def index(self) -> int:
        """The position of the next element."""
        return self._index

    @property
    def coords(self) -> tuple[int, ...]:
        """The index of the next element."""
        return self._unravel(self.index)

    def _unravel(self, position: int) -> tuple[int, ...]:
        coordinates = []
        for extent in reversed(self._base.shape[1:]):
            position, within = divmod(position, max(extent, 1))
            coordinates.append(within)
        return (position, *reversed(coordinates))[: self._base.ndim]

    def _element_key(self, key: Any) -> tuple[int, ...] | None:
        if type(key) is Array or not isinstance(key, int | np.integer):
            return None
        if not -len(self) <= key < len(self):
            raise IndexError(f"flat: index {key} is out of bounds for size {len(self)}")
        return self._unravel(int(key) % len(self))

    def __len__(self) -> int:
        return self._base.size

    def __iter__(self) -> "flatiter":
        return self

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self._index += 1
        return self[self._index - 1]

    def __getitem__(self, key: Any) -> Array:
        key = _checked(key)
        if (element := self._element_key(key)) is not None:
            return self._base[element]
        picked = _views.reshaped(self._base, (len(self),))[key]
        return picked.copy() if _native.shares_storage(picked, self._base) else picked

    @planned
    def __setitem__(self, key: Any, value: Any) -> None:
        """Values that are too few are repeated, as in NumPy."""
        if type(key) is tuple and not key:
            raise IndexError("flat: cannot assign with an empty index; use [...] or [:]")
        base, key = self._base, _checked(key)
        value = assigned(value, base.dtype)
        if (element := self._element_key(key)) is not None:
            base[element] = value
            return
        line = _views.reshaped(base, (len(self),))
        values = asarray(value, base.dtype, device=base.device)
        if values.size == 0:
            return
        if values.size == 1:
            line[key] = _views.reshaped(values, ())
        else:
            chosen = line[key]
            line[key] = _cycled(values, chosen.shape, chosen.size)
        if not _native.shares_storage(line, base):
            base[...] = _views.reshaped(line, base.shape)

    def __delitem__(self, key: Any) -> None:
        raise TypeError("flat: cannot delete elements")

    def copy(self, /) -> Array:
        """The elements as a new 1-d array."""
        return self[:]

    def __array__(self, /, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Shares an array that is in C order, as `numpy.asarray` does. Another gives a copy."""
        if _views.is_contiguous(self._base):
            return np.array(self._base, dtype, copy=copy).reshape(-1)
        if copy is False:
            raise ValueError("flat: copy=False, but the array is not in C order")
        data: NDArray[Any] = np.asarray(asnumpy(self._base).reshape(-1), dtype)
        # A write to a copy that was not asked for would be lost.
        data.flags.writeable = bool(copy)
        return data

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)
