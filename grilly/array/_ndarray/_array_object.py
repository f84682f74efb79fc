"""The array's methods. Its operators and indexing are slots: see native/python/array_type.cpp."""

import sys
from collections.abc import Iterator
from types import GenericAlias, ModuleType
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime._device import Device
from grilly.array import _pickling
from grilly.array._common._arguments import DeviceLike
from grilly.array._common._conversion import asarray
from grilly.array._common._foreign import guarded
from grilly.array._interop import _dlpack, _numpy_protocols
from grilly.array._logic import _truth
from grilly.array._manipulation import _shapes
from grilly.array._ndarray import _printing
from grilly.array._ndarray._memory_methods import MemoryMethods
from grilly.array._ndarray._numpy_methods import NumPyMethods
from grilly.array._products._matmul import matmul, matrix_transpose

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")
_MATRIX_OPERANDS = (Array, np.ndarray, list, tuple, int, float, complex, np.generic)
# These can meet a floating-point error, another dtype or another library's array.
_GUARDED = """
    __matmul__ __rmatmul__ __imatmul__ __divmod__ __rdivmod__ astype choose clip compress cumprod
    cumsum dot getfield mean prod round searchsorted setfield std sum trace var view
"""


def _only_element(x: Array, wanted: str) -> Any:
    if x.ndim != 0:
        raise TypeError(f"only a 0-d array converts to a Python {wanted}, not shape {x.shape}")
    return _native.read_host(x).item()


def _of_scalar(name: str) -> property:
    def get(x: Array) -> Any:
        if not (x._is_scalar and hasattr(x.dtype.type, name)):
            raise AttributeError(f"{x.__class__.__name__!r} object has no attribute {name!r}")
        return getattr(_native.read_host(x)[()], name)

    return property(get, doc="As that of NumPy's scalar, which waits for the device.")


class _Methods:
    """A multi-dimensional array on a device. Make one with `asarray` or a creation function.

    Operations return at once, and often compute nothing until a result is read. Reading, as
    `float(x)`, `tolist` and `repr` do, waits for the device.
    """

    T = property(_shapes.permute_dims, doc="A view with the axes reversed.")
    mT = property(matrix_transpose, doc="A view with the last two axes swapped.")
    itemsize = property(lambda x: x.dtype.itemsize, doc="The bytes of one element.")
    nbytes = property(lambda x: x.size * x.dtype.itemsize, doc="The bytes of all elements.")

    as_integer_ratio = _of_scalar("as_integer_ratio")
    bit_count = _of_scalar("bit_count")
    denominator = _of_scalar("denominator")
    hex = _of_scalar("hex")
    numerator = _of_scalar("numerator")

    # Above a NumPy array's 0, so that Dask picks this type's functions; below all other arrays'.
    __array_priority__ = 1.0
    __array__ = _numpy_protocols.array
    __array_function__ = _numpy_protocols.array_function
    __array_ufunc__ = _numpy_protocols.array_ufunc
    __array_wrap__ = _numpy_protocols.array_wrap
    __dlpack__ = _dlpack.dlpack
    __dlpack_device__ = _dlpack.dlpack_device
    __reduce__: Any = _pickling.reduce
    __reduce_ex__: Any = _pickling.reduce
    __repr__: Any = _printing.as_repr
    __str__: Any = _printing.as_str
    __format__: Any = _printing.formatted
    __class_getitem__: Any = classmethod(GenericAlias)

    def to_device(self: Any, device: DeviceLike, /, *, stream: None = None) -> Array:
        """The array itself if it is on `device`, else a copy there."""
        if stream is not None:
            raise ValueError("to_device: Grilly has one stream per device, so stream must be None")
        return self if Device(device) is self.device else asarray(self, device=device)

    def tolist(self: Any, /) -> Any:
        """The elements as nested lists of Python scalars."""
        return _native.read_host(self).tolist()

    def item(self: Any, /, *index: Any) -> Any:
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

    def __divmod__(self: Any, other: Any, /) -> Any:
        quotient = self.__floordiv__(other)
        return quotient if quotient is NotImplemented else (quotient, self % other)

    def __rdivmod__(self: Any, other: Any, /) -> Any:
        quotient = self.__rfloordiv__(other)
        return quotient if quotient is NotImplemented else (quotient, other % self)

    def __bytes__(self: Any, /) -> bytes:
        return _native.read_host(self).tobytes()

    def __complex__(self: Any, /) -> complex:
        return complex(_only_element(self, "complex"))

    def __round__(self: Any, digits: int | None = None, /) -> Any:
        number = _only_element(self, "number")
        return round(self.dtype.type(number) if self.dtype.kind in "iuf" else number, digits)

    def is_integer(self: Any, /) -> bool:
        """Whether the value of a 0-d array is whole, as with a scalar. Waits for the device."""
        return float(_only_element(self, "number")).is_integer()

    def __trunc__(self: Any, /) -> int:
        return int(self)

    def __iter__(self: Any, /) -> Iterator[Array]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self: Any, /) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self: Any, /, value: Any) -> bool:
        return bool(_truth.any(self == value))

    def __copy__(self: Any, /) -> Any:
        return self.copy("K")

    def __deepcopy__(self: Any, /, memo: dict[int, Any]) -> Any:
        return self.copy("K")


def _guarded_method(name: str, method: Any) -> Any:
    def numpys(data: Any, /, *arguments: Any, **options: Any) -> Any:
        return getattr(data, name)(*arguments, **options)

    return guarded(method, numpys)


def add_methods() -> None:
    class_machinery = ("__dict__", "__weakref__", "__module__", "__annotations__")
    guarded_names = _GUARDED.split()
    for name, member in (vars(MemoryMethods) | vars(NumPyMethods) | vars(_Methods)).items():
        if name not in class_machinery:
            setattr(Array, name, _guarded_method(name, member) if name in guarded_names else member)
