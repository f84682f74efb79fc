"""The transforms along several axes, with the last two as the default."""

from collections.abc import Sequence

from grilly._native import Array
from grilly._ops.fft.fourier import Norm
from grilly.array._common._function import Operand, Out, function
from grilly.array.fft._transforms import many_axes


@function
def fft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Out = None,
) -> Array:
    """`fftn` along the last two axes, by default. Does not wait."""
    return many_axes("fft2", "fft", a, s, axes, norm)


@function
def ifft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Out = None,
) -> Array:
    """`ifftn` along the last two axes, by default. Does not wait."""
    return many_axes("ifft2", "ifft", a, s, axes, norm)


@function
def rfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Out = None,
) -> Array:
    """`rfftn` along the last two axes, by default. Does not wait."""
    return many_axes("rfft2", "rfft", a, s, axes, norm)


@function
def irfft2(
    a: Operand,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = None,
    out: Out = None,
) -> Array:
    """`irfftn` along the last two axes, by default. Does not wait."""
    return many_axes("irfft2", "irfft", a, s, axes, norm)
