"""Maxima and averages over windows of images, and their gradients."""

import functools
import math

from grilly import _native
from grilly._compiler.shader import workgroups_for
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.layers.geometry import Windows
from grilly._ops.pieces import UNTILED_WORK, long_shader
from grilly._ops.reduce import reduce_on_device
from grilly._runtime import _dtypes, _views

# One invocation walks a whole window, so a global one of more pixels is a reduction instead.
_MOST_WALKED_PIXELS = 1 << 14
_LARGEST_INDEX = 2**63 - 1


@functools.lru_cache(maxsize=1024)
def _reach(windows: Windows) -> int:
    """A bound on the positions that windows.glsl computes. They run past the image's end."""
    reach = max(windows.input_size) + 2 * max(windows.padding) + max(windows.stride)
    scaled = max(windows.input_size) * (max(windows.pooled_size) + 1) if windows.adaptive else 0
    if max(reach, scaled) > _LARGEST_INDEX:
        raise ValueError(f"the positions of pooling windows must fit 64 bits, unlike {windows}")
    return reach


def _is_large_and_global(windows: Windows) -> bool:
    size = windows.input_size
    covers = windows.adaptive or (windows.kernel_size == size and not any(windows.padding))
    return covers and windows.pooled_size == (1, 1) and math.prod(size) > _MOST_WALKED_PIXELS


def _global_maxima(x: Array) -> tuple[Array, Array]:
    shape, pixels = (*x.shape[:2], 1, 1), x.shape[2] * x.shape[3]
    first, from_end = (
        reduce_on_device("maximum", images, (2, 3), shape, x.dtype, finds_position=True)
        for images in (x, x[:, :, ::-1, ::-1])
    )
    largest = reduce_on_device("maximum", x, (2, 3), shape, x.dtype)
    return largest, OPERATIONS["where"](largest != largest, pixels - 1 - from_end, first)


def _global_averages(x: Array, divisor: int) -> Array:
    sums = reduce_on_device(
        "add", x, (2, 3), (*x.shape[:2], 1, 1), _dtypes.computing_dtype(x.dtype)
    )
    return _native.convert(sums / (divisor or x.shape[2] * x.shape[3]), x.dtype)


def _launch(
    path: str,
    source: Array,
    size: tuple[int, ...],
    windows: Windows,
    found_indices: Array | None,
    indices: Array | None,
) -> Array:
    result = _views.allocate(source, (*source.shape[:2], *size), source.dtype)
    maximum = found_indices is not None or indices is not None
    pooled_count = math.prod((*source.shape[:2], *windows.pooled_size))
    long_shader(
        path,
        UNTILED_WORK * pooled_count * math.prod(windows.kernel_size),
        T=source.dtype,
        PLACE=_dtypes.int64,
        MAXIMUM=maximum,
        ADAPTIVE=windows.adaptive,
    ).launch(
        workgroups_for(result.size),
        source=source,
        result=result,
        found_indices=found_indices,
        indices=indices,
        source_strides=source._strides,
        result_shape=result.shape[1:],
        images=source.shape[0],
        reach=_reach(windows),
        **windows._asdict(),
    )
    return result


def maxima(x: Array, windows: Windows) -> tuple[Array, Array]:
    if _is_large_and_global(windows):
        return _global_maxima(x)
    indices = _views.allocate(x, (*x.shape[:2], *windows.pooled_size), _dtypes.int64)
    return _launch("pooling/forward.comp", x, windows.pooled_size, windows, indices, None), indices


def averages(x: Array, windows: Windows) -> Array:
    if _is_large_and_global(windows):
        return _global_averages(x, windows.divisor)
    return _launch("pooling/forward.comp", x, windows.pooled_size, windows, None, None)


def spread(gradient: Array, indices: Array | None = None, *, windows: Windows) -> Array:
    """The gradient of `maxima` if there are indices, else that of `averages`."""
    indices = None if indices is None else _views.contiguous(indices)
    return _launch("pooling/backward.comp", gradient, windows.input_size, windows, None, indices)
