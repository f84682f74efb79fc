"""The primitive that makes samples from consecutive positions of a key's stream."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.random.discrete import raw
from grilly._ops.random.philox import bits_from
from grilly._ops.random.sampler import Sampler
from grilly._runtime import _dtypes, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

PERIOD = 2**64
# A formula costs NumPy little more for this many samples than for one.
_BATCH = 256
_MOST_BATCHES = 8


def signed(value: int) -> int:
    """The int64 with the bits of a uint64."""
    return (value + PERIOD // 2) % PERIOD - PERIOD // 2


class Batches(dict[tuple[Any, ...], tuple[int, NDArray[Any]]]):
    """Samples that the host has made ahead, and the position of the first, for small draws."""


@functools.lru_cache(maxsize=256)
def _outline(sampler: Sampler, real: DType, shape: tuple[int, ...], device: Device) -> Outline:
    return Outline(Result(shape, sampler.output(real)), math.prod(shape), device=device)


def _rule(
    sampler: Sampler,
    real: DType,
    shape: tuple[int, ...],
    device: Device,
    key: Any,
    start: Any,
    batches: Batches,
    *parameters: Any,
) -> Outline:
    """Samples in C order, from the position `start` on. The parameters broadcast to `shape`.

    `key` and `start` are integers, or in a recording 0-d arrays. No two calls are alike, so none
    is planned.
    """
    return _outline(sampler, real, shape, device)


def _compute(
    sampler: Sampler, real: DType, shape: Sequence[int], key: int, start: int, *parameters: Any
) -> NDArray[Any]:
    count = math.prod(shape)
    if sampler.takes_positions and sampler is not raw:
        positions = np.arange(count, dtype=np.uint64) + start
        return sampler.on_host(real, positions.reshape(shape), key, *parameters)
    bits = bits_from(start, count, key).reshape(shape)
    return bits if sampler is raw else sampler.on_host(real, bits, *parameters)


def _on_host(
    sampler: Sampler,
    real: DType,
    shape: tuple[int, ...],
    device: Device,
    key: int,
    start: int,
    batches: Batches,
    *parameters: Any,
) -> NDArray[Any]:
    count = math.prod(shape)
    if count > _BATCH // 4 or np.ndarray in map(type, parameters):
        return _compute(sampler, real, shape, key, start, *parameters)
    name = key, sampler, real, *parameters
    first, values = batches.get(name) or (-1, np.empty(0))
    if not first <= start <= first + len(values) - count:
        # Parameters that are seen for the first time may never come again.
        ahead = _BATCH if name in batches else count
        if len(batches) >= _MOST_BATCHES:
            batches.clear()
        first, values = start, _compute(sampler, real, (ahead,), key, start, *parameters)
        batches[name] = first, values
    return values[start - first : start - first + count].reshape(shape).copy()


def _on_device(
    sampler: Sampler,
    real: DType,
    shape: tuple[int, ...],
    device: Device,
    key: Any,
    start: Any,
    batches: Batches,
    *parameters: Any,
) -> Array:
    positions = _native.positions(device._context, shape, _views.contiguous_strides(shape))
    positions = positions + (start if type(start) is Array else signed(start))
    # These compute with integers alone, so one kernel serves both floating dtypes.
    if sampler.takes_positions:
        return sampler(_dtypes.float32, positions, key, *parameters)
    return sampler(real, raw(_dtypes.float32, positions, key), *parameters)


draw = primitive("draw", _rule, host=_on_host, device=_on_device)
