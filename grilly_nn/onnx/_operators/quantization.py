"""Quantized operators. Integers of two and four bits are held in eight."""

# mypy: warn-return-any=False

import functools
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import DType, as_dtype, float32
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import autocast, namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.convolution import convolve
from grilly_nn.onnx._operators.helpers import axis_of, counting
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._operators.windows import AutoPad
from grilly_nn.onnx._values import Context, cast

_UINT8 = as_dtype(xp.uint8)
# float32 holds every integer up to this.
_EXACT = 2**24


def _spread(values: Tensor, x: Tensor, axis: int, block_size: int = 0) -> Tensor:
    """Scales or zero points for all of `x`, for each index of an axis, or for each block of one."""
    if values.array.size == 1:
        return values.reshape(())
    axis = axis_of(axis, x.ndim)
    if not block_size:
        return values.reshape(-1, *(1,) * (x.ndim - 1 - axis))
    return ops.take(values, counting(x.shape[axis], x) // block_size, axis=axis)


def _rounded(scaled: Tensor, zero: Tensor | None, dtype: DType, bits: int = 0) -> Tensor:
    if dtype.kind not in "iu":
        raise TypeError(f"quantized values must be integers, not {dtype}")
    bits = bits or 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    rounded = ops.round(widened(scaled.detach()))
    rounded = rounded if zero is None else rounded + cast(zero, rounded.dtype)
    return cast(ops.clip(rounded, least, least + 2**bits - 1), dtype)


def _centred(x: Tensor, zero: Tensor | None) -> Tensor:
    return cast(x, float32) if zero is None else cast(x, float32) - cast(zero, float32)


@operator("QuantizeLinear", "com.microsoft.QuantizeLinear", ignores="saturate", keeps="scale")
def quantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: DType | None = None,
    precision: DType | None = None,
    bits: int = 0,
) -> Tensor:
    precision = scale.dtype if precision is None else precision
    scaled = cast(x, precision) / cast(_spread(scale, x, axis, block_size), precision)
    if zero is None:
        return _rounded(scaled, None, _UINT8 if output_dtype is None else output_dtype, bits)
    return _rounded(scaled, _spread(zero, x, axis, block_size), zero.dtype, bits)


@operator("DequantizeLinear", "com.microsoft.DequantizeLinear", keeps="scale")
def dequantize(
    x: Tensor,
    scale: Tensor,
    zero: Tensor | None = None,
    *,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: DType | None = None,
    context: Context,
) -> Tensor:
    centred = _centred(x, None if zero is None else _spread(zero, x, axis, block_size))
    result = centred * widened(_spread(scale, x, axis, block_size))
    return cast(result, scale.dtype if output_dtype is None else context.dtype(output_dtype))


@operator("DynamicQuantizeLinear", outputs=3)
def quantize_by_range(x: Tensor) -> list[Tensor]:
    data = widened(x.detach())
    least, most = ops.minimum(ops.min(data), 0), ops.maximum(ops.max(data), 0)
    scale = ops.where(most == least, 1, (most - least) / 255)
    zero = _rounded(-least / scale, None, _UINT8)
    return [_rounded(data / scale, zero, _UINT8), cast(scale, x.dtype), zero]


def _exactly(multiply: Callable[[Tensor], Tensor], x: Tensor, terms: int) -> Tensor:
    """The int32 result of a product of 8-bit differences, from the kernels for floats.

    Where a sum of that many terms could be rounded, `x` is multiplied a digit at a time.
    """
    base, weight, parts = max(_EXACT // (255 * max(terms, 1)) + 1, 2), 1, []
    with autocast(enabled=False):
        while weight * base <= 255:
            digit = ops.fmod(x, base)
            parts.append(cast(multiply(digit), xp.int32) * weight)
            x, weight = (x - digit) / base, weight * base
        parts.append(cast(multiply(x), xp.int32) * weight)
    return functools.reduce(ops.add, parts)


def _by_rows(values: Any) -> Any:
    return values if values is None or values.ndim != 1 or len(values) == 1 else values[:, None]


@operator("MatMulInteger")
def integer_product(
    a: Tensor, b: Tensor, a_zero: Tensor | None = None, b_zero: Tensor | None = None
) -> Tensor:
    right = _centred(b, b_zero)
    return _exactly(lambda left: left @ right, _centred(a, _by_rows(a_zero)), a.shape[-1])


@operator("QLinearMatMul", keeps="a_scale b_scale scale")
def quantized_product(
    a: Tensor,
    a_scale: Tensor,
    a_zero: Tensor,
    b: Tensor,
    b_scale: Tensor,
    b_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
) -> Tensor:
    factor = widened(_by_rows(a_scale)) * widened(b_scale) / widened(scale)
    return _rounded(cast(integer_product(a, b, a_zero, b_zero), float32) * factor, zero, zero.dtype)


@operator("ConvInteger", ignores="kernel_shape")
def integer_convolution(
    x: Tensor,
    weight: Tensor,
    x_zero: Tensor | None = None,
    weight_zero: Tensor | None = None,
    *,
    auto_pad: AutoPad,
    dilations: list[int] | None = None,
    group: int,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    filters = _centred(weight, None if weight_zero is None else _spread(weight_zero, weight, 0))
    options: Any = {"auto_pad": auto_pad, "dilations": dilations, "pads": pads, "strides": strides}
    terms = weight.array.size // len(weight)
    return _exactly(
        lambda x: convolve(x, filters, group=group, **options), _centred(x, x_zero), terms
    )


@operator("QLinearConv", ignores="kernel_shape", keeps="x_scale weight_scale scale")
def quantized_convolution(
    x: Tensor,
    x_scale: Tensor,
    x_zero: Tensor,
    weight: Tensor,
    weight_scale: Tensor,
    weight_zero: Tensor,
    scale: Tensor,
    zero: Tensor,
    bias: Tensor | None = None,
    *,
    auto_pad: AutoPad,
    dilations: list[int] | None = None,
    group: int,
    pads: list[int] | None = None,
    strides: list[int] | None = None,
) -> Tensor:
    options: Any = {"auto_pad": auto_pad, "dilations": dilations, "pads": pads, "strides": strides}
    sums = integer_convolution(x, weight, x_zero, weight_zero, group=group, **options)
    sums = sums if bias is None else sums + _spread(bias, sums, 1)
    factor = widened(x_scale) * widened(_spread(weight_scale, sums, 1)) / widened(scale)
    return _rounded(cast(sums, float32) * factor, zero, zero.dtype)
