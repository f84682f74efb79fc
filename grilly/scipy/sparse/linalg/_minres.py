"""MINRES (Paige and Saunders, 1975): Lanczos's process, with a QR factorisation by rotations."""

import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._ops.krylov.stages import Layout, Scalars
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.sparse.linalg._maps import Map
from grilly.scipy.sparse.linalg._run import Run
from grilly.scipy.sparse.linalg._system import CONVERGED, Callback, Solution, System, solved

# `back` multiplies an earlier Lanczos vector. A column of R is `far`, `near` and `pivot`, and the
# next begins with `next_far` and `next_near`.
_LAYOUT = Layout(
    real="""shift rtol eps first_beta alpha beta back inverse_beta cosine sine far near
    inverse_pivot next_far next_near step residual gradient squares largest smallest"""
)
_AT_PRECISION, _INDEFINITE = 2, -1


@_LAYOUT.stage
def _diagonal(s: Scalars, older: Any, image: Any, v: Any) -> None:
    older[:] = image - s.shift * v - s.back * older
    s.alpha = np.vdot(v, older).real
    s.back = s.alpha / s.beta


@_LAYOUT.stage
def _orthogonal(s: Scalars, newer: Any, older: Any) -> None:
    newer -= s.back * older


@_LAYOUT.stage
def _rotate(s: Scalars, newer: Any, y: Any) -> None:
    square = np.vdot(newer, y).real
    s.stop_if(square < 0, _INDEFINITE)
    beta = np.sqrt(square)
    s.squares += s.alpha * s.alpha + s.beta * s.beta + square
    s.back, s.inverse_beta, s.beta = beta / s.beta, 1 / beta, beta

    s.far, s.near = s.next_far, s.cosine * s.next_near + s.sine * s.alpha
    diagonal = s.sine * s.next_near - s.cosine * s.alpha
    s.next_far, s.next_near = s.sine * beta, -s.cosine * beta
    s.gradient = np.hypot(diagonal, s.next_near)
    pivot = np.fmax(np.hypot(diagonal, beta), s.eps)
    s.cosine, s.sine, s.inverse_pivot = diagonal / pivot, beta / pivot, 1 / pivot
    s.step, s.residual = s.cosine * s.residual, s.sine * s.residual
    s.largest, s.smallest = np.fmax(s.largest, pivot), np.fmin(s.smallest, pivot)


@_LAYOUT.stage
def _advance(s: Scalars, x: Any, older_w: Any, w: Any, v: Any, y: Any) -> None:
    older_w[:] = s.inverse_pivot * (v - s.far * older_w - s.near * w)
    x += s.step * older_w
    v[:] = s.inverse_beta * y
    s.count += 1
    norm = np.sqrt(s.squares)
    reach = norm * np.sqrt(np.vdot(x, x).real)
    error = np.fmin(np.where(reach == 0, math.inf, s.residual / reach), s.gradient / norm)
    is_eigenvector = (s.count == 1) & (s.beta / s.first_beta <= 10 * s.eps)
    is_singular = (reach * s.eps >= s.first_beta) | (s.largest / s.smallest >= 0.1 / s.eps)
    s.stop_if((error <= s.rtol) | is_eigenvector | is_singular, CONVERGED)
    s.stop_if(error <= 0.5 * s.eps, _AT_PRECISION)


def _check_symmetry(name: str, product: Map, x: Array, image: Array, eps: float) -> None:
    squares, through = complex(xp.vdot(image, image)), complex(xp.vdot(x, product(image)))
    if abs(squares - through) > (squares.real + eps) * eps ** (1 / 3):
        raise ValueError(f"minres: non-symmetric {name}")


def _minres(
    system: System, rtol: Any, shift: Any, maxiter: Any, callback: Callback, show: bool, check: bool
) -> Solution:
    if show:
        raise LeftToSciPy("with show")
    x, limit = system.x, system.limit(maxiter, per_unknown=5)
    newer = system.first_residual(skips_zeros=False)
    y = system.preconditioned(newer)
    if (square := float(xp.vdot(newer, y).real)) < 0:
        raise ValueError("minres: indefinite preconditioner")
    if square == 0:
        return x, 0
    if not system.b.any():
        return system.b.copy(), 0
    if check:
        _check_symmetry("matrix", system.A, y, system.A(y), system.eps)
        if system.M is not None:
            _check_symmetry("preconditioner", system.M, newer, y, system.eps)

    beta = math.sqrt(square)
    v, (older, older_w, w) = y * (1 / beta), (xp.zeros_like(x) for _ in range(3))
    given = {"shift": float(shift), "rtol": float(rtol), "eps": system.eps, "smallest": math.inf}
    run = Run(_LAYOUT, x, first_beta=beta, beta=beta, residual=beta, cosine=-1, **given)
    with run:
        for _ in run.iterations(limit, None if callback is None else lambda: callback(x.copy())):
            run(_diagonal, older, run.apply(system.A, v), v)
            older, newer = newer, older
            run(_orthogonal, newer, older)
            y = run.apply(system.M, newer)
            run(_rotate, newer, y)
            run(_advance, x, older_w, w, v, y)
            older_w, w = w, older_w
    if run.code() == _INDEFINITE:
        raise ValueError("minres: non-symmetric matrix, or indefinite preconditioner")
    ran_out = not run.code() or (run.code() == _AT_PRECISION and run.has_completed(limit))
    return x, max(limit, 0) if ran_out else 0


@function
def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> Any:
    """As `cg`, for `(A - shift I) x = b` with a Hermitian `A`, which may be indefinite."""
    options = {"maxiter": maxiter, "callback": callback, "show": show, "check": check}
    return solved(_minres, A, b, x0, M, rtol=rtol, shift=shift, **options)
