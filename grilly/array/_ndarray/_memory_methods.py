"""The methods and attributes of NumPy's arrays that concern layout and raw bytes."""

import inspect
import operator
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import DTypeLike, integers_of
from grilly.array._common._deprecations import deprecated
from grilly.array._common._function import method
from grilly.array._manipulation._shapes import reshape
from grilly.array._ndarray._flags import Flags, set_writable


def _reinterpreted(x: Array, dtype: DType) -> Array:
    old, new = x.itemsize, dtype.itemsize
    if old == new:
        return _native.view(x, x.shape, x._strides, dtype=dtype)
    if x.ndim == 0:
        raise ValueError(f"view: a 0-d array of {x.dtype} cannot be seen as {dtype}")
    if x.size and x.shape[-1] > 1 and x._strides[-1] != 1:
        raise ValueError(f"view: to be seen as {dtype}, the last axis must be contiguous")
    outer = [step * old * (n > 1) for n, step in zip(x.shape[:-1], x._strides, strict=False)]
    if any(size_bytes % new for size_bytes in (x.shape[-1] * old, *outer)):
        raise ValueError(f"view: rows of {x.shape[-1]} {x.dtype} do not divide into {dtype}")
    shape = (*x.shape[:-1], x.shape[-1] * old // new)
    return _native.view(x, shape, [*(step // new for step in outer), 1], dtype=dtype)


def _is_aligned(x: Array, dtype: DType) -> bool:
    steps = [step for extent, step in zip(x.shape[:-1], x._strides, strict=False) if extent > 1]
    return not any(count * x.itemsize % dtype.itemsize for count in (x._offset, *steps))


def _warn_of_setting(attribute: str, since: str, remedy: str) -> None:
    # Programs filter the warning by these opening words.
    opening = f"Setting the {attribute} on a NumPy array has been deprecated in NumPy {since}"
    deprecated(since, f"{opening}; use {remedy}")


def _set_dtype(x: Array, dtype: DTypeLike) -> None:
    _warn_of_setting("dtype", "2.5", "view")
    _native.rebind(x, _reinterpreted(x, _dtypes.as_dtype(dtype)))


def _set_shape(x: Array, shape: Any) -> None:
    _warn_of_setting("shape", "2.5", "reshape")
    wanted = reshape(x, shape)
    if not _native.shares_storage(wanted, x):
        raise AttributeError(f"this array needs a copy to have shape {shape}; use reshape")
    _native.rebind(x, wanted)


def _set_strides(x: Array, given: Any) -> None:
    _warn_of_setting("strides", "2.4", "as_strided")
    strides = integers_of(given)
    if any(stride % x.itemsize for stride in strides):
        raise ValueError(f"the strides {strides} are not whole elements of {x.dtype}")
    _native.rebind(x, _native.view(x, x.shape, [stride // x.itemsize for stride in strides]))


_SETTERS = {"dtype": _set_dtype, "shape": _set_shape, "strides": _set_strides}


def _field(x: Array, dtype: DTypeLike, offset: int) -> Array:
    part = _dtypes.as_dtype(dtype)
    if not 0 <= offset <= x.itemsize - part.itemsize or offset % part.itemsize:
        raise ValueError(f"{x.dtype} has no aligned field of {part} at byte {offset}")
    return _reinterpreted(x[..., None], part)[..., offset // part.itemsize]


class MemoryMethods:
    itemsize = property(operator.attrgetter("dtype.itemsize"), doc="The bytes of one element.")
    nbytes = property(lambda x: x.size * x.dtype.itemsize, doc="The bytes of all elements.")
    flags = property(Flags, doc="The layout, and whether the array can be written.")
    data = property(
        lambda x: _native.export_host(x).data, doc="The host side, shared as by `numpy.asarray`."
    )
    ctypes = property(
        lambda x: _native.export_host(x).ctypes, doc="The host side, shared as by `numpy.asarray`."
    )

    @property
    def strides(self: Any, /) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return tuple([stride * self.itemsize for stride in self._strides])

    base = property(operator.attrgetter("_owner"), doc="The array that this is a view of, or None.")

    # A setter beside the getter would slow every read of the shape.
    def __setattr__(self: Any, name: str, value: Any) -> None:
        if name in _SETTERS:
            _SETTERS[name](self, value)
        else:
            object.__setattr__(self, name, value)

    def __sizeof__(self: Any, /) -> int:
        own_bytes: int = self.nbytes if self._owner is None else 0
        layout_bytes: int = 2 * self.ndim * _dtypes.int64.itemsize  # the shape and the strides
        return object.__sizeof__(self) + layout_bytes + own_bytes

    def setflags(self: Any, /, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Sets whether the array can be written. It is always aligned."""
        if uic or (align is not None and not align):
            raise ValueError("setflags: only the flag write can be changed")
        if write is not None:
            set_writable(self, bool(write))

    @method
    def view(self: Any, /, dtype: Any = None, type: Any = None) -> Any:
        """A view whose bytes are read as `dtype`. A NumPy array type shares the host side."""
        if type is None and inspect.isclass(dtype) and issubclass(dtype, Array | np.ndarray):
            dtype, type = None, dtype
        target = self.dtype if dtype is None else _dtypes.as_dtype(dtype)
        if target.itemsize > self.itemsize and not _is_aligned(self, target):
            raise _dtypes.UnsupportedDTypeError(f"view: the array is not aligned for {target}")
        seen = _reinterpreted(self, target)
        return seen if type in (None, Array) else _native.export_host(seen).view(type=type)

    @method
    def getfield(self: Any, /, dtype: DTypeLike, offset: int = 0) -> Array:
        """A view of the bytes of each element from `offset` on, as `dtype`."""
        return _field(self, dtype, offset)

    @method
    def setfield(self: Any, val: Any, /, dtype: DTypeLike, offset: int = 0) -> None:
        """Writes to the view that `getfield` gives."""
        _field(self, dtype, offset)[...] = val

    @method
    def byteswap(self: Any, /, inplace: bool = False) -> Any:
        """The elements with their bytes reversed; the two parts of complex numbers separately."""
        result = _native.convert(self, self.dtype)
        parts = _reinterpreted(result[..., None], _dtypes.real_dtype(self.dtype))
        pieces = _reinterpreted(parts[..., None], _dtypes.uint8)
        pieces[...] = pieces[..., ::-1]
        if not inplace:
            return result
        self[...] = result
        return self
