"""Elementwise functions, with PyTorch's names and promotion. Each returns a new tensor."""

import math
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING, INEXACT
from grilly_nn.autograd._conversion import (
    as_tensor,
    contiguous,
    in_float32,
    inexact,
    promoted,
    read_only,
)
from grilly_nn.autograd._primitive import named, ops, widened
from grilly_nn.autograd._tensor import Operation, Tensor

__all__ = [
    "abs",
    "absolute",
    "acos",
    "acosh",
    "add",
    "addcdiv",
    "addcmul",
    "allclose",
    "angle",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bitwise_and",
    "bitwise_left_shift",
    "bitwise_not",
    "bitwise_or",
    "bitwise_right_shift",
    "bitwise_xor",
    "ceil",
    "clamp",
    "clamp_max",
    "clamp_min",
    "clip",
    "complex",
    "conj",
    "copysign",
    "cos",
    "cosh",
    "digamma",
    "div",
    "divide",
    "eq",
    "equal",
    "erf",
    "erfc",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "floor",
    "floor_divide",
    "fmod",
    "frac",
    "ge",
    "greater",
    "greater_equal",
    "gt",
    "hypot",
    "imag",
    "isclose",
    "isfinite",
    "isinf",
    "isnan",
    "le",
    "lerp",
    "less",
    "less_equal",
    "lgamma",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logical_and",
    "logical_not",
    "logical_or",
    "logical_xor",
    "logit",
    "lt",
    "masked_fill",
    "maximum",
    "minimum",
    "mul",
    "multiply",
    "nan_to_num",
    "ne",
    "neg",
    "negative",
    "nextafter",
    "not_equal",
    "polar",
    "pow",
    "real",
    "reciprocal",
    "relu",
    "remainder",
    "round",
    "rsqrt",
    "sgn",
    "sigmoid",
    "sign",
    "signbit",
    "sin",
    "sinh",
    "sqrt",
    "square",
    "sub",
    "subtract",
    "tan",
    "tanh",
    "true_divide",
    "trunc",
    "where",
    "xlogy",
]  # fmt: skip


def _described(function: Operation, name: str) -> Operation:
    home = "grilly.array" if hasattr(ops, name) else "grilly.array.special"
    return named(function, name, f"`{home}.{name}` of tensors, with PyTorch's promotion.")


def unary(operation: Operation, read: Callable[[Any], Tensor] = inexact) -> Operation:
    def function(input: Any) -> Tensor:
        return operation(read(input))

    return _described(function, operation.__name__)


def binary(operation: Operation, floating: bool = False, arithmetic: bool = False) -> Operation:
    """`floating`: integers are first converted to the default dtype.

    `arithmetic`: a 0-d operand is not rounded to the 16 bits of the other.
    """

    def promoting(input: Any, other: Any) -> Tensor:
        operands = promoted(input, other)
        if floating:
            operands = [inexact(x) if isinstance(x, Tensor) else x for x in operands]
        return operation(*operands)

    def function(input: Any, other: Any) -> Tensor:
        tensor: xp.ndarray | None
        if isinstance(input, Tensor):
            tensor, second = input.array, other
        else:
            tensor, second = other.array if isinstance(other, Tensor) else None, input
        if tensor is not None:
            is_float = tensor.dtype.kind in FLOATING
            if isinstance(second, Tensor):
                if second.array.dtype is tensor.dtype and (is_float or not floating):
                    return operation(input, other)
            elif is_float and type(second) in (float, int):
                return operation(input, other)
        if arithmetic and any(isinstance(x, Tensor) and not x.ndim for x in (input, other)):
            result: Tensor = in_float32(promoting, input, other)
            return result
        return promoting(input, other)

    return _described(function, operation.__name__)


acos, asin, atan = map(unary, (ops.acos, ops.asin, ops.atan))
acosh, asinh, atanh = map(unary, (ops.acosh, ops.asinh, ops.atanh))
cos, sin, tan, cosh, sinh, tanh = map(
    unary, (ops.cos, ops.sin, ops.tan, ops.cosh, ops.sinh, ops.tanh)
)
log, log1p, log2, log10 = map(unary, (ops.log, ops.log1p, ops.log2, ops.log10))
exp, expm1, sqrt, reciprocal = map(unary, (ops.exp, ops.expm1, ops.sqrt, ops.reciprocal))
erf, erfc = unary(ops.special.erf), unary(ops.special.erfc)
erfinv, logit = unary(ops.special.erfinv), unary(ops.special.logit)
lgamma, digamma = unary(ops.special.gammaln), unary(ops.special.psi)
xlogy = binary(ops.special.xlogy, floating=True)
sigmoid, rsqrt = unary(ops.special.expit), unary(ops.special.rsqrt)
abs, neg, square, sign = (
    unary(f, as_tensor) for f in (ops.abs, ops.negative, ops.square, ops.sign)
)
ceil, floor, trunc = (unary(f, as_tensor) for f in (ops.ceil, ops.floor, ops.trunc))
real, imag = unary(ops.real, as_tensor), unary(ops.imag, as_tensor)
isfinite, isinf, isnan = (unary(f, as_tensor) for f in (ops.isfinite, ops.isinf, ops.isnan))
signbit, logical_not = unary(ops.signbit, as_tensor), unary(ops.logical_not, as_tensor)
bitwise_not = unary(ops.bitwise_invert, as_tensor)

plus, minus, mul = (binary(f, arithmetic=True) for f in (ops.add, ops.subtract, ops.multiply))
floor_divide, remainder, _power = (
    binary(f, arithmetic=True) for f in (ops.floor_divide, ops.remainder, ops.pow)
)
maximum, minimum, nextafter = map(binary, (ops.maximum, ops.minimum, ops.nextafter))
eq, ne, lt, le = map(binary, (ops.equal, ops.not_equal, ops.less, ops.less_equal))
gt, ge = binary(ops.greater), binary(ops.greater_equal)
bitwise_and, bitwise_or, bitwise_xor = map(
    binary, (ops.bitwise_and, ops.bitwise_or, ops.bitwise_xor)
)
bitwise_left_shift, bitwise_right_shift = map(
    binary, (ops.bitwise_left_shift, ops.bitwise_right_shift)
)
logical_and, logical_or, logical_xor = map(
    binary, (ops.logical_and, ops.logical_or, ops.logical_xor)
)
true_divide = binary(ops.divide, floating=True, arithmetic=True)
atan2, hypot = (binary(f, floating=True) for f in (ops.atan2, ops.hypot))
copysign, logaddexp = (binary(f, floating=True) for f in (ops.copysign, ops.logaddexp))


def _scaled(operation: Operation, input: Any, other: Any, alpha: Any) -> Any:
    if type(alpha) is int and alpha == 1:
        return operation(input, other)
    return in_float32(lambda x, y: operation(x, y * alpha), input, other)


def add(input: Any, other: Any, *, alpha: Any = 1) -> Any:
    """`input + alpha * other`."""
    return _scaled(plus, input, other, alpha)


def sub(input: Any, other: Any, *, alpha: Any = 1) -> Any:
    """`input - alpha * other`."""
    return _scaled(minus, input, other, alpha)


def pow(input: Any, exponent: Any) -> Any:
    """`input ** exponent`. An integer to a tensor's negative power is truncated toward zero."""
    is_signed = isinstance(exponent, Tensor) and exponent.dtype.kind == "i"
    if not is_signed or as_tensor(input).dtype.kind in INEXACT:
        return _power(input, exponent)
    input, exponent = promoted(input, exponent)
    negative = exponent < 0
    powers = _power(input, where(negative, exponent & 1, exponent))
    return where(negative & ne(input, 1) & ne(input, -1), 0, powers)


def conj(input: Tensor) -> Tensor:
    """The complex conjugates, as a read-only copy. A real tensor comes back as it is."""
    input = as_tensor(input)
    return read_only(ops.conj(input)) if input.is_complex() else input


def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Any:
    """The quotient, rounded down with "floor" or toward zero with "trunc"."""
    if rounding_mode is None:
        return true_divide(input, other)
    if rounding_mode not in ("floor", "trunc"):
        raise ValueError(
            f"div: rounding_mode must be None, 'floor' or 'trunc', not {rounding_mode!r}"
        )
    floored = floor_divide(input, other)
    if rounding_mode == "floor":
        return floored
    if floored.is_floating_point():
        return in_float32(lambda x, y: trunc(true_divide(x, y)), input, other)
    return floored + ((floored < 0) & (remainder(input, other) != 0))


def fmod(input: Any, other: Any) -> Any:
    """The remainder with the sign of `input`."""
    input, other = map(as_tensor, promoted(input, other))
    size = remainder(abs(input), abs(other))
    return where(signbit(input), -size, size)


def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Any:
    """`input + value * tensor1 * tensor2`."""
    return in_float32(lambda x, y, z: add(x, mul(y, z), alpha=value), input, tensor1, tensor2)


def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Any:
    """`input + value * tensor1 / tensor2`."""
    return in_float32(lambda x, y, z: add(x, div(y, z), alpha=value), input, tensor1, tensor2)


def _blend(input: Tensor, end: Tensor, weight: Any) -> Any:
    span = minus(end, input)
    if not isinstance(weight, Tensor):
        return input + span * weight if -0.5 < weight < 0.5 else end - span * (1 - weight)
    return where(abs(weight) < 0.5, input + span * weight, end - span * (1 - weight))


def lerp(input: Tensor, end: Tensor, weight: Any) -> Any:
    """`input + weight * (end - input)`, exact at both ends."""
    return in_float32(_blend, input, end, weight)


def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """`input` limited to the range from `min` to `max`."""
    if min is None and max is None:
        raise RuntimeError("clamp: at least one of min and max must be given")
    input, *bounds = promoted(input, *(bound for bound in (min, max) if bound is not None))
    result: Tensor = ops.clip(
        input, None if min is None else bounds[0], None if max is None else bounds[-1]
    )
    return result


def clamp_min(input: Tensor, min: Any) -> Tensor:
    """`input`, but at least `min`."""
    return clamp(input, min=min)


def clamp_max(input: Tensor, max: Any) -> Tensor:
    """`input`, but at most `max`."""
    return clamp(input, max=max)


def relu(input: Tensor) -> Tensor:
    """`input` where it is positive, else zero."""
    input = as_tensor(input)
    return ops.special.relu(input) if input.is_floating_point() else clamp(input, min=0)


def round(input: Tensor, *, decimals: int = 0) -> Any:
    """To the nearest, with ties to even."""
    input, scale = as_tensor(input), 10.0**decimals
    if not decimals:
        return ops.round(input)
    return in_float32(lambda x: ops.round(x * scale) / scale, input)


def frac(input: Tensor) -> Tensor:
    """The fractional part, with the sign of `input`."""
    return input - trunc(input)


def exp2(input: Tensor) -> Tensor:
    """`2 ** input`."""
    return _power(2.0, input)


def angle(input: Tensor) -> Tensor:
    """The argument of each complex number, in radians."""
    return atan2(imag(input), real(input))


def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + imag * 1j`."""
    return real + imag * 1j


def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these moduli and angles."""
    return complex(abs * cos(angle), abs * sin(angle))


def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    """`input` where the condition holds, else `other`. With neither, the indices where it holds."""
    condition = as_tensor(condition)
    if input is None and other is None:
        return ops.nonzero(condition)
    if condition.dtype.kind != "b":
        raise RuntimeError(f"where: the condition must be boolean, not {condition.dtype}")
    if not isinstance(input, Tensor) and not isinstance(other, Tensor):
        input = as_tensor(input, device=condition.device)
    return ops.where(condition, *promoted(input, other))


def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    """`value`, in the dtype of `input`, where the mask is true."""
    if isinstance(value, Tensor):
        value = as_tensor(value, input.dtype, input.device)
    else:
        value = Tensor(xp.full((), value, dtype=input.dtype, device=input.array.device))
    return contiguous(where(mask, value, input))


def nan_to_num(
    input: Tensor, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """NaN and the infinities replaced; by default with zero and the dtype's extremes."""
    if input.is_complex():
        return complex(*(nan_to_num(part(input), nan, posinf, neginf) for part in (real, imag)))
    if not input.is_floating_point():
        return input.clone()  # type: ignore[no-any-return]
    limits = xp.finfo(input.dtype)
    result = masked_fill(input, isnan(input), nan)
    result = masked_fill(result, input == math.inf, limits.max if posinf is None else posinf)
    return masked_fill(result, input == -math.inf, limits.min if neginf is None else neginf)


def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether `|input - other| <= atol + rtol * |other|`."""
    input, other = (widened(inexact(x).detach()) for x in (input, other))
    near = (abs(input - other) <= atol + rtol * abs(other)) & isfinite(other)
    close = (input == other) | near
    return close | (isnan(input) & isnan(other)) if equal_nan else close


def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether all are close. Waits for the device."""
    return bool(ops.all(isclose(input, other, rtol, atol, equal_nan)))


def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the shapes and all elements are the same. Waits for the device."""
    return input.shape == other.shape and bool(ops.all(eq(input, other)))


clip, divide, multiply, negative, sgn, subtract = clamp, div, mul, neg, sign, sub
arccos, arcsin, arctan, arctan2 = acos, asin, atan, atan2
arccosh, arcsinh, arctanh, absolute = acosh, asinh, atanh, abs
greater, greater_equal, less, less_equal, not_equal = gt, ge, lt, le, ne
