"""Restarts Lanczos's process until the wanted pairs have converged, and none is missing."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import ArpackNoConvergence

import grilly.array as xp
from grilly._native import Array
from grilly.scipy.sparse.linalg._lanczos import Pencil, Process, Ritz, arpack_error

# A random vector needs this share of a search's cycles to show a value that was missed.
_SECOND_SEARCH = 0.25
_ROUNDINGS = 100  # by which two computations of one value may differ
_WIDEST_RANGE = 1e4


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


class _Search:
    """Restarts a process, and judges its pairs."""

    def __init__(self, process: Process, count: int, which: str, tol: float) -> None:
        self._process, self._count, self._which = process, count, which
        self._eps = float(np.finfo(process.basis.rows.dtype).eps)
        self._tol = tol if tol > 0 else self._eps / 2

    def converge(self, kept: int, least: int, most: int) -> tuple[Ritz, NDArray[Any], int]:
        """The pairs after `least` to `most` cycles, which have converged, and after how many."""
        process, count, eps, last_error = self._process, self._count, self._eps, math.inf
        for cycle in itertools.count(1):
            if (size := process.extend(kept)) < count:
                raise arpack_error(-9999, f"The operator has only {size} independent eigenvectors.")
            ritz = process.ritz_pairs(size, self._which)

            # ARPACK's test. Near zero it asks for more than rounding may allow, so estimates that
            # are below the rounding error pass once they stop falling.
            errors, sizes = abs(ritz.couplings), abs(ritz.values)
            scales = np.maximum(sizes, eps ** (2 / 3) * min(sizes.max(), process.gain))
            is_open = errors > self._tol * scales
            error = errors[:count][is_open[:count]].max(initial=0)
            if last_error <= error <= eps * sizes[is_open].max(initial=0):
                is_open[:count] = False
            converged, last_error = count - is_open[:count].sum(), error
            if (converged == count and cycle >= least) or cycle >= most or not errors.any():
                break
            ritz.couplings[errors <= eps / 2 * scales] = 0
            kept = count + min(max(converged, (size - count) // 3), (size - count) // 2)
            process.restart(ritz, kept)
        return ritz, ~is_open[:count], cycle

    def agree(self, values: NDArray[Any], others: NDArray[Any]) -> bool:
        slack = self._tol * abs(values) + _ROUNDINGS * self._eps * abs(values).max()
        return bool((abs(np.sort(values) - np.sort(others)) <= slack[np.argsort(values)]).all())


def eigenpairs(
    pencil: Pencil,
    start: Array,
    count: int,
    size: int,
    which: str,
    tol: float,
    limit: int,
    rng: Any,
) -> Pairs:
    """`count` pairs, from a basis of `size` that restarts up to `limit` times for each search.

    One vector's Krylov space holds only one vector of a repeated eigenvalue, but for rounding. So
    converged pairs are locked, and a shorter search from a random vector looks for better ones.
    """
    process = Process(pencil, start, size, rng)
    search = _Search(process, count, which, tol)
    ritz, has_converged, cycles = search.converge(0, 1, limit + 1)
    is_near_shift, locked = pencil.is_inverted and which == "LM", 0
    for _ in range(2 * count if count > 1 and size < start.size else 0):
        if not has_converged.all():
            break
        found = ritz.values[:count]
        # Rounding in values that a shift makes huge has swamped the others, which are sought again.
        sizes = abs(found[locked:]) if is_near_shift else np.ones(count - locked)
        locked += int((sizes * _WIDEST_RANGE >= sizes.max(initial=0)).sum())
        if not process.restart(ritz, locked, afresh=True):
            ritz = ritz._replace(vectors=np.eye(count))
            break
        least = math.ceil(cycles * _SECOND_SEARCH)
        ritz, has_converged, _ = search.converge(locked, least, limit + 1)
        if locked == count and search.agree(found, ritz.values[:count]):
            break
    rows = process.basis.combined(ritz.vectors[:, :count].T)
    if is_near_shift and pencil.weigh is not None:
        process.basis.rows[:count] = rows
        process.purify(count)
        rows = process.basis.rows[:count]
    return Pairs(ritz.values[:count] / process.gain, rows, has_converged, cycles)


def basis_size(count: int, extent: int, ncv: Any) -> int:
    return min(max(2 * count + 1, 20) if ncv is None else int(ncv), extent)


def columns_of(rows: Array, chosen: NDArray[Any]) -> Array:
    return xp.ascontiguousarray(rows[xp.asarray(chosen, device=rows.device)].T)
