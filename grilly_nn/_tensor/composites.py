"""Less common functions of `torch`, composed of the others."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

from grilly_nn._tensor.arguments import dim_of, numpy_names
from grilly_nn._tensor.creation import arange
from grilly_nn._tensor.destinations import factory, with_out
from grilly_nn._tensor.statistics import quantiles
from grilly_nn.autograd._conversion import as_tensor, in_float32, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor


def argwhere(input: Tensor) -> Tensor:
    """As `nonzero`. Waits for the device."""
    return input.nonzero()


@with_out
def deg2rad(input: Tensor) -> Tensor:
    """Degrees as radians."""
    return inexact(input) * (math.pi / 180)


@with_out
def rad2deg(input: Tensor) -> Tensor:
    """Radians as degrees."""
    return inexact(input) * (180 / math.pi)


@with_out
def det(input: Tensor) -> Tensor:
    """The determinant of each matrix."""
    return ops.linalg.det(input)


@with_out
def inverse(input: Tensor) -> Tensor:
    """The inverse of each matrix."""
    return ops.linalg.inv(input)


def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The norm of the difference."""
    return in_float32(lambda x, y: (x - y).norm(p), input, other)


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str | None = None) -> Tensor:
    """The distance of each row of `x1` from each of `x2`, from their differences in any mode."""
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
    if dim_of("rot90", first, input) == dim_of("rot90", second, input):
        raise RuntimeError(f"rot90: needs two different dimensions, not {tuple(dims)}")
    flipped = input.flip(((), (second,), (first, second), (first,))[k % 4])
    return flipped.transpose(first, second) if k % 2 else flipped


@with_out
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
    return quantiles("quantile", input, q, dim, keepdim, interpolation)


def _triangle(name: str, row: int, col: int, offset: int, device: Any) -> Tensor:
    """The size is known here, so nothing waits."""
    if min(row, col) < 0:
        raise RuntimeError(f"{name}: a matrix cannot have shape {(row, col)}")
    is_lower = name == "tril_indices"
    cuts = (min(max(own + offset + is_lower, 0), col) for own in range(row))
    count, rows = sum(cuts), arange(row, device=device)
    count, edges = (
        count if is_lower else row * col - count,
        (rows + offset + is_lower).clamp(0, col),
    )
    ends, places = (edges if is_lower else col - edges).cumsum(0), arange(count, device=device)
    found = ops.searchsorted(ends, places, side="right")
    return ops.stack([found, places - ends[found] + (edges[found] if is_lower else col)])


@factory
def tril_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = None, device: Any = None
) -> Tensor:
    """The rows and the columns of a lower triangle, as (2, count)."""
    return as_tensor(_triangle("tril_indices", row, col, offset, device), dtype)


@factory
def triu_indices(
    row: int, col: int, offset: int = 0, *, dtype: Any = None, device: Any = None
) -> Tensor:
    """The rows and the columns of an upper triangle, as (2, count)."""
    return as_tensor(_triangle("triu_indices", row, col, offset, device), dtype)


def fill_diagonal_(tensor: Tensor, fill_value: Any) -> Tensor:
    """Writes a number to the elements whose indices are all the same."""
    if tensor.ndim < 2 or (tensor.ndim > 2 and len(set(tensor.shape)) > 1):
        raise RuntimeError(f"fill_diagonal_: shape {tensor.shape} has no main diagonal")
    tensor[(arange(min(tensor.shape), device=tensor.device),) * tensor.ndim] = fill_value
    return tensor
