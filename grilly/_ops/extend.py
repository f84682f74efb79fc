"""An array that is moved and continued past its edges, as by `roll` and most modes of `pad`."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.concatenate import concatenate
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _views

_Extents = tuple[int, ...]


def _rule(x: Array, before: _Extents, shape: _Extents, edge: Any) -> Outline:
    """The first element of `x`, which is not empty, lands at `before`.

    `edge` is "wrap", "edge", "reflect" or "symmetric", as for `numpy.pad`. A roll wraps, and keeps
    the shape; otherwise the result holds all of `x`.
    """
    return Outline(Result(shape, x.dtype), math.prod(shape))


@functools.lru_cache(maxsize=256)
def _runs(extent: int, before: int, length: int, edge: str) -> list[tuple[slice, int]]:
    """The slices that make up an axis, each with its length, to which a lone element spreads."""
    if edge == "edge" or extent == 1:
        after = length - before - extent
        runs = (slice(1), before), (slice(None), extent), (slice(extent - 1, None), after)
        return [run for run in runs if run[1]]
    period = {"wrap": extent, "reflect": 2 * extent - 2, "symmetric": 2 * extent}[edge]
    found, done = [], 0
    while done < length:
        phase = (done - before) % period
        count = min((extent if phase < extent else period) - phase, length - done)
        last = period - phase - (edge == "symmetric") - extent
        run = slice(phase, phase + count) if phase < extent else slice(last, last - count, -1)
        found.append((run, count))
        done += count
    return found


def _on_host(data: NDArray[Any], before: _Extents, shape: _Extents, edge: Any) -> Any:
    if shape != data.shape:
        widths = zip(before, shape, data.shape, strict=True)
        return np.pad(data, [(first, whole - own - first) for first, whole, own in widths], edge)
    result = data
    for axis, (shift, extent) in enumerate(zip(before, shape, strict=True)):
        if shift:
            runs = _runs(extent, shift, extent, edge)
            result = np.concatenate(
                [result[(*(slice(None),) * axis, run)] for run, _ in runs], axis
            )
    return data.copy() if result is data else result


def _on_device(x: Array, before: _Extents, shape: _Extents, edge: Any) -> Array:
    result = _views.allocate(x, shape, x.dtype)
    _native.define_extension(result, x, before, edge)
    return result


def _composed(x: Array, before: _Extents, shape: _Extents, edge: Any) -> Array:
    for axis, (shift, length) in enumerate(zip(before, shape, strict=True)):
        if shift or length != x.shape[axis]:
            parts = [
                _views.broadcast(
                    x[(*(slice(None),) * axis, run)], (*x.shape[:axis], count, *x.shape[axis + 1 :])
                )
                for run, count in _runs(x.shape[axis], shift, length, edge)
            ]
            x = concatenate(tuple(parts), axis, x.dtype)
    return x


extend = primitive("extend", _rule, host=_on_host, device=_on_device, composed=_composed)
