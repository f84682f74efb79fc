"""Thick-restart Lanczos (Wu and Simon, 2000), with full reorthogonalisation.

The device makes a whole cycle without a wait. The host then solves the projected problem.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse.linalg import ArpackError, ArpackNoConvergence

import grilly.array as xp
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


class Pairs(NamedTuple):
    """The most wanted come first."""

    values: NDArray[Any]
    rows: Array
    has_converged: NDArray[Any]
    cycles: int

    def failure(self, values: Any, vectors: Any) -> Exception:
        found = f"{self.has_converged.sum()}/{len(self.values)} eigenvectors converged"
        message = f"No convergence ({self.cycles} iterations, {found})"
        return ArpackNoConvergence(message, values, vectors)  # type: ignore[no-any-return]


def _error(code: int, message: str) -> Exception:
    return ArpackError(code, {code: message})  # type: ignore[no-any-return]


def _ranked(values: NDArray[Any], which: str) -> NDArray[Any]:
    if which == "BE":
        order = np.argsort(values)
        return np.column_stack([order[::-1], order]).ravel()[: len(order)]
    keys = abs(values) if which[1] == "M" else values
    return np.argsort(-keys if which[0] == "L" else keys, kind="stable")


class _Process:
    """`matrix` is the operator in the basis. Its further row couples the next vector."""

    def __init__(self, pencil: Pencil, start: Array, size: int, rng: Any) -> None:
        self._pencil, self._rng, self._is_wary = pencil, rng, False
        self.basis = Basis(size + 1, start, pencil.weigh)
        self.matrix = np.zeros((size + 1, size))
        if not 0 < (largest := float(abs(start).max())) < math.inf:
            raise _error(-9, "Starting vector is zero, or not finite.")
        start = start / largest
        image = pencil.apply(start)
        exponent = math.frexp(float(abs(image).max()))[1]
        self.gain = 2.0**-exponent if abs(exponent) > _MOST_EXPONENT else 1.0
        self.basis.put(0, image * self.gain if pencil.is_inverted else start)
        if not (self._norm(0) or self._put_fresh(0)):
            raise _error(-9999, "Could not build a Lanczos factorization.")

    def _apply(self, x: Array) -> Array:
        return self._pencil.apply(x) if self.gain == 1 else self._pencil.apply(x) * self.gain

    def _coordinates(self, first: int, end: int) -> NDArray[Any]:
        found = self.basis.coordinates(first, end).real
        if not np.isfinite(np.diagonal(found, first)).all():
            raise _error(-9999, "The operator gave NaN or infinity. It may be singular.")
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
        """Fills the columns from `done` on. Returns their number, which is less if space ran out."""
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

    def ritz_pairs(self, size: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """Vectors that nothing is coupled to stay exactly as they are."""
        matrix = self.matrix[:size, :size]
        values, vectors, below = matrix.diagonal().copy(), np.eye(size), np.tril(matrix, -1)
        if (active := np.flatnonzero(below.any(0) | below.any(1))).size:
            block, driver = np.ix_(active, active), "ev" if size <= _MOST_FOR_QR else "evd"
            values[active], vectors[block] = scipy.linalg.eigh(
                matrix[block].T, lower=False, driver=driver, check_finite=False
            )
        return values, vectors

    def restart(self, values: NDArray[Any], vectors: NDArray[Any], couplings: NDArray[Any]) -> None:
        size, kept = vectors.shape
        self.basis.rows[:kept] = self.basis.combined(vectors.T)
        self.basis.rows[kept] = self.basis.rows[size]
        self.matrix[:] = 0
        self.matrix[range(kept), range(kept)] = values
        self.matrix[kept, :kept] = couplings


def _kept(count: int, converged: int, size: int) -> int:
    spare = size - count
    return count + min(max(converged, spare // 3), spare // 2)


def eigenpairs(
    pencil: Pencil, start: Array, count: int, size: int, which: str, tol: float, limit: int, rng: Any
) -> Pairs:
    """`count` pairs, from a basis of `size` that restarts up to `limit` times."""
    process, eps = _Process(pencil, start, size, rng), float(np.finfo(start.dtype).eps)
    tol, kept, best = tol if tol > 0 else eps / 2, 0, math.inf
    for cycle in range(limit + 1):
        if (reached := process.extend(kept)) < count:
            raise _error(-9999, f"The operator has only {reached} independent eigenvectors.")
        values, vectors = process.ritz_pairs(reached)
        order = _ranked(values, which)
        values, vectors = values[order], vectors[:, order]
        couplings = process.matrix[reached, reached - 1] * vectors[-1]

        # ARPACK's test. Near zero it asks for more than rounding may allow, so estimates that are
        # below the rounding error pass once they stop falling.
        errors, norm = abs(couplings), abs(values).max()
        bounds = tol * np.maximum(abs(values), eps ** (2 / 3) * min(norm, process.gain))
        has_converged = (errors <= bounds)[:count]
        worst = errors[:count][~has_converged].max(initial=0)
        if best <= worst <= eps * abs(values[errors > bounds]).max(initial=0):
            has_converged[:] = True
        best = worst
        if has_converged.all() or cycle == limit or reached == count:
            break
        couplings[errors <= bounds * (eps / 2 / tol)] = 0
        kept = _kept(count, has_converged.sum(), reached)
        process.restart(values[:kept], vectors[:, :kept], couplings[:kept])

    values, weights = values[:count], vectors[:, :count].T
    if pencil.is_inverted and process.matrix[reached, reached - 1]:
        # One more product, which the next vector has ready, clears out what the matrix cannot see.
        is_safe = abs(couplings[:count]) < math.sqrt(eps) * abs(values)
        step = np.divide(couplings[:count], values, out=np.zeros(count), where=is_safe)
        weights = np.column_stack([weights, step])
    return Pairs(values / process.gain, process.basis.combined(weights), has_converged, cycle + 1)


def basis_size(count: int, extent: int, ncv: Any) -> int:
    return min(max(2 * count + 1, 20) if ncv is None else int(ncv), extent)


def columns_of(rows: Array, chosen: NDArray[Any]) -> Array:
    return xp.ascontiguousarray(rows[xp.asarray(chosen, device=rows.device)].T)
