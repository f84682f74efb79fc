"""Distances between the rows of matrices."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("spatial.distance")
__dir__ = _fallback.twins.module_dir("spatial.distance")
