"""Fourier, cosine and sine transforms. The module is also a backend for `scipy.fft.set_backend`."""

from scipy.fft import (
    get_workers,
    next_fast_len,
    prev_fast_len,
    register_backend,
    set_global_backend,
    set_workers,
    skip_backend,
)

from grilly.array.fft import fftshift, ifftshift
from grilly.scipy import _fallback
from grilly.scipy.fft._backend import __ua_convert__, __ua_domain__, __ua_function__
from grilly.scipy.fft._cosines import dct, dctn, dst, dstn, idct, idctn, idst, idstn
from grilly.scipy.fft._fourier import (
    fft,
    fft2,
    fftn,
    hfft,
    hfft2,
    hfftn,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    ihfft2,
    ihfftn,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from grilly.scipy.fft._frequencies import fftfreq, rfftfreq
from grilly.scipy.fft._other_backends import set_backend

__getattr__ = _fallback.twins.module_getattr("fft")
__dir__ = _fallback.twins.module_dir("fft")
