"""Keeping the elements that a mask selects, in C order."""

from collections.abc import Sequence

from grilly import _native
from grilly._compiler.shader import WORKGROUP_SIZE, ceiling_divide, shader
from grilly._native import Array
from grilly._ops.indexing.gather import positions
from grilly._ops.scan import scan
from grilly._runtime import _dtypes, _views

_TILE = 32 * WORKGROUP_SIZE


class Selection:
    """The nonzero elements of a mask, as bits. Making one waits for the device, to learn `count`.

    A pending mask is absorbed, and so are the pending arrays that are compacted with it.
    """

    def __init__(self, mask: Array) -> None:
        self._shape = mask.shape
        self._tiles = ceiling_divide(mask.size, _TILE)
        self._words = _views.allocate(mask, (self._tiles, WORKGROUP_SIZE), _dtypes.uint32)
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

    def offsets(self, strides: Sequence[int]) -> Array:
        """Where the selected elements lie in an array of the mask's shape with these strides."""
        return self.compact(positions(self._words, self._shape, strides))
