"""Convolutions as sums of products."""

import math

import grilly.array as xp
from grilly._native import Array
from grilly._ops.correlate import correlate
from grilly._ops.filters.correlation import correlation
from grilly._ops.filters.edges import Edges
from grilly._runtime import _views
from grilly._runtime._dtypes import DType
from grilly.scipy.signal._modes import kept_range

_MOST_TAPS_CAST = 128


def convolve_rows(x: Array, taps: Array, axis: int) -> Array:
    """The full convolution of each line along an axis, for one dtype.

    The lines are laid end to end with zeros between them, and convolved as one.
    """
    rows = xp.moveaxis(x, axis, -1)
    samples = rows.shape[-1]
    shape = (*rows.shape[:-1], samples + taps.size - 1)
    if rows.size > samples or samples < taps.size:
        spaced = xp.zeros(shape, x.dtype, device=x.device)
        spaced[..., :samples] = rows
        rows = spaced
    full = correlate(_views.reshaped(rows, (rows.size,)), taps[::-1], "full")
    return xp.moveaxis(_views.reshaped(full[: math.prod(shape)], shape), -1, axis)


def margins_of(mode: str, x: Array, kernel: Array) -> tuple[tuple[int, int], ...]:
    """What a convolution reaches before and after each axis of `x`."""
    extents = list(zip(x.shape, kernel.shape, strict=True))
    kept = [kept_range(mode, *both) for both in extents]
    return tuple(
        (width - 1 - span.start, span.stop - extent)
        for (extent, width), span in zip(extents, kept, strict=True)
    )


def convolve_directly(x: Array, kernel: Array, mode: str, dtype: DType) -> Array:
    """In the mode "valid", `x` is the larger."""
    # The host would cast a short kernel, which would then be uploaded for every call.
    is_cast_by_kernel = kernel.dtype != dtype and kernel.size <= min(x.size, _MOST_TAPS_CAST)
    if x.ndim == 1 and (mode != "same" or x.size >= kernel.size) and not is_cast_by_kernel:
        return xp.convolve(x, kernel, mode)
    if mode == "full" and kernel.size > x.size:
        x, kernel = kernel, x
    return correlation(x, xp.flip(kernel), Edges(margins_of(mode, x, kernel), "constant"), dtype)
