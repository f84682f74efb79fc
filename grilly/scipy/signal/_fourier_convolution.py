"""Convolutions as products of spectra."""

from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.fft.factors import padded_length
from grilly._ops.filters.edges import Edges, padded
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly.array._common._arguments import integers_of
from grilly.array._common._conversion import cast
from grilly.scipy._function import function
from grilly.scipy.signal._arguments import along, inexact, operands
from grilly.scipy.signal._modes import check_mode, check_ranks, is_second_larger, kept_range

# A block has this many times the kernel's extent, so that little of it is overlap.
_KERNELS_IN_BLOCK, _SHORTEST_BLOCK = 6, 64


def _circular(first: Array, second: Array, sizes: dict[int, int]) -> Array:
    """With that period along each of those axes. The other axes broadcast."""
    dtype = _dtypes.promote([inexact(first.dtype), inexact(second.dtype)])
    is_real = dtype.kind == "f"
    forward, backward = (xp.fft.rfftn, xp.fft.irfftn) if is_real else (xp.fft.fftn, xp.fft.ifftn)
    axes = sorted(sizes)
    periods = [sizes[axis] for axis in axes]
    spectra = [forward(cast(x, dtype), periods, axes) for x in (first, second)]
    return backward(spectra[0] * spectra[1], periods, axes)


def _in_blocks(x: Array, axis: int, kept: range, width: int, block: int) -> Array:
    """The overlapping stretches that a kernel of this width needs, along two axes for the one."""
    step, before = block - width + 1, width - 1 - kept.start
    after = ceiling_divide(len(kept), step) * step + kept.start - x.shape[axis]
    margins = tuple((before, after) if at == axis else (0, 0) for at in range(x.ndim))
    stretches = xp.lib.stride_tricks.sliding_window_view(
        padded(x, Edges(margins, "constant")), block, axis
    )
    return xp.moveaxis(along(stretches, axis, None, None, step), -1, axis + 1)


def _convolved(first: Array, second: Array, kept: dict[int, range], in_blocks: bool) -> Array:
    """Those parts of the full convolution along those axes. Each axis becomes two: the blocks,
    and the places in one."""
    both, sizes, spans = [first, second], {}, {}
    for earlier, (axis, span) in enumerate(sorted(kept.items())):
        at = axis + earlier
        width, extent = sorted(x.shape[at] for x in both)
        block = max(next_power_of_two(_KERNELS_IN_BLOCK * width), _SHORTEST_BLOCK)
        if in_blocks and len(span) > block and extent > block:
            sizes[at + 1], spans[axis] = block, range(width - 1, block)
            both = [
                _in_blocks(x, at, span, width, block)
                if x.shape[at] == extent
                else xp.expand_dims(x, at)
                for x in both
            ]
        else:
            # What wraps round may land on what is not kept.
            least = max(extent, span.stop, extent + width - 1 - span.start)
            sizes[at + 1], spans[axis] = padded_length(least), span
            both = [xp.expand_dims(x, at) for x in both]
    result = _circular(both[0], both[1], sizes)
    for axis, span in spans.items():
        result = along(result, axis + 1, span.start, span.stop)
        shape = list(result.shape)
        shape[axis : axis + 2] = [shape[axis] * len(span)]
        result = along(_views.reshaped(result, shape), axis, len(kept[axis]))
    return result


def _chosen_axes(name: str, axes: Any, ndim: int) -> Sequence[int]:
    if axes is None:
        return range(ndim)
    try:
        given = integers_of(axes)
    except TypeError as error:
        raise ValueError(f"{name}: axes must be a scalar or iterable of integers") from error
    if not given:
        raise ValueError(f"{name}: when provided, axes cannot be empty")
    if not all(-ndim <= axis < ndim for axis in given):
        raise ValueError(f"{name}: axes exceeds dimensionality of input, {given} for {ndim}")
    if len(found := {axis % ndim for axis in given}) < len(given):
        raise ValueError(f"{name}: all axes must be unique, unlike {given}")
    return sorted(found)


def by_spectra(name: str, in1: Any, in2: Any, mode: str, axes: Any, in_blocks: bool) -> Array:
    first, second = operands(name, in1, in2)
    check_ranks(name, first.shape, second.shape)
    if first.ndim == 0:
        return first * second
    if first.size == 0 or second.size == 0:
        return xp.empty(0, device=first.device)
    extents = list(zip(first.shape, second.shape, strict=True))
    chosen = [axis for axis in _chosen_axes(name, axes, first.ndim) if 1 not in extents[axis]]
    others = [axis for axis in range(first.ndim) if axis not in chosen]
    if any(min(extents[axis]) not in (1, max(extents[axis])) for axis in others):
        raise ValueError(
            f"{name}: incompatible shapes for in1 and in2: {first.shape} and {second.shape}"
        )
    is_second_larger(name, mode, first.shape, second.shape, chosen)
    check_mode(name, mode)
    for axis in others:
        if mode == "same" and first.shape[axis] == 1:
            middle = (second.shape[axis] - 1) // 2
            second = along(second, axis, middle, middle + 1)
    if not chosen:
        return first * second
    kept = {axis: kept_range(mode, *extents[axis]) for axis in chosen}
    return _views.contiguous(_convolved(first, second, kept, in_blocks))


@function
def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Array:
    """The convolution along `axes`, by default all, as a product of spectra. Does not wait."""
    return by_spectra("fftconvolve", in1, in2, mode, axes, False)


@function
def oaconvolve(in1: Any, in2: Any, mode: str = "full", axes: Any = None) -> Array:
    """As `fftconvolve`, in blocks along each axis where one operand is much the longer."""
    return by_spectra("oaconvolve", in1, in2, mode, axes, True)
