"""Fourier, cosine and sine transforms. The module is also a backend for `scipy.fft.set_backend`."""

from scipy.fft import (
    get_workers as get_workers,
    next_fast_len as next_fast_len,
    prev_fast_len as prev_fast_len,
    register_backend as register_backend,
    set_global_backend as set_global_backend,
    set_workers as set_workers,
    skip_backend as skip_backend,
)

from grilly.array.fft import fftshift as fftshift, ifftshift as ifftshift
from grilly.scipy import _fallback
from grilly.scipy.fft._backend import (
    __ua_convert__ as __ua_convert__,
    __ua_domain__ as __ua_domain__,
    __ua_function__ as __ua_function__,
)
from grilly.scipy.fft._cosines import (
    dct as dct,
    dctn as dctn,
    dst as dst,
    dstn as dstn,
    idct as idct,
    idctn as idctn,
    idst as idst,
    idstn as idstn,
)
from grilly.scipy.fft._fourier import (
    fft as fft,
    fft2 as fft2,
    fftn as fftn,
    hfft as hfft,
    hfft2 as hfft2,
    hfftn as hfftn,
    ifft as ifft,
    ifft2 as ifft2,
    ifftn as ifftn,
    ihfft as ihfft,
    ihfft2 as ihfft2,
    ihfftn as ihfftn,
    irfft as irfft,
    irfft2 as irfft2,
    irfftn as irfftn,
    rfft as rfft,
    rfft2 as rfft2,
    rfftn as rfftn,
)
from grilly.scipy.fft._frequencies import fftfreq as fftfreq, rfftfreq as rfftfreq
from grilly.scipy.fft._other_backends import set_backend as set_backend

__getattr__ = _fallback.twins.module_getattr("fft")
__dir__ = _fallback.twins.module_dir("fft")
