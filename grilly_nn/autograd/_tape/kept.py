"""Holds the values that rules will need, and copies one only when it is about to change."""

from collections.abc import Iterable
from typing import Any

import grilly
import grilly.array as xp
from grilly.array import fused
from grilly_nn.autograd._tensor import Array


class Kept:
    __slots__ = ("array",)

    def __init__(self, array: Array) -> None:
        self.array = array


def _copied(x: Array) -> Array:
    """A copy in which a broadcast axis takes no memory either."""
    if 0 not in x.strides:
        return x.copy("K")
    distinct = x[tuple(slice(None) if stride else slice(1) for stride in x.strides)]
    return xp.broadcast_to(distinct.copy("K"), x.shape)


class Keeper:
    """Each value is copied at most once, so that costs no more than reading it did."""

    def __init__(self) -> None:
        self._by_memory: dict[int, dict[grilly.Location, Kept]] = {}
        self._snapshots: dict[Any, Kept] = {}

    def keep(self, x: Array, place: grilly.Location) -> Kept:
        if place.shared_address:
            return self._snapshot(x, place)
        kept = self._by_memory.setdefault(place.memory, {})
        if place not in kept:
            # A view of its own, since the program may give its array another shape.
            kept[place] = Kept(x[...])
        return kept[place]

    def _snapshot(self, x: Array, place: grilly.Location) -> Kept:
        """NumPy writes unheard, so its memory is copied at once, or again if it has changed."""
        key = place._replace(memory=0)
        earlier = self._snapshots.get(key)
        if earlier is None or fused.is_recording() or not xp.array_equal(earlier.array, x):
            self._snapshots[key] = Kept(_copied(x))
        return self._snapshots[key]

    def rescue(self, memories: Iterable[int] | None = None) -> None:
        """Copies what is kept of these memories, or of all."""
        for memory in list(self._by_memory) if memories is None else memories:
            for kept in self._by_memory.pop(memory, {}).values():
                kept.array = _copied(kept.array)

    def forget(self) -> None:
        """Leaves each value to those who hold it, so that it is freed with the last of them."""
        self._by_memory.clear()
        self._snapshots.clear()
