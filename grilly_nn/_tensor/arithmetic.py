"""The rarer elementwise functions of arithmetic."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import grilly.array as xp
from grilly_nn._runtime._dtypes import complex128, float64, int32
from grilly_nn._tensor import pointwise
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.pointwise import binary
from grilly_nn.autograd._conversion import as_tensor, converted, in_float32, inexact
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._tensor import Operation, Tensor


class Decomposed(NamedTuple):
    mantissa: Tensor
    exponent: Tensor


def _preferring_first(name: str, beats: Callable[[Any, Any], Any]) -> Operation:
    """As in PyTorch, a tie gives the whole gradient to the first operand."""

    def first_wins(x: Any, y: Any) -> Any:
        return beats(x, y) | (y != y)

    rules = (
        lambda g, x, y: ops.where(first_wins(x, y), g, 0),
        lambda g, x, y: ops.where(first_wins(x, y), 0, g),
    )
    return binary(primitive(name, getattr(xp, name), *rules))


fmax: Operation = _preferring_first("fmax", operator.ge)
fmin: Operation = _preferring_first("fmin", operator.le)
gcd: Operation = binary(ops.gcd)
lcm: Operation = binary(ops.lcm)
logaddexp2: Operation = binary(ops.logaddexp2, floating=True)


def rsub(input: Any, other: Any, *, alpha: Any = 1) -> Tensor:
    """`other - alpha * input`."""
    return pointwise.sub(other, input, alpha=alpha)


def positive(input: Tensor) -> Tensor:
    """The tensor itself, which must not be boolean."""
    if input.dtype.kind == "b":
        raise RuntimeError("positive: the input must not be boolean")
    return input


@with_out
def float_power(input: Any, exponent: Any) -> Tensor:
    """`input ** exponent` in double precision."""
    operands = input, exponent
    is_complex = any(
        x.is_complex() if isinstance(x, Tensor) else type(x) is complex for x in operands
    )
    dtype = complex128 if is_complex else float64
    return pointwise.pow(*(converted(x, dtype) if isinstance(x, Tensor) else x for x in operands))


@with_out
def ldexp(input: Tensor, other: Tensor) -> Tensor:
    """`input * 2 ** other`."""
    input, other = inexact(input), as_tensor(other)
    if input.is_floating_point() and other.dtype.kind in "biu":
        # Any float overflows or vanishes long before these bounds.
        return ops.ldexp(input, converted(other.long().clamp(-(2**15), 2**15), int32))
    return in_float32(lambda x, y: x * pointwise.exp2(y), input, other)


@with_out
def frexp(input: Tensor) -> Decomposed:
    """The `mantissa`, from a half up to one in size, and the int32 `exponent` of two."""
    if not input.is_floating_point():
        raise RuntimeError(f"frexp: the input must be floating, not {input.dtype}")
    return Decomposed(*ops.frexp(input))


@with_out
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    """Zero below zero, one above, and `values` at zero."""
    return pointwise.where(input == 0, values, converted(input > 0, input.dtype))


@with_out
def isposinf(input: Tensor) -> Tensor:
    """Whether each element is positive infinity."""
    return inexact(input) == math.inf


@with_out
def isneginf(input: Tensor) -> Tensor:
    """Whether each element is negative infinity."""
    return inexact(input) == -math.inf


def isreal(input: Tensor) -> Tensor:
    """Whether each element has no imaginary part."""
    return input.imag == 0 if input.is_complex() else ops.ones_like(input, dtype=bool)


@with_out
def conj_physical(input: Tensor) -> Tensor:
    """The complex conjugates, in new memory. A real tensor comes back as it is."""
    return ops.conj(input) if input.is_complex() else input


def resolve_conj(input: Tensor) -> Tensor:
    """The tensor, or a writable copy of what `conj` gave. No conjugation is ever deferred."""
    return input.clone() if input.is_complex() and not input.array.flags.writeable else input


def resolve_neg(input: Tensor) -> Tensor:
    """The tensor itself: no negation is ever deferred."""
    return input
