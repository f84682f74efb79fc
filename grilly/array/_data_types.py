"""Data type functions."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

from grilly import _dtypes
from grilly._dtypes import DType, OperandType, kind_of
from grilly._native import Array
from grilly.array._arguments import ArrayLike, DeviceLike, DTypeLike, Scalar
from grilly.array._conversion import as_array, asarray

__all__ = ["astype", "can_cast", "finfo", "iinfo", "isdtype", "result_type"]

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


@dataclass(frozen=True)
class _FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    tiny: float  # NumPy's name for smallest_normal
    dtype: DType


@dataclass(frozen=True)
class _IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(given: Any) -> DType:
    return _dtypes.as_dtype(given.dtype if isinstance(given, Array | np.ndarray) else given)


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """`x` converted to `dtype`. With `copy=False`, `x` itself if nothing changes.

    Floats become integers by truncation. Complex to real is a TypeError, where NumPy warns.

    >>> astype(asarray([1.9, -1.9]), "int8").tolist()
    [1, -1]
    """
    return asarray(as_array(x), _dtypes.as_dtype(dtype), device=device, copy=copy or None)


def result_type(*arrays_and_dtypes: Array | Scalar | DTypeLike) -> DType:
    """The dtype to which these promote. Python scalars adapt to the others."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one array or dtype")

    def type_of(given: Any) -> OperandType:
        if isinstance(given, np.generic):
            return _dtypes.as_dtype(given.dtype)
        python_types = (type_ for type_ in (bool, int, float, complex) if isinstance(given, type_))
        return next(python_types, None) or _dtype_of(given)

    return _dtypes.promote(map(type_of, arrays_and_dtypes))


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /) -> bool:
    """Whether promotion takes `from_` to `to`: NumPy's "safe" casting."""
    target = _dtypes.as_dtype(to)
    return _dtypes.promote([_dtype_of(from_), target]) == target


def finfo(type: Array | DTypeLike, /) -> _FloatInfo:
    """The limits of a floating dtype, or of the parts of a complex one."""
    dtype = _dtypes.real_dtype(_dtype_of(type))
    if kind_of(dtype) != "f":
        raise ValueError(f"finfo: {dtype} is not a floating dtype")
    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call, unused-ignore]
    smallest = float(limits.smallest_normal)
    extremes = float(limits.max), float(limits.min)
    return _FloatInfo(limits.bits, float(limits.eps), *extremes, smallest, smallest, dtype)


def iinfo(type: Array | DTypeLike, /) -> _IntegerInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: {dtype} is not an integer dtype")
    limits = np.iinfo(dtype)
    return _IntegerInfo(limits.bits, limits.max, limits.min, dtype)


def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is `kind`: a dtype, a name such as "real floating", or a tuple of those."""
    if isinstance(kind, tuple):
        return any([isdtype(dtype, one) for one in kind])  # noqa: C419 - checks every kind
    if not isinstance(kind, str):
        return _dtypes.as_dtype(dtype) == _dtypes.as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: unknown kind {kind!r}; the kinds are {', '.join(_KINDS)}")
    return kind_of(_dtypes.as_dtype(dtype)) in _KINDS[kind]
