"""Differentiable Fourier transforms, as in `torch.fft`. None waits for the device."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from typing import Any

from grilly_nn._runtime._devices import resolve
from grilly_nn._tensor.creation import dtype_or_default
from grilly_nn._tensor.destinations import factory, with_out
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace
from grilly_nn.autograd._conversion import inexact
from grilly_nn.autograd._primitive import named
from grilly_nn.autograd._tensor import Operation

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]  # fmt: skip


_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "forward": "backward"}


def _one_dimension(name: str) -> Operation:
    def transform(
        input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None
    ) -> Tensor:
        return getattr(namespace.fft, name)(inexact(input), n=n, axis=dim, norm=norm or "backward")

    return with_out(named(transform, name, f"`grilly.array.fft.{name}` of a tensor, along `dim`."))


def _many_dimensions(name: str) -> Operation:
    default = (-2, -1) if name.endswith("2") else None

    def transform(
        input: Tensor, s: Any = None, dim: Any = default, norm: str | None = None
    ) -> Tensor:
        axes = (dim,) if isinstance(dim, int) else dim
        if axes is None and s is not None:
            axes = tuple(range(-len(s), 0))
        function = getattr(namespace.fft, f"{name[:-1]}n")
        return function(inexact(input), s=s, axes=axes, norm=norm or "backward")

    return with_out(named(transform, name, f"`grilly.array.fft.{name}` of a tensor, along `dim`."))


fft, ifft, rfft, irfft, hfft, ihfft = map(
    _one_dimension, ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
)
fft2, ifft2, rfft2, irfft2 = map(_many_dimensions, ("fft2", "ifft2", "rfft2", "irfft2"))
fftn, ifftn, rfftn, irfftn = map(_many_dimensions, ("fftn", "ifftn", "rfftn", "irfftn"))


def _hermitian(name: str, real: Operation) -> Operation:
    """A Hermitian transform is the conjugate of the real one in the other direction."""
    default = (-2, -1) if name.endswith("2") else None

    def transform(
        input: Tensor, s: Any = None, dim: Any = default, norm: str | None = None
    ) -> Tensor:
        norm = _OPPOSITE_NORMS.get(norm, norm)
        if name.startswith("i"):
            return real(input, s, dim, norm).conj_physical()
        return real(input.conj(), s, dim, norm)

    summary = f"`{name[:-1]}` along the last of `dim`, and a complex transform along the others."
    return with_out(named(transform, name, summary))


hfft2, hfftn = _hermitian("hfft2", irfftn), _hermitian("hfftn", irfftn)
ihfft2, ihfftn = _hermitian("ihfft2", rfftn), _hermitian("ihfftn", rfftn)


def fftshift(input: Tensor, dim: Any = None) -> Tensor:
    """With the zero frequency moved to the centre."""
    return namespace.fft.fftshift(input, axes=dim)


def ifftshift(input: Tensor, dim: Any = None) -> Tensor:
    """The inverse of `fftshift`."""
    return namespace.fft.ifftshift(input, axes=dim)


@factory
def fftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: Any = None) -> Tensor:
    """The frequencies of `fft`, for samples `d` apart."""
    return namespace.fft.fftfreq(n, d=d, dtype=dtype_or_default(dtype), device=resolve(device))


@factory
def rfftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: Any = None) -> Tensor:
    """The frequencies of `rfft`, for samples `d` apart."""
    return namespace.fft.rfftfreq(n, d=d, dtype=dtype_or_default(dtype), device=resolve(device))
