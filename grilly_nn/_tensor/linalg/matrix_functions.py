"""Powers, exponentials and logarithmic determinants of square matrices."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.linalg.operands import check_matrices, identity
from grilly_nn.autograd._conversion import in_float32
from grilly_nn.autograd._modes import Switch
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Operation, Tensor

matrix_power: Operation = with_out(ops.linalg.matrix_power)
slogdet: Callable[..., Any] = with_out(ops.linalg.slogdet)


def logdet(input: Tensor) -> Tensor:
    """The logarithm of each determinant, which is NaN for a negative one."""
    sign, logarithm = slogdet(input)
    return logarithm + (
        sign.log() if input.is_complex() else ops.where(sign < 0, math.nan, 0).to(sign)
    )


def _exponential(A: Tensor) -> Tensor:
    """Taylor's series for a matrix that is halved to a norm below one, and then squared back."""
    norms = A.detach().abs().sum(-2, True).amax(-1, True)
    halvings = ops.frexp(norms.where(norms.isfinite(), 0))[1].clamp(min=0)
    scaled, one = A * ops.ldexp(ops.ones_like(norms), -halvings), identity(A, A.shape[-1])
    result = one
    # The first term that is left out is below the rounding error.
    for order in range(18 if xp.finfo(A.dtype).bits == 64 else 11, 0, -1):
        result = one + scaled @ result / order
    for done in range(int(halvings.max())):
        unfinished = done < halvings
        factor = result.where(unfinished, 0)  # so that a finished matrix cannot overflow
        result = (factor @ factor).where(unfinished, result)
    return result


def matrix_exp(A: Tensor) -> Tensor:
    """The exponential of each square matrix. Waits for the device."""
    check_matrices("matrix_exp", A, is_square=True)
    with Switch(autocast_dtype=None):
        return in_float32(_exponential, A) if A.numel() else A.clone()
