"""A mask on a device as bits with their running count, kept while the mask is unchanged."""

import weakref
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, shader
from grilly._native import Array
from grilly._ops.indexing.offsets import positions
from grilly._ops.scan import scan
from grilly._runtime import _dtypes, _memory, _views
from grilly._runtime._counts import ceiling_divide

_TILE = 32 * WORKGROUP_SIZE
_MOST_MASKS = 4
# For the bits of each, and again for its offsets. With more, a wait is little beside the work.
_MOST_KEPT_BYTES = 8 << 20


class CountedMask:
    """The nonzero elements of a mask, as bits. Making one waits for the device, to learn `count`.

    A pending mask is absorbed, and so are the pending arrays that are compacted with it.
    """

    def __init__(self, mask: Array) -> None:
        self._shape = mask.shape
        self._tiles = ceiling_divide(mask.size, _TILE)
        self._words = _views.allocate(mask, (self._tiles, WORKGROUP_SIZE), _dtypes.uint32)
        self._latest: tuple[Sequence[int], Array] | None = None
        self.count = 0
        if mask.size:
            counts = _views.allocate(mask, (self._tiles,), _dtypes.uint32)
            shader("scan/pack_mask.comp", FETCHED=_dtypes.bool_).launch_fused(
                self._tiles, mask, True, words=self._words, tile_counts=counts
            )
            self._tile_ends = scan("add", counts, 0, _dtypes.int64)
            self.count = _native.read_host(self._tile_ends[-1:]).item()

    def compact(self, x: Array) -> Array:
        """The selected elements of `x`, which has the mask's shape."""
        result = _views.allocate(x, (self.count,), x.dtype)
        if self.count:
            shader("scan/compact.comp", FETCHED=x.dtype).launch_fused(
                self._tiles, x, False, result=result, words=self._words, tile_ends=self._tile_ends
            )
        return result

    def new_offsets(self, strides: Sequence[int]) -> Array:
        """Where the selected elements lie in an array of the mask's shape with these strides."""
        return self.compact(positions(self._words, self._shape, strides))

    def offsets(self, strides: Sequence[int]) -> Array:
        """As `new_offsets`, for a caller that only reads them."""
        latest = self._latest
        if latest is None or latest[0] != strides:
            latest = strides, self.new_offsets(strides)
            self._latest = latest if latest[1].nbytes <= _MOST_KEPT_BYTES else None
        return latest[1]


class _Kept(NamedTuple):
    bits: CountedMask
    writes: int
    # Its callback drops the entry along with the mask.
    owner: weakref.ref[Array]


# The one used longest ago comes first.
_kept: dict[Hashable, _Kept] = {}
_memory.cache_clearers.append(_kept.clear)


def _keep(mask: Array, bits: CountedMask) -> None:
    if mask.size > 8 * _MOST_KEPT_BYTES or (version := _native.version(mask)) is None:
        return
    owner, elements, writes = version
    forget = _kept.pop
    _kept[elements] = _Kept(bits, writes, weakref.ref(owner, lambda _: forget(elements, None)))
    for oldest in list(_kept)[:-_MOST_MASKS]:
        forget(oldest, None)


def _take_kept(mask: Array) -> CountedMask | None:
    if (version := _native.version(mask)) is None:
        return None
    _, elements, writes = version
    kept = _kept.pop(elements, None)
    return kept.bits if kept is not None and kept.writes == writes else None


def counted(mask: Array) -> CountedMask:
    """It waits, unless this is one of the last few masks and has not been written since."""
    with _native.Exclusive():
        bits = _take_kept(mask) or CountedMask(mask)
        _keep(mask, bits)
    return bits
