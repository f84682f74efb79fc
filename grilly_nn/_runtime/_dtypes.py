"""PyTorch's names for the dtypes, its default dtype and its promotion."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

import grilly.array as xp
from grilly.array import fused

DType: TypeAlias = np.dtype[Any]

# NumPy's letters for the kinds of dtype. It calls bfloat16 void.
FLOATING = "fV"
INEXACT = "fVc"
_RANKS = {"b": 0, "i": 1, "u": 1, "f": 2, "V": 2, "c": 3}


def as_dtype(given: Any) -> DType:
    """The dtype object that `given` names."""
    return xp.result_type(given)


bool_ = as_dtype(xp.bool)
int64 = as_dtype(xp.int64)
float16 = as_dtype(xp.float16)
bfloat16 = as_dtype(xp.bfloat16)
float32 = as_dtype(xp.float32)
float64 = as_dtype(xp.float64)
complex64 = as_dtype(xp.complex64)
complex128 = as_dtype(xp.complex128)
HALVES = (float16, bfloat16)

_default = float32


def get_default_dtype() -> DType:
    """The dtype of tensors made from Python floats: float32, until `set_default_dtype`."""
    return _default


fused.declare_setting("the default dtype", get_default_dtype)


def set_default_dtype(dtype: Any) -> None:
    """Chooses the dtype of new floating tensors and parameters."""
    global _default
    dtype = as_dtype(dtype)
    if dtype.kind not in FLOATING:
        raise TypeError(f"set_default_dtype: {dtype} is not a real floating dtype")
    _default = dtype


def complex_of(dtype: DType) -> DType:
    return complex128 if dtype == float64 else complex64


def scalar_dtype(value: complex) -> DType:
    """The dtype of a tensor made from this Python scalar."""
    if isinstance(value, int):
        return bool_ if isinstance(value, bool) else int64
    return _default if isinstance(value, float) else complex_of(_default)


def rank_of(dtype: DType) -> int:
    """Booleans, integers, floats and complex numbers, in that order."""
    return _RANKS[dtype.kind]


def promote_types(type1: Any, type2: Any) -> DType:
    """The dtype of an operation on two tensors. An integer never widens a float."""
    low, high = sorted((as_dtype(type1), as_dtype(type2)), key=rank_of)
    return high if rank_of(low) < 2 <= rank_of(high) else xp.result_type(low, high)


def common_dtype(operands: Iterable[Any]) -> DType:
    """For arrays and Python scalars. Scalars and 0-d arrays count only for their kind."""
    tiers: dict[int, DType] = {}
    for operand in operands:
        if type(operand) is xp.ndarray:
            tier, dtype = int(operand.ndim == 0), operand.dtype
        else:
            tier, dtype = 2, scalar_dtype(operand)
        known = tiers.setdefault(tier, dtype)
        if known is not dtype:
            tiers[tier] = promote_types(known, dtype)
    result, *weaker = (tiers[tier] for tier in sorted(tiers))
    for dtype in weaker:
        if rank_of(dtype) > rank_of(result):
            result = complex_of(result) if result.kind in FLOATING else dtype
    return result
