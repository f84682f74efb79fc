"""Rearranging tensors, with PyTorch's names. What is a view there is a view here."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly_nn._runtime._dtypes import as_dtype, float32, float64
from grilly_nn._tensor.arguments import dim_of, dims_of, extents_of, numpy_names
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.strides import in_format
from grilly_nn.autograd._conversion import (
    as_tensor,
    checked,
    contiguous,
    inexact,
    promoted,
    read_only,
)
from grilly_nn.autograd._primitive import ops, widened
from grilly_nn.autograd._rules import manipulation
from grilly_nn.autograd._rules.creation import grids
from grilly_nn.autograd._rules.helpers import along, checked_axis
from grilly_nn.autograd._rules.indexing import assigned, index, read_key, windows
from grilly_nn.autograd._tensor import Operation, Tensor

# Each view is a Python object, so more than this would only exhaust the host's memory.
_MOST_VIEWS = 2**26


def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    """A copy, by default in the same memory order, through which gradients flow."""
    return in_format(ops.asarray(input, copy=True), memory_format)


def reshape(input: Tensor, *extents: Any, shape: Any = None) -> Tensor:
    """A view if the layout allows one, else a copy."""
    return manipulation.reshape(input, extents_of(extents) if shape is None else shape)


def _reinterpreted(input: Tensor, dtype: Any) -> Tensor:
    made = input.detach()
    try:
        made.array = input.array.view(dtype)
    except ValueError as error:
        raise RuntimeError(f"view: {error}") from None
    return made


def view(input: Tensor, *shape: Any, size: Any = None, dtype: Any = None) -> Tensor:
    """A view with another shape, or of its bytes as another dtype, which has no gradient.

    Use `reshape` where the layout allows no view.
    """
    if dtype is None and len(shape) == 1 and isinstance(shape[0], type | np.dtype):
        dtype = shape[0]
    if dtype is not None:
        return _reinterpreted(input, as_dtype(dtype))
    shape = shape if size is None else (size,)
    try:
        return manipulation.reshape(input, extents_of(shape), copy=False)
    except ValueError as error:
        raise RuntimeError(f"view: {error}; reshape copies where there can be no view") from None


def flatten(input: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor:
    """These dimensions merged into one."""
    start, stop = dim_of("flatten", start_dim, input), dim_of("flatten", end_dim, input) + 1
    if start >= stop:
        raise RuntimeError("flatten: start_dim cannot come after end_dim")
    shape = input.array.shape
    return manipulation.reshape(
        input, (*shape[:start], math.prod(shape[start:stop]), *shape[stop:])
    )


def ravel(input: Tensor) -> Tensor:
    """All elements as a contiguous vector, which is a view if `input` is contiguous."""
    return flatten(contiguous(input))


def unflatten(input: Tensor, dim: int, sizes: Sequence[int]) -> Tensor:
    """One dimension split into several."""
    dim, sizes = checked_axis("unflatten", dim, input.ndim), extents_of((sizes,))
    # Settled here, since the size of a tensor that is empty along another dimension cannot tell.
    total, known = input.shape[dim], math.prod(size for size in sizes if size != -1)
    parts = [total // known if size == -1 and known else size for size in sizes]
    if not parts or sizes.count(-1) > 1 or min(parts) < 0 or math.prod(parts) != total:
        raise RuntimeError(f"unflatten: sizes {sizes} do not multiply to {total}")
    return reshape(input, (*input.shape[:dim], *parts, *input.shape[dim + 1 :]))


def permute(input: Tensor, *order: Any, dims: Any = None) -> Tensor:
    """A view with the dimensions in this order."""
    return manipulation.permute_dims(input, extents_of(order) if dims is None else dims)


def transpose(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """A view with two dimensions swapped."""
    first, second = dim_of("transpose", dim0, input), dim_of("transpose", dim1, input)
    swapped = {first: second, second: first}
    return manipulation.permute_dims(input, [swapped.get(own, own) for own in range(input.ndim)])


def t(input: Tensor) -> Tensor:
    """The transpose of a matrix."""
    if input.ndim > 2:
        raise RuntimeError(f"t: expected at most 2 dimensions, not shape {input.shape}")
    return transpose(input, 0, -1)


def adjoint(input: Tensor) -> Tensor:
    """`input.mH`."""
    return input.mH


def movedim(input: Tensor, source: Any, destination: Any) -> Tensor:
    """A view with the dimensions `source` moved to `destination`."""
    return manipulation.moveaxis(input, source, destination)


@numpy_names
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """A view with a new dimension of one element at `dim`."""
    return manipulation.expand_dims(input, checked_axis("unsqueeze", dim, input.ndim + 1))


@numpy_names
def squeeze(input: Tensor, dim: Any = None) -> Tensor:
    """A view without those of these dimensions that have one element."""
    dims = range(input.ndim) if dim is None else extents_of((dim,))
    axes = (dim_of("squeeze", one, input) for one in dims)
    return manipulation.squeeze(
        input, tuple(one for one in axes if input.shape[one : one + 1] == (1,))
    )


def expand(input: Tensor, *sizes: Any, size: Any = None) -> Tensor:
    """A read-only view, broadcast to these sizes. -1 keeps a dimension's own."""
    extents = extents_of(sizes if size is None else (size,))
    own = (-1,) * (len(extents) - input.ndim) + input.shape
    if len(own) != len(extents):
        raise RuntimeError(f"expand: sizes {extents} are too few for shape {input.shape}")
    shape = tuple(old if new == -1 else new for old, new in zip(own, extents, strict=True))
    return manipulation.broadcast_to(input, shape)


def broadcast_to(input: Tensor, size: Sequence[int]) -> Tensor:
    """A read-only view, broadcast to this shape."""
    return expand(input, size)


def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    """Read-only views, broadcast to one shape."""
    return manipulation.broadcast_arrays(*tensors)


def tile(input: Tensor, *counts: Any, dims: Any = None) -> Tensor:
    """Copies of the whole tensor, this many along each of the last dimensions."""
    return manipulation.tile(input, extents_of(counts if dims is None else (dims,)))


def repeat(input: Tensor, *sizes: Any) -> Tensor:
    """Copies of the whole tensor, as `tile` makes them."""
    if len(extents_of(sizes)) < input.ndim:
        raise RuntimeError(f"repeat: sizes {extents_of(sizes)} are too few for shape {input.shape}")
    return tile(input, *sizes)


def repeat_interleave(
    input: Tensor, repeats: Any = None, dim: int | None = None, *, output_size: int | None = None
) -> Tensor:
    """Each element repeated; given only repeats, each index.

    Waits for the device if `repeats` is a tensor and there is no `output_size`.
    """
    if repeats is None:
        input, repeats = ops.arange(len(input), device=input.array.device), input
    if output_size is None or not isinstance(repeats, Tensor):
        return manipulation.repeat(input, repeats, axis=dim)
    input, dim = (flatten(input), 0) if dim is None else (input, dim)
    ends, device = expand(repeats, input.size(dim)).cumsum(0), input.array.device
    places = ops.searchsorted(ends, ops.arange(output_size, device=device), side="right")
    error = RuntimeError(f"repeat_interleave: the repeats must add up to {output_size}")
    valid = (repeats >= 0).all() & (ends[-1:].sum() == output_size)
    return ops.take(input, checked(places.clamp(max=len(ends) - 1), valid, error), axis=dim)


def flip(input: Tensor, *axes: Any, dims: Any = None) -> Tensor:
    """A copy with these dimensions reversed."""
    chosen = dims_of("flip", extents_of(axes if dims is None else (dims,)), input)
    return clone(manipulation.flip(input, axis=chosen or ()))


def roll(input: Tensor, shifts: Any, dims: Any = None) -> Tensor:
    """A copy with the elements rotated along `dims`, or as if flattened."""
    axis = None if dims is None else extents_of((dims,)) or None
    if len(extents_of((shifts,))) != len(axis or (0,)):
        raise RuntimeError(f"roll: the shifts {shifts} do not match the dimensions {dims}")
    return contiguous(
        manipulation.roll(input, extents_of((shifts,)) if axis else shifts, axis=axis)
    )


def _alike(name: str, tensors: Sequence[Tensor]) -> list[Tensor]:
    if isinstance(tensors, Tensor) or not len(tensors):
        raise ValueError(f"{name}: expected a non-empty sequence of tensors")
    found = [as_tensor(x) for x in tensors]
    return found if all(x.dtype is found[0].dtype for x in found) else promoted(*found)


@with_out
@numpy_names
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joined along a dimension that they have. Tensors of shape (0,) are passed over."""
    found = _alike("cat", tensors)
    return contiguous(manipulation.concat([x for x in found if x.shape != (0,)] or found, axis=dim))


@with_out
@numpy_names
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Joined along a new dimension."""
    return contiguous(manipulation.stack(_alike("stack", tensors), axis=dim))


@with_out
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined along dimension 1; vectors are joined end to end."""
    found = [x if x.ndim else x[None] for x in _alike("hstack", tensors)]
    return cat(found, 0 if found[0].ndim == 1 else 1)


@with_out
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined along dimension 0; a vector counts as a row."""
    return cat([x[(None,) * (2 - x.ndim)] for x in _alike("vstack", tensors)])


@numpy_names
def split(tensor: Tensor, split_size_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    """Views of this size, the last perhaps smaller, or of these sizes."""
    dim = checked_axis("split", dim, tensor.ndim)
    total, sizes = tensor.shape[dim], split_size_or_sections
    if not isinstance(sizes, Sequence):
        if sizes <= 0 < total:
            raise RuntimeError(f"split: the size must be positive, not {sizes}")
        sizes = [min(sizes, total - start) for start in range(0, total, sizes or 1)] or [0]
    if sum(sizes) != total or any(size < 0 for size in sizes):
        raise RuntimeError(f"split: sizes {list(sizes)} do not add up to {total}")
    return manipulation.split(tensor, sizes, dim)


def _check_sections(name: str, count: int) -> None:
    if not 0 < count <= _MOST_VIEWS:
        raise RuntimeError(
            f"{name}: the number of sections must be from 1 to {_MOST_VIEWS}, not {count}"
        )


@numpy_names
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most this many views, of equal size but for the last."""
    total = input.size(dim)
    _check_sections("chunk", min(chunks, total) if total else chunks)
    return split(input, -(-total // chunks) if total else [0] * chunks, dim)


@numpy_names
def tensor_split(input: Tensor, indices_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    """This many views of nearly equal size, or views between these indices."""
    if isinstance(indices_or_sections, Tensor):
        indices_or_sections = indices_or_sections.tolist()
    if isinstance(indices_or_sections, int):
        _check_sections("tensor_split", indices_or_sections)
        size, larger = divmod(input.size(dim), indices_or_sections)
        return split(input, [size + (part < larger) for part in range(indices_or_sections)], dim)
    cuts = [None, *indices_or_sections, None]
    return tuple(index(input, along(dim, slice(*cuts[at : at + 2]))) for at in range(len(cuts) - 1))


@numpy_names
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """A view for each index of a dimension."""
    return manipulation.unstack(input, axis=dim)


def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    """A view of `length` elements from `start` along `dim`."""
    total = input.size(dim)
    start, length = operator.index(start), operator.index(length)
    first = start + total if start < 0 else start
    if not 0 <= first <= first + length <= total:
        raise IndexError(f"narrow: {length} elements from {start} do not fit in {total}")
    return index(input, along(dim, slice(first, first + length)))


def select(input: Tensor, dim: int, index: int) -> Tensor:
    """A view of one index of `dim`, without that dimension."""
    return input[along(checked_axis("select", dim, input.ndim), index)]


def unfold(input: Tensor, dimension: int, size: int, step: int) -> Tensor:
    """A view of the windows of a dimension along a new last one, read-only if they overlap."""
    if input.ndim == 0:
        return unfold(input[None], dimension, size, step)[0]
    dimension = checked_axis("unfold", dimension, input.ndim)
    if not 0 <= size <= input.shape[dimension] or step <= 0:
        raise RuntimeError(f"unfold: no windows of {size} with step {step} in shape {input.shape}")
    return windows(input, axis=dimension, size=size, step=step)


def _matrices(name: str, input: Tensor) -> Tensor:
    if input.ndim < 2:
        raise RuntimeError(f"{name}: expected matrices, not shape {input.shape}")
    return input


@with_out
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy with zeros above this diagonal."""
    return contiguous(ops.tril(_matrices("tril", input), k=diagonal))


@with_out
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """A copy with zeros below this diagonal."""
    return contiguous(ops.triu(_matrices("triu", input), k=diagonal))


def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A view of the diagonals, along a new last dimension."""
    return ops.linalg.diagonal(movedim(input, (dim1, dim2), (-2, -1)), offset=offset)


def diag_embed(input: Tensor, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    """Square matrices with these diagonals."""
    side = input.shape[-1] + abs(offset)
    steps = ops.arange(input.shape[-1], device=input.device)
    zeros = ops.zeros((*input.shape[:-1], side, side), dtype=input.dtype, device=input.device)
    key = read_key((..., steps + max(-offset, 0), steps + max(offset, 0)))
    return movedim(assigned(zeros, input, key=key), (-2, -1), (dim1, dim2))


@with_out
def diag(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrix with this diagonal, or a copy of this matrix's diagonal."""
    if input.ndim not in (1, 2):
        raise RuntimeError(f"diag: expected a vector or a matrix, not shape {input.shape}")
    return diag_embed(input, diagonal) if input.ndim == 1 else clone(input.diagonal(diagonal))


def meshgrid(*tensors: Any, indexing: str = "ij") -> tuple[Tensor, ...]:
    """A read-only view of each vector as a grid, with its values along that vector's dimension."""
    given = tensors[0] if len(tensors) == 1 and isinstance(tensors[0], Sequence) else tensors
    return grids(given, indexing)


def view_as_real(input: Tensor) -> Tensor:
    """A view with the real and imaginary parts along a new last dimension."""
    if not input.is_complex():
        raise RuntimeError(f"view_as_real: expected a complex tensor, not {input.dtype}")
    return manipulation.as_parts(input)


def view_as_complex(input: Tensor) -> Tensor:
    """A view with the last dimension, of two, read as real and imaginary parts.

    Where those are not neighbours in memory, or have 16 bits, it is a read-only copy.
    """
    if input.shape[-1:] != (2,):
        raise RuntimeError(f"view_as_complex: the last dimension must be 2 in shape {input.shape}")
    if input.dtype in (float32, float64) and manipulation.has_pairs(input.array):
        return manipulation.as_pairs(input)
    return read_only(manipulation.as_pairs(clone(widened(inexact(input)))))


concat: Operation = cat
concatenate: Operation = cat
moveaxis: Operation = movedim
swapaxes: Operation = transpose
