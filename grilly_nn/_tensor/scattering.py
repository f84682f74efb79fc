"""Writing by index where several values may meet in one element, and writing by mask."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import INEXACT, int32
from grilly_nn._tensor.arguments import dim_of, lifted
from grilly_nn._tensor.destinations import with_out
from grilly_nn.autograd._composition import composed
from grilly_nn.autograd._conversion import as_tensor, checked, contiguous
from grilly_nn.autograd._graph import Group
from grilly_nn.autograd._primitive import ops, widened
from grilly_nn.autograd._rules.helpers import along
from grilly_nn.autograd._rules.indexing import added_at, assigned, key_along
from grilly_nn.autograd._tensor import Tensor

_UFUNCS = {"prod": xp.multiply, "amax": xp.maximum, "amin": xp.minimum}


def check_index(name: str, input: Tensor, dim: int, index: Tensor) -> None:
    if index.dtype.kind not in "iu":
        raise RuntimeError(f"{name}: the index must hold integers, not {index.dtype}")
    pairs = enumerate(zip(index.shape, input.shape, strict=False))
    if index.ndim != input.ndim or any(own != dim and n > most for own, (n, most) in pairs):
        raise RuntimeError(
            f"{name}: an index of shape {index.shape} does not fit shape {input.shape}"
        )


def corner(x: Tensor, extents: tuple[int, ...]) -> Tensor:
    return x if x.shape == extents else x[tuple(slice(extent) for extent in extents)]


def elements_at(name: str, input: Tensor, dim: int, index: Tensor, src: Any) -> tuple[Any, Group]:
    """The values of a `scatter`, and their key in `lifted(input)`."""
    dim, input, index = dim_of(name, dim, input), lifted(input), lifted(as_tensor(index))
    if index.numel() == 0:
        # PyTorch checks nothing of an empty index.
        nowhere = ops.zeros(0, dtype=xp.int64, device=input.array.device)
        return src.reshape(-1)[:0] if isinstance(src, Tensor) else src, Group(
            (nowhere,) * input.ndim
        )
    check_index(name, input, dim, index)
    if isinstance(src, Tensor) and src.ndim:
        check_index(name, src, -1, index)
        src = corner(src, index.shape)
    return src, key_along(index, dim, index.shape)


def line_key(name: str, input: Tensor, dim: int, index: Tensor) -> Group:
    """The key of these slices of `lifted(input)`."""
    index = as_tensor(index, device=input.device)
    if index.ndim > 1 or index.dtype.kind not in "iu":
        raise IndexError(f"{name}: the index must be a vector of integers")
    return along(dim_of(name, dim, input), lifted(index))


def lines_at(name: str, input: Tensor, dim: int, index: Tensor, source: Tensor) -> Group:
    """`line_key`, for a source that must have a slice for each index."""
    key, extents = line_key(name, input, dim, index), list(lifted(input).shape)
    extents[len(key) - 1] = len(key[-1])
    if list(lifted(source).shape) != extents:
        raise RuntimeError(f"{name}: the source has shape {source.shape}, not {tuple(extents)}")
    return key


def shaped_as(input: Tensor, result: Tensor) -> Tensor:
    """Undoes `lifted`."""
    return result if input.ndim else result.reshape(())


def _combine(x: xp.ndarray, key: tuple[Any, ...], values: Any, reduce: str) -> xp.ndarray:
    result = x.copy()
    _UFUNCS[reduce].at(result, key, values)
    return result


_combined = composed(_combine, "scatter_reduce")


def identity_of(reduce: str, dtype: Any) -> Any:
    """The value that changes no result of this reduction."""
    if reduce not in ("amax", "amin"):
        return int(reduce == "prod")
    if dtype.kind in "iu":
        return xp.iinfo(dtype).min if reduce == "amax" else xp.iinfo(dtype).max
    if dtype.kind == "b":
        return reduce == "amin"
    return -math.inf if reduce == "amax" else math.inf


def reduced_at(
    name: str, input: Tensor, key: Group, values: Any, reduce: str, include_self: bool
) -> Tensor:
    if reduce not in ("sum", "mean", *_UFUNCS):
        raise RuntimeError(f"{name}: reduce must be sum, prod, mean, amax or amin, not {reduce!r}")
    x = widened(lifted(input))
    values = as_tensor(values, x.dtype, x.device)
    if not include_self:
        x = assigned(x, identity_of(reduce, x.dtype), key=key)
    if reduce in _UFUNCS:
        return shaped_as(input, _combined(x, tuple(key), values, reduce).to(input.dtype))
    x = added_at(x, values, key=key)
    if reduce == "mean":
        counts = added_at(x.new_full(x.shape, int(include_self), dtype=int32), 1, key=key)
        x = x / counts.clamp(min=1) if x.dtype.kind in INEXACT else x // counts.clamp(min=1)
    return shaped_as(input, x.to(input.dtype))


@with_out
def scatter_reduce(
    input: Tensor, dim: int, index: Tensor, src: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    """`scatter`, where the values that meet give their "sum", "prod", "mean", "amax" or "amin"."""
    values, key = elements_at("scatter_reduce", input, dim, index, src)
    return reduced_at("scatter_reduce", input, key, values, reduce, include_self)


@with_out
def index_reduce(
    input: Tensor,
    dim: int,
    index: Tensor,
    source: Tensor,
    reduce: str,
    *,
    include_self: bool = True,
) -> Tensor:
    """`index_copy`, where the slices that meet give their "prod", "mean", "amax" or "amin"."""
    key = lines_at("index_reduce", input, dim, index, source)
    return reduced_at("index_reduce", input, key, source, reduce, include_self)


def put(input: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> Tensor:
    """A copy with `source` written at these indices of the flattened tensor, or added there."""
    if index.numel() != source.numel() or index.dtype.kind not in "iu":
        raise IndexError(f"put: {source.numel()} values for {index.numel()} {index.dtype} indices")
    write, key = added_at if accumulate else assigned, Group((index.reshape(-1),))
    return write(input.reshape(-1), source.reshape(-1), key=key).reshape(input.shape)


def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor:
    """A copy with the elements of `source`, in order, where the mask is true. Does not wait."""
    if mask.dtype.kind != "b":
        raise RuntimeError(f"masked_scatter: the mask must be boolean, not {mask.dtype}")
    if source.dtype != input.dtype:
        raise RuntimeError(f"masked_scatter: the source is {source.dtype}, not {input.dtype}")
    input, mask = ops.broadcast_arrays(input, mask)
    count, flags = source.numel(), mask.reshape(-1)
    # Unused places are spread over the source, so that their zero gradients do not pile up.
    spread = ops.arange(len(flags), device=flags.array.device)
    places = (flags.cumsum(0) - 1).where(flags, spread) % max(count, 1)
    values = ops.take(source, places).reshape(mask.shape) if count else input
    error = RuntimeError(f"masked_scatter: the mask has more ones than the source's {count}")
    return checked(contiguous(ops.where(mask, values, input)), flags.sum() <= count, error)
