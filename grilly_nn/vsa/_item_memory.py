"""Named vectors, and the way back from a noisy vector to its name."""

from collections.abc import Iterator, Sequence
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.vsa._algebra import Algebra, Matches, checked_algebra
from grilly_nn.vsa._binary import BinaryOps


def _listed(names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str | bytes) else list(names)
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"ItemMemory: a name is a string, not {type(name).__name__}")
    return listed


@public("grilly_nn.vsa")
class ItemMemory:
    """Vectors of one algebra under names. Iterating gives the names in the order of their rows.

    >>> memory = ItemMemory(1024)
    >>> red, _, _ = memory.add(["red", "green", "blue"])
    >>> memory.lookup(red + BinaryOps.random(1024))
    'red'
    """

    def __init__(
        self,
        dim: int | tuple[int, int],
        *,
        ops: type[Algebra] = BinaryOps,
        dtype: Any = None,
        device: Any = None,
    ) -> None:
        self.dim, self.ops = dim, checked_algebra("ItemMemory", ops)
        self._names: list[str] = []
        self._rows: dict[str, int] = {}
        # It has room to spare, so that adding items one by one takes linear time.
        self._store = ops.from_string([], dim, dtype=dtype, device=device).array

    @property
    def vectors(self) -> Tensor:
        """All vectors, a row to an item: a view, until the next `add`."""
        return Tensor(self._store[: len(self)])

    def add(self, names: str | Sequence[str], vectors: Any = None) -> Tensor:
        """Stores copies of a vector or several under new names, and returns them.

        Without `vectors`, each is derived from its name by `from_string`.
        """
        listed, store = _listed(names), self._store
        rows: dict[str, int] = {}
        for name in listed:
            if name in self._rows or name in rows:
                raise ValueError(f"ItemMemory.add: the name {name!r} is taken")
            rows[name] = len(self) + len(rows)
        if vectors is None:
            given = names if isinstance(names, str) else listed
            vectors = self.ops.from_string(given, self.dim, dtype=store.dtype, device=store.device)
        (vectors, _), _ = self.ops._read("ItemMemory.add", vectors, self.vectors)
        shape = store.shape[1:] if isinstance(names, str) else (len(listed), *store.shape[1:])
        if vectors.shape != shape:
            raise ValueError(f"ItemMemory.add: needs the shape {shape}, not {vectors.shape}")
        stored = as_tensor(vectors.detach(), store.dtype, store.device)
        start, end = len(self), len(self) + len(listed)
        if end > len(store):
            room = (max(end, 2 * start), *store.shape[1:])
            grown = xp.zeros(room, dtype=store.dtype, device=store.device)
            grown[:start] = store[:start]
            self._store = grown
        self._store[start:end] = stored.array
        self._names += listed
        self._rows |= rows
        return stored

    def search(self, queries: Any, k: int = 1) -> Matches:
        """The rows and similarities (..., k) of the items most like each query. Does not wait."""
        if not self._names:
            raise ValueError("ItemMemory: there are no items to search")
        return self.ops.search(queries, self.vectors.array, k)

    def cleanup(self, queries: Any) -> Any:
        """The stored vector most like each query. Does not wait."""
        rows = self.search(queries).indices
        found = xp.take(self._store, as_tensor(rows).array[..., 0], axis=0)
        return Tensor(found) if isinstance(rows, Tensor) else found

    def lookup(self, queries: Any, threshold: float | None = None) -> Any:
        """The name most like a query, or nested lists of them. Waits for the device.

        It is None where the similarity is less than `threshold`, or NaN.
        """
        rows, similarities = (as_tensor(x).array[..., 0] for x in self.search(queries))
        accepted = similarities >= (-xp.inf if threshold is None else threshold)

        def named(row: Any) -> Any:
            if isinstance(row, list):
                return [named(one) for one in row]
            return None if row < 0 else self._names[row]

        return named(xp.where(accepted, rows, -1).tolist())

    def __getitem__(self, names: str | Sequence[str]) -> Tensor:
        """A copy of the vector with this name, or of several."""
        if isinstance(names, str):
            return Tensor(self._store[self._rows[names]].copy())
        rows = [self._rows[name] for name in _listed(names)]
        indices = xp.asarray(rows, dtype=xp.int64, device=self._store.device)
        return Tensor(xp.take(self._store, indices, axis=0))

    def __contains__(self, name: object) -> bool:
        return name in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<ItemMemory of {len(self)} {self.ops.__name__} vectors, dim={self.dim}>"
