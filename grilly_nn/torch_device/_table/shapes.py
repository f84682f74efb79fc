"""Joins, repetitions, padding and the like, which copy elements."""

from typing import Any

import grilly.array as xp
import grilly_nn as nn
from grilly.array import fused
from grilly_nn import functional as F
from grilly_nn.torch_device._dtypes import cast, number, result_type
from grilly_nn.torch_device._table.defining import (
    Function,
    define,
    defines,
    on_tensors,
    pulled_back,
)


def along(x: Any, dim: int, part: Any) -> tuple[Any, ...]:
    """The key that takes a part of one axis, as a view."""
    if not -x.ndim <= dim < x.ndim:
        raise IndexError(f"dimension {dim} is out of range for shape {x.shape}")
    return (*(slice(None),) * (dim % x.ndim), part, ...)


def _alike(arrays: Any) -> list[Any]:
    if len({x.dtype for x in arrays}) == 1:
        return list(arrays)
    dtype = result_type(x[None] for x in arrays)
    return [cast(x, dtype) for x in arrays]


@defines("cat.default")
def _cat(arrays: Any, dim: int) -> Any:
    # An empty vector goes with any shape.
    arrays = _alike(arrays)
    kept = [x for x in arrays if x.shape != (0,)]
    return xp.concat(kept, axis=dim) if kept else arrays[0]


@defines("constant_pad_nd")
def _pad(x: Any, sides: Any, value: Any) -> Any:
    if len(sides) % 2 or len(sides) > 2 * x.ndim:
        raise ValueError(f"{sides} is no padding for shape {x.shape}")
    filled = [*sides, *[0] * (2 * x.ndim - len(sides))]
    axes = list(zip(x.shape, filled[-2::-2], filled[::-2], strict=True))
    if any(n + min(a, 0) + min(b, 0) < 0 for n, a, b in axes):
        raise ValueError(f"padding {sides} takes more than there is from shape {x.shape}")
    x = x[(*(slice(max(-a, 0), n - max(-b, 0)) for n, a, b in axes), ...)]
    widths = tuple((max(a, 0), max(b, 0)) for _, a, b in axes)
    return xp.pad(x, widths, constant_values=number(value, x.dtype)) if x.ndim else x


def _with_part(x: Any, key: Any, values: Any) -> Any:
    x = x.copy()
    x[key] = cast(values, x.dtype)
    return x


def _slice_scatter(x: Any, values: Any, dim: int, *ends: Any) -> Any:
    return _with_part(x, along(x, dim, slice(*ends)), values)


def _select_scatter(x: Any, values: Any, dim: int, index: int) -> Any:
    return _with_part(x, along(x, dim, index), values)


def _in_zeros(scatter: Function) -> Function:
    return lambda g, shape, *place: scatter(xp.zeros(tuple(shape), dtype=g.dtype), g, *place)


@defines("roll")
def _roll(x: Any, shifts: Any, dims: Any) -> Any:
    return xp.roll(x, tuple(shifts), axis=tuple(dims) or None) if x.size else x


@defines("repeat_interleave.Tensor")
def _repeated_places(counts: Any, output_size: int | None = None) -> Any:
    return xp.repeat(xp.arange(len(counts), dtype=counts.dtype), counts)


@defines("_assert_async")
def _assert(x: Any, message: str = "Expected a tensor that is not zero") -> None:
    fused.evaluate(fused.checked(x, x != 0, RuntimeError(message)))


def _define_padding(name: str, mode: str) -> None:
    def pad(x: Any, sides: Any) -> Any:
        return F.pad(x, sides, mode)

    define(name, on_tensors(pad))
    define(f"{name}_backward", lambda g, x, sides: pulled_back(lambda x: pad(x, sides), g, x)[0])


for _axes in (1, 2, 3):
    _define_padding(f"reflection_pad{_axes}d", "reflect")
    _define_padding(f"replication_pad{_axes}d", "replicate")
define("stack", lambda arrays, dim: xp.stack(_alike(arrays), axis=dim))
define("flip", lambda x, dims: xp.flip(x, axis=tuple(dims)) if x.ndim else x)
define("repeat", on_tensors(lambda x, counts: x.repeat(counts)))
define("tril", on_tensors(nn.tril))
define("triu", on_tensors(nn.triu))
define("slice_scatter", _slice_scatter)
define("select_scatter", _select_scatter)
define("slice_backward", _in_zeros(_slice_scatter))
define("select_backward", _in_zeros(_select_scatter))
