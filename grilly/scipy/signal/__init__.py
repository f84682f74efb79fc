"""Convolution, recursive filters, resampling and spectra."""

from grilly.scipy import _fallback
from grilly.scipy.signal._convolution import (
    choose_conv_method as choose_conv_method,
    convolve as convolve,
    convolve2d as convolve2d,
    correlate as correlate,
    correlate2d as correlate2d,
)
from grilly.scipy.signal._fourier_convolution import (
    fftconvolve as fftconvolve,
    oaconvolve as oaconvolve,
)
from grilly.scipy.signal._polyphase import (
    decimate as decimate,
    resample_poly as resample_poly,
    upfirdn as upfirdn,
)
from grilly.scipy.signal._recursive import lfilter as lfilter, sosfilt as sosfilt
from grilly.scipy.signal._smoothing import (
    detrend as detrend,
    medfilt as medfilt,
    medfilt2d as medfilt2d,
    savgol_filter as savgol_filter,
    wiener as wiener,
)
from grilly.scipy.signal._spectra import (
    coherence as coherence,
    csd as csd,
    periodogram as periodogram,
    spectrogram as spectrogram,
    welch as welch,
)
from grilly.scipy.signal._transforms import hilbert as hilbert, resample as resample
from grilly.scipy.signal._zero_phase import (
    filtfilt as filtfilt,
    lfilter_zi as lfilter_zi,
    sosfilt_zi as sosfilt_zi,
    sosfiltfilt as sosfiltfilt,
)

__getattr__ = _fallback.twins.module_getattr("signal")
__dir__ = _fallback.twins.module_dir("signal")
