"""The special functions that `torch` has outside `special` too."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
import operator

from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.pointwise import binary, unary
from grilly_nn.autograd._conversion import checked, in_float32, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Operation, Tensor

i0: Operation = unary(ops.special.i0)
igamma: Operation = binary(ops.special.gammainc, floating=True)
igammac: Operation = binary(ops.special.gammaincc, floating=True)


def sine_over(x: Tensor) -> Tensor:
    """`sin(x) / x`. Near zero the quotient's slope would cancel, so there it is the series."""
    is_small = x.abs() < 0.1
    square, far = ops.where(is_small, x, 0).square(), ops.where(is_small, 1, x)
    series = 1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72)))
    return ops.where(is_small, series, far.sin() / far)


@with_out
def sinc(input: Tensor) -> Tensor:
    """`sin(pi * input) / (pi * input)`, and one at zero."""
    return in_float32(lambda x: sine_over(x * math.pi), inexact(input))


@with_out
def polygamma(n: int, input: Tensor) -> Tensor:
    """The derivative of order `n` of `digamma`."""
    if operator.index(n) < 0:
        raise RuntimeError(f"polygamma: n must not be negative, but is {n}")
    if n == 0:
        return input.digamma()
    return in_float32(lambda x: ops.special.polygamma(n, x), inexact(input))


@with_out
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the gamma function of `p` dimensions."""
    if operator.index(p) < 1:
        raise RuntimeError(f"mvlgamma: p must be at least 1, not {p}")

    def formula(x: Tensor) -> Tensor:
        halves = ops.arange(p, dtype=x.dtype, device=x.array.device) / 2
        return (x[..., None] - halves).lgamma().sum(-1) + p * (p - 1) / 4 * math.log(math.pi)

    error = RuntimeError(f"mvlgamma: all elements must be greater than {(p - 1) / 2}")
    return checked(in_float32(formula, inexact(input)), ~(input <= (p - 1) / 2), error)
