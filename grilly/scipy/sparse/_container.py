"""What the formats share that keep their arrays on a device."""

import math
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import issparse, sparray

import grilly.array as xp
from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType, float16, float32, is_supported
from grilly._runtime._recording import is_recording
from grilly.array._common._conversion import asarray, asnumpy
from grilly.array._common._on_host import mapped
from grilly.scipy._on_host import lifted
from grilly.scipy.sparse._arguments import Shape, as_dense, data_dtype, on_device, shape_of
from grilly.scipy.sparse._entries import Entries, all_of, cast, nonzero_entries
from grilly.scipy.sparse._twin import CLASSES, Field

_MAXPRINT = 50
_FLAGS = ("_has_sorted_indices", "_has_canonical_format", "has_canonical_format")
# SciPy's own need no array, or only raise.
_INHERITED = {"getformat", "getmaxprint", "get_shape"}


def _stamp(x: Array) -> Any:
    """Changes when `x` may have. None if nothing tells."""
    version = _native.version(x)
    return version and version[1:]


class Container:
    """The arrays are in `__dict__`, under SciPy's names.

    `_from_parts` makes a container without any check, and `_kin(format)` gives the class of
    another format, an array or a matrix as this one is.
    """

    __slots__ = ("__dict__", "__weakref__", "_is_suspect", "_stamps")
    __grilly_watched__ = ("data", "indices", "indptr", "coords", "offsets", "_shape")
    _takes_grilly_arrays = True
    _fields: ClassVar[tuple[str, ...]]
    _format: ClassVar[str]
    _allow_nd: ClassVar[tuple[int, ...]]
    _scipys: ClassVar[Any]
    _shape: Shape
    data = Field("data")

    def _entries(self) -> Entries:
        raise NotImplementedError

    @classmethod
    def _from_entries(cls, entries: Entries) -> Any:
        raise NotImplementedError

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

    def _like(self, other: Any) -> Any:
        """A result in the format that SciPy gives when this is the left operand."""
        return self._kin(other._format)._sharing(other)

    @classmethod
    def _sharing(cls, other: Any) -> Any:
        made = cls.__new__(cls)
        made._become(other)
        return made

    def _revalued(self, data: Array, copies_indices: bool = True) -> Any:
        made = self._sharing(self)
        vars(made)["data"] = cast(data, float32) if data.dtype == float16 else data
        if copies_indices:
            vars(made).update({it: mapped(xp.copy, vars(self)[it]) for it in self._fields[1:]})
            made._note_indices()
        return made

    def _deduplicated(self) -> Any:
        """Without duplicates. As in SciPy, the formats that can sum theirs in place do."""
        return self

    @classmethod
    def _converted(cls, given: Any, dtype: Any, copy: bool, shape: Any) -> Any:
        """What the constructor makes of a dense or a sparse matrix."""
        if issparse(given):
            source = on_device(given)
            if source is not given:
                source._check_indices()
            made = source.asformat(cls._format, copy=copy and source is given)
        else:
            dense = as_dense(given, None)
            dense = dense if cls._is_array() else xp.atleast_2d(dense)
            if dense.ndim > 2 and cls._format == "coo" and not cls._is_array():
                raise TypeError(f"a matrix has two axes, and the input has {dense.ndim}")
            shape_of((dense.shape,), cls._allow_nd)
            made = cls._from_entries(nonzero_entries(dense))
        shape_of((made._shape,), cls._allow_nd)
        if shape is not None and shape_of(shape, cls._allow_nd) != made._shape:
            made = made._with_shape(shape_of(shape, cls._allow_nd))
        dtype = data_dtype(made.dtype if dtype is None else dtype)
        return made._revalued(cast(made.data, dtype), False)

    def _with_shape(self, shape: Shape) -> Any:
        raise ValueError(f"inconsistent shapes: {shape} is given, and the input has {self._shape}")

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
        state = {name: it for name, it in vars(matrix).items() if name in _FLAGS}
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

    def copy(self) -> Any:
        return self._revalued(self.data.copy())

    def _or_copy(self, copy: bool) -> Any:
        return self.copy() if copy else self

    def astype(self, dtype: Any, casting: str = "unsafe", copy: bool = True) -> Any:
        if data_dtype(np.dtype(dtype)) == self.dtype:
            return self._or_copy(copy)
        return self._revalued(self.data.astype(dtype, casting=casting))._deduplicated()

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        if format is None or format == self._format:
            return self._or_copy(copy)
        if (format, True) not in CLASSES and format not in ("array", "dense"):
            raise ValueError(f"the format {format!r} is unknown")
        convert = getattr(self, f"to{format}")
        return convert(copy=copy) if len(format) == 3 else convert()

    def _as(self, format: str, copy: bool) -> Any:
        if format == self._format:
            return self._or_copy(copy)
        kind = self._kin(format)
        shape_of((self._shape,), kind._allow_nd)
        entries = self._entries()
        return kind._from_entries(entries.copy() if copy or format != "coo" else entries)

    def tocsr(self, copy: bool = False) -> Any:
        return self._as("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self._as("csc", copy)

    def tocoo(self, copy: bool | None = None) -> Any:
        return self._as("coo", self._format in ("csc", "bsr") if copy is None else copy)

    def todia(self, copy: bool = False) -> Any:
        return self._as("dia", copy)

    def tobsr(self, blocksize: Any = None, copy: bool = False) -> Any:
        if self._format == "bsr" and blocksize in (None, self.data.shape[1:]):
            return self._or_copy(copy)
        shape_of((self._shape,), (2,))
        if blocksize is None:
            return lifted(self._lowered().tobsr())
        return self._kin("bsr")._in_blocks(self._entries(), tuple(blocksize))

    def tolil(self, copy: bool = False) -> Any:
        return lifted(self._lowered().tolil())

    def todok(self, copy: bool = False) -> Any:
        return lifted(self._lowered().todok())

    def toarray(self, order: str | None = None, out: Any = None) -> Any:
        """A Grilly array, or `out`."""
        if out is None:
            order = order or ("F" if self._format == "csc" else "C")
            if order.upper() == "F":
                return self._entries().transposed(range(len(self._shape))[::-1]).dense().T
            return asarray(self._entries().dense(), order=order)
        if order is not None:
            raise ValueError("toarray: order cannot be given with out")
        if out.shape != self._shape or out.dtype != self.dtype:
            raise ValueError(f"toarray: out must have shape {self._shape} and dtype {self.dtype}")
        if not (out.flags.c_contiguous or out.flags.f_contiguous):
            raise ValueError("toarray: out must be contiguous, in C or Fortran order")
        out[...] = self._entries().dense()
        return out

    def _dense_result(self, dense: Any) -> Any:
        """For a matrix it is NumPy's `matrix`, and so on the host."""
        if self._is_array() or isinstance(dense, np.matrix):
            return dense
        return np.atleast_2d(asnumpy(dense) if type(dense) is Array else dense).view(np.matrix)

    def todense(self, order: str | None = None, out: Any = None) -> Any:
        dense = self.toarray(order, out)
        return self._dense_result(
            np.array(dense) if out is None and not self._is_array() else dense
        )

    def nonzero(self) -> tuple[Array, ...]:
        entries = (self.tocsr() if self._format == "csc" else self)._entries()
        return entries.keeping(entries.data != 0).coords

    def _check_transposition(self, axes: Any) -> None:
        if axes is not None and axes != (1, 0):
            raise ValueError(f"transpose: this format can only swap its axes, and axes is {axes}")

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        raise NotImplementedError

    @property
    def T(self) -> Any:
        return self.transpose()

    @property
    def mT(self) -> Any:
        if (ndim := len(self._shape)) < 2:
            raise ValueError(f"mT needs at least two axes, and the shape is {self._shape}")
        return self.transpose((*range(ndim - 2), ndim - 1, ndim - 2))

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        kind = self._kin("coo")
        shape = shape_of(shape, kind._allow_nd, math.prod(self._shape))
        if shape == self._shape:
            return self._or_copy(copy)
        if order not in ("C", "F"):
            raise ValueError(f"reshape: order must be 'C' or 'F', not {order!r}")
        entries = self._entries().copy() if copy else self._entries()
        if order == "C":
            return kind._from_entries(entries.reshaped(shape))
        entries = entries.transposed(range(len(self._shape))[::-1]).reshaped(shape[::-1])
        return kind._from_entries(entries.transposed(range(len(shape))[::-1]))

    def _cropped(self, shape: Shape) -> Entries:
        """A vector counts as a row."""
        entries, extents = self._entries().reshaped((1, *self._shape)[-2:]), (1, *shape)[-2:]
        inside = [it < extent for it, extent in zip(entries.coords, extents, strict=True)]
        kept = entries.keeping(all_of(inside))
        return kept.moved(kept.data, kept.coords, extents, kept.is_canonical).reshaped(shape)

    def resize(self, *shape: Any) -> None:
        self._become(self._from_entries(self._cropped(shape_of(shape, self._allow_nd))))
