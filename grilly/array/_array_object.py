"""The array's methods. Its operators and indexing are slots: see native/python/array_type.cpp."""

import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array import (
    _dlpack,
    _manipulation,
    _numpy_protocols,
    _pickling,
    _searching,
    _statistical,
    _utility,
)
from grilly.array._arguments import DeviceLike, DTypeLike
from grilly.array._conversion import asarray
from grilly.array._data_types import astype
from grilly.array._elementwise import clip, imag, real
from grilly.array._indexing import take
from grilly.array._linear_algebra import matmul, matrix_transpose
from grilly.array._numpy_protocols import accepting_out

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_MATRIX_OPERANDS = (Array, np.ndarray, list, tuple, int, float, complex, np.generic)


def _only_element(x: Array, wanted: str) -> Any:
    if x.ndim != 0:
        raise TypeError(f"only a 0-d array converts to a Python {wanted}, not shape {x.shape}")
    return _native.read_host(x).item()


class _Methods:
    """A multi-dimensional array on a device. Make one with `asarray` or a creation function.

    Operations return at once, and often compute nothing until a result is read. Reading, as
    `float(x)`, `tolist` and `repr` do, waits for the device.
    """

    T = property(_manipulation.permute_dims, doc="A view with the axes reversed.")
    mT = property(matrix_transpose, doc="A view with the last two axes swapped.")
    real = property(real, doc="A view of the real parts.")
    imag = property(imag, doc="The imaginary parts; a view if the array is complex.")
    itemsize = property(lambda x: x.dtype.itemsize, doc="The bytes of one element.")
    nbytes = property(lambda x: x.size * x.dtype.itemsize, doc="The bytes of all elements.")

    all = accepting_out(_utility.all)
    any = accepting_out(_utility.any)
    argmax = accepting_out(_searching.argmax)
    argmin = accepting_out(_searching.argmin)
    clip = accepting_out(clip)
    max = accepting_out(_statistical.max)
    mean = accepting_out(_statistical.mean)
    min = accepting_out(_statistical.min)
    prod = accepting_out(_statistical.prod)
    std = accepting_out(_statistical.std)
    sum = accepting_out(_statistical.sum)
    take = take
    var = accepting_out(_statistical.var)
    __array__ = _numpy_protocols.array
    __array_ufunc__ = _numpy_protocols.array_ufunc
    __dlpack__ = _dlpack.dlpack
    __dlpack_device__ = _dlpack.dlpack_device
    __reduce__: Any = _pickling.reduce

    def astype(self: Any, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """As the function `astype`."""
        return astype(self, dtype, copy=copy)

    def reshape(self: Any, *shape: Any, copy: bool | None = None) -> Array:
        """As the function `reshape`. The extents may be given one by one."""
        return _manipulation.reshape(self, shape[0] if len(shape) == 1 else shape, copy=copy)

    def copy(self: Any) -> Array:
        """A C-ordered copy."""
        return _native.convert(self, self.dtype)

    def to_device(self: Any, device: DeviceLike, /, *, stream: None = None) -> Array:
        """The array itself if it is on `device`, else a copy there."""
        if stream is not None:
            raise ValueError("to_device: Grilly has one stream per device, so stream must be None")
        return asarray(self, device=device)

    def tolist(self: Any) -> Any:
        """The elements as nested lists of Python scalars."""
        return _native.read_host(self).tolist()

    def item(self: Any, *index: Any) -> Any:
        """One element as a Python scalar."""
        return _native.read_host(self).item(*index)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"Array API version {api_version!r} is not one of {API_VERSIONS}")
        return sys.modules["grilly.array"]

    def __matmul__(self: Any, other: Any, /) -> Any:
        return matmul(self, other) if isinstance(other, _MATRIX_OPERANDS) else NotImplemented

    def __rmatmul__(self: Any, other: Any, /) -> Any:
        return matmul(other, self) if isinstance(other, _MATRIX_OPERANDS) else NotImplemented

    def __imatmul__(self: Any, other: Any, /) -> Any:
        product = matmul(self, other)
        if product.shape != self.shape:
            raise ValueError(f"matmul: cannot store shape {product.shape} in place in {self.shape}")
        if not np.can_cast(product.dtype, self.dtype, "same_kind"):
            raise TypeError(f"matmul: cannot store {product.dtype} in place in {self.dtype}")
        self[...] = product
        return self

    def __divmod__(self: Any, other: Any, /) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self: Any, other: Any, /) -> tuple[Array, Array]:
        return other // self, other % self

    def __bool__(self: Any, /) -> bool:
        if self.size != 1:
            raise ValueError(
                f"the truth value of an array of shape {self.shape} is ambiguous; use any or all"
            )
        return bool(self.item())

    def __int__(self: Any, /) -> int:
        return int(_only_element(self, "int"))

    def __float__(self: Any, /) -> float:
        return float(_only_element(self, "float"))

    def __complex__(self: Any, /) -> complex:
        return complex(_only_element(self, "complex"))

    def __round__(self: Any, digits: int | None = None, /) -> Any:
        return round(_only_element(self, "number"), digits)

    def __index__(self: Any, /) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array can be an index, not one of {self.dtype}")
        return int(_only_element(self, "index"))

    def __iter__(self: Any) -> Iterator[Array]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self: Any) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self: Any, value: Any) -> bool:
        return bool(_utility.any(self == value))

    __copy__ = copy

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        return self.copy()

    def __repr__(self: Any) -> str:
        return repr(_native.read_host(self))

    def __str__(self: Any) -> str:
        return str(_native.read_host(self))

    def __format__(self: Any, specification: str) -> str:
        return format(_native.read_host(self), specification)


def add_methods() -> None:
    class_machinery = ("__dict__", "__weakref__", "__module__", "__annotations__")
    for name, member in vars(_Methods).items():
        if name not in class_machinery:
            setattr(Array, name, member)
