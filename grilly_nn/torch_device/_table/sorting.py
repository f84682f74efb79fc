"""Sorting, searching and counting."""

from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly_nn._runtime._dtypes import float32, float64, int64
from grilly_nn.torch_device._dtypes import Declined, cast, result_type
from grilly_nn.torch_device._table.defining import Function, define, defines, on_tensors


def _also_without_axes(function: Function) -> Function:
    """For a function that gives values and their indices."""
    lifted = on_tensors(function)
    return lambda x, *given, **options: (
        lifted(x, *given, **options) if x.ndim else (x, xp.zeros((), dtype=int64))
    )


def _bisect(rows: Any, values: Any, right: bool) -> Any:
    """Each row of the values is looked for in its own sorted row."""
    length, passed = rows.shape[-1], xp.zeros(values.shape, dtype=int64)
    for bit in reversed(range(length.bit_length())):
        further = xp.minimum(passed + 2**bit, length)
        met = xp.take_along_axis(rows, further - 1, axis=-1)
        passed = xp.where(met > values if right else met >= values, passed, further)
    return passed


@defines("searchsorted")
def _searchsorted(
    rows: Any,
    values: Any,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Any = None,
) -> Any:
    if side not in (None, "left", "right") or (right and side == "left"):
        raise ValueError(f"side is {side!r}, and right is {right}")
    dtype, right = result_type((rows, values)), right or side == "right"
    rows, values = cast(rows, dtype), xp.asarray(values, dtype=dtype)
    rows = rows if sorter is None else xp.take_along_axis(rows, sorter, axis=-1)
    if rows.ndim == 1:
        found = xp.searchsorted(rows, values, side="right" if right else "left")
    elif rows.shape[:-1] == values.shape[:-1]:
        found = _bisect(rows, values, right)
    else:
        raise ValueError(f"values of shape {values.shape} do not suit rows of shape {rows.shape}")
    return xp.astype(found, xp.int32 if out_int32 else int64, copy=False)


@defines("isin")
def _isin(x: Any, among: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    dtype = result_type((x, among))
    return xp.isin(xp.asarray(x, dtype=dtype), xp.asarray(among, dtype=dtype), invert=invert)


def _asked(values: Any, inverse: Any, counts: Any, *wanted: bool) -> tuple[Any, ...]:
    pairs = zip((inverse, counts), wanted, strict=True)
    return values, *(x if is_wanted else xp.empty(0, dtype=int64) for x, is_wanted in pairs)


@defines("_unique2")
def _unique(x: Any, _: bool, with_inverse: bool, with_counts: bool = False) -> Any:
    found = xp.unique_all(x)
    with_inverse = with_inverse or with_counts
    return _asked(found.values, found.inverse_indices, found.counts, with_inverse, with_counts)


@defines("unique_dim")
def _unique_slices(x: Any, dim: int, *_: bool) -> Any:
    if x.size == 0:
        raise Declined("no slices")
    values, inverse, counts = xp.unique(x, return_inverse=True, return_counts=True, axis=dim)
    return values, inverse.reshape(-1), counts


@defines("unique_consecutive")
def _runs(x: Any, with_inverse: bool, with_counts: bool, dim: int | None) -> Any:
    lined = x.reshape(-1) if dim is None or x.ndim == 0 else xp.moveaxis(x, dim, 0)
    starts = xp.ones(len(lined), dtype=xp.bool)
    starts[1:] = xp.any(lined[1:] != lined[:-1], axis=tuple(range(1, lined.ndim)))
    (places,) = xp.nonzero(starts)
    values, inverse = lined[places], xp.cumulative_sum(starts, dtype=int64) - 1
    counts = xp.diff(places, append=xp.full(1, len(lined), dtype=int64))
    if dim is None or x.ndim == 0:
        return _asked(values, inverse.reshape(x.shape), counts, with_inverse, with_counts)
    return xp.moveaxis(values, 0, dim), inverse, counts


@defines("bincount")
def _bincount(x: Any, weights: Any, length: int) -> Any:
    if weights is not None and weights.dtype != float32:
        weights = cast(weights, float64)
    return on_tensors(nn.bincount)(x, weights, length)


@defines("median.default")
def _median(x: Any) -> Any:
    return on_tensors(nn.median)(x) if x.size else xp.full((), xp.nan, dtype=x.dtype)


define(
    "sort",
    _also_without_axes(lambda x, dim=-1, descending=False, **_: nn.sort(x, dim, descending)),
)
define("topk", _also_without_axes(nn.topk))
define("kthvalue", _also_without_axes(nn.kthvalue))
define("median.dim", _also_without_axes(nn.median))
define("bucketize", lambda x, edges, **options: _searchsorted(edges, x, **options))
define("_unique", lambda *given: _unique(*given)[:2])
define("histc", on_tensors(nn.histc))
define("mode.default", _also_without_axes(nn.mode))
define("nanmedian", on_tensors(nn.nanmedian))
