"""A container's arrays: how they are kept, watched for edits, and lent to SciPy."""

from typing import Any, ClassVar

import numpy as np
from scipy.sparse import sparray

from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, is_supported
from grilly._runtime._recording import is_recording
from grilly.array._common._conversion import asarray, asnumpy
from grilly.array._common._on_host import mapped
from grilly.scipy.sparse._arguments import Shape
from grilly.scipy.sparse._twin import CLASSES, Field

_MAXPRINT = 50
_FLAGS = ("_has_sorted_indices", "_has_canonical_format", "has_canonical_format", "_is_in_order")
# SciPy's own need no array, or only raise.
_INHERITED = {"getformat", "getmaxprint", "get_shape"}


def _stamp(x: Array) -> Any:
    """Changes when `x` may have. None if nothing tells."""
    version = _native.version(x)
    return version and version[1:]


class Holder:
    """The arrays are in `__dict__`, under SciPy's names."""

    __slots__ = ("__dict__", "__weakref__", "_is_suspect", "_stamps")
    __grilly_watched__ = ("data", "indices", "indptr", "coords", "offsets", "_shape")
    _takes_grilly_arrays = True
    _fields: ClassVar[tuple[str, ...]]
    _format: ClassVar[str]
    _allow_nd: ClassVar[tuple[int, ...]]
    _scipys: ClassVar[Any]
    _shape: Shape
    data = Field("data")

    def _index_arrays(self) -> tuple[Array, ...]:
        return tuple([vars(self)[name] for name in self._fields[1:]])

    def _reconsider(self) -> None:
        """Drops what was known of the index arrays."""

    def _check_indices(self) -> None:
        """Raises ValueError for a bad index. SciPy's compiled code checks none."""

    @classmethod
    def _is_routed(cls, name: str) -> bool:
        if name in ("__getitem__", "__setitem__", "__iter__"):
            return hasattr(cls, name)
        return name not in _INHERITED

    @classmethod
    def _is_array(cls) -> bool:
        return issubclass(cls, sparray)

    @classmethod
    def _kin(cls, format: str) -> Any:
        return CLASSES[format, cls._is_array()]

    @classmethod
    def _made(cls, shape: Shape, **state: Any) -> Any:
        made = cls.__new__(cls)
        vars(made).update(state, _shape=shape, maxprint=_MAXPRINT)
        made._note_indices()
        made._is_suspect = False
        return made

    def _note_indices(self) -> None:
        _native.evaluate(*self._index_arrays())
        self._stamps = [_stamp(it) for it in self._index_arrays()]

    def _may_have_changed(self) -> bool:
        """Whether the index arrays may have. A recording takes them as they were."""
        stamps = [_stamp(it) for it in self._index_arrays()]
        return (stamps != self._stamps or None in stamps) and not is_recording()

    def _settle(self, checks: bool = True) -> None:
        """Catches up with whoever has written or replaced the index arrays."""
        if self._may_have_changed():
            self._reconsider()
            self._note_indices()
            self._is_suspect = True
        if checks and self._is_suspect and not is_recording():
            self._check_indices()
            self._is_suspect = False

    def _become(self, other: Any, maxprint: int | None = None) -> None:
        """Takes the arrays and shape of another container of this format."""
        state = vars(self)
        maxprint = state.get("maxprint", _MAXPRINT) if maxprint is None else maxprint
        for name in _FLAGS:
            state.pop(name, None)
        state.update(vars(other), maxprint=maxprint)
        self._stamps, self._is_suspect = other._stamps, other._is_suspect

    @classmethod
    def _sharing(cls, other: Any) -> Any:
        made = cls.__new__(cls)
        made._become(other)
        return made

    def _state(self, convert: Any) -> dict[str, Any]:
        state = {name: it for name, it in vars(self).items() if name != "_offsets"}
        return state | {name: mapped(convert, state[name]) for name in self._fields}

    def _as_scipys(self, convert: Any) -> Any:
        made = self._scipys.__new__(self._scipys)
        vars(made).update(self._state(convert))
        return made

    def _twin(self, is_checked: bool) -> Any:
        if is_checked:
            self._check_indices()
        return self._as_scipys(_native.export_host)

    def _adopt(self, twin: Any, before: dict[str, Any]) -> None:
        """Takes over what a method has assigned to the twin."""
        for name, value in vars(twin).items():
            if value is not before.get(name) and name in self._fields:
                setattr(self, name, value)
            elif name not in self._fields:
                vars(self)[name] = value

    def _lowered(self) -> Any:
        """A copy that leaves the arrays valid on both sides, so that a loop transfers them once."""
        self._settle()
        self._check_indices()
        return self._as_scipys(lambda x: np.array(_native.read_host(x)))

    @classmethod
    def _from_scipys(cls, matrix: Any, device: Device | None = None) -> Any:
        # SciPy's flags for compressed formats may be stale, and its own kernels do not trust them.
        state = {name: it for name, it in vars(matrix).items() if name == "has_canonical_format"}
        for name in cls._fields:
            given = getattr(matrix, name)
            state[name] = mapped(lambda it: asarray(it, device=device, copy=True), given)
        made = cls._made(tuple(map(int, matrix.shape)), **state)
        if "indptr" in cls._fields and matrix.indptr[-1] != len(matrix.indices):
            made._reconsider()
        return made

    @classmethod
    def _lifted(cls, matrix: Any) -> Any:
        return cls._from_scipys(matrix) if is_supported(matrix.dtype) else matrix

    def get(self) -> Any:
        """A copy of SciPy's own class. Waits for the device."""
        self._settle()
        self._check_indices()
        return self._as_scipys(asnumpy)

    def __getstate__(self) -> dict[str, Any]:
        self._settle(checks=False)
        return self._state(lambda x: x)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._note_indices()
        self._is_suspect = True

    def __str__(self) -> str:
        return str(self._lowered())

    @property
    def device(self) -> Device:
        """Where the arrays are."""
        data: Array = self.__dict__["data"]
        return data.device

    @property
    def dtype(self) -> DType:
        data: Array = self.__dict__["data"]
        return data.dtype

    @dtype.setter
    def dtype(self, dtype: Any) -> None:
        self.data = self.data.view(dtype)
