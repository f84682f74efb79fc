"""BSR. A device computes with its entries, and SciPy's constructor makes it of dense parts."""

import math
from typing import Any

from scipy.sparse import issparse

import grilly.array as xp
from grilly._native import Array
from grilly.array._common._on_host import leave_to_numpy
from grilly.scipy._on_host import lowered
from grilly.scipy.sparse._arguments import Shape, index_dtype, on_device, shape_of
from grilly.scipy.sparse._entries import (
    Entries,
    cast,
    counting,
    flattened,
    owners,
    pointers_to,
    zeros,
)
from grilly.scipy.sparse._pointers import Pointers


class Blocks(Pointers):
    """Rows of dense blocks, whose `data`, `indices` and `indptr` are Grilly arrays."""

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: Any = None,
        copy: bool = False,
        blocksize: Any = None,
        *,
        maxprint: int | None = None,
    ) -> None:
        if issparse(arg1) and (blocksize is not None or arg1.format == "bsr"):
            made = self._converted(on_device(arg1).tobsr(blocksize), dtype, copy, shape)
        else:
            given = lowered(arg1), shape, dtype, False, blocksize
            made = self._from_scipys(leave_to_numpy(self._scipys, given, {}))
        made._check_indices()
        self._become(made, maxprint)

    @classmethod
    def _in_blocks(cls, entries: Entries, blocksize: Shape) -> Any:
        data, (rows, columns), shape, _ = entries.canonical()
        height, width = blocksize
        if min(blocksize) < 1 or shape[0] % height or shape[1] % width:
            raise ValueError(f"blocks of {blocksize} do not divide the shape {shape}")
        grid = shape[0] // height, shape[1] // width
        places, which = xp.unique(
            flattened((rows // height, columns // width), grid), return_inverse=True
        )
        blocks = zeros((places.size, height, width), data)
        blocks[which, rows % height, columns % width] = data
        dtype, across = index_dtype(max(*shape, places.size)), max(grid[1], 1)
        indptr = cast(pointers_to(places // across, grid[0]), dtype)
        made = cls._made(shape, data=blocks, indices=cast(places % across, dtype), indptr=indptr)
        made.has_canonical_format = True
        return made

    @property
    def blocksize(self) -> Shape:
        return tuple(self.data.shape[1:])

    def _getnnz(self, axis: Any = None) -> int:
        if axis is not None:
            raise NotImplementedError("BSR does not count its entries along an axis")
        self._settle(checks=False)
        return int(self.data.size)

    def __repr__(self) -> str:
        return repr(self._lowered())

    def _grid(self) -> Shape:
        return tuple([extent // it for extent, it in zip(self._shape, self.blocksize, strict=True)])

    def check_format(self, full_check: bool = True) -> None:
        self._check_indices()

    def _rearrange(self, method: str, is_kept: Array | bool = True) -> None:
        """Applies a method of CSR's to a matrix that has the number of each block, from one on."""
        numbers = (counting(len(self.data), self.data) + 1) * is_kept
        pattern = self._kin("csr")._from_parts(numbers, self.indices, self.indptr, self._grid())
        getattr(pattern, method)()
        arrays = {"indices": pattern.indices, "indptr": pattern.indptr}
        self._become(self._made(self._shape, data=self.data[pattern.data - 1], **arrays))

    def eliminate_zeros(self) -> None:
        self._rearrange("eliminate_zeros", xp.any(self.data, axis=(1, 2)))

    def sort_indices(self) -> None:
        if not self.has_sorted_indices:
            self._rearrange("sort_indices")
            self.has_sorted_indices = True

    def resize(self, *shape: Any) -> None:
        self._become(self._in_blocks(self._cropped(shape_of(shape, (2,))), self.blocksize))

    def _entries(self) -> Entries:
        data, (height, width) = self.data, self.blocksize
        dtype = index_dtype(max(self._shape), self.indices)
        rows = cast(owners(self.indptr, len(data)), dtype)[:, None, None] * height
        columns = cast(self.indices, dtype)[:, None, None] * width
        places = (
            rows + counting(height, data, dtype)[:, None],
            columns + counting(width, data, dtype),
        )
        coords = tuple([xp.broadcast_to(it, data.shape).flatten() for it in places])
        return Entries(data.reshape(math.prod(data.shape)), coords, self._shape)

    def _like(self, other: Any) -> Any:
        fits = len(other._shape) == 2 and other._shape[1] % self.blocksize[1] == 0
        blocksize = self.blocksize if fits else (self.blocksize[0], 1)
        return self._in_blocks(other._entries(), blocksize) if len(other._shape) == 2 else other

    def _deduplicated(self) -> Any:
        if not self.has_canonical_format:
            self._become(self._in_blocks(self._entries(), self.blocksize))
        return self

    def sum_duplicates(self) -> None:
        self._deduplicated()

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        self._check_transposition(axes)
        return self._in_blocks(self._entries().transposed((1, 0)), self.blocksize[::-1])
