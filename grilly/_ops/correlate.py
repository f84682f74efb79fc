"""Sums of products of a short vector with each stretch of a long one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE
from grilly._native import Array
from grilly._ops.creation import counting
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.pieces import long_shader, work_in
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import reduce
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide

# The results that an invocation holds: an odd number, and few enough for 16 KiB of shared memory.
_SPAN, _SPAN_OF_WIDEST = 9, 5
# Software drivers are slow to compile that many unrolled steps, and gain nothing by them.
_SPAN_IN_SOFTWARE = 3
# A chunk of taps is this many spans. Its terms are added in a row, and so are a part's chunks.
_SPANS_IN_CHUNK = 28
_FEWEST_CHUNKS, _MOST_CHUNKS = 2, 256
# While the results make fewer workgroups, the taps are cut into parts.
_WANTED_WORKGROUPS = 1024
# Fewer results would leave most of a tile idle, so each is a reduction.
_FEWEST_RESULTS = 32


def _margins(width: int, mode: str) -> tuple[int, int]:
    """How many zeros stand before and after the signal."""
    if mode == "same":
        return width // 2, (width - 1) // 2
    return (width - 1, width - 1) if mode == "full" else (0, 0)


def _result_count(signal: Array, taps: Array, mode: str) -> int:
    return signal.size + sum(_margins(taps.size, mode)) - taps.size + 1


def _rule(signal: Array, taps: Array, mode: str) -> Outline:
    """As `numpy.correlate` without the conjugate, for one dtype and no more taps than samples."""
    result = Result((_result_count(signal, taps, mode),), signal.dtype)
    return Outline(result, steps=signal.size * taps.size)


def _on_host(signal: NDArray[Any], taps: NDArray[Any], mode: Any) -> NDArray[Any]:
    return np.correlate(signal, taps.conj(), mode)


def _composed(signal: Array, taps: Array, mode: str) -> Array:
    before, after = _margins(taps.size, mode)
    padded = signal
    if before:
        padded = _native.full(
            signal.device._context, (before + signal.size + after,), signal.dtype, 0
        )
        padded[before : before + signal.size] = signal
    shape = (padded.size - taps.size + 1, taps.size)
    stretches = _native.view(padded, shape, padded._strides * 2, writable=False)
    # The products exist only inside the reduction.
    products = stretches * taps
    if before:
        # Zero times an infinite tap would be NaN.
        at = (
            counting(shape[0], signal.device)[:, None] + counting(taps.size, signal.device) - before
        )
        is_inside = (at >= 0) & (at < signal.size)
        products = OPERATIONS["where"](is_inside, products, signal.dtype.type(0))
    return reduce("add", products, (1,), False, signal.dtype)


def _span(signal: Array) -> int:
    if signal.device.kind == "software":
        return _SPAN_IN_SOFTWARE
    return _SPAN_OF_WIDEST if signal.itemsize == 16 else _SPAN


def _on_device(signal: Array, taps: Array, mode: str) -> Array:
    count, span = _result_count(signal, taps, mode), _span(signal)
    tile, chunk = span * WORKGROUP_SIZE, span * _SPANS_IN_CHUNK
    if count < _FEWEST_RESULTS and taps.size > chunk:
        return _composed(signal, taps, mode)
    tiles = ceiling_divide(count, tile)
    chunks = ceiling_divide(taps.size, chunk * ceiling_divide(_WANTED_WORKGROUPS, tiles))
    part_length = chunk * min(max(chunks, _FEWEST_CHUNKS), _MOST_CHUNKS)
    parts = ceiling_divide(taps.size, part_length)
    sums = _views.allocate(signal, (parts, count) if parts > 1 else (count,), signal.dtype)
    work = work_in(signal.dtype, count * taps.size)
    long_shader("statistics/correlate.comp", work, T=signal.dtype, SPAN=span, CHUNK=chunk).launch(
        parts * tiles,
        signal=signal,
        taps=taps,
        result=sums,
        signal_stride=signal._strides[0],
        tap_stride=taps._strides[0],
        sample_count=signal.size,
        tap_count=taps.size,
        result_count=count,
        before=_margins(taps.size, mode)[0],
        part_length=part_length,
        reach=tiles * tile + 2 * parts * part_length,
        tiles=tiles,
    )
    return reduce("add", sums, (0,), False, signal.dtype) if parts > 1 else sums


correlate = primitive("correlate", _rule, host=_on_host, device=_on_device, composed=_composed)
