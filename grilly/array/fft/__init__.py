"""Fourier transforms: the standard's and NumPy's. No function here waits for the device."""

from grilly.array._interop import _fallback
from grilly.array.fft._frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from grilly.array.fft._planes import fft2, ifft2, irfft2, rfft2
from grilly.array.fft._transforms import (
    fft,
    fftn,
    hfft,
    ifft,
    ifftn,
    ihfft,
    irfft,
    irfftn,
    rfft,
    rfftn,
)

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]


__getattr__ = _fallback.twins.module_getattr("fft")
