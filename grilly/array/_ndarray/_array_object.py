"""Completes the native array type, whose operators and indexing are slots of its own.

The other methods and attributes stand in plain classes, whose members `install` copies to it.
"""

import functools
import importlib
import inspect
from collections.abc import Iterator
from types import FunctionType, GenericAlias, ModuleType
from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly.array import _pickling
from grilly.array._common._function import for_callers
from grilly.array._interop import _dlpack, _numpy_protocols
from grilly.array._ndarray import _construction, _printing
from grilly.array._ndarray._calculation_methods import CalculationMethods
from grilly.array._ndarray._conversion_methods import ConversionMethods
from grilly.array._ndarray._memory_methods import MemoryMethods
from grilly.array._ndarray._scalar_methods import ScalarMethods
from grilly.array._ndarray._selection_methods import SelectionMethods
from grilly.array._ndarray._shape_methods import ShapeMethods

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


@functools.cache
def _namespace() -> ModuleType:
    return importlib.import_module(Array.__module__)


class Protocols:
    """A multi-dimensional array on a device. Make one with `asarray` or a creation function.

    Operations return at once, and often compute nothing until a result is read. Reading, as
    `float(x)`, `tolist` and `repr` do, waits for the device.
    """

    # Above a NumPy array's 0, so that Dask picks this type's functions; below all other arrays'.
    __array_priority__ = 1.0
    __array__ = _numpy_protocols.array
    __array_function__ = _numpy_protocols.array_function
    __array_ufunc__ = _numpy_protocols.array_ufunc
    __array_wrap__ = _numpy_protocols.array_wrap
    __dlpack__ = _dlpack.dlpack
    __dlpack_device__ = _dlpack.dlpack_device
    __repr__: Any = _printing.as_repr
    __str__: Any = _printing.as_str
    __format__: Any = _printing.formatted
    __class_getitem__: Any = classmethod(GenericAlias)

    @property
    def __numpy_dtype__(self: Any) -> Any:
        """NumPy asks for this before `dtype`, by which it would take a shape for a dtype."""
        if not self._is_scalar:
            raise TypeError("an array is no dtype; pass its attribute dtype")
        return self.dtype

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"Array API version {api_version!r} is not one of {API_VERSIONS}")
        return _namespace()

    # A program's subclass of `ndarray` is NumPy's array, and may call these by the base's name.
    def __array_finalize__(self: Any, obj: Any, /) -> None:
        """Does nothing, as NumPy's."""

    def __setstate__(self: Any, state: Any, /) -> None:
        np.ndarray.__setstate__(self, state)

    def __reduce__(self: Any, /) -> Any:
        return _pickling.reduce(self) if type(self) is Array else np.ndarray.__reduce__(self)

    def __reduce_ex__(self: Any, protocol: Any, /) -> tuple[Any, ...]:
        return _pickling.reduce(self, protocol)

    def __iter__(self: Any, /) -> Iterator[Array]:
        if self.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self: Any, /) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))


PARTS = (
    CalculationMethods,
    ConversionMethods,
    MemoryMethods,
    ScalarMethods,
    SelectionMethods,
    ShapeMethods,
    Protocols,  # last, since its docstring is the type's
)


class _Empty:
    annotated: None


_OF_EVERY_CLASS = vars(_Empty).keys() - {"__doc__"}


def install() -> None:
    for part in PARTS:
        for name, member in vars(part).items():
            if name not in _OF_EVERY_CLASS:
                setattr(Array, name, member)
            if type(member) in (FunctionType, _native.Function):
                # Errors show these, and pickles find a method by them.
                member.__module__, member.__qualname__ = Array.__module__, f"ndarray.{name}"
                member.__signature__ = for_callers(inspect.signature(member))
    array_type: Any = Array
    metatype: Any = type(array_type)
    array_type.__new__ = staticmethod(_construction.construct)
    metatype.__new__ = staticmethod(_construction.derive)
    metatype.__subclasscheck__ = _construction.is_subclass
