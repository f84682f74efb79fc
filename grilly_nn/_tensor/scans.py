"""Running extremes and running sums of exponentials."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any

import grilly.array as xp
from grilly_nn._tensor.arguments import dim_of, lifted, numpy_names
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.reductions import Selected, selected
from grilly_nn.autograd._conversion import contiguous, in_float32, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor


def steps_along(x: Tensor, dim: int) -> xp.ndarray:
    """The indices of a dimension, which counts from the start, so that they broadcast with `x`."""
    steps = xp.arange(x.shape[dim], device=x.array.device)
    return xp.reshape(steps, (len(steps), *(1,) * (x.ndim - dim - 1)))


def _running(name: str, extreme: Any, input: Tensor, dim: int) -> Selected:
    dim, x = dim_of(name, dim, input), lifted(input)
    leads = (x.array == extreme.accumulate(x.array, axis=dim)) | xp.isnan(x.array)
    indices = xp.maximum.accumulate(xp.where(leads, steps_along(x, dim), 0), axis=dim)
    return selected(input, contiguous(Tensor(indices)).reshape(input.shape), dim, True)


@with_out
@numpy_names
def cummax(input: Tensor, dim: int) -> Selected:
    """The largest value so far along `dim`, and the last index that has it. NaN spreads."""
    return _running("cummax", xp.maximum, input, dim)


@with_out
@numpy_names
def cummin(input: Tensor, dim: int) -> Selected:
    """The smallest value so far along `dim`, and the last index that has it. NaN spreads."""
    return _running("cummin", xp.minimum, input, dim)


@with_out
@numpy_names
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow."""
    dim = dim_of("logcumsumexp", dim, input)
    sums = in_float32(lambda x: ops.logaddexp.accumulate(x, axis=dim), lifted(inexact(input)))
    return contiguous(sums).reshape(input.shape)
