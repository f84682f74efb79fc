"""The `indices` and `indptr` of CSR, CSC and BSR: whether they are valid, and in order."""

from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._runtime._recording import is_recording
from grilly.scipy.sparse._arguments import Shape
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import owners
from grilly.scipy.sparse._twin import Field


def check_compressed(count: int, indices: Array, indptr: Array, extents: Shape) -> int:
    """The number of entries in use, of `count`. Waits once."""
    if indices.ndim != 1 or indptr.ndim != 1 or indices.size != count:
        raise ValueError("indices and indptr must be vectors, and indices as long as data")
    if indptr.size != extents[0] + 1:
        raise ValueError(f"indptr has {indptr.size} elements, and should have {extents[0] + 1}")
    is_rising = (indptr[0] == 0) & xp.all(indptr[1:] >= indptr[:-1]) & (indptr[-1] <= count)
    is_unused = xp.arange(count, device=indices.device) >= indptr[-1]
    is_inside = xp.all(((indices >= 0) & (indices < extents[1])) | is_unused)
    used = int(xp.where(is_rising, xp.where(is_inside, indptr[-1].astype("int64"), -1), -2))
    if used == -2:
        raise ValueError(f"indptr must start at 0, never decrease, and end within {count} entries")
    if used == -1:
        raise ValueError(f"indices must be at least 0 and less than {extents[1]}")
    return used


class Pointers(Container):
    _fields = ("data", "indices", "indptr")
    indices = Field("indices")
    indptr = Field("indptr")

    def _grid(self) -> Shape:
        """How many segments `indptr` has, and the bound of `indices`."""
        raise NotImplementedError

    def _reconsider(self) -> None:
        for name in ("_has_sorted_indices", "_has_canonical_format"):
            vars(self).pop(name, None)
        if self.indptr.ndim == 1 and self.indptr.size:
            used = int(self.indptr[-1])
            if 0 <= used < min(len(self.data), self.indices.size):
                self.data, self.indices = self.data[:used], self.indices[:used]

    def _check_indices(self) -> None:
        check_compressed(len(self.data), self.indices, self.indptr, self._grid())

    def prune(self) -> None:
        self._check_indices()

    def _examine(self) -> None:
        """Finds whichever flag is not known. Waits if there is one."""
        state = vars(self)
        if state.get("_has_sorted_indices") is False:
            state["_has_canonical_format"] = False
        if ("_has_sorted_indices" in state and "_has_canonical_format" in state) or is_recording():
            return
        majors, minors = owners(self.indptr, self.indices.size), self.indices
        steps = xp.where(majors[1:] == majors[:-1], minors[1:] - minors[:-1], 1)
        least = int(xp.min(steps, initial=1))
        state.setdefault("_has_sorted_indices", least >= 0)
        state.setdefault("_has_canonical_format", least > 0)

    def _flag(self, name: str) -> bool:
        self._settle(checks=False)
        self._examine()
        return bool(vars(self).get(name))

    @property
    def has_sorted_indices(self) -> bool:
        return self._flag("_has_sorted_indices")

    @has_sorted_indices.setter
    def has_sorted_indices(self, value: bool) -> None:
        self._settle(checks=False)
        vars(self).pop("_has_canonical_format", None)
        self._has_sorted_indices = bool(value)

    @property
    def has_canonical_format(self) -> bool:
        return self._flag("_has_canonical_format")

    @has_canonical_format.setter
    def has_canonical_format(self, value: bool) -> None:
        self._settle(checks=False)
        self._has_canonical_format = bool(value)
        if value:
            self._has_sorted_indices = True

    def sorted_indices(self) -> Any:
        made = self.copy()
        made.sort_indices()
        return made
