"""Fourier, cosine and sine transforms."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("fft")
__dir__ = _fallback.twins.module_dir("fft")
