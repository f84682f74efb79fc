"""Elementwise functions, with PyTorch's names and promotion. Each returns a new tensor."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any, cast, overload

import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING, INEXACT
from grilly_nn._tensor.destinations import Function, bare, with_out
from grilly_nn.autograd._conversion import (
    as_tensor,
    contiguous,
    in_float32,
    inexact,
    promoted,
    read_only,
)
from grilly_nn.autograd._primitive import named, ops, widened
from grilly_nn.autograd._rules.manipulation import as_pairs
from grilly_nn.autograd._tensor import Operation, Tensor


def _described(function: Operation, name: str) -> Operation:
    home = "grilly.array" if hasattr(ops, name) else "grilly.array.special"
    return with_out(named(function, name, f"`{home}.{name}` of tensors, with PyTorch's promotion."))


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
            return in_float32(promoting, input, other)
        return promoting(input, other)

    return _described(function, operation.__name__)


acos: Operation = unary(ops.acos)
asin: Operation = unary(ops.asin)
atan: Operation = unary(ops.atan)
acosh: Operation = unary(ops.acosh)
asinh: Operation = unary(ops.asinh)
atanh: Operation = unary(ops.atanh)
cos: Operation = unary(ops.cos)
sin: Operation = unary(ops.sin)
tan: Operation = unary(ops.tan)
cosh: Operation = unary(ops.cosh)
sinh: Operation = unary(ops.sinh)
tanh: Operation = unary(ops.tanh)
log: Operation = unary(ops.log)
log1p: Operation = unary(ops.log1p)
log2: Operation = unary(ops.log2)
log10: Operation = unary(ops.log10)
exp: Operation = unary(ops.exp)
expm1: Operation = unary(ops.expm1)
sqrt: Operation = unary(ops.sqrt)
reciprocal: Operation = unary(ops.reciprocal)
erf: Operation = unary(ops.special.erf)
erfc: Operation = unary(ops.special.erfc)
erfinv: Operation = unary(ops.special.erfinv)
lgamma: Operation = unary(ops.special.gammaln)
digamma: Operation = unary(ops.special.psi)
xlogy: Operation = binary(ops.special.xlogy, floating=True)
sigmoid: Operation = unary(ops.special.expit)
rsqrt: Operation = unary(ops.special.rsqrt)
abs: Operation = unary(ops.abs, as_tensor)
neg: Operation = unary(ops.negative, as_tensor)
ceil: Operation = unary(ops.ceil, as_tensor)
floor: Operation = unary(ops.floor, as_tensor)
trunc: Operation = unary(ops.trunc, as_tensor)
real: Operation = unary(ops.real, as_tensor)
imag: Operation = unary(ops.imag, as_tensor)
isfinite: Operation = unary(ops.isfinite, as_tensor)
isinf: Operation = unary(ops.isinf, as_tensor)
isnan: Operation = unary(ops.isnan, as_tensor)
signbit: Operation = unary(ops.signbit, as_tensor)
logical_not: Operation = unary(ops.logical_not, as_tensor)
bitwise_not: Operation = unary(ops.bitwise_invert, as_tensor)

plus: Operation = bare(binary(ops.add, arithmetic=True))
minus: Operation = bare(binary(ops.subtract, arithmetic=True))
mul: Operation = binary(ops.multiply, arithmetic=True)
floor_divide: Operation = binary(ops.floor_divide, arithmetic=True)
remainder: Operation = binary(ops.remainder, arithmetic=True)
_power: Operation = bare(binary(ops.pow, arithmetic=True))
maximum: Operation = binary(ops.maximum)
minimum: Operation = binary(ops.minimum)
nextafter: Operation = binary(ops.nextafter)
eq: Operation = binary(ops.equal)
ne: Operation = binary(ops.not_equal)
lt: Operation = binary(ops.less)
le: Operation = binary(ops.less_equal)
gt: Operation = binary(ops.greater)
ge: Operation = binary(ops.greater_equal)
bitwise_and: Operation = binary(ops.bitwise_and)
bitwise_or: Operation = binary(ops.bitwise_or)
bitwise_xor: Operation = binary(ops.bitwise_xor)
bitwise_left_shift: Operation = binary(ops.bitwise_left_shift)
bitwise_right_shift: Operation = binary(ops.bitwise_right_shift)
logical_and: Operation = binary(ops.logical_and)
logical_or: Operation = binary(ops.logical_or)
logical_xor: Operation = binary(ops.logical_xor)
true_divide: Operation = binary(ops.divide, floating=True, arithmetic=True)
atan2: Operation = binary(ops.atan2, floating=True)
hypot: Operation = binary(ops.hypot, floating=True)
copysign: Operation = binary(ops.copysign, floating=True)
logaddexp: Operation = binary(ops.logaddexp, floating=True)


def _scaled(operation: Operation, input: Any, other: Any, alpha: Any) -> Tensor:
    if type(alpha) is int and alpha == 1:
        return operation(input, other)
    return in_float32(lambda x, y: operation(x, y * alpha), input, other)


def _with_factor_first(function: Function) -> Function:
    """Also takes its one keyword before the other tensors, as in `p.add_(-rate, gradient)`.

    PyTorch deprecates that order, but the optimizers of many programs use it.
    """
    tensors = function.__code__.co_argcount
    name = function.__code__.co_varnames[tensors]

    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        if len(args) == tensors + 1:
            return function(args[0], *args[2:], **{name: args[1]}, **options)
        return function(*args, **options)

    return cast(Function, call)


@with_out
@_with_factor_first
def add(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`input + alpha * other`."""
    return _scaled(plus, input, other, alpha)


@with_out
@_with_factor_first
def sub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`input - alpha * other`."""
    return _scaled(minus, input, other, alpha)


def _as_tensors(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Promoted. A number takes the dtype and the device of the other."""
    x, y = promoted(x, y)
    like = x if isinstance(x, Tensor) else y
    x, y = (it if isinstance(it, Tensor) else like.new_tensor(it) for it in (x, y))
    return x, y


@with_out
def pow(input: Any, exponent: Any) -> Tensor:
    """`input ** exponent`. An integer to a tensor's negative power is truncated toward zero."""
    is_signed = isinstance(exponent, Tensor) and exponent.dtype.kind == "i"
    if not is_signed or as_tensor(input).dtype.kind in INEXACT:
        return _power(input, exponent)
    input, exponent = _as_tensors(input, exponent)
    negative = exponent < 0
    powers = _power(input, where(negative, exponent & 1, exponent))
    return where(negative & ne(input, 1) & ne(input, -1), 0, powers)


def conj(input: Tensor) -> Tensor:
    """The complex conjugates, as a read-only copy. A real tensor comes back as it is."""
    input = as_tensor(input)
    return read_only(ops.conj(input)) if input.is_complex() else input


@with_out
def div(input: Any, other: Any, *, rounding_mode: str | None = None) -> Tensor:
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


@with_out
def fmod(input: Any, other: Any) -> Tensor:
    """The remainder with the sign of `input`."""
    input, other = _as_tensors(input, other)
    size = remainder(abs(input), abs(other))
    return where(signbit(input), -size, size)


@with_out
@_with_factor_first
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    return in_float32(lambda x, y, z: add(x, mul(y, z), alpha=value), input, tensor1, tensor2)


@with_out
@_with_factor_first
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: Any = 1) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    return in_float32(lambda x, y, z: add(x, div(y, z), alpha=value), input, tensor1, tensor2)


def _blend(input: Tensor, end: Tensor, weight: Any) -> Tensor:
    span = minus(end, input)
    if not isinstance(weight, Tensor):
        return input + span * weight if builtins.abs(weight) < 0.5 else end - span * (1 - weight)
    return where(abs(weight) < 0.5, input + span * weight, end - span * (1 - weight))


@with_out
def lerp(input: Tensor, end: Tensor, weight: Any) -> Tensor:
    """`input + weight * (end - input)`, exact at both ends."""
    return in_float32(_blend, input, end, weight)


@with_out
def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    """`input` limited to the range from `min` to `max`."""
    if min is None and max is None:
        raise RuntimeError("clamp: at least one of min and max must be given")
    input, *bounds = promoted(input, *(bound for bound in (min, max) if bound is not None))
    result: Tensor = ops.clip(
        input, None if min is None else bounds[0], None if max is None else bounds[-1]
    )
    return result


@with_out
def clamp_min(input: Tensor, min: Any) -> Tensor:
    """`input`, but at least `min`."""
    return clamp(input, min=min)


@with_out
def clamp_max(input: Tensor, max: Any) -> Tensor:
    """`input`, but at most `max`."""
    return clamp(input, max=max)


def relu(input: Tensor) -> Tensor:
    """`input` where it is positive, else zero."""
    x = input if isinstance(input, Tensor) else as_tensor(input)
    return ops.special.relu(x) if x.array.dtype.kind in FLOATING else clamp(x, min=0)


@with_out
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """To the nearest, with ties to even."""
    input, scale = as_tensor(input), 10.0**decimals
    if not decimals:
        return ops.round(input)
    return in_float32(lambda x: ops.round(x * scale) / scale, input)


@with_out
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """`log(input / (1 - input))`, after limiting `input` to the range from `eps` to `1 - eps`."""
    x = inexact(input)
    return ops.special.logit(x if eps is None or eps < 0 else clamp(x, eps, 1 - eps))


@with_out
def square(input: Tensor) -> Tensor:
    """`input * input`. Booleans give int64."""
    x = as_tensor(input)
    return x.long() if x.array.dtype.kind == "b" else ops.square(x)


@with_out
def sign(input: Tensor) -> Tensor:
    """-1, 0 or 1; for a complex number, the one of modulus one in its direction."""
    x = as_tensor(input)
    return x.clone() if x.array.dtype.kind == "b" else ops.sign(x)


@with_out
def frac(input: Tensor) -> Tensor:
    """The fractional part, with the sign of `input`."""
    return input - trunc(input)


@with_out
def exp2(input: Tensor) -> Tensor:
    """`2 ** input`."""
    return _power(2.0, input)


@with_out
def angle(input: Tensor) -> Tensor:
    """The argument of each complex number, in radians."""
    if not input.is_complex():
        return inexact(input).sign().clamp(max=0).abs() * math.pi
    return atan2(imag(input), real(input))


@with_out
def complex(real: Tensor, imag: Tensor) -> Tensor:
    """`real + imag * 1j`."""
    real, imag = as_tensor(real), as_tensor(imag)
    if not real.is_floating_point() or real.dtype != imag.dtype:
        raise RuntimeError(f"complex: needs floats of one dtype, not {real.dtype} and {imag.dtype}")
    # Multiplying an infinite part by 1j would make NaN of the other.
    return as_pairs(ops.stack(ops.broadcast_arrays(widened(real), widened(imag)), axis=-1)).clone()


@with_out
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    """The complex numbers with these moduli and angles."""
    return complex(abs * cos(angle), abs * sin(angle))


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, input: Any, other: Any) -> Tensor: ...
@with_out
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


@with_out
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    """NaN and the infinities replaced; by default with zero and the dtype's extremes."""
    if input.is_complex():
        return complex(*(nan_to_num(part(input), nan, posinf, neginf) for part in (real, imag)))
    if not input.is_floating_point():
        return input.clone()
    limits = xp.finfo(input.dtype)
    result = masked_fill(input, isnan(input), nan or 0.0)
    result = masked_fill(result, input == math.inf, limits.max if posinf is None else posinf)
    return masked_fill(result, input == -math.inf, limits.min if neginf is None else neginf)


def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    """Whether `|input - other| <= atol + rtol * |other|`."""
    if min(rtol, atol) < 0:
        raise RuntimeError(
            f"isclose: the tolerances must not be negative, but are {rtol} and {atol}"
        )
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


clip: Operation = clamp
divide: Operation = div
fix: Operation = trunc
multiply: Operation = mul
negative: Operation = neg
sgn: Operation = sign
subtract: Operation = sub
arccos: Operation = acos
arcsin: Operation = asin
arctan: Operation = atan
arctan2: Operation = atan2
arccosh: Operation = acosh
arcsinh: Operation = asinh
arctanh: Operation = atanh
absolute: Operation = abs
greater: Operation = gt
greater_equal: Operation = ge
less: Operation = lt
less_equal: Operation = le
not_equal: Operation = ne
