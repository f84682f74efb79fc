"""Interpolation on rectilinear grids."""

from grilly.scipy import _fallback
from grilly.scipy.interpolate._regular import (
    RegularGridInterpolator as RegularGridInterpolator,
    interpn as interpn,
)

__getattr__ = _fallback.twins.module_getattr("interpolate")
__dir__ = _fallback.twins.module_dir("interpolate")
