"""The primitive that transforms along one axis."""

import math
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from grilly import _native
from grilly._native import Array
from grilly._ops.fft.transform import Form, transform
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _dtypes

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

# NumPy's functions: the form of each, and whether its exponent is positive.
KINDS = {
    "fft": (Form.COMPLEX, False),
    "ifft": (Form.COMPLEX, True),
    "rfft": (Form.REAL_TO_HALF, False),
    "ihfft": (Form.REAL_TO_HALF, True),
    "hfft": (Form.HALF_TO_REAL, False),
    "irfft": (Form.HALF_TO_REAL, True),
}


def _result_of(form: Form, x: Array, points: int, axis: int) -> tuple[tuple[int, ...], Any]:
    shape = (*x.shape[:axis], form.result_points(points), *x.shape[axis + 1 :])
    dtype_of = _dtypes.real_dtype if form is Form.HALF_TO_REAL else _dtypes.complex_dtype
    return shape, dtype_of(x.dtype)


def _rule(kind: str, x: Array, points: int, axis: int, norm: Norm) -> Outline:
    """NumPy's function `kind`. `x` has the result's precision, and is complex if that is real."""
    shape, dtype = _result_of(KINDS[kind][0], x, points, axis)
    return Outline(Result(shape, dtype), math.prod(shape) * points.bit_length())


def _on_host(kind: str, data: NDArray[Any], points: int, axis: int, norm: Norm) -> Any:
    if data.size == 0:
        # NumPy's `irfft` leaves its result unwritten then.
        data = np.zeros((*data.shape[:axis], 1, *data.shape[axis + 1 :]), data.dtype)
    return getattr(np.fft, kind)(data, points, axis, norm)


def _on_device(kind: str, x: Array, points: int, axis: int, norm: Norm) -> Array:
    form, inverse = KINDS[kind]
    if x.size == 0:
        return _native.full(x.device._context, *_result_of(form, x, points, axis), 0)
    if norm == "ortho":
        scale = 1 / math.sqrt(points)
    else:
        scale = 1 / points if inverse != (norm == "forward") else 1.0
    return transform(x, axis, points, form, inverse, scale)


fourier = primitive("fourier", _rule, host=_on_host, device=_on_device)
