"""Conjugate gradients (Hestenes and Stiefel, 1952)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.krylov.stages import Layout, Scalars
from grilly.array import zeros_like
from grilly.scipy._function import function
from grilly.scipy.sparse.linalg._run import Run
from grilly.scipy.sparse.linalg._system import CONVERGED, Callback, System, by_residual, solved

_LAYOUT = Layout(real="tolerance least", general="rho last_rho alpha beta")


@_LAYOUT.stage
def _start(s: Scalars, r: Any) -> None:
    s.rho = np.vdot(r, r)
    s.stop_if(np.sqrt(s.rho.real) < s.tolerance, CONVERGED)


@_LAYOUT.stage
def _precondition(s: Scalars, r: Any, z: Any) -> None:
    s.rho = np.vdot(r, z)
    s.beta = np.where(s.count > 0, s.rho / s.last_rho, 0)


@_LAYOUT.stage
def _direction(s: Scalars, x: Any, p: Any, z: Any) -> None:
    """`x` takes each step one iteration late, in the pass that reads `p` anyway."""
    x += s.alpha * p
    p[:] = z + s.beta * p


@_LAYOUT.stage
def _length(s: Scalars, p: Any, q: Any) -> None:
    s.alpha = s.rho / np.vdot(p, q)


@_LAYOUT.stage
def _residual(s: Scalars, r: Any, q: Any) -> None:
    r -= s.alpha * q
    s.last_rho, s.rho = s.rho, np.vdot(r, r)
    s.beta = s.rho / s.last_rho
    s.count += 1
    s.stop_if(np.sqrt(s.rho.real) < s.tolerance, CONVERGED)


def _cg(system: System, run: Run, iterations: Callable[..., Any]) -> Array:
    x, r, p = system.x, system.first_residual(), zeros_like(system.x)

    def present() -> Array:
        return x + run.scalar("alpha") * p

    with run:
        run(_start, r)
        for _ in iterations(present):
            z = run.apply(system.M, r)
            if system.M is not None:
                run(_precondition, r, z)
            run(_direction, x, p, z)
            q = run.apply(system.A, p)
            run(_length, p, q)
            run(_residual, r, q)
    return present()


@function
def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> Any:
    """Solves a Hermitian positive definite system. Returns `x`, and `info`, which is 0 on success.

    It waits every few iterations, or at each if it calls the program's own functions.

    >>> cg(xp.asarray([[2.0, 0.0], [0.0, 4.0]]), xp.ones(2))[0].round(6).tolist()
    [0.5, 0.25]
    """
    method = by_residual(_LAYOUT, _cg)
    return solved(method, A, b, x0, M, rtol=rtol, atol=atol, maxiter=maxiter, callback=callback)
