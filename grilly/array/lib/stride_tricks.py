"""Views with strides of one's own choosing."""

from grilly.array import _foreign
from grilly.array._shaping._stride_tricks import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]

_foreign.guard_functions(globals())
