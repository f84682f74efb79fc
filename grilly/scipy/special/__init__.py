"""Special functions: those of `grilly.array.special` that SciPy has."""

from grilly.scipy import _fallback

__getattr__ = _fallback.twins.module_getattr("special")
__dir__ = _fallback.twins.module_dir("special")
