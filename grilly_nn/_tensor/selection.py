"""Sorting, searching, and reading and writing by index, with PyTorch's names."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any, Literal, overload

import grilly.array as xp
from grilly_nn._tensor.arguments import dim_of, extent_of, lifted, numpy_names
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.reductions import Selected, selected
from grilly_nn._tensor.scattering import (
    check_index,
    corner,
    elements_at,
    line_key,
    lines_at,
    reduced_at,
    shaped_as,
)
from grilly_nn._tensor.searching import distinct_slices, places_in_rows
from grilly_nn.autograd._conversion import as_tensor
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import ops, widened
from grilly_nn.autograd._rules.helpers import along
from grilly_nn.autograd._rules.indexing import added_at, assigned, read_key
from grilly_nn.autograd._tensor import Tensor

# Sorting all of such a row is quicker than choosing from it and sorting the chosen.
_SHORT_ROW = 2048


@numpy_names
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """NaN counts as the largest value. The order is stable, asked for or not."""
    if input.ndim == 0:
        return argsort(input[None], dim)[0]
    if not (descending and input.is_floating_point()):
        return ops.argsort(input, axis=dim, descending=descending)
    # Arrays sort NaN last either way. Ascending order, read backwards, has it first; sorting the
    # reversed input keeps ties in their order.
    backwards = xp.argsort(xp.flip(input.array, axis=dim), axis=dim)
    return Tensor(input.shape[dim] - 1 - xp.flip(backwards, axis=dim))


@with_out
@numpy_names
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Selected:
    """The sorted values and their indices. The order is stable, asked for or not."""
    return selected(input, argsort(input, dim, descending), dim, True)


@with_out
def msort(input: Tensor) -> Tensor:
    """The values, sorted along dimension 0."""
    return sort(input, 0).values


def _leading(input: Tensor, k: int, dim: int, largest: bool) -> Tensor:
    """The first `k` positions of `argsort`."""
    extent = input.size(dim)
    if extent <= _SHORT_ROW or not 0 < 2 * k <= extent:
        return argsort(input, dim, largest)[along(dim, slice(k))].clone()
    before = (slice(None),) * (dim % input.ndim)
    if largest:
        # Backwards, as in `argsort`.
        backwards = xp.argpartition(xp.flip(input.array, axis=dim), extent - k, dim)
        chosen = extent - 1 - backwards[(*before, slice(-k, None))]
    else:
        chosen = xp.argpartition(input.array, k - 1, dim)[(*before, slice(k))]
    chosen = xp.sort(chosen, axis=dim)  # so that ties keep their order
    order = argsort(Tensor(xp.take_along_axis(input.array, chosen, axis=dim)), dim, largest)
    return Tensor(xp.take_along_axis(chosen, order.array, axis=dim))


@with_out
@numpy_names
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Selected:
    """The `k` largest or smallest values and their indices, always sorted."""
    if not 0 <= k <= (extent := extent_of("topk", dim, input)):
        raise RuntimeError(f"topk: k is {k}, but there are {extent} elements")
    if input.ndim == 0:
        return sort(input)
    return selected(input, _leading(input, k, dim, largest), dim, True)


@with_out
@numpy_names
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Selected:
    """The element of rank `k`, counting from one at the smallest."""
    if not 1 <= k <= (extent := extent_of("kthvalue", dim, input)):
        raise RuntimeError(f"kthvalue: k is {k}, but there are {extent} elements")
    if input.ndim == 0:
        return sort(input)
    order = Tensor(xp.argpartition(input.array, k - 1, dim))
    return selected(input, order[along(dim, slice(k - 1, k))].clone(), dim, keepdim)


@overload
def median(input: Tensor, dim: None = None, keepdim: bool = False) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = False) -> Selected: ...
@with_out
@numpy_names
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of the two middle values, or NaN if there is one; along `dim`, with its index."""
    if dim is None:
        return median(input.reshape(-1), 0).values if input.numel() else input.mean()
    if input.ndim == 0:
        return sort(input, dim)
    middle = kthvalue(input.detach(), (input.size(dim) + 1) // 2, dim, True).indices
    missing = ops.isnan(input)
    indices = ops.where(missing.any(dim, True), missing.argmax(dim, True), middle)
    return selected(input, indices, dim, keepdim)


@with_out
def gather(input: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    """The elements that `index` picks along `dim`, in the shape of `index`."""
    dim, index = dim_of("gather", dim, input), as_tensor(index)
    if sparse_grad:
        raise NotImplementedError("gather: there are no sparse gradients")
    if not index.array.size:
        return input.reshape(-1)[:0].reshape(index.shape).clone()
    if not input.array.ndim or not index.array.ndim:
        return gather(lifted(input), dim, lifted(index)).reshape(index.shape)
    check_index("gather", input, dim, index)
    extents = (*index.shape[:dim], input.shape[dim], *index.shape[dim + 1 :])
    return ops.take_along_axis(corner(input, extents), index, axis=dim)


@with_out
def scatter(
    input: Tensor,
    dim: int,
    index: Tensor,
    src: Any = None,
    *,
    value: Any = None,
    reduce: str | None = None,
) -> Tensor:
    """A copy of `input` with `src` written where `index` says along `dim`.

    With `reduce`, "add" or "multiply", it is combined with what is there.
    """
    if (src is None) == (value is None):
        raise TypeError("scatter: give either src or value")
    if reduce not in (None, "add", "multiply"):
        raise RuntimeError(f"scatter: reduce must be 'add' or 'multiply', not {reduce!r}")
    values, key = elements_at("scatter", input, dim, index, value if src is None else src)
    if reduce is not None:
        return reduced_at("scatter", input, key, values, "sum" if reduce == "add" else "prod", True)
    return shaped_as(input, assigned(lifted(input), values, key=key))


@with_out
def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy of `input` with `src` added where `index` says along `dim`. Repeats add up."""
    values, key = elements_at("scatter_add", input, dim, index, src)
    return shaped_as(input, added_at(lifted(input), values, key=key))


@with_out
def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """A copy of these slices along `dim`."""
    key = line_key("index_select", input, dim, index)
    return shaped_as(input, ops.take(lifted(input), key[-1], axis=dim))


@with_out
def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """A copy with `alpha * source` added to these slices along `dim`. Repeats add up."""
    key = lines_at("index_add", input, dim, index, source)
    values = widened(source) if type(alpha) is int and alpha == 1 else widened(source) * alpha
    return shaped_as(input, added_at(lifted(input), values, key=key))


@with_out
def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy with these slices along `dim` replaced by those of `source`."""
    key = lines_at("index_copy", input, dim, index, source)
    return shaped_as(input, assigned(lifted(input), source, key=key))


def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """A copy with these slices along `dim` filled with `value`."""
    # Through a mask, so that a repeated index sends `value` its gradient once.
    key = line_key("index_fill", input, dim, index)
    extents = [n if axis == len(key) - 1 else 1 for axis, n in enumerate(input.shape)]
    mask = assigned(
        ops.zeros(tuple(extents) or (1,), dtype=xp.bool, device=input.device), True, key=key
    )
    return input.masked_fill(mask.reshape(extents), value)


def index_put(input: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `values` written at `indices`, or with `accumulate` added there."""
    return (added_at if accumulate else assigned)(input, values, key=read_key(tuple(indices)))


@with_out
def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements of the flattened tensor at these indices."""
    return ops.take(input, index)


@with_out
def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """The elements at `indices` along `dim`, or in the flattened tensor."""
    if dim is None:
        return take(input, indices.reshape(-1))
    return ops.take_along_axis(input, indices, axis=dim)


@with_out
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where the mask is true. Waits for the device."""
    if mask.dtype.kind != "b":
        raise RuntimeError(f"masked_select: the mask must be boolean, not {mask.dtype}")
    values, mask = ops.broadcast_arrays(input, mask)
    return values[mask]


@overload
def nonzero(input: Tensor, *, as_tuple: Literal[False] = False) -> Tensor: ...
@overload
def nonzero(input: Tensor, *, as_tuple: Literal[True]) -> tuple[Tensor, ...]: ...
@with_out
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the elements that are not zero, a row for each. Waits for the device."""
    found = ops.nonzero(input if input.ndim else input[None])
    return found if as_tuple else ops.stack(found, axis=1)[:, : input.ndim]


def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    """The distinct values, or slices along `dim`, always sorted. Waits for the device."""
    if dim is not None:
        values, inverse, counts = distinct_slices(input, dim)
    elif return_inverse or return_counts:
        values, _, inverse, counts = ops.unique_all(input)
    else:
        return ops.unique_values(input)
    others = [inverse] * return_inverse + [counts] * return_counts
    return (values, *others) if others else values


@with_out
def searchsorted(
    sorted_sequence: Tensor,
    values: Any,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Tensor:
    """Where the values would be inserted into a sorted vector, or each row's into its own."""
    if side not in (None, "right") and (right or side != "left"):
        raise RuntimeError(f"searchsorted: side cannot be {side!r} with right={right}")
    if sorted_sequence.ndim == 0 or (sorter is not None and sorter.shape != sorted_sequence.shape):
        raise RuntimeError("searchsorted: needs a sequence, and a sorter of the same shape")
    rows, is_right = sorted_sequence.detach(), right or side == "right"
    rows = rows if sorter is None else rows.gather(-1, sorter)
    if rows.ndim > 1:
        found = places_in_rows(rows, as_tensor(values), is_right)
    else:
        found = ops.searchsorted(rows, values, side="right" if is_right else "left")
    return found.int() if out_int32 else found


@with_out
def bucketize(
    input: Any, boundaries: Tensor, *, out_int32: bool = False, right: bool = False
) -> Tensor:
    """The index of the bucket of each element, between sorted `boundaries`."""
    if boundaries.ndim != 1:
        raise RuntimeError(f"bucketize: the boundaries must be a vector, not {boundaries.shape}")
    return searchsorted(boundaries, input, out_int32=out_int32, right=right)


@with_out
def isin(
    elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    """Whether each of `elements` is among `test_elements`."""
    return ops.isin(elements, test_elements, invert=invert)


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from zero occurs, or the sum of its weights. Waits for the device."""
    if input.ndim != 1 or input.dtype.kind not in "iu" or (len(input) and input.min() < 0):
        raise RuntimeError("bincount: expected a vector of integers that are not negative")
    length = max(minlength, int(input.max()) + 1 if len(input) else 0)
    if weights is not None and weights.shape != input.shape:
        raise RuntimeError(f"bincount: weights of shape {weights.shape} for {len(input)} integers")
    dtype = (
        xp.int64 if weights is None else xp.float32 if weights.dtype == xp.float32 else xp.float64
    )
    totals = ops.zeros(length, dtype=dtype, device=input.device)
    return added_at(totals, 1 if weights is None else weights, key=Group((input,)))
