"""ONNX's element types, and the types of a graph's inputs and outputs."""

from typing import Any

import onnx

from grilly_nn._runtime._dtypes import DType, as_dtype
from grilly_nn.onnx._ports import Port

_NUMBERS = dict(onnx.TensorProto.DataType.items())
_PLAIN = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 complex64
    complex128"""
_NAMES = {name.upper(): name for name in _PLAIN.split()} | {"FLOAT": "float32", "DOUBLE": "float64"}
# Quantized weights may have these. Each element then takes a byte.
_NARROW = {"INT4": "int8", "UINT4": "uint8", "INT2": "int8", "UINT2": "uint8"}

DTYPES: dict[int, DType] = {
    _NUMBERS[name]: as_dtype(ours) for name, ours in (_NAMES | _NARROW).items() if name in _NUMBERS
}
NARROW_BITS = {_NUMBERS[name]: int(name[-1]) for name in _NARROW if name in _NUMBERS}


class Unsupported(Exception):
    """Names one thing that a model needs in vain."""


def unsupported_type(number: int) -> Unsupported:
    name = next((name.lower() for name, it in _NUMBERS.items() if it == number), number)
    return Unsupported(f"the element type {name}")


def dtype_of(number: int) -> DType:
    if number not in DTYPES or number in NARROW_BITS:
        raise unsupported_type(number)
    return DTYPES[number]


def port_of(value: Any) -> Port:
    kind = value.type
    if is_optional := kind.HasField("optional_type"):
        kind = kind.optional_type.elem_type
    if is_sequence := kind.HasField("sequence_type"):
        kind = kind.sequence_type.elem_type
    if (field := kind.WhichOneof("value")) not in (None, "tensor_type"):
        nested = "nested " * (is_optional or is_sequence)
        raise Unsupported(f"a {nested}{field.removesuffix('_type').replace('_', ' ')} as a value")
    tensor = kind.tensor_type
    shape = tuple(
        it.dim_value if it.dim_value > 0 else str(it.dim_param or "?") for it in tensor.shape.dim
    )
    dtype = dtype_of(tensor.elem_type) if tensor.elem_type else None
    # Exports give a sequence the shape of its first item, whatever the others have.
    has_shape = tensor.HasField("shape") and not is_sequence
    return Port(value.name, dtype, shape if has_shape else None, is_sequence, is_optional)
