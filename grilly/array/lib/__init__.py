"""`numpy.lib`. Apart from `stride_tricks`, NumPy runs it on the host."""

from grilly.array._interop import _fallback
from grilly.array.lib import stride_tricks as stride_tricks

__getattr__ = _fallback.twins.module_getattr("lib")
__dir__ = _fallback.twins.module_dir("lib")
