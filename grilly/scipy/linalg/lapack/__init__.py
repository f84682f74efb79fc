"""LAPACK's routines, by their own names."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("linalg.lapack")
__dir__ = _fallback.twins.module_dir("linalg.lapack")
