"""The transforms along several axes, with the last two as the default."""

from collections.abc import Sequence

from grilly._native import Array
from grilly._ops.fft.transform import Form
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._function import function
from grilly.array.fft._transforms import Norm, many_axes


@function
def fft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`fftn` along the last two axes, by default. Does not wait."""
    return many_axes("fft2", a, s, axes, norm, Form.COMPLEX, inverse=False, out=out)


@function
def ifft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`ifftn` along the last two axes, by default. Does not wait."""
    return many_axes("ifft2", a, s, axes, norm, Form.COMPLEX, inverse=True, out=out)


@function
def rfft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`rfftn` along the last two axes, by default. Does not wait."""
    return many_axes("rfft2", a, s, axes, norm, Form.REAL_TO_HALF, inverse=False, out=out)


@function
def irfft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`irfftn` along the last two axes, by default. Does not wait."""
    return many_axes("irfft2", a, s, axes, norm, Form.HALF_TO_REAL, inverse=True, out=out)
