"""Data type functions."""

from typing import Any

import numpy as np

from grilly import _native
from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, OperandType, kind_of
from grilly.array._common._arguments import ArrayLike, DeviceLike, DTypeLike, Scalar
from grilly.array._common._conversion import as_array, check_keeps_imaginary, is_number
from grilly.array._common._function import function

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def _dtype_of(given: Any) -> DType:
    if given is None:
        raise TypeError("None is no dtype here; write float64 if that is meant")
    if isinstance(given, Array | np.ndarray | np.generic):
        return _dtypes.as_dtype(given.dtype)
    return _dtypes.as_dtype(given)


@function
def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """`x` converted to `dtype`. With `copy=False`, `x` itself if nothing changes.

    Floats become integers by truncation. Complex to real is a TypeError, where NumPy warns.

    >>> astype(asarray([1.9, -1.9]), "int8").tolist()
    [1, -1]
    """
    x = _native.as_scalar(as_array(x)) if is_number(x) else as_array(x)
    check_keeps_imaginary(x, _dtypes.as_dtype(dtype))
    x = x.astype(dtype, copy=copy)
    return x if device is None else x.to_device(device)


@function
def result_type(*arrays_and_dtypes: Array | Scalar | DTypeLike) -> DType:
    """The dtype to which these promote. Python scalars adapt to the others."""
    if not arrays_and_dtypes:
        raise ValueError("result_type: needs at least one array or dtype")

    def type_of(given: Any) -> OperandType:
        if isinstance(given, np.generic):
            return _dtypes.as_dtype(given.dtype)
        python_types = (type_ for type_ in (bool, int, float, complex) if isinstance(given, type_))
        return next(python_types, None) or _dtype_of(float if given is None else given)

    return _dtypes.promote(map(type_of, arrays_and_dtypes))


@function
def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """The smallest dtype to which both can be cast safely."""
    if isinstance(type1, np.dtype) and type1 is type2 and _dtypes.is_supported(type1):
        return type1  # with its metadata
    return _dtypes.promote([_dtypes.as_dtype(type1), _dtypes.as_dtype(type2)])


@function
def can_cast(from_: Array | DTypeLike, to: DTypeLike, casting: str = "safe") -> bool:
    """Whether NumPy's rule allows the cast. "safe" means that promotion takes `from_` to `to`."""
    return _dtypes.can_cast(_dtype_of(from_), _dtype_of(to), casting)


@function
def common_type(*arrays: Any) -> Any:
    """The floating scalar type that holds all these arrays. Integers count as float64."""
    if any(isinstance(x, type | np.dtype) for x in arrays):
        raise TypeError("common_type: takes arrays; for dtypes use result_type or promote_types")
    dtypes = [_dtype_of(x) for x in arrays]
    if _dtypes.bool_ in dtypes:
        raise TypeError("common_type: booleans have no floating type")
    floating = [_dtypes.float64 if dtype.kind in "iu" else dtype for dtype in dtypes]
    return _dtypes.promote(floating or [_dtypes.float16]).type


@function
def min_scalar_type(a: Any, /) -> DType:
    """The smallest dtype that holds a scalar's value, which it waits for; an array's own dtype."""
    if type(a) is Array:
        return a.dtype if a.ndim else np.min_scalar_type(_native.read_host(a))
    return np.min_scalar_type(a)


@function
def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether the first dtype is the second or lies under it. bfloat16 lies under `floating`.

    >>> issubdtype(float32, floating), issubdtype(float32, float64)
    (True, False)
    """
    if np.issubdtype(arg1, arg2):
        return True
    above_every_float = np.issubdtype(np.floating, arg2)
    return above_every_float and getattr(getattr(arg1, "type", arg1), "__name__", "") == "bfloat16"


@function
def isdtype(dtype: DTypeLike, kind: DTypeLike | tuple[DTypeLike, ...]) -> bool:
    """Whether `dtype` is `kind`: a dtype, a name such as "real floating", or a tuple of those."""
    if isinstance(kind, tuple):
        return any([isdtype(dtype, one) for one in kind])  # noqa: C419 - checks every kind
    if not isinstance(kind, str):
        return _dtypes.as_dtype(dtype) == _dtypes.as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: unknown kind {kind!r}; the kinds are {', '.join(_KINDS)}")
    return kind_of(_dtypes.as_dtype(dtype)) in _KINDS[kind]
