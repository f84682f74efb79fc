"""How a tiled convolution reads its images: in runs, each one load if the layout allows it."""

import math

from grilly import _native
from grilly._native import Array
from grilly._ops.product.tiling import matrix_shape
from grilly._runtime import _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

# See shaders/convolution/runs.glsl.
GATHERED_CHANNELS, CHANNELS, PIXELS, PIXEL_QUADS = range(4)
# Matrix units wait for gathered elements. From this many products with each element, and this many
# in all, a copy with the channels last is quicker (H200, the layers of ResNet-50).
_COPY_WORTHY_USES = 1024
_COPY_WORTHY_PRODUCTS = 1 << 28


def run_length(device: Device, dtype: DType) -> int:
    return 8 if matrix_shape(device, dtype) else 4


def whole_runs(count: int, run: int) -> int:
    return ceiling_divide(count, run) * run


def padded_copy(x: Array, shape: tuple[int, ...]) -> Array:
    """A C-ordered copy, with zeros after its elements along each axis."""
    if x.shape == shape:
        return _native.convert(x, x.dtype)
    copy = _native.full(x.device._context, shape, x.dtype, 0)
    copy[tuple(map(slice, x.shape))] = x
    return copy


def _is_aligned(x: Array, run: int, *axes: int) -> bool:
    steps = [x._strides[axis] for axis in axes if x.shape[axis] > 1]
    return not any(step % run for step in (x._offset, *steps))


def _has_pixel_runs(x: Array, run: int) -> bool:
    height, width = x.shape[2:]
    is_dense = (width == 1 or x._strides[3] == 1) and (height == 1 or x._strides[2] == width)
    return is_dense and height * width % run == 0 and _is_aligned(x, run, 0, 1)


def readable(x: Array, groups: int, products: int, may_follow_pixels: bool) -> tuple[Array, int]:
    """`x`, or a copy that repays itself over that many products; and the way to read it."""
    run = run_length(x.device, x.dtype)
    if may_follow_pixels and _has_pixel_runs(x, run):
        return x, PIXELS
    if not matrix_shape(x.device, x.dtype):
        return x, GATHERED_CHANNELS
    if may_follow_pixels and _has_pixel_runs(x, 4):
        return x, PIXEL_QUADS
    images, channels, height, width = x.shape
    has_whole_runs = channels // groups % run == 0
    if has_whole_runs and x._strides[1] == 1 and _is_aligned(x, run, 0, 2, 3):
        return x, CHANNELS
    shape = images, height, width, whole_runs(channels, run)
    repays = products >= max(_COPY_WORTHY_USES * math.prod(shape), _COPY_WORTHY_PRODUCTS)
    if not repays or (groups > 1 and not has_whole_runs):
        return x, GATHERED_CHANNELS
    _native.evaluate(x)
    copy = padded_copy(_views.permuted(x, (0, 2, 3, 1)), shape)
    return _views.permuted(copy, (0, 3, 1, 2)), CHANNELS


def table_for(device: Device, dtype: DType, *readings: int) -> str:
    """Matrix units that wait for no gathering run as they do in a matrix product."""
    is_fed = matrix_shape(device, dtype) and GATHERED_CHANNELS not in readings
    return "matmul" if is_fed else "convolution"
