"""The rarer ways to join tensors and to cut them apart."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._tensor import shapes
from grilly_nn._tensor.arguments import extents_of
from grilly_nn._tensor.destinations import with_out
from grilly_nn.autograd._conversion import as_tensor, promoted
from grilly_nn.autograd._primitive import named, ops
from grilly_nn.autograd._tensor import Operation, Size, Tensor

Splitter = Callable[..., tuple[Tensor, ...]]


def _padded(x: Tensor, ndim: int) -> Tensor:
    if x.ndim >= ndim:
        return x
    return x[(None,) * (min(ndim, 2) - x.ndim) + (..., *(None,) * (ndim - 2))]


def _at_least(ndim: int) -> Callable[..., Any]:
    def function(*tensors: Any) -> Any:
        if len(tensors) == 1 and isinstance(tensors[0], Tensor):
            return _padded(tensors[0], ndim)
        return tuple(_padded(x, ndim) for x in (tensors[0] if len(tensors) == 1 else tensors))

    return named(function, f"atleast_{ndim}d", f"Views with at least {ndim} dimensions.")


atleast_1d, atleast_2d, atleast_3d = map(_at_least, (1, 2, 3))


@with_out
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined along dimension 2, after `atleast_3d`."""
    return shapes.cat([_padded(x, 3) for x in tensors], 2)


@with_out
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined along dimension 1; a vector counts as a column."""
    return shapes.cat([x if x.ndim > 1 else x.reshape(x.numel(), 1) for x in tensors], 1)


def _splitter(name: str, dim: int, least: int) -> Splitter:
    def function(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
        if input.ndim < least:
            raise RuntimeError(f"{name}: needs {least} dimensions, not shape {input.shape}")
        own, count = min(dim, input.ndim - 1), indices_or_sections
        if isinstance(count, int) and (count <= 0 or input.shape[own] % count):
            raise RuntimeError(f"{name}: {input.shape[own]} has no {count} equal sections")
        return shapes.tensor_split(input, indices_or_sections, own)

    return named(function, name, f"`tensor_split` along dimension {dim}, whose sections are equal.")


hsplit: Splitter = _splitter("hsplit", 1, 1)
vsplit: Splitter = _splitter("vsplit", 0, 2)
dsplit: Splitter = _splitter("dsplit", 2, 3)


def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Views of these sizes."""
    return shapes.split(input, list(split_sizes), dim)


def block_diag(*tensors: Tensor) -> Tensor:
    """The matrix with these blocks along its diagonal. A vector counts as a row."""
    if any(x.ndim > 2 for x in tensors):
        raise RuntimeError(f"block_diag: expected matrices, not {[x.shape for x in tensors]}")
    if not tensors:
        return as_tensor([[]])
    blocks = promoted(*(_padded(x, 2) for x in tensors))
    ends = list(itertools.accumulate(x.shape[1] for x in blocks))
    rows = [
        ops.pad(x, ((0, 0), (end - x.shape[1], ends[-1] - end)))
        for x, end in zip(blocks, ends, strict=True)
    ]
    return shapes.cat(rows)


def diagflat(input: Tensor, offset: int = 0) -> Tensor:
    """The matrix with all the elements on this diagonal."""
    return shapes.diag_embed(input.reshape(-1), offset)


def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each choice of one element from every vector."""
    if not tensors or any(x.ndim != 1 for x in tensors):
        raise RuntimeError(f"cartesian_prod: expected vectors, not {[x.shape for x in tensors]}")
    if len(tensors) == 1:
        return tensors[0]
    return shapes.stack(shapes.meshgrid(*tensors), -1).flatten(0, -2)


def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each choice of `r` of a vector's elements, in order."""
    if input.ndim != 1 or r < 0:
        raise RuntimeError(f"combinations: cannot choose {r} from shape {input.shape}")
    if r == 0:
        return input.new_empty(0)
    # Strictly rising choices from more elements stand for those with replacement.
    spare, device = (r - 1) * with_replacement, input.array.device
    count = len(input) + spare
    if not len(input) or count < r:
        return input[:0].reshape(0, r)
    # In the combinatorial number system, each digit of a row's rank from the end is one search.
    ranks, columns = xp.arange(math.comb(count, r), device=device)[::-1], []
    for left in range(r, 0, -1):
        sizes = [math.comb(digit, left) for digit in range(count - r + left)]
        table = xp.asarray(sizes, device=device)
        digits = xp.searchsorted(table, ranks, side="right") - 1
        ranks = ranks - table[digits]
        columns.append(count - 1 - digits - (r - left) * with_replacement)
    return input[Tensor(xp.stack(columns, axis=1))]


def broadcast_shapes(*shapes: Any) -> Size:
    """The shape to which these broadcast."""
    try:
        return Size(xp.broadcast_shapes(*(extents_of((shape,)) for shape in shapes)))
    except ValueError as error:
        raise RuntimeError(str(error)) from None


def sum_to_size(input: Tensor, *size: Any) -> Tensor:
    """The sums that undo a broadcast from this shape."""
    extents = extents_of(size)
    padded = (1,) * (input.ndim - len(extents)) + extents
    if broadcast_shapes(padded, input.shape) != input.shape:
        raise RuntimeError(f"sum_to_size: {extents} does not broadcast to {input.shape}")
    dims = [own for own in range(input.ndim) if padded[own] != input.shape[own]]
    return (input.sum(dims, True) if dims else input).reshape(extents)


def unravel_index(indices: Tensor, shape: Any) -> tuple[Tensor, ...]:
    """The coordinates, in a tensor of this shape, of indices into the flattened one."""
    if indices.dtype.kind not in "iu":
        raise TypeError(f"unravel_index: the indices must be integers, not {indices.dtype}")
    extents = extents_of((shape,))
    if min(extents, default=1) < 1:
        raise ValueError(f"unravel_index: shape {extents} has no elements")
    return tuple(
        indices.long() // math.prod(extents[own + 1 :]) % extent
        for own, extent in enumerate(extents)
    )


row_stack: Operation = shapes.vstack
swapdims: Operation = shapes.transpose
unsafe_chunk: Splitter = shapes.chunk
unsafe_split: Splitter = shapes.split
unsafe_split_with_sizes: Splitter = split_with_sizes
