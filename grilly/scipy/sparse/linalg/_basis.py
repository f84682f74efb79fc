"""An orthonormal basis that grows without a wait."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

import grilly.array as xp
from grilly._native import Array
from grilly._ops.krylov.basis import PASSES, PROGRESS_HEAD, orthogonalise


class Basis:
    """Up to `most` rows like `beside`. `weigh` multiplies by the matrix of the inner product."""

    def __init__(
        self, most: int, beside: Array, weigh: Callable[[Array], Array] | None = None
    ) -> None:
        self.rows = xp.empty_like(beside, shape=(most, beside.size))
        self._columns = xp.zeros_like(beside, shape=(most, most))
        self._progress = xp.zeros_like(beside, shape=PROGRESS_HEAD + most)
        self._weigh = weigh

    def put(self, at: int, vector: Array) -> None:
        """Sets a row to the direction of `vector` that the earlier ones lack, or else to zero."""
        column, weigh = self._columns[at], self._weigh
        for turn in range(PASSES):
            given = None if turn else vector
            weighted = weigh and weigh(self.rows[at] if turn else vector)
            orthogonalise(self.rows, column, self._progress, at, turn, given, weighted)

    def coordinates(self, first: int, end: int) -> NDArray[Any]:
        """A row for each of the vectors that were put there. Its norm is on the diagonal. Waits."""
        return xp.asnumpy(self._columns[first:end].copy())

    def combined(self, weights: NDArray[Any]) -> Array:
        """Combinations of the first rows."""
        ours = xp.asarray(weights, self.rows.dtype, device=self.rows.device)
        return ours @ self.rows[: weights.shape[-1]]
