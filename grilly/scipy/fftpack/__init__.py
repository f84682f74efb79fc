"""The older spellings of the transforms in `grilly.scipy.fft`."""

from scipy.fftpack import next_fast_len as next_fast_len

from grilly.array.fft import fftfreq as fftfreq, fftshift as fftshift, ifftshift as ifftshift
from grilly.scipy import _fallback
from grilly.scipy.fftpack._packed import irfft as irfft, rfft as rfft, rfftfreq as rfftfreq
from grilly.scipy.fftpack._transforms import (
    dct as dct,
    dctn as dctn,
    dst as dst,
    dstn as dstn,
    fft as fft,
    fft2 as fft2,
    fftn as fftn,
    idct as idct,
    idctn as idctn,
    idst as idst,
    idstn as idstn,
    ifft as ifft,
    ifft2 as ifft2,
    ifftn as ifftn,
)

__getattr__ = _fallback.twins.module_getattr("fftpack")
__dir__ = _fallback.twins.module_dir("fftpack")
