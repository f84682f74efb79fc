"""Quantized layers."""

# mypy: warn-return-any=False

from collections.abc import Callable
from typing import Any, Literal

import grilly.array as xp
from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.onnx._operators.helpers import Flag, axis_of, counting, plus
from grilly_nn.onnx._operators.pooling import global_average
from grilly_nn.onnx._operators.quantization import (
    dequantize,
    integer_product,
    quantize,
    quantize_by_range,
)
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import Context, cast


@operator("com.microsoft.MatMulIntegerToFloat", keeps="a_scale b_scale")
def rescaled_product(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    a_zero: Tensor | None = None,
    b_zero: Tensor | None = None,
    bias: Tensor | None = None,
) -> Tensor:
    sums = cast(integer_product(a, b, a_zero, b_zero), xp.float32)
    return plus(cast(sums * (a_scale * b_scale), b_scale.dtype), bias)


@operator("com.microsoft.DynamicQuantizeMatMul", keeps="scale")
def quantizing_product(
    a: Tensor, b: Tensor, scale: Tensor, zero: Tensor | None = None, bias: Tensor | None = None
) -> Tensor:
    quantized, a_scale, a_zero = quantize_by_range(a)
    return rescaled_product(quantized, b, a_scale, scale, a_zero, zero, bias)


def _unpacked(packed: Tensor, bits: int) -> Tensor:
    """The integers that share the bytes of the last axis, lowest first."""
    shifts = counting(8 // bits, packed, 0, xp.uint8) * bits
    return ((packed[..., None] >> shifts) & (2**bits - 1)).flatten(-2)


@operator("com.microsoft.MatMulNBits", ignores="accuracy_level", keeps="scales zeros")
def packed_product(
    a: Tensor,
    b: Tensor,
    scales: Tensor,
    zeros: Tensor | None = None,
    g_idx: None = None,
    bias: Tensor | None = None,
    *,
    K: int,
    N: int,
    bits: Literal[2, 4, 8] = 4,
    block_size: int,
    weight_prepacked: Literal[0] = 0,
) -> Tensor:
    blocks = _unpacked(b, bits).reshape(N, -1, block_size)
    middle: Any = 2 ** (bits - 1)
    if zeros is not None:
        zeros = zeros if zeros.dtype.kind in FLOATING else _unpacked(zeros, bits)
        middle = cast(zeros, a.dtype).reshape(N, -1, 1)[:, : blocks.shape[1]]
    weight = (cast(blocks, a.dtype) - middle) * scales.reshape(N, -1, 1)
    return F.linear(a, weight.reshape(N, -1)[:, :K], bias)


@operator("com.microsoft.GatherBlockQuantized", keeps="scales")
def gather_quantized(
    data: Tensor,
    indices: Tensor,
    scales: Tensor,
    zeros: Tensor | None = None,
    *,
    bits: Literal[2, 4, 8] = 4,
    block_size: int = 128,
    gather_axis: Literal[0] = 0,
    quantize_axis: int = 1,
    is_narrow: bool = False,
    context: Context,
) -> Tensor:
    """Unless the element type is narrow itself, the integers share bytes."""
    axis = axis_of(quantize_axis, data.ndim) - data.ndim
    if axis == -data.ndim:
        raise NotImplementedError("the axis that is gathered cannot be the quantized one")
    data, scales = ops.take(data, indices, axis=0), ops.take(scales, indices, axis=0)
    zeros = None if zeros is None else ops.take(zeros, indices, axis=0)
    if not is_narrow:
        data = _unpacked(data, bits)
        middle = Tensor(xp.asarray(2 ** (bits - 1), dtype=xp.uint8, device=context.device))
        zeros = middle if zeros is None else _unpacked(zeros, bits)
    return dequantize(data, scales, zeros, axis=axis, block_size=block_size, context=context)


@operator("com.microsoft.QGemm", keeps="a_scale b_scale scale")
def quantized_affine(
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    bias: Tensor | None = None,
    scale: Tensor | None = None,
    zero: Tensor | None = None,
    *,
    alpha: float = 1,
    transA: Flag = 0,
    transB: Flag = 0,
) -> Tensor:
    sums = integer_product(a.mT if transA else a, b.mT if transB else b, a_zero, b_zero)
    result = cast(plus(sums, bias), a_scale.dtype) * (a_scale * b_scale * alpha)
    return result if scale is None else quantize(result, scale, zero)


def _enter_between(name: str, function: Callable[..., Tensor], operands: int) -> None:
    """Each operand comes with its scale and zero point, and those of the result follow."""

    @operator(f"com.microsoft.QLinear{name}")
    def run(
        *inputs: Tensor, alpha: float = 0.01, channels_last: Literal[0] = 0, context: Context
    ) -> Tensor:
        data = [dequantize(*inputs[3 * at : 3 * at + 3], context=context) for at in range(operands)]
        scale, zero = (*inputs, None)[3 * operands : 3 * operands + 2]
        result = function(*data, alpha) if name == "LeakyRelu" else function(*data)
        return quantize(result, scale, zero, output_dtype=inputs[0].dtype)  # type: ignore[arg-type]


_enter_between("Add", ops.add, 2)
_enter_between("Mul", ops.multiply, 2)
_enter_between("Sigmoid", ops.special.expit, 1)
_enter_between("LeakyRelu", F.leaky_relu, 1)
_enter_between("GlobalAveragePool", global_average, 1)


@operator("com.microsoft.QLinearConcat")
def quantized_join(
    scale: Tensor, zero: Tensor, *inputs: Tensor, axis: int, context: Context
) -> Tensor:
    parts = [dequantize(*inputs[at : at + 3], context=context) for at in range(0, len(inputs), 3)]
    return quantize(ops.concat(parts, axis=axis), scale, zero)
