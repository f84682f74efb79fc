"""Histograms. Their ranges stay on the device, so none waits for it."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

from grilly_nn._runtime._dtypes import int32, int64
from grilly_nn._tensor.destinations import with_out
from grilly_nn.autograd._conversion import checked, inexact
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import ops, widened
from grilly_nn.autograd._rules.indexing import added_at
from grilly_nn.autograd._tensor import Tensor


class Histogram(NamedTuple):
    hist: Tensor
    bin_edges: Any


def _limits(name: str, x: Tensor, given: Any, margin: float) -> tuple[Tensor, Tensor]:
    """The given range, or that of the data. One without width is widened by `margin` each way."""
    if given is None and x.numel():
        low, high = x.amin(), x.amax()
        error = RuntimeError(f"{name}: the range of the data is not finite")
        low = checked(low, low.isfinite() & high.isfinite(), error)
    else:
        first, last = (0, 1) if given is None else map(float, given)
        if not -math.inf < first <= last < math.inf:
            raise RuntimeError(f"{name}: the range from {first} to {last} is empty or not finite")
        low, high = x.new_full((), first), x.new_full((), last)
    widening = (low == high) * margin
    return low - widening, high + widening


def _checked_count(name: str, bins: int) -> int:
    if operator.index(bins) < 1:
        raise RuntimeError(f"{name}: there must be at least one bin, not {bins}")
    return bins


def _totals(places: Tensor, inside: Tensor, count: int, weight: Tensor | None) -> Tensor:
    counting = int32 if places.numel() < 2**31 else int64
    amounts = inside.to(counting) if weight is None else weight.where(inside, 0)
    return added_at(amounts.new_zeros(count), amounts, key=Group((places.clamp(0, count - 1),)))


@with_out
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`; if these are equal, over the data's range."""
    x, count = widened(inexact(input.detach().reshape(-1))), _checked_count("histc", bins)
    low, high = _limits("histc", x, None if min == max and x.numel() else (min, max), 1)
    inside = (low <= x) & (x <= high)
    places = ((x - low) * count / (high - low)).where(inside, 0).long()
    return _totals(places, inside, count, None).to(input.dtype)


def _edges(name: str, x: Tensor, bins: Any, given: Any) -> Tensor:
    if isinstance(bins, Tensor):
        if bins.ndim != 1 or len(bins) < 2:
            raise RuntimeError(f"{name}: the edges must be a vector of two or more: {bins.shape}")
        return bins.detach().to(x, copy=True)
    low, high = _limits(name, x, given, 0.5)
    steps = ops.arange(_checked_count(name, bins) + 1, dtype=x.dtype, device=x.array.device)
    return low.lerp(high, steps / bins)


def _binned(
    name: str, points: Tensor, bins: Sequence[Any], limits: Any, weight: Any, density: bool
) -> Histogram:
    *batch, width = points.shape
    if not points.is_floating_point():
        raise RuntimeError(f"{name}: the input must be floating, not {points.dtype}")
    if len(bins) != width or (limits is not None and len(limits) != 2 * width):
        raise RuntimeError(f"{name}: each of {width} coordinates needs its bins, and two limits")
    if weight is not None and weight.shape != tuple(batch):
        raise RuntimeError(f"{name}: weights of shape {weight.shape} for {tuple(batch)} points")
    rows = widened(points.detach().reshape(math.prod(batch), width))
    places, inside, every = (
        rows.new_zeros(len(rows), dtype=int64),
        rows.new_ones((), dtype=bool),
        [],
    )
    for at, x in enumerate(rows.unbind(1)):
        edges = _edges(name, x, bins[at], None if limits is None else limits[2 * at : 2 * at + 2])
        found = ops.searchsorted(edges, x, side="right").clamp(1, len(edges) - 1) - 1
        places = places * (len(edges) - 1) + found
        inside = (edges[0] <= x) & (x <= edges[-1]) & inside
        every.append(edges)
    shape = [len(edges) - 1 for edges in every]
    weight = None if weight is None else widened(weight.detach().reshape(-1))
    hist = _totals(places, inside, math.prod(shape), weight).reshape(shape).to(rows.dtype)
    if density:
        hist = hist / hist.sum()
        for at, edges in enumerate(every):
            hist = hist / edges.diff().reshape(-1, *(1,) * (width - at - 1))
    return Histogram(hist.to(points.dtype), tuple(edges.to(points.dtype) for edges in every))


@with_out
def histogram(
    input: Tensor,
    bins: Any = 100,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Histogram:
    """The `hist` and the `bin_edges` of all elements. `bins` is a count, or the edges."""
    hist, (edges,) = _binned("histogram", input[..., None], [bins], range, weight, density)
    return Histogram(hist, edges)


def histogramdd(
    input: Tensor,
    bins: Any,
    *,
    range: Sequence[float] | None = None,
    weight: Tensor | None = None,
    density: bool = False,
) -> Histogram:
    """`histogram` of points, whose coordinates are along the last dimension."""
    if input.ndim < 2:
        raise RuntimeError(f"histogramdd: expected rows of points, not shape {input.shape}")
    each = [bins] * input.shape[-1] if isinstance(bins, int) else bins
    return _binned("histogramdd", input, each, range, weight, density)
