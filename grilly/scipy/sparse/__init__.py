"""Sparse arrays and matrices."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("sparse")
__dir__ = _fallback.twins.module_dir("sparse")
