"""Reading and writing through indices and masks."""

import math
from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly.array import fused
from grilly_nn._runtime._dtypes import INEXACT
from grilly_nn.torch_device._dtypes import cast, converted, widened
from grilly_nn.torch_device._memory import values_of
from grilly_nn.torch_device._table.defining import define, defines, defines_update, on_tensors
from grilly_nn.torch_device._table.shapes import along

_REDUCERS = {
    "add": xp.add,
    "sum": xp.add,
    "mean": xp.add,
    "multiply": xp.multiply,
    "prod": xp.multiply,
    "amax": xp.maximum,
    "amin": xp.minimum,
}


def from_start(index: Any, extent: int) -> Any:
    """Indices whose negative ones are out of bounds, rather than counted from the end."""
    if index.dtype.kind != "i":
        raise TypeError(f"the indices must be integers, not {index.dtype}")
    return xp.where(index < 0, index - extent, index)


def _key(indices: Any) -> tuple[Any, ...]:
    return tuple(
        slice(None) if it is None else it != 0 if it.dtype == xp.uint8 else it for it in indices
    )


def _with_axis(x: Any) -> Any:
    return x[None] if type(x) is xp.ndarray and x.ndim == 0 else x


@defines_update("index_put", read_item=values_of)
def _index_put(x: Any, indices: Any, values: Any, accumulate: bool, unsafe: bool = False) -> None:
    if accumulate:
        xp.add.at(x, _key(indices), converted(values, x.dtype))
    else:
        x[_key(indices)] = converted(values, x.dtype)


@defines("index_select")
def _index_select(x: Any, dim: int, index: Any) -> Any:
    if index.ndim > 1:
        raise IndexError("index_select: the index must be a vector")
    lined = _with_axis(x)
    result = xp.take(lined, from_start(_with_axis(index), lined.shape[dim]), axis=dim)
    return result if x.ndim else result.reshape(())


@defines("gather")
def _gather(x: Any, dim: int, index: Any, sparse_grad: bool = False) -> Any:
    if index.size == 0:
        return xp.empty(index.shape, dtype=x.dtype)
    lined = _with_axis(x)
    places = from_start(_with_axis(index), lined.shape[dim])
    return on_tensors(nn.gather)(lined, dim, places).reshape(index.shape)


def _combine(x: Any, key: Any, values: Any, reduce: str | None, include_self: bool = True) -> None:
    if reduce is None:
        x[key] = values
        return
    if reduce not in _REDUCERS:
        raise ValueError(f"there is no reduction {reduce!r}")
    totals = widened(x)
    if not include_self:
        # Any of the values will do as the start of an extreme.
        totals[key] = {"prod": 1, "sum": 0, "mean": 0}.get(reduce, values)
    _REDUCERS[reduce].at(totals, key, converted(values, totals.dtype))
    if reduce == "mean":
        counts = xp.full(x.shape, int(include_self), dtype=xp.int32)
        xp.add.at(counts, key, 1)
        counts = cast(xp.maximum(counts, 1), totals.dtype)
        totals = totals / counts if x.dtype.kind in INEXACT else totals // counts
    if totals is not x:
        x[...] = totals


@defines_update("scatter scatter_reduce")
def _scatter(x: Any, dim: int, index: Any, values: Any, reduce: Any = None, **options: Any) -> None:
    if index.size == 0:
        return
    x, index, values = _with_axis(x), _with_axis(index), _with_axis(values)
    dim = len(along(x, dim, None)) - 2
    limits = [math.inf if axis == dim else n for axis, n in enumerate(x.shape)]
    if type(values) is xp.ndarray:
        if (values.dtype, values.ndim) != (x.dtype, x.ndim):
            raise TypeError(f"{values.dtype} of {values.shape} cannot go in {x.dtype} of {x.shape}")
        limits = list(map(min, limits, values.shape))
    if index.ndim != x.ndim or any(n > most for n, most in zip(index.shape, limits, strict=True)):
        raise ValueError(f"an index of shape {index.shape} does not fit shape {x.shape} or src")
    if type(values) is xp.ndarray:
        values = values[tuple(map(slice, index.shape))]
    key = list(xp.indices(index.shape, sparse=True))
    key[dim] = from_start(index, x.shape[dim])
    _combine(x, tuple(key), converted(values, x.dtype), reduce, **options)


@defines_update("scatter_add")
def _scatter_add(x: Any, dim: int, index: Any, values: Any) -> None:
    _scatter(x, dim, index, values, "add")


@defines_update("index_copy index_reduce")
def _index_copy(
    x: Any, dim: int, index: Any, values: Any, reduce: Any = None, **options: Any
) -> None:
    x, index, values = _with_axis(x), _with_axis(index), _with_axis(values)
    key = along(x, dim, from_start(index, x.shape[dim]))[:-1]
    expected = (*x.shape[: len(key) - 1], *index.shape, *x.shape[len(key) :])
    if (values.shape, values.dtype) != (expected, x.dtype):
        raise ValueError(f"needs {x.dtype} of {expected}, not {values.dtype} of {values.shape}")
    _combine(x, key, values, reduce, **options)


@defines_update("index_add")
def _index_add(x: Any, dim: int, index: Any, values: Any, alpha: Any = 1) -> None:
    scaled = values if alpha == 1 else values * converted(alpha, values.dtype)
    _index_copy(x, dim, index, scaled, "add")


@defines_update("index_fill")
def _index_fill(x: Any, dim: int, index: Any, value: Any) -> None:
    x = _with_axis(x)
    x[along(x, dim, _with_axis(index))] = converted(value, x.dtype)


@defines("masked_scatter")
def _masked_scatter(x: Any, mask: Any, source: Any) -> Any:
    if mask.dtype.kind != "b" or source.dtype != x.dtype:
        raise TypeError(f"needs a boolean mask and {x.dtype}, not {mask.dtype} and {source.dtype}")
    x, mask = xp.broadcast_arrays(x, mask)
    ranks = xp.cumulative_sum(mask.reshape(-1), dtype=xp.int64).reshape(mask.shape)
    if source.size:
        x = xp.where(mask, xp.take(source.reshape(-1), xp.clip(ranks - 1, 0, source.size - 1)), x)
    error = RuntimeError("masked_scatter: the source has fewer elements than the mask has ones")
    return fused.checked(x, ranks <= source.size, error)


@defines_update("put")
def _put(x: Any, index: Any, values: Any, accumulate: bool) -> None:
    flat = x.reshape(-1).copy()
    _combine(flat, index.reshape(-1), values.reshape(-1), "add" if accumulate else None)
    x[...] = flat.reshape(x.shape)


define("index.Tensor _unsafe_index", lambda x, indices: x[_key(indices)], read_item=values_of)
define("_index_put_impl_", _index_put, read_item=values_of)
define("take", lambda x, index: xp.take(x.reshape(-1), index.reshape(-1)).reshape(index.shape))
define("masked_select", on_tensors(nn.masked_select))
define("nonzero", on_tensors(nn.nonzero))
define("nonzero_static", on_tensors(nn.nonzero_static))
