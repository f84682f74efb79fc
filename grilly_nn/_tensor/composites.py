"""Less common functions of `torch`, composed of the others."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

from grilly_nn._tensor.arguments import numpy_names
from grilly_nn._tensor.creation import arange, ones
from grilly_nn.autograd._conversion import as_tensor, checked, in_float32, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor

_INTERPOLATIONS = {"lower": ops.floor, "higher": ops.ceil, "nearest": ops.round}


def argwhere(input: Tensor) -> Tensor:
    """As `nonzero`. Waits for the device."""
    return input.nonzero()


def deg2rad(input: Tensor) -> Tensor:
    """Degrees as radians."""
    return inexact(input) * (math.pi / 180)


def rad2deg(input: Tensor) -> Tensor:
    """Radians as degrees."""
    return inexact(input) * (180 / math.pi)


def det(input: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return ops.linalg.det(input)


def inverse(input: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return ops.linalg.inv(input)


def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The norm of the difference."""
    return in_float32(lambda x, y: (x - y).norm(p), input, other)


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0) -> Tensor:
    """The distance of each row of `x1` from each of `x2`, from their differences."""
    if min(x1.ndim, x2.ndim) < 2 or x1.shape[-1] != x2.shape[-1] or p < 0:
        raise RuntimeError(f"cdist: no distances of order {p} between {x1.shape} and {x2.shape}")
    return in_float32(lambda x, y: (x[..., :, None, :] - y[..., None, :, :]).norm(p, -1), x1, x2)


def fliplr(input: Tensor) -> Tensor:
    """A copy with dimension 1 reversed."""
    return input.flip(1)


def flipud(input: Tensor) -> Tensor:
    """A copy with dimension 0 reversed."""
    return input.flip(0)


def rot90(input: Tensor, k: int = 1, dims: Any = (0, 1)) -> Tensor:
    """A copy, turned `k` times from the first of the dimensions toward the second."""
    first, second = dims
    flipped = input.flip(((), (second,), (first, second), (first,))[k % 4])
    return flipped.transpose(first, second) if k % 2 else flipped


@numpy_names
def quantile(
    input: Tensor,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """The quantiles `q`, along a new first dimension if they are a vector. NaN spreads."""
    if not input.is_floating_point() or input.numel() == 0:
        raise RuntimeError("quantile: the input must hold floats, and at least one")
    if interpolation not in ("linear", "midpoint", *_INTERPOLATIONS):
        raise RuntimeError(f"quantile: there is no interpolation {interpolation!r}")
    if type(q) in (int, float) and not 0 <= q <= 1:
        raise RuntimeError(f"quantile: q must be from 0 to 1, not {q}")
    ordered = (input.reshape(-1) if dim is None else input.movedim(dim, 0)).sort(0).values
    wide = "float64" if input.dtype == "float64" else "float32"
    shares = as_tensor(q, wide, input.device)
    if type(q) not in (int, float):
        error = RuntimeError("quantile: q must be from 0 to 1")
        valid = (shares >= 0) & (shares <= 1)
        shares = checked(shares.where(valid, 0), valid, error)
    ranks = shares * (len(ordered) - 1)
    ranks = _INTERPOLATIONS.get(interpolation, as_tensor)(ranks)
    weights = (ranks - ranks.floor()).reshape(ranks.shape + (1,) * (ordered.ndim - 1))
    weights = weights.ceil() / 2 if interpolation == "midpoint" else weights
    below, above = (ops.take(ordered, at.long(), axis=0) for at in (ranks.floor(), ranks.ceil()))
    result = below.lerp(above, weights).to(input.dtype)
    result = result.masked_fill(ordered.isnan().any(0), math.nan)
    if not keepdim:
        return result
    if dim is None:
        return result.reshape(ranks.shape + (1,) * input.ndim)
    return result.unsqueeze(ranks.ndim + dim % input.ndim)


def tril_indices(row: int, col: int, offset: int = 0, *, device: Any = None) -> Tensor:
    """The rows and the columns of a lower triangle, as (2, count). Waits for the device."""
    return ones(row, col, device=device).tril(offset).nonzero().T


def triu_indices(row: int, col: int, offset: int = 0, *, device: Any = None) -> Tensor:
    """The rows and the columns of an upper triangle, as (2, count). Waits for the device."""
    return ones(row, col, device=device).triu(offset).nonzero().T


def fill_diagonal_(tensor: Tensor, fill_value: Any) -> Tensor:
    """Writes a number to the elements whose indices are all the same."""
    if tensor.ndim < 2 or (tensor.ndim > 2 and len(set(tensor.shape)) > 1):
        raise RuntimeError(f"fill_diagonal_: shape {tensor.shape} has no main diagonal")
    tensor[(arange(min(tensor.shape), device=tensor.device),) * tensor.ndim] = fill_value
    return tensor
