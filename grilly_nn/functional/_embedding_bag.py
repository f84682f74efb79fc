"""Sums, means and maxima of groups of rows."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any

import grilly.array as xp
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_operand, as_tensor
from grilly_nn.autograd._conversion import checked
from grilly_nn.autograd._primitive import ops, widened
from grilly_nn.functional._embedding import embedding, padding_row


def _bags(indices: Tensor, offsets: Any, include_last_offset: bool) -> tuple[Tensor, int]:
    """The bag of each index, and how many there are. What follows the last is in one more."""
    places = ops.arange(indices.numel(), device=indices.array.device)
    if indices.ndim == 2 and offsets is None:
        return places // max(indices.shape[1], 1), len(indices)
    starts = None if offsets is None else as_tensor(offsets, device=indices.device)
    if indices.ndim != 1 or starts is None or starts.ndim != 1 or len(starts) < include_last_offset:
        raise ValueError("embedding_bag: give a matrix of indices, or a vector of them and offsets")
    valid = (starts[:1] == 0).all() & (starts.diff() >= 0).all() & (starts <= len(places)).all()
    error = RuntimeError(f"embedding_bag: the offsets must rise from 0 to at most {len(places)}")
    bags = (ops.searchsorted(starts.long(), places, side="right") - 1).clamp(min=0)
    return checked(bags, valid, error), len(starts) - include_last_offset


def embedding_bag(
    input: Any,
    weight: Any,
    offsets: Any = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of each bag's `embedding`, or zero for an empty bag.

    A bag is a row of a matrix of indices, or what lies between two `offsets` in a vector.
    """
    if mode not in ("sum", "mean", "max"):
        raise ValueError(f"embedding_bag: mode must be 'sum', 'mean' or 'max', not {mode!r}")
    weight = as_tensor(weight)
    indices = as_operand(input, weight).to(weight.device)
    bags, count = _bags(indices, offsets, include_last_offset)
    options = padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse
    rows = widened(embedding(indices.reshape(-1), weight, *options))
    if per_sample_weights is not None:
        if mode != "sum" or per_sample_weights.shape != indices.shape:
            raise ValueError("embedding_bag: per_sample_weights need 'sum' and the indices' shape")
        rows = rows * per_sample_weights.reshape(-1, 1)
    if padding_idx is not None:
        bags = bags.masked_fill(indices.reshape(-1) == padding_row(padding_idx, len(weight)), count)
    totals = rows.new_zeros(count + 1, rows.shape[1])
    if mode == "max":
        totals = totals.index_reduce(0, bags, rows, "amax", include_self=False)
    else:
        totals = totals.index_add(0, bags, rows)
    if mode == "mean":
        sizes = bags.new_zeros(count + 1, dtype=xp.int32).index_add(
            0, bags, ops.ones_like(bags).int()
        )
        totals = totals / sizes.clamp(min=1)[:, None]
    return totals[:count].to(weight.dtype, copy=True)
