"""The methods and attributes of NumPy's arrays that concern layout and raw bytes."""

import inspect
import math
import os
import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType
from grilly.array._common._arguments import DTypeLike, integers_of
from grilly.array._common._conversion import asnumpy
from grilly.array._common._order import copy_in
from grilly.array._creation._filled import zeros
from grilly.array._manipulation._shapes import ravel, reshape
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


def _set_shape(x: Array, shape: Any) -> None:
    wanted = reshape(x, shape)
    if not _native.shares_storage(wanted, x):
        raise AttributeError(f"this array needs a copy to have shape {shape}; use reshape")
    _native.rebind(x, wanted)


def _set_strides(x: Array, strides: tuple[int, ...]) -> None:
    if any(stride % x.itemsize for stride in strides):
        raise ValueError(f"the strides {strides} are not whole elements of {x.dtype}")
    _native.rebind(x, _native.view(x, x.shape, [stride // x.itemsize for stride in strides]))


def _field(x: Array, dtype: DTypeLike, offset: int) -> Array:
    part = _dtypes.as_dtype(dtype)
    if not 0 <= offset <= x.itemsize - part.itemsize or offset % part.itemsize:
        raise ValueError(f"{x.dtype} has no aligned field of {part} at byte {offset}")
    return _reinterpreted(x[..., None], part)[..., offset // part.itemsize]


class MemoryMethods:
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

    base = property(lambda x: x._owner, doc="The array whose memory a view shares, or None.")

    # A setter beside the getter would slow every read of the shape.
    def __setattr__(self: Any, name: str, value: Any) -> None:
        if name == "shape":
            _set_shape(self, value)
        elif name == "dtype":
            _native.rebind(self, _reinterpreted(self, _dtypes.as_dtype(value)))
        elif name == "strides":
            _set_strides(self, integers_of(value))
        else:
            object.__setattr__(self, name, value)

    def __sizeof__(self: Any, /) -> int:
        own_bytes: int = self.nbytes if self._owner is None else 0
        return object.__sizeof__(self) + own_bytes

    def setflags(self: Any, /, write: Any = None, align: Any = None, uic: Any = None) -> None:
        """Sets whether the array can be written. It is always aligned."""
        if uic or (align is not None and not align):
            raise ValueError("setflags: only the flag write can be changed")
        if write is not None:
            set_writable(self, bool(write))

    def view(self: Any, /, dtype: Any = None, type: Any = None) -> Any:
        """A view whose bytes are read as `dtype`. A NumPy array type shares the host side."""
        if type is None and inspect.isclass(dtype) and issubclass(dtype, Array | np.ndarray):
            dtype, type = None, dtype
        target = self.dtype if dtype is None else _dtypes.as_dtype(dtype)
        if target.itemsize > self.itemsize and not _is_aligned(self, target):
            raise _dtypes.UnsupportedDTypeError(f"view: the array is not aligned for {target}")
        seen = _reinterpreted(self, target)
        return seen if type in (None, Array) else _native.export_host(seen).view(type=type)

    def getfield(self: Any, /, dtype: DTypeLike, offset: int = 0) -> Array:
        """A view of the bytes of each element from `offset` on, as `dtype`."""
        return _field(self, dtype, offset)

    def setfield(self: Any, /, value: Any, dtype: DTypeLike, offset: int = 0) -> None:
        """Writes to the view that `getfield` gives."""
        _field(self, dtype, offset)[...] = value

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

    def copy(self: Any, /, order: str | None = "C") -> Array:
        """A copy, by default in C order."""
        if order == "C" and not self._is_scalar:
            return _native.convert(self, self.dtype)
        copied = copy_in("copy", order, self, self.dtype)
        return _native.as_scalar(copied) if self._is_scalar else copied

    def flatten(self: Any, /, order: str | None = "C") -> Array:
        """As `ravel`, but always a copy."""
        line = ravel(self, order)
        return _native.convert(line, line.dtype) if _native.shares_storage(line, self) else line

    def resize(self: Any, /, *new_shape: Any, refcheck: bool = True) -> None:
        """Changes the shape in place. The elements keep their order in memory; new ones are zero.

        With another size the array moves to new memory. It may then have no views, unless
        `refcheck` is false, and those keep the old memory.
        """
        given = new_shape[0] if len(new_shape) == 1 else new_shape or None
        shape = self.shape if given is None else integers_of(given)
        if not self.flags.forc:
            raise ValueError("resize: the array is not contiguous; use the function resize")
        if min(shape, default=0) < 0:
            raise ValueError(f"resize: negative dimensions are not allowed: {shape}")
        if refcheck and self._has_views and math.prod(shape) != self.size:
            raise ValueError("resize: the array is a view or has one; use the function resize")
        order, line = "F" if self.flags.fnc else "C", ravel(self, "A")
        if (size := math.prod(shape)) == self.size:
            _native.rebind(self, reshape(line, shape, order))
            return
        if self._owner is not None or not self._writable:
            raise ValueError("resize: a view cannot change its size, nor can a read-only array")
        kept, moved = line[:size], zeros(size, self.dtype, device=self.device)
        moved[: kept.size] = kept
        shaped = reshape(moved, shape, order)
        # Once its first array has left, the new storage takes `self` for its owner.
        _native.rebind(moved, kept)
        _native.rebind(self, shaped)

    def get(self: Any, /) -> NDArray[Any]:
        """A NumPy copy, as `asnumpy` gives and as in CuPy. Waits for the device."""
        return asnumpy(self)

    # matplotlib looks for this name. Without it, it takes a matrix for a list of its rows.
    to_numpy = get

    def tobytes(self: Any, /, order: Any = "C") -> bytes:
        """The elements' bytes. Waits for the device."""
        return _native.read_host(self).tobytes(order)

    def tofile(self: Any, /, fid: Any, sep: str = "", format: str = "%s") -> None:
        """Writes the elements to a file, as bytes or as text. Waits for the device."""
        _native.read_host(self).tofile(fid, sep, format)

    def dumps(self: Any, /) -> bytes:
        """The array's pickle. Waits for the device."""
        return pickle.dumps(self)

    def dump(self: Any, /, file: Any) -> None:
        """Writes the array's pickle to a path or an open file. Waits for the device."""
        if isinstance(file, str | os.PathLike):
            with open(file, "wb") as opened:
                pickle.dump(self, opened)
        else:
            pickle.dump(self, file)
