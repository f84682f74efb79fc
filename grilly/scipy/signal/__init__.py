"""Convolution, recursive filters, resampling and spectra."""

from grilly.scipy import _fallback
from grilly.scipy.signal._convolution import (
    choose_conv_method,
    convolve,
    convolve2d,
    correlate,
    correlate2d,
)
from grilly.scipy.signal._fourier_convolution import fftconvolve, oaconvolve
from grilly.scipy.signal._polyphase import decimate, resample_poly, upfirdn
from grilly.scipy.signal._recursive import lfilter, sosfilt
from grilly.scipy.signal._smoothing import detrend, medfilt, medfilt2d, savgol_filter, wiener
from grilly.scipy.signal._spectra import coherence, csd, periodogram, spectrogram, welch
from grilly.scipy.signal._transforms import hilbert, resample
from grilly.scipy.signal._zero_phase import filtfilt, lfilter_zi, sosfilt_zi, sosfiltfilt

__getattr__ = _fallback.twins.module_getattr("signal")
__dir__ = _fallback.twins.module_dir("signal")
