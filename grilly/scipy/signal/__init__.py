"""Convolution and recursive filters."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("signal")
__dir__ = _fallback.twins.module_dir("signal")
