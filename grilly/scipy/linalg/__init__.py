"""Dense linear algebra."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("linalg")
__dir__ = _fallback.twins.module_dir("linalg")
