"""Numerical derivatives and integrals of samples."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from grilly_nn._tensor.arguments import dim_of, dims_of
from grilly_nn.autograd._conversion import in_float32, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Operation, Tensor


def _slopes(y: Tensor, spacing: Any, edge_order: int) -> Tensor:
    """Along the last dimension, from the parabola through each three neighbours."""
    if isinstance(spacing, Tensor) and spacing.ndim:
        if spacing.shape != y.shape[-1:]:
            raise RuntimeError(f"gradient: {spacing.shape} coordinates for {y.shape[-1]} samples")
        gaps = spacing.diff()
    else:
        gaps = y.real.new_ones(y.shape[-1] - 1) * spacing
    chords = y.diff() / gaps
    bends = chords.diff() / (gaps[:-1] + gaps[1:])
    first, last = chords[..., :1], chords[..., -1:]
    if edge_order == 2:
        first, last = first - bends[..., :1] * gaps[0], last + bends[..., -1:] * gaps[-1]
    inner = (chords[..., :-1] * gaps[1:] + chords[..., 1:] * gaps[:-1]) / (gaps[:-1] + gaps[1:])
    return ops.concat([first, inner, last], axis=-1)


def gradient(
    input: Tensor, *, spacing: Any = None, dim: Any = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    """The central differences along each of `dim`, whose `spacing` is a step or the coordinates."""
    dims = dims_of("gradient", dim, input) or range(input.ndim)
    steps = (
        spacing
        if isinstance(spacing, Sequence)
        else [1 if spacing is None else spacing] * len(dims)
    )
    if edge_order not in (1, 2):
        raise RuntimeError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    if len(steps) != len(dims) or len(set(dims)) < len(dims):
        raise RuntimeError(f"gradient: {len(steps)} spacings for the dimensions {tuple(dims)}")
    if any(input.shape[own] <= edge_order for own in dims):
        raise RuntimeError(f"gradient: shape {input.shape} is too small for order {edge_order}")
    slopes = functools.partial(_slopes, edge_order=edge_order)
    return tuple(
        in_float32(slopes, inexact(input).movedim(own, -1), step).movedim(-1, own).contiguous()
        for own, step in zip(dims, steps, strict=True)
    )


def _areas(name: str, y: Tensor, x: Tensor | None, dx: Any, dim: int) -> tuple[Tensor, int]:
    """Of each trapezoid, and their dimension, counted from the end."""
    if y.ndim == 0 or y.dtype.kind == "b":
        raise RuntimeError(f"{name}: cannot integrate {y.dtype} of shape {y.shape}")
    if x is not None and dx is not None:
        raise TypeError(f"{name}: give x or dx, not both")
    dim, y = dim_of(name, dim, y) - y.ndim, inexact(y)
    if x is not None:
        if x.ndim == 1 and len(x) != y.shape[dim]:
            raise RuntimeError(f"{name}: {len(x)} coordinates for {y.shape[dim]} samples")
        x = x[(..., *(None,) * (-dim - 1))] if x.ndim == 1 else x[(None,) * (y.ndim - x.ndim)]
        dx = x.diff(dim=dim)
    count = max(y.shape[dim] - 1, 0)
    sums = y.narrow(dim, 0, count) + y.narrow(dim, y.shape[dim] - count, count)
    return sums * (1 if dx is None else dx) / 2, dim


def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: Any = None, dim: int = -1) -> Tensor:
    """The integral along `dim` of samples at `x`, or `dx` apart."""
    areas, dim = _areas("trapezoid", y, x, dx, dim)
    return areas.sum(dim)


def cumulative_trapezoid(
    y: Tensor, x: Tensor | None = None, *, dx: Any = None, dim: int = -1
) -> Tensor:
    """`trapezoid` up to each sample but the first."""
    areas, dim = _areas("cumulative_trapezoid", y, x, dx, dim)
    return areas.cumsum(dim)


trapz: Operation = trapezoid
