"""PyTorch's names for dtypes and constants, and its questions about tensors."""

from __future__ import annotations

import builtins
import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _dtypes
from grilly_nn._runtime._dtypes import DType, common_dtype, described
from grilly_nn._tensor.creation import empty
from grilly_nn._tensor.methods.describing import Describing
from grilly_nn.autograd._conversion import tensor
from grilly_nn.autograd._tensor import Size, Tensor, unwrapped

bool = described(xp.bool)
int8, int16, int32, int64 = map(described, (xp.int8, xp.int16, xp.int32, xp.int64))
uint8, uint16, uint32, uint64 = map(described, (xp.uint8, xp.uint16, xp.uint32, xp.uint64))
float16, bfloat16, float32, float64 = map(
    described, (xp.float16, xp.bfloat16, xp.float32, xp.float64)
)
complex64, complex128 = map(described, (xp.complex64, xp.complex128))
short, int, long = int16, int32, int64
half, float, double = float16, float32, float64
cfloat, cdouble = complex64, complex128
dtype = _dtypes.dtype
e, inf, nan, pi = math.e, math.inf, math.nan, math.pi
finfo, iinfo = xp.finfo, xp.iinfo
numel, is_complex, is_floating_point = (
    Describing.numel,
    Describing.is_complex,
    Describing.is_floating_point,
)


def is_tensor(value: Any) -> builtins.bool:
    """Whether `value` is a `Tensor`."""
    return isinstance(value, Tensor)


def result_type(tensor1: Any, tensor2: Any) -> _dtypes.dtype:
    """The dtype of an arithmetic operation on these tensors or numbers."""
    return described(common_dtype(map(unwrapped, (tensor1, tensor2))))


def from_data_or_extents(dtype: DType, device: Any, data: Any = (), *extents: Any) -> Tensor:
    """A tensor with these data, or an uninitialised one with these extents."""
    if isinstance(data, builtins.int | np.integer | Size):
        return empty(data, *extents, dtype=dtype, device=device)
    if extents:
        raise TypeError("a tensor is made from data or from extents, not from both")
    return tensor(data, dtype, device)


class TensorType:
    """`FloatTensor` and its like: a constructor, and a dtype for `isinstance` and `Tensor.type`."""

    def __init__(self, dtype: DType) -> None:
        self.dtype = dtype

    def __call__(self, *args: Any, device: Any = None) -> Tensor:
        return from_data_or_extents(self.dtype, device, *args)

    def __instancecheck__(self, value: Any) -> builtins.bool:
        return isinstance(value, Tensor) and value.dtype == self.dtype


BoolTensor, ByteTensor, IntTensor, LongTensor = map(TensorType, (bool, uint8, int32, int64))
HalfTensor, FloatTensor, DoubleTensor = map(TensorType, (float16, float32, float64))
CharTensor, ShortTensor, BFloat16Tensor = map(TensorType, (int8, int16, bfloat16))
TYPE_NAMES = {
    bool: "Bool", uint8: "Byte", int8: "Char", int16: "Short", int32: "Int", int64: "Long",
    uint16: "UInt16", uint32: "UInt32", uint64: "UInt64", float16: "Half", bfloat16: "BFloat16",
    float32: "Float", float64: "Double", complex64: "ComplexFloat", complex128: "ComplexDouble",
}  # fmt: skip


def dtype_of_type(given: Any) -> Any:
    """The dtype of a `FloatTensor` and its like, or of a name such as "torch.FloatTensor"."""
    if isinstance(given, str):
        name = given.rpartition(".")[2]
        return next((it for it, own in TYPE_NAMES.items() if name == f"{own}Tensor"), given)
    return given.dtype if isinstance(given, TensorType) else given


def can_cast(from_: Any, to: Any) -> builtins.bool:
    """Whether a result of one dtype may be stored in another: its kind must be no higher."""
    return _dtypes.rank_of(described(from_)) <= _dtypes.rank_of(described(to))
