"""The older spellings of the transforms in `grilly.scipy.fft`."""

from scipy.fftpack import next_fast_len

from grilly.array.fft import fftfreq, fftshift, ifftshift
from grilly.scipy import _fallback
from grilly.scipy.fftpack._packed import irfft, rfft, rfftfreq
from grilly.scipy.fftpack._transforms import (
    dct,
    dctn,
    dst,
    dstn,
    fft,
    fft2,
    fftn,
    idct,
    idctn,
    idst,
    idstn,
    ifft,
    ifft2,
    ifftn,
)

__getattr__ = _fallback.twins.module_getattr("fftpack")
__dir__ = _fallback.twins.module_dir("fftpack")
