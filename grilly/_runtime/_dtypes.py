"""The element types, which are NumPy's own dtype objects, and how they promote."""

import functools
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from grilly import _native

DType: TypeAlias = np.dtype[Any]
# A dtype, or the type of a Python scalar, which adapts to the arrays beside it.
OperandType: TypeAlias = DType | type

bool_ = np.dtype(np.bool_)
int8 = np.dtype(np.int8)
int16 = np.dtype(np.int16)
int32 = np.dtype(np.int32)
int64 = np.dtype(np.int64)
uint8 = np.dtype(np.uint8)
uint16 = np.dtype(np.uint16)
uint32 = np.dtype(np.uint32)
uint64 = np.dtype(np.uint64)
float16 = np.dtype(np.float16)
float32 = np.dtype(np.float32)
float64 = np.dtype(np.float64)
complex64 = np.dtype(np.complex64)
complex128 = np.dtype(np.complex128)

INTEGERS: tuple[DType, ...] = (int8, int16, int32, int64, uint8, uint16, uint32, uint64)
NUMPYS: tuple[DType, ...] = (bool_, *INTEGERS, float16, float32, float64, complex64, complex128)
# C has two names for some integers, such as `long` and `long long`. Their dtypes are equal, and
# differ in their scalar types, which NumPy keeps apart.
_SECOND_NAMES = {
    dtype.type: dtype
    for dtype in map(np.dtype, "ilqILQ")
    if all(dtype.type is not usual.type for usual in INTEGERS)
}
_native.register_dtypes((*NUMPYS, *_SECOND_NAMES.values()))

_CANONICAL = {dtype: dtype for dtype in NUMPYS}
_SINGLE: dict[DType, DType] = {float64: float32, complex128: complex64}
_REAL: dict[DType, DType] = {complex64: float32, complex128: float64}


class UnsupportedDTypeError(TypeError):
    """The data is of a kind that only NumPy's own arrays hold."""


@functools.cache
def load_bfloat16() -> DType:
    """The one dtype that is not NumPy's. Importing `ml_dtypes` takes longer than all else."""
    import ml_dtypes

    dtype: DType = np.dtype(ml_dtypes.bfloat16)
    _native.register_dtypes((*NUMPYS, *_SECOND_NAMES.values(), dtype))
    _CANONICAL[dtype] = dtype
    return dtype


def is_bfloat16(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind == "V" and dtype.name == "bfloat16"


def as_dtype(given: Any) -> DType:
    """The dtype that `given` names, if a device can hold it."""
    dtype = load_bfloat16() if type(given) is str and given == "bfloat16" else np.dtype(given)
    found = _CANONICAL.get(dtype)
    if found is None and is_bfloat16(dtype):
        return load_bfloat16()
    if found is None:
        raise UnsupportedDTypeError(
            f"Unsupported dtype {dtype}: a device holds booleans and numbers of up to double"
            " precision, in the machine's byte order"
        )
    return _SECOND_NAMES.get(dtype.type, found)


def is_supported(dtype: DType) -> bool:
    return dtype in _CANONICAL or is_bfloat16(dtype)


def kind_of(dtype: DType) -> str:
    """NumPy's letter: b, i, u, f or c. NumPy itself calls bfloat16 void."""
    return "f" if dtype.kind == "V" else dtype.kind


def needs_float64(dtype: DType) -> bool:
    return dtype in _SINGLE


def default_float() -> DType:
    return float64 if _native.options.double_by_default else float32


def defaulted(dtype: DType, given: Iterable[OperandType] = ()) -> DType:
    """NumPy's choice, under the default dtype. Double precision that is `given` stays."""
    if _native.options.double_by_default:
        return dtype
    is_given = any(isinstance(it, np.dtype) and needs_float64(it) for it in given)
    return dtype if is_given else _SINGLE.get(dtype, dtype)


def real_dtype(dtype: DType) -> DType:
    return _REAL.get(dtype, dtype)


def complex_dtype(dtype: DType) -> DType:
    return complex128 if needs_float64(dtype) else complex64


def computing_dtype(dtype: DType) -> DType:
    """The dtype in which long sums are kept: the 16-bit floats use float32."""
    return float32 if dtype.itemsize == 2 and dtype.kind in "fV" else dtype


def promote(types: Iterable[OperandType]) -> DType:
    """NumPy 2's promotion. bfloat16 goes where float16 would, and the two give float32."""
    operands = [given() if isinstance(given, type) else given for given in types]
    dtypes = [operand for operand in operands if isinstance(operand, np.dtype)]
    if not any(map(is_bfloat16, dtypes)):
        return as_dtype(np.result_type(*operands))
    stand_in = float32 if float16 in dtypes else float16
    result = np.result_type(*(stand_in if is_bfloat16(it) else it for it in operands))
    return load_bfloat16() if result == float16 else _CANONICAL[result]


def can_cast(source: DType, target: DType, casting: Any = "safe") -> bool:
    """NumPy's casting rules, with bfloat16 beside float16."""
    if not (is_bfloat16(source) or is_bfloat16(target)) or source == target:
        return bool(np.can_cast(source, target, casting))
    if casting in ("no", "equiv") or (casting == "safe" and float16 in (source, target)):
        return False
    pair = [float16 if is_bfloat16(dtype) else dtype for dtype in (source, target)]
    return bool(np.can_cast(pair[0], pair[1], casting))
