"""Transforms of any length along any axis, as passes over an (outer, points, inner) view."""

import enum
import math

from grilly import _native
from grilly._compiler.shader import shader, workgroups_for
from grilly._native import Array
from grilly._ops.fft import factors, passes, tables
from grilly._ops.fft.passes import End
from grilly._runtime import _dtypes, _views
from grilly._runtime._device import Device
from grilly._runtime._dtypes import DType

# shaders/fft/chirp.comp squares a position in 64 bits.
_MOST_CHIRP_POINTS = 2**32 - 1


class Form(enum.Enum):
    """What goes in and what comes out. A real signal's spectrum is held as its first half."""

    COMPLEX = enum.auto()
    REAL_TO_HALF = enum.auto()
    HALF_TO_REAL = enum.auto()

    def source_points(self, points: int) -> int:
        return points // 2 + 1 if self is Form.HALF_TO_REAL else points

    def result_points(self, points: int) -> int:
        return points // 2 + 1 if self is Form.REAL_TO_HALF else points


def _bluestein_tables(device: Device, dtype: DType, points: int, padded: int) -> tables.Tables:
    chirp, response = tables.chirps(device, dtype, points, padded)
    return chirp, passes.run(response[None, :, None], padded, scale=1 / padded)


def _through_complex(x: Array, points: int, form: Form, inverse: bool, scale: float) -> Array:
    """Any form as a complex transform, whose first and last pass convert the points."""
    source = result = passes.SWAP if inverse else 0
    if x.dtype.kind != "c":
        source |= passes.REAL
    if form is Form.REAL_TO_HALF:
        result |= passes.HALF
    elif form is Form.HALF_TO_REAL:
        source |= passes.HALF
        result |= passes.REAL
    wanted = form.result_points(points)
    if factors.is_smooth(points):
        return passes.run(x, points, End(source), End(result), wanted, scale)

    if points > _MOST_CHIRP_POINTS:
        raise ValueError(
            f"a transform of {points:,} points is too long: with a prime factor over 13, the most"
            f" is {_MOST_CHIRP_POINTS:,}"
        )
    # Bluestein's algorithm, from jk = ((j + k)^2 - j^2 - k^2) / 2. The sum over j is then a
    # correlation, which takes two forward transforms of any length that leaves it room.
    padded = factors.padded_length(2 * points - 1)
    dtype = _dtypes.complex_dtype(x.dtype)
    chirp, spectrum = tables.kept(_bluestein_tables, x.device, dtype, points, padded)
    x = passes.run(x, padded, End(source, chirp), End(0, spectrum), signal_points=points)
    return passes.run(x, padded, End(), End(result, chirp), wanted, scale, signal_points=points)


def _repack(x: Array, pairs: int, to_half: bool, conjugates: bool) -> Array:
    lines, source_points, _ = x.shape
    result = _views.allocate(x, (lines, pairs + to_half, 1), x.dtype)
    per_line = pairs // 2 + 1
    shader("fft/repack.comp", T=x.dtype, TO_HALF=to_half).launch(
        workgroups_for(lines * per_line),
        source=x,
        result=result,
        imaginary_sign=-1 if conjugates else 1,
        count=lines * per_line,
        per_line=per_line,
        pairs=pairs,
        source_points=source_points,
        line_stride=x._strides[0],
        point_stride=x._strides[1],
        **tables.unit_of(2 * pairs),
    )
    return result


def _as_pairs(x: Array) -> Array | None:
    """A view of each two real points as one complex point, if they are aligned as one."""
    lines, points, _ = x.shape
    line_stride, point_stride, _ = x._strides
    if point_stride != 1 or points % 2 or x._offset % 2 or (lines > 1 and line_stride % 2):
        return None
    dtype = _dtypes.complex_dtype(x.dtype)
    return _native.view(x, (lines, points // 2, 1), (line_stride // 2, 1, 1), dtype=dtype)


def _transform_middle(x: Array, points: int, form: Form, inverse: bool, scale: float) -> Array:
    # A real signal can be transformed as half as many complex points. That takes a pass of its
    # own, which pays unless one pass would have done everything.
    lines, _, inner = x.shape
    if form is not Form.COMPLEX and inner == 1 and points % 2 == 0:
        pairs = points // 2
        longest = passes.tile_points(x.device, _dtypes.complex_dtype(x.dtype))
        if points > longest or not factors.is_smooth(points):
            if form is Form.HALF_TO_REAL:
                x = _repack(x, pairs, to_half=False, conjugates=not inverse)
                x = _through_complex(x, pairs, Form.COMPLEX, True, scale)
                dtype = _dtypes.real_dtype(x.dtype)
                return _native.view(x, (lines, points, 1), (points, 1, 1), dtype=dtype)
            if (paired := _as_pairs(x)) is not None:
                x = _through_complex(paired, pairs, Form.COMPLEX, False, scale / 2)
                return _repack(x, pairs, to_half=True, conjugates=inverse)
    return _through_complex(x, points, form, inverse, scale)


def transform(x: Array, axis: int, points: int, form: Form, inverse: bool, scale: float) -> Array:
    """The transform of `points` points along an axis of `x`, which is cut or padded to fit.

    `x` is not empty, has the precision of the result, and is complex for HALF_TO_REAL.
    """
    if x.shape[axis] > (used := form.source_points(points)):
        x = x[(*(slice(None),) * axis, slice(used))]
    before, after = x.shape[:axis], x.shape[axis + 1 :]
    x = _views.reshaped(x, (math.prod(before), x.shape[axis], math.prod(after)))
    x = _transform_middle(x, points, form, inverse, scale)
    shape = (*before, x.shape[1], *after)
    return _native.view(x, shape, _views.contiguous_strides(shape))
