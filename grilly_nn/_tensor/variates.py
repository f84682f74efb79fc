"""Samples of the rarer distributions. They are drawn on the device."""

from __future__ import annotations

import math
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import float32, float64
from grilly_nn._runtime._generators import generator_for
from grilly_nn._tensor.sampling import normal, rand
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._in_place import overwrite
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor


def _wide(like: Tensor, generator: Any) -> dict[str, Any]:
    dtype = float64 if like.dtype == float64 else float32
    return {"size": like.shape, "dtype": dtype, "device": like.device, "generator": generator}


def open_units(like: Tensor, generator: Any = None) -> Tensor:
    """Uniform samples in at least float32, which are neither zero nor one."""
    units = rand(**_wide(like, generator))
    return units.clamp(min=float(xp.finfo(units.dtype).eps) / 4)


def cauchy_(
    tensor: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Any = None
) -> Tensor:
    """Fills with samples of Cauchy's distribution."""
    if not sigma > 0 or not tensor.is_floating_point():
        raise RuntimeError(
            f"cauchy_: needs floats and a positive sigma, not {tensor.dtype} and {sigma}"
        )
    return overwrite(
        tensor, median + sigma * ((open_units(tensor, generator) - 0.5) * math.pi).tan()
    )


def geometric_(tensor: Tensor, p: float, *, generator: Any = None) -> Tensor:
    """Fills with the number of trials up to the first success, each of which has the chance `p`."""
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_: p must be between 0 and 1, not {p}")
    return overwrite(tensor, (open_units(tensor, generator).log() / math.log1p(-p)).ceil())


def log_normal_(
    tensor: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Any = None
) -> Tensor:
    """Fills with samples whose logarithm is normal."""
    if not std > 0 or not tensor.is_floating_point():
        raise RuntimeError(
            f"log_normal_: needs floats and a positive std, not {tensor.dtype} and {std}"
        )
    return overwrite(tensor, normal(mean, std, **_wide(tensor, generator)).exp())


def poisson(input: Tensor, generator: Any = None) -> Tensor:
    """A count for each of these rates, in their dtype."""
    valid, draw = input >= 0, generator_for(generator, input.array.device).poisson
    counts = Tensor(
        xp.asarray(draw(input.where(valid, 0).array), input.dtype, device=input.array.device)
    )
    return checked(counts, valid, RuntimeError("poisson: the rates must not be negative"))


def binomial(count: Tensor, prob: Tensor, generator: Any = None) -> Tensor:
    """The successes in `count` trials of the chance `prob`, in the dtype of `count`."""
    count, prob = ops.broadcast_arrays(count.detach(), prob.detach())
    valid, device = (count >= 0) & (prob >= 0) & (prob <= 1), count.array.device
    trials, chances = count.where(valid, 0).long().array, prob.where(valid, 0).array
    found = xp.asarray(
        generator_for(generator, device).binomial(trials, chances), count.dtype, device=device
    )
    error = RuntimeError("binomial: count must not be negative, and prob must be from 0 to 1")
    return checked(Tensor(found), valid, error)
