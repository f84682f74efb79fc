"""Interpolation on grids."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("interpolate")
__dir__ = _fallback.twins.module_dir("interpolate")
