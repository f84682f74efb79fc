"""Lanczos's process with thick restarts (Wu and Simon, 2000), with full reorthogonalisation.

The device makes a whole cycle without a wait. The host then solves the projected problem.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse.linalg import ArpackError

from grilly._native import Array
from grilly.scipy.sparse.linalg._basis import Basis

Product = Callable[[Array], Array]

_FRESH_TRIES = 3
# An operator is scaled if its products are further from one, so that their squares are in range.
_MOST_EXPONENT = 16
# Up to this size the QR algorithm is affordable, which keeps the small entries of graded matrices.
_MOST_FOR_QR = 128


class Pencil(NamedTuple):
    """`apply` is self-adjoint in the inner product whose matrix `weigh` multiplies by."""

    apply: Product
    weigh: Product | None = None
    # Vectors must then lie in the range of `apply`, since the matrix may be singular.
    is_inverted: bool = False


class Ritz(NamedTuple):
    """Pairs in the basis, the most wanted first. A residual is a coupling times the next vector."""

    values: NDArray[Any]
    vectors: NDArray[Any]
    couplings: NDArray[Any]


def arpack_error(code: int, message: str) -> Exception:
    return ArpackError(code, {code: message})  # type: ignore[no-any-return]


def _ranked(values: NDArray[Any], which: str) -> NDArray[Any]:
    if which == "BE":
        order = np.argsort(values)
        return np.column_stack([order[::-1], order]).ravel()[: len(order)]
    keys = abs(values) if which[1] == "M" else values
    return np.argsort(-keys if which[0] == "L" else keys, kind="stable")


class Process:
    """`matrix` is the operator in the basis. Its further row couples the next vector."""

    def __init__(self, pencil: Pencil, start: Array, size: int, rng: Any) -> None:
        self._pencil, self._rng, self._is_wary = pencil, rng, False
        self.basis = Basis(size + 1, start, pencil.weigh)
        self.matrix = np.zeros((size + 1, size))
        if not 0 < (largest := float(abs(start).max())) < math.inf:
            raise arpack_error(-9, "Starting vector is zero, or not finite.")
        start = start / largest
        image = pencil.apply(start)
        exponent = math.frexp(float(abs(image).max()))[1]
        self.gain = 2.0**-exponent if abs(exponent) > _MOST_EXPONENT else 1.0
        self.basis.put(0, image * self.gain if pencil.is_inverted else start)
        if not (self._norm(0) or self._put_fresh(0)):
            raise arpack_error(-9999, "Could not build a Lanczos factorization.")

    def _apply(self, x: Array) -> Array:
        return self._pencil.apply(x) if self.gain == 1 else self._pencil.apply(x) * self.gain

    def _coordinates(self, first: int, end: int) -> NDArray[Any]:
        found = self.basis.coordinates(first, end).real
        if not np.isfinite(np.diagonal(found, first)).all():
            raise arpack_error(-9999, "The operator gave NaN or infinity. It may be singular.")
        return found

    def _norm(self, at: int) -> float:
        return float(self._coordinates(at, at + 1)[0, at])

    def _put_fresh(self, at: int) -> bool:
        """Goes on from an invariant subspace, if any direction is left."""
        rows = self.basis.rows
        for _ in range(_FRESH_TRIES if at < rows.shape[1] else 0):
            fresh = self._rng.uniform(-1, 1, rows.shape[1]).astype(rows.dtype)
            self.basis.put(at, self._apply(fresh) if self._pencil.is_inverted else fresh)
            if self._norm(at):
                return True
        return False

    def extend(self, done: int) -> int:
        """Fills the columns from `done` on. Returns how many there are, as space may run out."""
        size = self.matrix.shape[1]
        while done < size:
            first, end = done, done + 1 if self._is_wary else size
            for at in range(first, end):
                self.basis.put(at + 1, self._apply(self.basis.rows[at]))
            for at, found in enumerate(self._coordinates(first + 1, end + 1), first):
                self.matrix[at : at + 2, at] = found[at : at + 2]
                done = at + 1
                if found[done] == 0:
                    self._is_wary = True
                    if not self._put_fresh(done):
                        return done
                    break
        return size

    def ritz_pairs(self, size: int, which: str) -> Ritz:
        """Vectors that nothing is coupled to stay exactly as they are."""
        matrix = self.matrix[:size, :size]
        values, vectors, below = matrix.diagonal().copy(), np.eye(size), np.tril(matrix, -1)
        if (active := np.flatnonzero(below.any(0) | below.any(1))).size:
            block, driver = np.ix_(active, active), "ev" if size <= _MOST_FOR_QR else "evd"
            values[active], vectors[block] = scipy.linalg.eigh(
                matrix[block].T, lower=False, driver=driver, check_finite=False
            )
        order = _ranked(values, which)
        couplings = self.matrix[size, size - 1] * vectors[-1, order]
        return Ritz(values[order], vectors[:, order], couplings)

    def restart(self, ritz: Ritz, kept: int, afresh: bool = False) -> bool:
        """`afresh` locks the kept pairs and goes on from a random vector, if there is room."""
        rows = self.basis.rows
        rows[:kept] = self.basis.combined(ritz.vectors[:, :kept].T)
        self.matrix[:] = 0
        self.matrix[range(kept), range(kept)] = ritz.values[:kept]
        if afresh:
            return self._put_fresh(kept)
        rows[kept] = rows[len(ritz.values)]
        self.matrix[kept, :kept] = ritz.couplings[:kept]
        return True

    def purify(self, count: int) -> None:
        """One more product clears the first rows of what a singular inner product cannot see."""
        for at in range(count):
            self.basis.put(at, self._apply(self.basis.rows[at]))
