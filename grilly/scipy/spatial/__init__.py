"""Geometry. Its `distance` runs on the device."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("spatial")
__dir__ = _fallback.twins.module_dir("spatial")
