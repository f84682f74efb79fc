"""Linear operators and iterative solvers."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("sparse.linalg")
__dir__ = _fallback.twins.module_dir("sparse.linalg")
