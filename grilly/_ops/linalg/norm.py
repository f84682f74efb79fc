"""The Euclidean norm, scaled by powers of two so that its squares stay in range."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._compiler.glsl_types import literal
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS, ROWS
from grilly._ops.linalg.teams import workgroup_size
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.reduce import is_unrolled, reduce, reduced_shape
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide, next_power_of_two
from grilly._runtime._dtypes import DType

# Dot products store no squares, and short ones are about as accurate as a pairwise sum.
_DOT_ELEMENTS = 4096
# A lane adds up about this many squares, and at most the second, which bounds its rounding error.
_WANTED_PER_LANE, _MOST_PER_LANE = 16, 128
_LARGE_WORKGROUP = 512


def _limit_of(real: DType) -> Any:
    """The squares of numbers between this and its reciprocal can be added up."""
    return real.type(2.0 ** (np.finfo(real).maxexp // 3))


def _rule(x: Array, axes: tuple[int, ...]) -> Outline:
    """The norms over `axes`, which are kept. `x` is not empty, nor of half precision."""
    return Outline(Result(reduced_shape(x.shape, axes, True), _dtypes.real_dtype(x.dtype)))


def _unscaled_on_host(data: NDArray[Any], axes: tuple[int, ...]) -> Any:
    if len(axes) < data.ndim:
        return np.sqrt(np.add.reduce((data.conj() * data).real, axes, keepdims=True))
    flat = data.ravel("K")
    rest = flat.size % _DOT_ELEMENTS
    total = np.vecdot(flat[:rest], flat[:rest])
    if rest < flat.size:
        rows = flat[rest:].reshape(-1, _DOT_ELEMENTS)
        total += np.vecdot(rows, rows).sum()
    return np.sqrt(total.real).reshape((1,) * data.ndim)


def _on_host(data: NDArray[Any], axes: tuple[int, ...]) -> Any:
    # Scaling takes more passes, and the result without it shows whether it is needed.
    norms = _unscaled_on_host(data, axes)
    limit = _limit_of(norms.dtype)
    if ((norms > 1 / limit) & (norms < math.inf)).all():
        return norms
    sizes = abs(data)
    largest = sizes.max(axes, keepdims=True)
    scale = np.where(largest > limit, limit**-2, np.where(largest < 1 / limit, limit**2, 1))
    return _unscaled_on_host(sizes * scale, axes) / scale


def _composed(x: Array, axes: tuple[int, ...]) -> Array:
    where, real = OPERATIONS["where"], _dtypes.real_dtype(x.dtype)
    limit, largest = _limit_of(real), reduce("maximum", abs(x), axes, True, real)
    scale = where(largest > limit, limit**-2, where(largest < 1 / limit, limit**2, 1))
    if x.dtype == real:
        squares = (x * scale) ** 2
    else:
        first, second = (_views.complex_part(x, imaginary) * scale for imaginary in (False, True))
        squares = first**2 + second**2
    total = reduce("add", squares, axes, True, real)
    # The root has no finite slope at zero, where the norm's is taken to be zero.
    is_zero = total == 0
    return where(is_zero, 0, OPERATIONS["sqrt"](where(is_zero, 1, total)) / scale)


def _on_device(x: Array, axes: tuple[int, ...]) -> Array:
    """One launch, if the vectors lie densely and a workgroup can take a whole one."""
    order = _native.memory_order(x) or range(x.ndim)
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    reduced = [axis for axis in order if axis in axes]
    extent = math.prod([x.shape[axis] for axis in axes])
    is_long = extent > WORKGROUP_SIZE * _WANTED_PER_LANE
    invocations = workgroup_size(x.device, _LARGE_WORKGROUP) if is_long else WORKGROUP_SIZE
    outputs = x.size // extent
    is_sparse = outputs > 1 and order[-1] not in axes
    # Norms of a few components are elementwise work, which fuses with what is around it.
    if extent > invocations * _MOST_PER_LANE or is_sparse or is_unrolled(extent, outputs):
        return _composed(x, axes)
    lanes = min(next_power_of_two(extent // _WANTED_PER_LANE), invocations)
    real = _dtypes.real_dtype(x.dtype)
    norms = _views.allocate(x, reduced_shape(x.shape, axes, True), real)
    shader(
        "linalg/norm.comp",
        invocations,
        FETCHED=x.dtype,
        REAL=real,
        LIMIT=literal(_limit_of(real), real),
        ROOT=ROWS["sqrt"].resolve((real,)).glsl,
    ).launch_fused(
        ceiling_divide(outputs, invocations // lanes),
        _views.permuted(x, kept + reduced),
        extent % 4 == 0 or outputs == 1,
        norms=norms,
        mirror=norms,
        outputs=outputs,
        extent=extent,
        lane_bits=lanes.bit_length() - 1,
    )
    return norms


euclidean_norm = primitive(
    "euclidean_norm", _rule, host=_on_host, device=_on_device, composed=_composed
)
