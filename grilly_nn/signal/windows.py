"""Window functions, as in `torch.signal.windows`. Unless `sym`, a window is periodic."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from grilly_nn._runtime._dtypes import FLOATING, as_dtype, float32, float64
from grilly_nn._tensor.creation import arange, dtype_or_default
from grilly_nn._tensor.destinations import factory
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace

__all__ = [
    "bartlett", "blackman", "cosine", "exponential", "gaussian", "general_cosine",
    "general_hamming", "hamming", "hann", "kaiser", "nuttall",
]  # fmt: skip


@factory
def _window(
    M: int, sym: bool, shape: Callable[[Tensor, float], Any], dtype: Any = None, device: Any = None
) -> Tensor:
    """`shape` gets each sample's offset from the middle, and that of the end."""
    dtype = as_dtype(dtype_or_default(dtype))
    if M < 0 or dtype.kind not in FLOATING:
        raise ValueError(f"a window cannot have length {M} and dtype {dtype}")
    steps = arange(M, dtype=float64 if dtype == float64 else float32, device=device)
    half = (M - sym) / 2
    return (shape(steps - half, half) if M > 1 else steps + 1).to(dtype)


def _check_positive(name: str, label: str, value: float) -> None:
    if not value > 0:
        raise ValueError(f"{name}: {label} must be positive, not {value}")


def general_cosine(M: int, *, a: Sequence[float], sym: bool = True, **options: Any) -> Tensor:
    """The sum of cosines with the weights `a`."""
    if not len(a):
        raise ValueError("general_cosine: there must be a weight")

    def shape(x: Tensor, half: float) -> Any:
        return sum(weight * (x * (math.pi * k / half)).cos() for k, weight in enumerate(a))

    return _window(M, sym, shape, **options)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Any) -> Tensor:
    """A cosine, raised by `alpha`."""
    return general_cosine(M, a=(alpha, 1 - alpha), sym=sym, **options)


def hamming(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """A cosine, raised by 0.54."""
    return general_hamming(M, sym=sym, **options)


def hann(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """A cosine, raised to end at zero."""
    return general_hamming(M, alpha=0.5, sym=sym, **options)


def blackman(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Blackman's sum of three cosines."""
    return general_cosine(M, a=(0.42, 0.5, 0.08), sym=sym, **options)


def nuttall(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Nuttall's sum of four cosines."""
    return general_cosine(M, a=(0.3635819, 0.4891775, 0.1365995, 0.0106411), sym=sym, **options)


def bartlett(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """A triangle that ends at zero."""
    return _window(M, sym, lambda x, half: 1 - x.abs() / half, **options)


def cosine(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    """Half a period of a cosine."""
    return _window(M, sym, lambda x, half: (x * (math.pi / (2 * half + 1))).cos(), **options)


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Any) -> Tensor:
    """A bell with this standard deviation, in samples."""
    _check_positive("gaussian", "std", std)
    return _window(M, sym, lambda x, half: ((x / std).square() / -2).exp(), **options)


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Any
) -> Tensor:
    """A decay by `e` every `tau` samples, on both sides of `center` or of the middle."""
    _check_positive("exponential", "tau", tau)
    if sym and center is not None:
        raise ValueError("exponential: a symmetric window cannot have a center")

    def shape(x: Tensor, half: float) -> Any:
        return ((x if center is None else x + (half - center)).abs() / -tau).exp()

    return _window(M, sym, shape, **options)


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Any) -> Tensor:
    """Kaiser's window, which is narrower for a greater `beta`."""
    if not beta >= 0:
        raise ValueError(f"kaiser: beta must not be negative, but is {beta}")

    def shape(x: Tensor, half: float) -> Any:
        heights, scaled = ((half - x) * (half + x)).sqrt() * (beta / half), namespace.special.i0e
        return scaled(heights) / scaled(x.new_full((), beta)) * (heights - beta).exp()

    return _window(M, sym, shape, **options)
