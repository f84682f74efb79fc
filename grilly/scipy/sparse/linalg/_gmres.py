"""Restarted GMRES (Saad and Schultz, 1986), preconditioned from the left.

The device builds the basis, and runs ahead. The host solves the small least-squares problem, and
so finds the step at which the cycle should have ended.
"""

import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._runtime._warnings import warn
from grilly.scipy._function import function
from grilly.scipy.sparse.linalg._basis import Basis
from grilly.scipy.sparse.linalg._maps import vector_norm
from grilly.scipy.sparse.linalg._run import unseen_after
from grilly.scipy.sparse.linalg._system import Callback, Solution, System, solved


class _Projected:
    """The Hessenberg system of one cycle, which rotations keep triangular."""

    def __init__(self, norm: float) -> None:
        self._columns: list[list[complex]] = []
        self._rotations: list[tuple[float, complex]] = []
        self._right: list[complex] = [norm]

    def add(self, column: list[Any], below: float) -> float:
        """Returns the norm of the residual."""
        for at, (cosine, sine) in enumerate(self._rotations):
            upper, lower = column[at : at + 2]
            column[at] = cosine * upper + sine * lower
            column[at + 1] = cosine * lower - sine.conjugate() * upper
        size = abs(column[-1])
        length, phase = math.hypot(size, below), column[-1] / size if size else 1
        cosine, sine = (size / length, phase * below / length) if length else (1, 0)
        column[-1] = phase * length
        self._columns.append(column)
        self._rotations.append((cosine, sine))
        self._right[-1:] = cosine * self._right[-1], -sine.conjugate() * self._right[-1]
        return abs(self._right[-1])

    def solution(self) -> NDArray[Any]:
        """It leaves out a last direction that the operator maps to nothing."""
        weights = self._right[:-1]
        for at, column in reversed(list(enumerate(self._columns))):
            weights[at] = weight = weights[at] / column[at] if column[at] else 0
            weights[:at] = [
                rest - weight * it for rest, it in zip(weights, column[:at], strict=False)
            ]
        return np.array(weights)


def _arnoldi(system: System, basis: Basis, done: int | None) -> Iterator[list[Any]]:
    """The coordinates of each vector. It runs ahead, given the number of steps that are `done`."""
    seen, most = 0, len(basis.rows)
    end = 1
    while end < most:
        first, end = end, min(end + (1 if done is None else unseen_after(done + end)), most)
        for at in range(first, end):
            basis.put(at, system.preconditioned(system.A(basis.rows[at - 1])))
        for at, row in enumerate(basis.coordinates(seen, end).tolist(), seen):
            yield row[: at + 1]
        seen = end


def _gmres(
    system: System,
    rtol: Any,
    atol: Any,
    restart: Any,
    maxiter: Any,
    callback: Callback,
    callback_type: str,
) -> Solution:
    tolerance, norm = system.tolerance(rtol, atol)
    if norm == 0:
        return system.b.copy(), 0
    restart = min(20 if restart is None else operator.index(restart), system.size)
    if (limit := system.limit(maxiter)) < 1 or restart < 1:
        raise ValueError(f"gmres: restart and maxiter must be positive, not {restart} and {limit}")
    counts_steps = callback is not None and callback_type == "legacy"
    report = None if callback_type == "x" else callback
    runs_ahead = report is None and all(it.is_of_matrices for it in (system.A, system.M) if it)

    # A cycle aims at a preconditioned residual. The aim is stricter after one that was not enough.
    strictness = 1.0
    aim = (norm if system.M is None else vector_norm(system.M(system.b))) * min(1, tolerance / norm)
    x, r = system.x, system.first_residual()
    if vector_norm(r) < tolerance:
        return x, 0
    basis, steps = Basis(restart + 1, x), 0
    for _ in range(limit):
        basis.put(0, system.preconditioned(r))
        columns = _arnoldi(system, basis, steps if runs_ahead else None)
        projected = _Projected(next(columns)[0].real)
        for column in columns:
            steps += 1
            below = column.pop().real
            is_spent = below <= system.eps * math.hypot(*map(abs, column))
            estimate = projected.add(column, 0 if is_spent else below)
            if report is not None:
                report(np.finfo(x.dtype).dtype.type(estimate / norm))
            if estimate <= aim or is_spent or (counts_steps and steps == limit):
                break
        x = x + basis.combined(projected.solution())
        r = system.b - system.A(x)
        residual = vector_norm(r)
        if callback is not None and callback_type == "x":
            callback(x)
        if residual <= tolerance:
            return x, 0
        if is_spent or (counts_steps and steps == limit):
            break
        strictness = (
            max(system.eps, strictness / 4) if estimate <= aim else min(1, 1.5 * strictness)
        )
        aim = estimate * min(strictness, tolerance / residual)
    return x, limit


@function
def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> Any:
    """As `cg`, for any square system. `maxiter` counts cycles of `restart` steps, by default 20."""
    if callback_type is None:
        if callback is not None:
            advice = "pass 'x', 'pr_norm', or 'legacy' for what it does now"
            warn(f"gmres called without specifying `callback_type`; {advice}", DeprecationWarning)
        callback_type = "legacy"
    if callback_type not in ("x", "pr_norm", "legacy"):
        raise ValueError(f"gmres: Unknown callback_type: {callback_type!r}")
    options = {"maxiter": maxiter, "callback": callback, "callback_type": callback_type}
    return solved(_gmres, A, b, x0, M, rtol=rtol, atol=atol, restart=restart, **options)
