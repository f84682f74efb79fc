"""Discrete Fourier transforms. Each is a sequence of transforms along one axis."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from grilly import _host, _native
from grilly._native import Array
from grilly._ops.fft.transform import Form, transform
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, kind_of
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import ArrayLike, axis_of, default_float, integers_of
from grilly.array._common._conversion import as_array, cast
from grilly.array._common._function import function
from grilly.array._common._out import deliver

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

# By form, and by whether the exponent is positive.
_NUMPY: dict[tuple[Form, bool], Callable[..., Any]] = {
    (Form.COMPLEX, False): np.fft.fft,
    (Form.COMPLEX, True): np.fft.ifft,
    (Form.REAL_TO_HALF, False): np.fft.rfft,
    (Form.REAL_TO_HALF, True): np.fft.ihfft,
    (Form.HALF_TO_REAL, False): np.fft.hfft,
    (Form.HALF_TO_REAL, True): np.fft.irfft,
}


def _real_dtype(x: Array) -> DType:
    """The precision of the transforms of `x`."""
    if kind_of(x.dtype) in "biu":
        return default_float(x.device)
    return _dtypes.computing_dtype(_dtypes.real_dtype(x.dtype))


def _operand(name: str, given: ArrayLike, form: Form, norm: Norm) -> Array:
    x = as_array(given)
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    if form is Form.REAL_TO_HALF and x.dtype.kind == "c":
        raise TypeError(f"{name}: needs real input, not {x.dtype}; take real(x) first")
    return x


def _points(name: str, given: int | None, extent: int, form: Form) -> int:
    if given is not None:
        points = operator.index(given)
    else:
        points = 2 * (extent - 1) if form is Form.HALF_TO_REAL else extent
    if points < 1:
        raise ValueError(f"{name}: invalid number of data points ({points}); needs at least one")
    return points


def _scale(points: int, inverse: bool, norm: Norm) -> float:
    if norm == "ortho":
        return 1 / math.sqrt(points)
    return 1 / points if inverse != (norm == "forward") else 1.0


def _along_axis(
    name: str, x: Array, axis: int, points: int, form: Form, inverse: bool, norm: Norm
) -> Array:
    real = _real_dtype(x)
    complex_ = _dtypes.complex_dtype(real)
    shape = (*x.shape[:axis], form.result_points(points), *x.shape[axis + 1 :])
    if x.size == 0:
        return _native.full(
            x.device._context, shape, real if form is Form.HALF_TO_REAL else complex_, 0
        )
    x = cast(x, complex_ if x.dtype.kind == "c" or form is Form.HALF_TO_REAL else real)
    if _host.takes(name, x, elements=math.prod(shape) * points.bit_length()):
        result: Array = _host.call(_NUMPY[form, inverse], x, points, axis, norm)
        return result
    return transform(x, axis, points, form, inverse, _scale(points, inverse, norm))


def _one_axis(
    name: str,
    given: ArrayLike,
    n: int | None,
    axis: int,
    norm: Norm,
    form: Form,
    inverse: bool,
    out: Array | None,
) -> Array:
    x = _operand(name, given, form, norm)
    axis = axis_of(name, axis, x.ndim)
    points = _points(name, n, x.shape[axis], form)
    return deliver(name, _along_axis(name, x, axis, points, form, inverse, norm), out)


def _sizes(name: str, s: Any, axes: Sequence[int] | None) -> list[int | None]:
    """Warns of the forms that the standard forbids and NumPy deprecates, in NumPy's words."""
    sizes = [
        None if size is None else operator.index(size) for size in (s if np.iterable(s) else [s])
    ]
    if axes is None:
        warn(f"{name}: `axes` should not be `None` if `s` is given; list them", DeprecationWarning)
    if None in sizes:
        warn(
            f"{name}: passing an array containing `None` values to `s` is deprecated; give sizes",
            DeprecationWarning,
        )
    return sizes


def many_axes(
    name: str,
    given: ArrayLike,
    s: Sequence[int] | None,
    axes: Sequence[int] | None,
    norm: Norm,
    form: Form,
    inverse: bool,
    out: Array | None,
) -> Array:
    """`form` applies to the last of the axes. The transforms along the others are complex."""
    x = _operand(name, given, form, norm)
    sizes = None if s is None else _sizes(name, s, axes)
    if axes is None:
        axes = range(-(x.ndim if sizes is None else len(sizes)), 0)
    chosen = [axis_of(name, axis, x.ndim) for axis in integers_of(axes)]
    if sizes is not None and len(sizes) != len(chosen):
        raise ValueError(f"{name}: s and axes have different lengths, {s} and {axes}")
    if not chosen and form is not Form.COMPLEX:
        raise np.exceptions.AxisError(f"{name}: needs at least one axis to transform")

    steps = []
    for at, axis in enumerate(chosen):
        own_form = form if at == len(chosen) - 1 else Form.COMPLEX
        size = None if sizes is None else x.shape[axis] if sizes[at] == -1 else sizes[at]
        steps.append((axis, _points(name, size, x.shape[axis], own_form), own_form))
    for axis, points, own_form in steps if form is Form.HALF_TO_REAL else reversed(steps):
        x = _along_axis(name, x, axis, points, own_form, inverse, norm)
    return deliver(name, x, out)


@function
def fft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The discrete Fourier transform along an axis, which is cut or padded with zeros to `n`.

    The result is complex, in the precision of `a`: at least single, and the default for integers.
    `norm` names the direction that divides by `n`; with "ortho", both divide by its square root.
    Does not wait for the device.

    >>> fft(asarray([1.0, 2.0])).tolist()
    [(3+0j), (-1+0j)]
    """
    return _one_axis("fft", a, n, axis, norm, Form.COMPLEX, inverse=False, out=out)


@function
def ifft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of `fft`, a complex array with `n` points along the axis. Does not wait."""
    return _one_axis("ifft", a, n, axis, norm, Form.COMPLEX, inverse=True, out=out)


@function
def rfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The first `n // 2 + 1` points of the `fft` of real input. Does not wait.

    >>> rfft(ones(6)).shape
    (4,)
    """
    return _one_axis("rfft", a, n, axis, norm, Form.REAL_TO_HALF, inverse=False, out=out)


@function
def irfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of `rfft`: `n` real points, by default `2 * (m - 1)` from `m`. Does not wait.

    The imaginary parts of point 0 and, if `n` is even, of point `n // 2` are ignored.
    """
    return _one_axis("irfft", a, n, axis, norm, Form.HALF_TO_REAL, inverse=True, out=out)


@function
def hfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The real spectrum of a Hermitian signal, from the signal's first half. Does not wait.

    It has `n` points, by default `2 * (m - 1)` from `m`.
    """
    return _one_axis("hfft", a, n, axis, norm, Form.HALF_TO_REAL, inverse=False, out=out)


@function
def ihfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of `hfft`: `n // 2 + 1` complex points from `n` real ones. Does not wait."""
    return _one_axis("ihfft", a, n, axis, norm, Form.REAL_TO_HALF, inverse=True, out=out)


@function
def fftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The complex `fft` along each of `axes`: by default all, or the last `len(s)`. Does not wait.

    `s` gives the number of points for each axis, where -1 stands for its extent.

    >>> fftn(ones((2, 3)), s=(4, -1), axes=(0, 1)).shape
    (4, 3)
    """
    return many_axes("fftn", a, s, axes, norm, Form.COMPLEX, inverse=False, out=out)


@function
def ifftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of `fftn`, a complex array. Does not wait."""
    return many_axes("ifftn", a, s, axes, norm, Form.COMPLEX, inverse=True, out=out)


@function
def rfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The `fftn` of real input, with `n // 2 + 1` points along the last of `axes`.

    Does not wait.
    """
    return many_axes("rfftn", a, s, axes, norm, Form.REAL_TO_HALF, inverse=False, out=out)


@function
def irfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of `rfftn`, a real array with the extents `s` along `axes`. Does not wait.

    By default the last of the axes has `2 * (m - 1)` points from `m`.
    """
    return many_axes("irfftn", a, s, axes, norm, Form.HALF_TO_REAL, inverse=True, out=out)
