"""Views with strides of one's own choosing."""

from grilly.array._manipulation._stride_tricks import as_strided, sliding_window_view

__all__ = ["as_strided", "sliding_window_view"]
