"""Sorting, searching, and reading and writing by index, with PyTorch's names."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from typing import Any, Literal, overload

import grilly.array as xp
from grilly_nn._tensor.arguments import dim_of, numpy_names
from grilly_nn._tensor.reductions import Selected, selected
from grilly_nn.autograd._conversion import as_tensor
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import ops, widened
from grilly_nn.autograd._rules.helpers import along
from grilly_nn.autograd._rules.indexing import added_at, assigned, key_along, read_key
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


@numpy_names
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Selected:
    """The sorted values and their indices. The order is stable, asked for or not."""
    return selected(input, argsort(input, dim, descending), dim, True)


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


@numpy_names
def topk(
    input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Selected:
    """The `k` largest or smallest values and their indices, always sorted."""
    if not 0 <= k <= input.size(dim):
        raise RuntimeError(f"topk: k is {k}, but there are {input.size(dim)} elements")
    return selected(input, _leading(input, k, dim, largest), dim, True)


def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Selected:
    """The element of rank `k`, counting from one at the smallest."""
    if not 1 <= k <= input.size(dim):
        raise RuntimeError(f"kthvalue: k is {k}, but there are {input.size(dim)} elements")
    order = Tensor(xp.argpartition(input.array, k - 1, dim))
    return selected(input, order[along(dim, slice(k - 1, k))].clone(), dim, keepdim)


@overload
def median(input: Tensor, dim: None = None, keepdim: bool = False) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = False) -> Selected: ...
@numpy_names
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of the two middle values, or NaN if there is one; along `dim`, with its index."""
    if dim is None:
        return median(input.reshape(-1), 0).values
    middle = kthvalue(input.detach(), (input.size(dim) + 1) // 2, dim, True).indices
    missing = ops.isnan(input)
    indices = ops.where(missing.any(dim, True), missing.argmax(dim, True), middle)
    return selected(input, indices, dim, keepdim)


def _check_index(name: str, input: Tensor, dim: int, index: Tensor) -> None:
    if index.dtype.kind not in "iu":
        raise RuntimeError(f"{name}: the index must hold integers, not {index.dtype}")
    pairs = enumerate(zip(index.shape, input.shape, strict=False))
    if index.ndim != input.ndim or any(own != dim and n > most for own, (n, most) in pairs):
        raise RuntimeError(
            f"{name}: an index of shape {index.shape} does not fit shape {input.shape}"
        )


def _corner(x: Tensor, extents: tuple[int, ...]) -> Tensor:
    return x if x.shape == extents else x[tuple(slice(extent) for extent in extents)]


def gather(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """The elements that `index` picks along `dim`, in the shape of `index`."""
    dim, index = dim_of("gather", dim, input), as_tensor(index)
    _check_index("gather", input, dim, index)
    if input.ndim == 0:
        return gather(input[None], 0, index[None])[0]
    extents = (*index.shape[:dim], input.shape[dim], *index.shape[dim + 1 :])
    return ops.take_along_axis(_corner(input, extents), index, axis=dim)


def _scattering(name: str, input: Tensor, dim: int, index: Tensor, src: Any) -> tuple[Any, Group]:
    dim = dim_of(name, dim, input)
    _check_index(name, input, dim, index)
    if isinstance(src, Tensor) and src.ndim:
        _check_index(name, src, -1, index)
        src = _corner(src, index.shape)
    return src, key_along(index, dim, index.shape)


def scatter(
    input: Tensor, dim: int, index: Tensor, src: Any = None, *, value: Any = None
) -> Tensor:
    """A copy of `input` with `src` written where `index` says along `dim`."""
    if (src is None) == (value is None):
        raise TypeError("scatter: give either src or value")
    values, key = _scattering("scatter", input, dim, index, value if src is None else src)
    return assigned(input, values, key=key)


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy of `input` with `src` added where `index` says along `dim`. Repeats add up."""
    values, key = _scattering("scatter_add", input, dim, index, src)
    return added_at(input, values, key=key)


def _line_key(name: str, input: Tensor, dim: int, index: Tensor) -> Group:
    index = as_tensor(index, device=input.device)
    if index.ndim > 1 or index.dtype.kind not in "iu":
        raise IndexError(f"{name}: the index must be a vector of integers")
    return along(dim_of(name, dim, input), index if index.ndim else index[None])


def index_select(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """A copy of these slices along `dim`."""
    key = _line_key("index_select", input, dim, index)
    return ops.take(input, key[-1], axis=dim) if input.ndim else input[None][key].reshape(())


def index_add(input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    """A copy with `alpha * source` added to these slices along `dim`. Repeats add up."""
    return added_at(input, widened(source) * alpha, key=_line_key("index_add", input, dim, index))


def index_copy(input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    """A copy with these slices along `dim` replaced by those of `source`."""
    return assigned(input, source, key=_line_key("index_copy", input, dim, index))


def index_fill(input: Tensor, dim: int, index: Tensor, value: Any) -> Tensor:
    """A copy with these slices along `dim` filled with `value`."""
    # Through a mask, so that a repeated index sends `value` its gradient once.
    key = _line_key("index_fill", input, dim, index)
    extents = [n if axis == len(key) - 1 else 1 for axis, n in enumerate(input.shape)]
    mask = assigned(
        ops.zeros(tuple(extents) or (1,), dtype=xp.bool, device=input.device), True, key=key
    )
    return input.masked_fill(mask.reshape(extents), value)


def index_put(input: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `values` written at `indices`, or with `accumulate` added there."""
    return (added_at if accumulate else assigned)(input, values, key=read_key(tuple(indices)))


def take(input: Tensor, index: Tensor) -> Tensor:
    """The elements of the flattened tensor at these indices."""
    return ops.take(input, index)


def take_along_dim(input: Tensor, indices: Tensor, dim: int | None = None) -> Tensor:
    """The elements at `indices` along `dim`, or in the flattened tensor."""
    if dim is None:
        return take(input, indices.reshape(-1))
    return ops.take_along_axis(input, indices, axis=dim)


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
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Any:
    """The indices of the elements that are not zero, a row for each. Waits for the device."""
    found = ops.nonzero(input if input.ndim else input[None])
    return found if as_tuple else ops.stack(found, axis=1)[:, : input.ndim]


def unique(
    input: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    """The distinct values, always sorted. Waits for the device."""
    if not (return_inverse or return_counts):
        return ops.unique_values(input)
    found = ops.unique_all(input)
    return found.values, *[found.inverse_indices] * return_inverse, *[found.counts] * return_counts


def searchsorted(
    sorted_sequence: Tensor, values: Any, *, right: bool = False, side: str | None = None
) -> Tensor:
    """Where the values would be inserted into a sorted vector."""
    if right and side == "left":
        raise RuntimeError("searchsorted: right=True contradicts side='left'")
    return ops.searchsorted(sorted_sequence, values, side=side or ("right" if right else "left"))


def bucketize(input: Any, boundaries: Tensor, *, right: bool = False) -> Tensor:
    """The index of the bucket of each element, between sorted `boundaries`."""
    return searchsorted(boundaries, input, right=right)


def isin(elements: Any, test_elements: Any, *, invert: bool = False) -> Tensor:
    """Whether each of `elements` is among `test_elements`."""
    return ops.isin(elements, test_elements, invert=invert)


def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each integer from zero occurs, or the sum of its weights. Waits for the device."""
    if input.ndim != 1 or input.dtype.kind not in "iu" or (len(input) and input.min() < 0):
        raise RuntimeError("bincount: expected a vector of integers that are not negative")
    length = max(minlength, int(input.max()) + 1 if len(input) else 0)
    dtype = xp.int64 if weights is None else weights.dtype
    totals = ops.zeros(length, dtype=dtype, device=input.device)
    return added_at(totals, 1 if weights is None else weights, key=Group((input,)))
