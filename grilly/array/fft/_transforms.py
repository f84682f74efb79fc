"""Discrete Fourier transforms. Each is a sequence of transforms along one axis."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.fft.fourier import KINDS, Norm, fourier
from grilly._ops.fft.transform import Form
from grilly._runtime import _dtypes
from grilly._runtime._dtypes import DType, default_float, kind_of
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import axis_of, integers_of
from grilly.array._common._conversion import cast
from grilly.array._common._deprecations import deprecated, numpy_is_at_least
from grilly.array._common._function import Operand, Out, function
from grilly.array._common._order import along_in_order


def _real_dtype(x: Array) -> DType:
    """The precision of the transforms of `x`."""
    if kind_of(x.dtype) in "biu":
        return default_float()
    return _dtypes.computing_dtype(_dtypes.real_dtype(x.dtype))


def _check(name: str, x: Array, form: Form, norm: Norm) -> None:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f"{name}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    if form is Form.REAL_TO_HALF and x.dtype.kind == "c":
        raise TypeError(f"{name}: needs real input, not {x.dtype}; take real(x) first")


def _points(name: str, given: int | None, extent: int, form: Form) -> int:
    if given is not None:
        points = operator.index(given)
    else:
        points = 2 * (extent - 1) if form is Form.HALF_TO_REAL else extent
    if points < 1:
        raise ValueError(f"{name}: invalid number of data points ({points}); needs at least one")
    return points


def _along_axis(kind: str, x: Array, points: int, axis: int, norm: Norm) -> Array:
    """The result keeps the memory order of `x`, so that loads and stores both coalesce."""
    real = _real_dtype(x)
    is_complex = x.dtype.kind == "c" or KINDS[kind][0] is Form.HALF_TO_REAL
    x = cast(x, _dtypes.complex_dtype(real) if is_complex else real)
    return along_in_order(lambda turned, at: fourier(kind, turned, points, at, norm), x, axis)


def _one_axis(kind: str, x: Array, n: int | None, axis: int, norm: Norm) -> Array:
    form, _ = KINDS[kind]
    _check(kind, x, form, norm)
    axis = axis_of(kind, axis, x.ndim)
    return _along_axis(kind, x, _points(kind, n, x.shape[axis], form), axis, norm)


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
    name: str, kind: str, x: Array, s: Sequence[int] | None, axes: Sequence[int] | None, norm: Norm
) -> Array:
    """`kind` is the transform along the last of the axes. Those along the others are complex."""
    form, inverse = KINDS[kind]
    _check(name, x, form, norm)
    sizes = None if s is None else _sizes(name, s, axes)
    if axes is None:
        axes = range(-(x.ndim if sizes is None else len(sizes)), 0)
    chosen = [axis_of(name, axis, x.ndim) for axis in integers_of(axes)]
    if sizes is not None and len(sizes) != len(chosen):
        raise ValueError(f"{name}: s and axes have different lengths, {s} and {axes}")
    if not chosen:
        if form is Form.HALF_TO_REAL or not (form is Form.COMPLEX or numpy_is_at_least("2.6")):
            raise np.exceptions.AxisError(f"{name}: needs at least one axis to transform")
        deprecated("2.6", "N-D transforms with no axes to transform are deprecated; name an axis")

    steps = []
    for at, axis in enumerate(chosen):
        own_kind = kind if at == len(chosen) - 1 else "ifft" if inverse else "fft"
        size = None if sizes is None else x.shape[axis] if sizes[at] == -1 else sizes[at]
        steps.append((own_kind, _points(name, size, x.shape[axis], KINDS[own_kind][0]), axis))
    for own_kind, points, axis in steps if form is Form.HALF_TO_REAL else reversed(steps):
        x = _along_axis(own_kind, x, points, axis, norm)
    return x


@function
def fft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The discrete Fourier transform along an axis, which is cut or padded with zeros to `n`.

    The result is complex, in the precision of `a`: at least single, and the default for integers.
    `norm` names the direction that divides by `n`; with "ortho", both divide by its square root.
    Does not wait for the device.

    >>> fft(asarray([1.0, 2.0])).tolist()
    [(3+0j), (-1+0j)]
    """
    return _one_axis("fft", a, n, axis, norm)


@function
def ifft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `fft`, a complex array with `n` points along the axis. Does not wait."""
    return _one_axis("ifft", a, n, axis, norm)


@function
def rfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The first `n // 2 + 1` points of the `fft` of real input. Does not wait.

    >>> rfft(ones(6)).shape
    (4,)
    """
    return _one_axis("rfft", a, n, axis, norm)


@function
def irfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `rfft`: `n` real points, by default `2 * (m - 1)` from `m`. Does not wait.

    The imaginary parts of point 0 and, if `n` is even, of point `n // 2` are ignored.
    """
    return _one_axis("irfft", a, n, axis, norm)


@function
def hfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The real spectrum of a Hermitian signal, from the signal's first half. Does not wait.

    It has `n` points, by default `2 * (m - 1)` from `m`.
    """
    return _one_axis("hfft", a, n, axis, norm)


@function
def ihfft(
    a: Operand, n: int | None = None, axis: int = -1, norm: Norm = "backward", out: Out = None
) -> Array:
    """The inverse of `hfft`: `n // 2 + 1` complex points from `n` real ones. Does not wait."""
    return _one_axis("ihfft", a, n, axis, norm)


@function
def fftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Out = None,
) -> Array:
    """The complex `fft` along each of `axes`: by default all, or the last `len(s)`. Does not wait.

    `s` gives the number of points for each axis, where -1 stands for its extent.

    >>> fftn(ones((2, 3)), s=(4, -1), axes=(0, 1)).shape
    (4, 3)
    """
    return many_axes("fftn", "fft", a, s, axes, norm)


@function
def ifftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Out = None,
) -> Array:
    """The inverse of `fftn`, a complex array. Does not wait."""
    return many_axes("ifftn", "ifft", a, s, axes, norm)


@function
def rfftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Out = None,
) -> Array:
    """The `fftn` of real input, with `n // 2 + 1` points along the last of `axes`.

    Does not wait.
    """
    return many_axes("rfftn", "rfft", a, s, axes, norm)


@function
def irfftn(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Out = None,
) -> Array:
    """The inverse of `rfftn`, a real array with the extents `s` along `axes`. Does not wait.

    By default the last of the axes has `2 * (m - 1)` points from `m`.
    """
    return many_axes("irfftn", "irfft", a, s, axes, norm)
