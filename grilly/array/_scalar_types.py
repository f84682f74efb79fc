"""`float32`, `floating` and their kin: NumPy's scalar types, extended to Grilly's arrays."""

import builtins
import functools
from typing import Any

import numpy as np

from grilly import _dtypes
from grilly._native import Array
from grilly.array._conversion import asarray

__all__ = [
    "bool", "bool_", "byte", "cdouble", "complex64", "complex128", "complexfloating",
    "csingle", "double", "float16", "float32", "float64", "floating", "generic", "half", "inexact",
    "int8", "int16", "int32", "int64", "int_", "intc", "integer", "intp", "long", "longlong",
    "number", "short", "signedinteger", "single", "ubyte", "uint", "uint8", "uint16", "uint32",
    "uint64", "uintc", "uintp", "ulong", "ulonglong", "unsignedinteger", "ushort",
]  # fmt: skip


class _StandIn(type):
    """A subclass of one of NumPy's scalar types that passes for it.

    The 0-d results that stand for NumPy's scalars are among its instances.
    """

    _numpy: Any

    def __instancecheck__(cls, instance: Any) -> builtins.bool:
        if type(instance) is Array:
            return instance._is_scalar and issubclass(instance.dtype.type, cls._numpy)
        return isinstance(instance, cls._numpy)

    def __subclasscheck__(cls, subclass: type) -> builtins.bool:
        return issubclass(subclass, cls._numpy)

    def __eq__(cls, other: object) -> builtins.bool:
        return other is cls or other is cls._numpy

    def __hash__(cls) -> int:
        return hash(cls._numpy)


class _ScalarType(_StandIn):
    """A stand-in that also passes for its dtype."""

    _dtype: _dtypes.DType

    # NumPy's scalars have these names too, so `__getattr__` would never be asked for them.
    dtype = property(lambda cls: cls._dtype)
    itemsize = property(lambda cls: cls._dtype.itemsize)

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"type object {cls.__name__!r} has no attribute {name!r}")
        return getattr(cls._dtype, name)

    def __call__(cls, *value: Any) -> Any:
        if len(value) == 1 and type(value[0]) is Array:
            return value[0].astype(cls._dtype, copy=False)
        converted = cls._numpy(*value)
        return asarray(converted) if isinstance(converted, np.ndarray) else converted

    def __eq__(cls, other: object) -> builtins.bool:
        # NumPy would read None as float64.
        return other is cls or (other is not None and cls._dtype.__eq__(other) is True)

    def __hash__(cls) -> int:
        return hash(cls._dtype)

    def __str__(cls) -> str:
        return cls._dtype.name


def numpys_type(value: Any) -> Any:
    """The type of NumPy's that `value` stands in for, or else `value`."""
    return value._numpy if isinstance(value, _StandIn) else value


def _abstract(numpys: type) -> Any:
    members = {"_numpy": numpys, "__module__": "grilly.array", "__doc__": numpys.__doc__}
    return _StandIn(numpys.__name__, (numpys,), members)


@functools.cache
def scalar_type(dtype: _dtypes.DType) -> Any:
    members = {
        "_numpy": dtype.type,
        "_dtype": dtype,
        "__module__": "grilly.array",
        "__doc__": f"The dtype {dtype}. Called, it makes NumPy's scalar, or casts an array.",
    }
    return _ScalarType(dtype.name, (dtype.type,), members)


def _named(name: Any) -> Any:
    return scalar_type(np.dtype(name))


generic = _abstract(np.generic)
number = _abstract(np.number)
integer = _abstract(np.integer)
signedinteger = _abstract(np.signedinteger)
unsignedinteger = _abstract(np.unsignedinteger)
inexact = _abstract(np.inexact)
floating = _abstract(np.floating)
complexfloating = _abstract(np.complexfloating)

bool = bool_ = _named("bool")
int8 = byte = _named("int8")
int16 = short = _named("int16")
int32 = intc = _named("int32")
int64 = longlong = _named("int64")
uint8 = ubyte = _named("uint8")
uint16 = ushort = _named("uint16")
uint32 = uintc = _named("uint32")
uint64 = ulonglong = _named("uint64")
float16 = half = _named("float16")
float32 = single = _named("float32")
float64 = double = _named("float64")
complex64 = csingle = _named("complex64")
complex128 = cdouble = _named("complex128")

# These depend on the platform.
intp = int_ = _named("intp")
uintp = uint = _named("uintp")
long = _named("long")
ulong = _named("ulong")
