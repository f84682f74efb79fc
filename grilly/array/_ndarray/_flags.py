"""`x.flags`: what an array's layout is, and whether it can be written."""

from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _views
from grilly._runtime._observing import observe
from grilly.array._common._order import is_fortran_contiguous

_NumPyFlags = type(np.empty(0).flags)
_SHOWN = ("C_CONTIGUOUS", "F_CONTIGUOUS", "OWNDATA", "WRITEABLE", "ALIGNED", "WRITEBACKIFCOPY")
_KEYS = {
    **{name: name.lower() for name in (*_SHOWN, "CONTIGUOUS", "FORTRAN", "FNC", "FORC")},
    **{name: name.lower() for name in ("BEHAVED", "CARRAY", "FARRAY")},
    **dict(zip("CFOWAX", map(str.lower, _SHOWN), strict=True)),
    "B": "behaved",
    "CA": "carray",
    "FA": "farray",
}


def _attribute(key: str | bytes) -> str:
    return _KEYS[key.decode() if isinstance(key, bytes) else key]


def spans_storage(x: Array) -> bool:
    """Whether `x` is all of its storage, in C or Fortran order."""
    dense = _views.is_contiguous(x) or is_fortran_contiguous(x)
    return dense and x.size * x.itemsize == x._storage_size


def set_writable(x: Array, writable: bool) -> None:
    repeats = any(extent > 1 and not step for extent, step in zip(x.shape, x._strides, strict=True))
    if writable and repeats and not x._writable:
        raise ValueError("cannot make a broadcast array writeable; copy it")
    if writable and not x._writable and not _may_write_memory(x):
        raise ValueError("cannot make this array writeable: it shares read-only memory")
    _native.set_writable(x, writable)


def _may_write_memory(x: Array) -> bool:
    if x._owner is not None and not x._owner._writable:
        return False
    with observe(None):
        owner = _native.read_host(x).base
    return bool(getattr(getattr(owner, "flags", None), "writeable", True))


class Flags:
    """What `x.flags` gives, with the attributes and keys of NumPy's."""

    __module__ = "grilly.array"
    __slots__ = ("_array",)

    aligned = True
    writebackifcopy = False
    c_contiguous = contiguous = property(lambda self: _views.is_contiguous(self._array))
    f_contiguous = fortran = property(lambda self: is_fortran_contiguous(self._array))
    owndata = property(lambda self: self._array._owner is None)
    writeable = property(
        lambda self: self._array._writable, lambda self, flag: set_writable(self._array, bool(flag))
    )
    behaved = property(lambda self: self.writeable)
    fnc = property(lambda self: self.f_contiguous and not self.c_contiguous)
    forc = property(lambda self: self.f_contiguous or self.c_contiguous)
    carray = property(lambda self: self.behaved and self.c_contiguous)
    farray = property(lambda self: self.behaved and self.fnc)

    def __init__(self, array: Array) -> None:
        self._array = array

    def __getitem__(self, key: str | bytes) -> Any:
        return getattr(self, _attribute(key))

    def __setitem__(self, key: str | bytes, flag: bool) -> None:
        if _attribute(key) != "writeable":
            raise KeyError(f"the flag {key!r} cannot be set")
        self.writeable = flag

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, Flags | _NumPyFlags):
            return NotImplemented
        return all(self[name] == getattr(other, _KEYS[name]) for name in _SHOWN)

    def __repr__(self) -> str:
        return "".join(f"  {name} : {self[name]}\n" for name in _SHOWN)
