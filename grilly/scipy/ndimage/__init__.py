"""Filters and interpolation for images and volumes."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("ndimage")
__dir__ = _fallback.twins.module_dir("ndimage")
