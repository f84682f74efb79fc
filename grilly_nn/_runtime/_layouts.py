"""PyTorch's names for how a tensor lies in memory."""

import enum

from grilly_nn._runtime._naming import public


@public("grilly_nn")
class layout(enum.Enum):
    """Every tensor is dense, with strides."""

    strided = enum.auto()


@public("grilly_nn")
class memory_format(enum.Enum):
    """An order of the dimensions in memory. It changes no value and no shape."""

    contiguous_format = enum.auto()
    preserve_format = enum.auto()
    channels_last = enum.auto()
    channels_last_3d = enum.auto()


strided = layout.strided
contiguous_format, preserve_format, channels_last, channels_last_3d = memory_format
_RANKS = {channels_last: 4, channels_last_3d: 5}


def checked_format(given: object) -> memory_format:
    """None means `preserve_format`."""
    if given is not None and not isinstance(given, memory_format):
        raise TypeError(f"memory_format must be one such as channels_last, not {given!r}")
    return given or preserve_format


def order_of(format: memory_format, ndim: int) -> tuple[int, ...] | None:
    """The dimensions from the slowest to the fastest, or None if the format is for another rank."""
    if format not in _RANKS:
        return tuple(range(ndim))
    return (0, *range(2, ndim), 1) if ndim == _RANKS[format] else None
