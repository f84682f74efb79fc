"""SciPy's spellings of the Fourier transforms. None overwrites its input."""

from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.fft.fourier import KINDS, Norm
from grilly._ops.fft.transform import Form
from grilly.array._common._arguments import axis_of
from grilly.array._common._function import Operand
from grilly.scipy.fft._arguments import check_options, checked_points, named, sizes_by_axis
from grilly.scipy.fft._other_backends import giving_way


def _check_input(kind: str, x: Array) -> None:
    if KINDS[kind][0] is Form.REAL_TO_HALF and x.dtype.kind == "c":
        raise TypeError(f"x must be a real sequence, not {x.dtype}")


def _along_one(kind: str, summary: str) -> Callable[..., Array]:
    @named(kind, summary)
    def transform(
        x: Operand,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: Any = None,
    ) -> Array:
        check_options(norm, workers)
        _check_input(kind, x)
        if n is None:
            extent = x.shape[axis_of(kind, axis, x.ndim)]
            n = 2 * (extent - 1) if KINDS[kind][0] is Form.HALF_TO_REAL else extent
        result: Array = getattr(xp.fft, kind)(x, checked_points(n), axis, norm)
        return result

    return giving_way(transform)


def _along_many(name: str, default_axes: tuple[int, int] | None) -> Callable[..., Array]:
    kind = name[:-1]
    form, is_inverse = KINDS[kind]
    others = xp.fft.ifft if is_inverse else xp.fft.fft
    axes = "the last two" if default_axes else "all"

    @named(
        name, f"`{kind}` along the last of `axes`, by default {axes}, and complex on the others."
    )
    def transform(
        x: Operand,
        s: Any = None,
        axes: Any = default_axes,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
        *,
        plan: Any = None,
    ) -> Array:
        check_options(norm, workers)
        _check_input(kind, x)
        sizes = sizes_by_axis(x, s, axes)
        if not sizes:
            if form is Form.COMPLEX:
                return x
            raise ValueError(f"{name}: at least 1 axis must be transformed")
        last, points = sizes.popitem()
        if form is not Form.HALF_TO_REAL:
            x = getattr(xp.fft, kind)(x, points, last, norm)
        for axis in reversed(sizes):
            x = others(x, sizes[axis], axis, norm)
        if form is Form.HALF_TO_REAL:
            points = max(2 * (points - 1), 1) if s is None else points
            x = getattr(xp.fft, kind)(x, points, last, norm)
        return x

    return giving_way(transform)


fft = _along_one("fft", "The Fourier transform along an axis, which is cut or padded to `n`.")
ifft = _along_one("ifft", "The inverse of `fft`.")
rfft = _along_one("rfft", "The first `n // 2 + 1` points of the `fft` of real input.")
irfft = _along_one("irfft", "The inverse of `rfft`: `n` real points.")
hfft = _along_one("hfft", "The real spectrum of a Hermitian signal, from its first half.")
ihfft = _along_one("ihfft", "The inverse of `hfft`.")

fft2, fftn = _along_many("fft2", (-2, -1)), _along_many("fftn", None)
ifft2, ifftn = _along_many("ifft2", (-2, -1)), _along_many("ifftn", None)
rfft2, rfftn = _along_many("rfft2", (-2, -1)), _along_many("rfftn", None)
irfft2, irfftn = _along_many("irfft2", (-2, -1)), _along_many("irfftn", None)
hfft2, hfftn = _along_many("hfft2", (-2, -1)), _along_many("hfftn", None)
ihfft2, ihfftn = _along_many("ihfft2", (-2, -1)), _along_many("ihfftn", None)
