"""Biconjugate gradients, and the two methods that need no adjoint. `shadow` is the second residual.

See Barrett and others, Templates for the Solution of Linear Systems, 1994.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.krylov.stages import Layout, Scalars
from grilly.array import zeros_like
from grilly.scipy._function import function
from grilly.scipy.sparse.linalg._run import Run
from grilly.scipy.sparse.linalg._system import CONVERGED, Callback, System, by_residual, solved

_LAYOUT = Layout(real="tolerance least", general="rho alpha beta omega")
_CONVERGED_HALFWAY, _NO_DIRECTION, _NO_STEP = 2, -10, -11


def _test(s: Scalars, r: Any, code: int = CONVERGED) -> None:
    s.stop_if(np.sqrt(np.vdot(r, r).real) < s.tolerance, code)


def _weigh(s: Scalars, shadow: Any, z: Any) -> None:
    rho = np.vdot(shadow, z)
    s.stop_if(abs(rho) < s.least, _NO_DIRECTION)
    s.beta, s.rho = np.where(s.count > 0, rho / s.rho, 0), rho


@_LAYOUT.stage
def _start(s: Scalars, r: Any) -> None:
    _test(s, r)
    _weigh(s, r, r)


@_LAYOUT.stage
def _length(s: Scalars, shadow: Any, v: Any) -> None:
    along = np.vdot(shadow, v)
    s.stop_if(abs(along) == 0, _NO_STEP)
    s.alpha = s.rho / along


@_LAYOUT.stage
def _stabilised_direction(s: Scalars, p: Any, v: Any, r: Any) -> None:
    p[:] = r + s.beta * (p - s.omega * v)


@_LAYOUT.stage
def _first_half(s: Scalars, r: Any, v: Any) -> None:
    r -= s.alpha * v
    _test(s, r, _CONVERGED_HALFWAY)


@_LAYOUT.stage
def _stabiliser(s: Scalars, t: Any, r: Any) -> None:
    s.omega = np.vdot(t, r) / np.vdot(t, t)


@_LAYOUT.stage
def _second_half(s: Scalars, x: Any, y: Any, z: Any, r: Any, t: Any, shadow: Any) -> None:
    x[:] = x + s.alpha * y + s.omega * z
    r -= s.omega * t
    s.count += 1
    _test(s, r)
    _weigh(s, shadow, r)
    s.stop_if(abs(s.omega) < s.least, _NO_STEP)
    s.beta *= s.alpha / s.omega


def _bicgstab(system: System, run: Run, iterations: Callable[..., Any]) -> Array:
    x, r = system.x, system.first_residual()
    shadow, p = r.copy(), zeros_like(x)
    v = y = p
    with run:
        run(_start, r)
        for _ in iterations(x.copy):
            run(_stabilised_direction, p, v, r)
            y = run.apply(system.M, p)
            v = run.apply(system.A, y)
            run(_length, shadow, v)
            run(_first_half, r, v)
            z = run.apply(system.M, r)
            t = run.apply(system.A, z)
            run(_stabiliser, t, r)
            run(_second_half, x, y, z, r, t, shadow)
    return x + run.scalar("alpha") * y if run.code() == _CONVERGED_HALFWAY else x


@_LAYOUT.stage
def _squared_direction(s: Scalars, u: Any, p: Any, q: Any, r: Any) -> None:
    u[:] = r + s.beta * q
    p[:] = u + s.beta * (q + s.beta * p)


@_LAYOUT.stage
def _squared_step(s: Scalars, u: Any, q: Any, v: Any) -> None:
    q[:] = u - s.alpha * v
    u += q


@_LAYOUT.stage
def _advance(s: Scalars, x: Any, step: Any) -> None:
    x += s.alpha * step


@_LAYOUT.stage
def _true_residual(s: Scalars, r: Any, b: Any, image: Any, shadow: Any) -> None:
    r[:] = b - image
    s.count += 1
    _test(s, r)
    _weigh(s, shadow, r)


def _cgs(system: System, run: Run, iterations: Callable[..., Any]) -> Array:
    x, r = system.x, system.first_residual()
    shadow, (u, p, q) = r.copy(), (zeros_like(x) for _ in range(3))
    with run:
        run(_start, r)
        for _ in iterations(x.copy):
            run(_squared_direction, u, p, q, r)
            v = run.apply(system.A, run.apply(system.M, p))
            run(_length, shadow, v)
            run(_squared_step, u, q, v)
            run(_advance, x, run.apply(system.M, u))
            run(_true_residual, r, system.b, run.apply(system.A, x), shadow)
    return x


@_LAYOUT.stage
def _both_directions(s: Scalars, p: Any, z: Any, shadow_p: Any, shadow_z: Any) -> None:
    p[:] = z + s.beta * p
    shadow_p[:] = shadow_z + np.conjugate(s.beta) * shadow_p


@_LAYOUT.stage
def _both_residuals(s: Scalars, x: Any, p: Any, r: Any, q: Any, shadow: Any, shadow_q: Any) -> None:
    x += s.alpha * p
    r -= s.alpha * q
    shadow -= np.conjugate(s.alpha) * shadow_q
    s.count += 1
    _test(s, r)


@_LAYOUT.stage
def _first_test(s: Scalars, r: Any) -> None:
    _test(s, r)


_weighing = _LAYOUT.stage(_weigh)


def _bicg(system: System, run: Run, iterations: Callable[..., Any]) -> Array:
    x, r = system.x, system.first_residual()
    shadow, p, shadow_p = r.copy(), zeros_like(x), zeros_like(x)
    adjoint, adjoint_preconditioner = system.adjoints()
    with run:
        run(_first_test, r)
        for _ in iterations(x.copy):
            z, shadow_z = run.apply(system.M, r), run.apply(adjoint_preconditioner, shadow)
            run(_weighing, shadow, z)
            run(_both_directions, p, z, shadow_p, shadow_z)
            q, shadow_q = run.apply(system.A, p), run.apply(adjoint, shadow_p)
            run(_length, shadow_p, q)
            run(_both_residuals, x, p, r, q, shadow, shadow_q)
    return x


@function
def bicg(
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
    """As `cg`, for any square system with an adjoint. A negative `info` tells of a breakdown."""
    method = by_residual(_LAYOUT, _bicg)
    return solved(method, A, b, x0, M, rtol=rtol, atol=atol, maxiter=maxiter, callback=callback)


@function
def bicgstab(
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
    """As `cg`, for any square system. A negative `info` tells of a breakdown."""
    method = by_residual(_LAYOUT, _bicgstab)
    return solved(method, A, b, x0, M, rtol=rtol, atol=atol, maxiter=maxiter, callback=callback)


@function
def cgs(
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
    """As `bicgstab`, by squared conjugate gradients."""
    method = by_residual(_LAYOUT, _cgs)
    return solved(method, A, b, x0, M, rtol=rtol, atol=atol, maxiter=maxiter, callback=callback)
