"""Index arrays as one array that picks rows, for kernels that include shaders/index/picks.glsl."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from grilly import _native
from grilly._compiler.glsl_types import conversion
from grilly._native import Array
from grilly._ops.indexing.offsets import locate
from grilly._runtime import _dtypes, _views


class Picks(NamedTuple):
    """Each index, with `bias` added, picks one of `extent` rows that lie `stride` apart."""

    indices: Array
    extent: int
    stride: int
    bias: int
    are_checked: bool  # those out of bounds have been reported already

    @property
    def choices(self) -> dict[str, Any]:
        dtype = self.indices.dtype
        return {"PICK": dtype, "FROM_PICK": conversion("pick", dtype, _dtypes.int64)}

    @property
    def arguments(self) -> dict[str, Any]:
        return {"indices": self.indices, "extent": self.extent, "bias": self.bias}


def picks_of(
    target: Array, indices: Sequence[Array], extents: Sequence[int], strides: Sequence[int]
) -> Picks:
    """For axes of these extents and strides. Writing to `target` leaves the result alone."""
    if len(indices) == 1:
        (index,) = indices
        if _native.shares_storage(index, target):
            index = _native.convert(index, index.dtype)
        return Picks(_views.contiguous(index), extents[0], strides[0], 0, False)
    # Every offset between the lowest and the highest counts as a row.
    reaches = [(extent - 1) * stride for extent, stride in zip(extents, strides, strict=True)]
    offsets = _views.contiguous(locate(indices, extents, strides))
    lowest = sum([reach for reach in reaches if reach < 0])
    return Picks(offsets, sum(map(abs, reaches)) + 1, 1, -lowest, True)
