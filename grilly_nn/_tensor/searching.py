"""Finding runs, ones and sorted places."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any

import grilly.array as xp
from grilly_nn._tensor.arguments import dim_of
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._tensor import Tensor


def places_in_rows(rows: Tensor, values: Tensor, right: bool) -> Tensor:
    """`searchsorted` of each row of values in its own sorted row, by bisection."""
    if rows.shape[:-1] != values.shape[:-1]:
        raise RuntimeError(f"searchsorted: rows of shape {rows.shape} for values {values.shape}")
    count, passed = rows.shape[-1], ops.zeros_like(values, dtype=xp.int64)
    for bit in reversed(range(count.bit_length())):
        further = (passed + 2**bit).clamp(max=count)
        probes = rows.gather(-1, further - 1)
        stops = (probes > values if right else probes >= values) | (
            probes.isnan() & ~values.isnan()
        )
        passed = passed.where(stops, further)
    return passed


def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    """The first of each run of equal elements, or of equal slices. Waits for the device."""
    own = 0 if dim is None else dim_of("unique_consecutive", dim, input)
    items = input.detach().reshape(-1) if dim is None else input.detach().movedim(own, 0)
    differs = (items != items.roll(1, 0))[..., None].flatten(1).any(1)
    differs[:1] = True
    starts = differs.nonzero()[:, 0]
    found = [items[starts].movedim(0, own).contiguous()]
    if return_inverse:
        inverse = differs.cumsum(0) - 1
        found.append(inverse.reshape(input.shape) if dim is None else inverse)
    if return_counts:
        found.append(starts.diff(append=starts.new_full((1,), len(items))))
    return tuple(found) if len(found) > 1 else found[0]


def distinct_slices(input: Tensor, dim: int) -> tuple[Tensor, Tensor, Tensor]:
    """`unique` along a dimension, with the inverse and the counts."""
    dim = dim_of("unique", dim, input)
    rows = input.detach().movedim(dim, 0)[..., None].flatten(1)
    order = (
        Tensor(xp.lexsort(rows.array.T[::-1]))
        if rows.numel()
        else ops.arange(len(rows), device=input.array.device)
    )
    values, ranks, counts = unique_consecutive(input.index_select(dim, order), True, True, dim)
    return values, ranks.scatter(0, order, ranks), counts


def nonzero_static(input: Tensor, *, size: int, fill_value: int = -1) -> Tensor:
    """The first `size` rows of `nonzero`, filled up with `fill_value`. Does not wait."""
    if size < 0:
        raise RuntimeError(f"nonzero_static: size must not be negative, but is {size}")
    found = input.new_full((size, input.ndim), fill_value, dtype=xp.int64)
    if not input.numel() or not input.ndim:
        return found
    counts = (input != 0).reshape(-1).cumsum(0)
    places = ops.searchsorted(counts, ops.arange(size, device=input.array.device), side="right")
    steps = counts.new_tensor(counts.reshape(input.shape).stride()).clamp(min=1)
    rows = places[:, None] // steps % counts.new_tensor(input.shape)
    return rows.where(places[:, None] < len(counts), found)
