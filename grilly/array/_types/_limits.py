"""`finfo` and `iinfo`. The standard asks for Python's numbers, where NumPy's give its scalars."""

import functools
import importlib
from dataclasses import dataclass, fields
from types import GenericAlias
from typing import Any, cast

import numpy as np

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, kind_of
from grilly.array._common._arguments import DTypeLike


def _dtype_of(name: str, given: Any) -> DType:
    if given is None:
        raise TypeError(f"{name}: the dtype must not be None")
    if type(given) is str and given == "bfloat16":
        return _dtypes.load_bfloat16()
    if not isinstance(given, type) and hasattr(given, "dtype"):
        given = given.dtype
    try:
        return np.dtype(type(given) if isinstance(given, int | float | complex) else given)
    except TypeError:
        raise ValueError(f"{name}: {given!r} is not a dtype") from None


def _numpys_limits(dtype: DType) -> Any:
    if dtype.kind in "iu":
        return np.iinfo(dtype)
    return importlib.import_module("ml_dtypes" if dtype.kind == "V" else "numpy").finfo(dtype)


@functools.cache
def _made(kind: Any, dtype: DType) -> Any:
    limits, made = _numpys_limits(dtype), object.__new__(kind)
    for field in fields(kind):
        convert: Any = field.type
        value = dtype if field.name == "dtype" else convert(getattr(limits, field.name))
        object.__setattr__(made, field.name, value)
    return made


class _Limits:
    dtype: DType

    __class_getitem__: Any = classmethod(GenericAlias)

    def __repr__(self) -> str:
        return repr(_numpys_limits(self.dtype))

    def __str__(self) -> str:
        return str(_numpys_limits(self.dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.dtype,)


@dataclass(frozen=True, init=False, repr=False)
class finfo(_Limits):
    """The limits of a floating dtype, or of the parts of a complex one, as Python numbers.

    >>> finfo(float16).max
    65504.0
    """

    __module__ = "grilly.array"

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float  # NumPy's name for smallest_normal
    dtype: DType
    epsneg: float
    resolution: float
    smallest_subnormal: float
    iexp: int
    machep: int
    maxexp: int
    minexp: int
    negep: int
    nexp: int
    nmant: int
    precision: int

    def __new__(cls: Any, dtype: Array | DTypeLike | float) -> "finfo":
        given = _dtype_of("finfo", dtype)
        given = given if given.isnative else given.newbyteorder()
        if not _dtypes.is_supported(given):
            # A long double's limits do not fit Python's floats.
            return cast("finfo", np.finfo(given))
        if kind_of(given) not in "fc":
            raise ValueError(f"finfo: {given} is not a floating dtype")
        return cast("finfo", _made(cls, _dtypes.real_dtype(_dtypes.as_dtype(given))))


@dataclass(frozen=True, init=False, repr=False)
class iinfo(_Limits):
    """The limits of an integer dtype.

    >>> iinfo(int8).min
    -128
    """

    __module__ = "grilly.array"

    bits: int
    max: int
    min: int
    dtype: DType
    kind: str

    def __new__(cls: Any, int_type: Array | DTypeLike | int) -> "iinfo":
        given = _dtype_of("iinfo", int_type)
        if given.kind not in "iu":
            raise ValueError(f"iinfo: {given} is not an integer dtype")
        return cast("iinfo", _made(cls, given))
