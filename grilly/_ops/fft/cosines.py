"""The cosine and sine transforms along one axis, each around one Fourier transform.

SciPy is the host form, so only grilly.scipy imports this.
"""

import enum
import math
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from grilly._compiler.shader import WORKGROUP_SIZE, shader, workgroups_for
from grilly._native import Array
from grilly._ops.fft import cosine_steps, tables
from grilly._ops.fft.fourier import Norm
from grilly._ops.fft.transform import Form, transform
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes, _views
from grilly._runtime._counts import ceiling_divide
from grilly._runtime._dtypes import DType

_BATCH = 4


class _Method(enum.IntEnum):
    FIRST_COSINE = 1
    SECOND = 2
    THIRD = 3
    EVEN_FOURTH = 4
    ODD_FOURTH = 5
    FIRST_SINE = 6

    def fourier(self, points: int) -> tuple[Form, int]:
        """The transform inside, and its length."""
        return {
            _Method.FIRST_COSINE: (Form.REAL_TO_HALF, 2 * points - 2),
            _Method.SECOND: (Form.REAL_TO_HALF, points),
            _Method.THIRD: (Form.HALF_TO_REAL, points),
            _Method.EVEN_FOURTH: (Form.COMPLEX, points // 2),
            _Method.ODD_FOURTH: (Form.REAL_TO_HALF, 2 * points),
            _Method.FIRST_SINE: (Form.REAL_TO_HALF, 2 * points + 2),
        }[self]


def _method(kind: str, type_: int, points: int) -> _Method:
    if (kind, type_) == ("dst", 1):
        return _Method.FIRST_SINE
    return _Method.ODD_FOURTH if type_ == 4 and points % 2 else _Method(type_)


def _scale(kind: str, type_: int, points: int, norm: Norm) -> float:
    period = 2 * (points if type_ != 1 else points - 1 if kind == "dct" else points + 1)
    return 1 / period if norm == "forward" else 1 / math.sqrt(period) if norm == "ortho" else 1.0


def _as_lines(x: Array, axis: int) -> Array:
    shape = x.shape
    return _views.reshaped(x, (math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])))


def _rule(kind: str, x: Array, type_: int, axis: int, norm: Norm, orthogonalizes: bool) -> Outline:
    """SciPy's "dct" or "dst" of float32 or float64. The first type of cosine needs two points."""
    return Outline(Result(x.shape, x.dtype), x.size * x.shape[axis].bit_length())


def _on_host(
    kind: str, data: NDArray[Any], type_: int, axis: int, norm: Norm, orthogonalizes: bool
) -> Any:
    # The backend that a program has set may be ours.
    with scipy.fft.set_backend("scipy", only=True):
        return getattr(scipy.fft, kind)(data, type_, None, axis, norm, orthogonalize=orthogonalizes)


def _on_device(
    kind: str, x: Array, type_: int, axis: int, norm: Norm, orthogonalizes: bool
) -> Array:
    points, real = x.shape[axis], x.dtype
    method, complex_ = _method(kind, type_, points), _dtypes.complex_dtype(real)
    form, length = method.fourier(points)
    period = length if method is _Method.ODD_FOURTH else points

    def step(source: Array, extent: int, dtype: DType, is_after: bool) -> Array:
        result = _views.allocate(x, (source.shape[0], extent, source.shape[2]), dtype)
        # A sine transform reverses the points on one side, and alternates their signs on the other.
        is_mirrored, reverses = kind == "dst" and type_ > 1, is_after == (type_ == 2)
        has_both = orthogonalizes and method is _Method.FIRST_COSINE
        has_first = has_both or (orthogonalizes and type_ == (2 if is_after else 3))
        weight = math.sqrt(0.5 if is_after else 2)
        weights = np.array([weight if has_first else 1, weight if has_both else 1], real)
        first_weight, last_weight = weights.view(f"u{real.itemsize}").tolist()
        choices = {"METHOD": int(method), "AFTER": int(is_after), "BATCH": _BATCH}
        shader("fft/cosines.comp", T=complex_, SOURCE=source.dtype, RESULT=dtype, **choices).launch(
            workgroups_for(ceiling_divide(result.size, _BATCH)),
            source=source,
            result=result,
            first_weight=first_weight,
            last_weight=last_weight,
            reverses=int(is_mirrored and reverses),
            alternates=int(is_mirrored and not reverses),
            count=result.size,
            points=points,
            period=period,
            extent=extent,
            inner=source.shape[2],
            outer_stride=source._strides[0],
            stride=source._strides[1],
            inner_stride=source._strides[2],
            reach=max(4 * points, result.size) + _BATCH * WORKGROUP_SIZE,
            **tables.unit_of(8 * period),
        )
        return result

    arranged = real if form is Form.REAL_TO_HALF else complex_
    lines = step(_as_lines(x, axis), form.source_points(length), arranged, False)
    lines = transform(lines, 1, length, form, type_ == 3, _scale(kind, type_, points, norm))
    return _views.reshaped(step(lines, points, real, True), x.shape)


def _composed(
    kind: str, x: Array, type_: int, axis: int, norm: Norm, orthogonalizes: bool
) -> Array:
    steps = cosine_steps.cosine if kind == "dct" else cosine_steps.sine
    scale = _scale(kind, type_, x.shape[axis], norm)
    return _views.reshaped(steps(_as_lines(x, axis), type_, scale, orthogonalizes), x.shape)


cosines = primitive("cosines", _rule, host=_on_host, device=_on_device, composed=_composed)
