"""LSMR (Fong and Saunders, 2011). The scalars have the paper's names."""

import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._ops.krylov.stages import Layout, Scalars
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.sparse.linalg import _bidiagonal
from grilly.scipy.sparse.linalg._bidiagonal import Problem, outcome, rotation, stop_if_solved
from grilly.scipy.sparse.linalg._maps import belongs_to_scipy, device_of, with_scipys

_LAYOUT = Layout(
    real=f"""{_bidiagonal.SHARED} alpha_bar rho rho_bar cosine sine zeta zeta_bar step turn
    bar_turn beta_dot beta_dots rho_dot tau theta damped_norm largest smallest a_norm x_norm r_norm
    condition"""
)

_left = _LAYOUT.stage(_bidiagonal.left_vector)


def _estimate_residual(s: Scalars, beta_hat: Any, theta_bar: Any, last_zeta: Any) -> None:
    cosine, sine, rho = rotation(s.rho_dot, theta_bar)
    s.tau = (last_zeta - s.theta * s.tau) / rho
    s.theta, s.rho_dot = sine * s.rho_bar, cosine * s.rho_bar
    s.beta_dot = cosine * beta_hat - sine * s.beta_dot
    tau_dot = (s.zeta - s.theta * s.tau) / s.rho_dot
    s.r_norm = np.hypot(np.hypot(s.damped_norm, s.beta_dots), s.beta_dot - tau_dot)


@_LAYOUT.stage
def _right(s: Scalars, v: Any, image: Any) -> None:
    s.a_norm = np.hypot(np.where(s.count > 0, np.hypot(s.a_norm, s.alpha), s.a_norm), s.beta)
    _bidiagonal.right_vector(s, v, image)

    cosine, sine, alpha_hat = rotation(s.alpha_bar, s.damp)
    s.damped_norm = np.hypot(s.damped_norm, sine * s.beta_dots)
    beta_acute = cosine * s.beta_dots
    cosine, sine, rho = rotation(alpha_hat, s.beta)
    theta, s.alpha_bar = sine * s.alpha, cosine * s.alpha
    beta_hat, s.beta_dots = cosine * beta_acute, -sine * beta_acute

    theta_bar, diagonal, last_zeta = s.sine * rho, s.cosine * rho, s.zeta
    s.largest = np.fmax(s.largest, s.rho_bar)
    s.smallest = np.where(s.count > 0, np.fmin(s.smallest, s.rho_bar), s.smallest)
    s.condition = np.fmax(s.largest, diagonal) / np.fmin(s.smallest, diagonal)
    s.bar_turn, s.turn = -(theta_bar / s.rho_bar) * (rho / s.rho), -theta / rho
    s.cosine, s.sine, s.rho_bar = rotation(diagonal, theta)
    s.rho, s.zeta, s.zeta_bar = rho, s.cosine * s.zeta_bar, -s.sine * s.zeta_bar
    s.step = s.zeta / (rho * s.rho_bar)
    _estimate_residual(s, beta_hat, theta_bar, last_zeta)


@_LAYOUT.stage
def _advance(s: Scalars, x: Any, h_bar: Any, h: Any, v: Any) -> None:
    h_bar[:] = h + s.bar_turn * h_bar
    x += s.step * h_bar
    v[:] = s.inverse_alpha * v
    h[:] = v + s.turn * h
    s.x_norm, scale = np.sqrt(np.vdot(x, x).real), s.a_norm * s.r_norm
    gradient = np.where(scale == 0, math.inf, abs(s.zeta_bar) / scale)
    stop_if_solved(s, s.r_norm, gradient, s.a_norm * s.x_norm, s.condition)


@function
def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    maxiter: int | None = None,
    show: bool = False,
    x0: Any = None,
) -> Any:
    """As `lsqr`. Returns `x, istop, itn, normr, normar, norma, conda, normx`."""
    device = device_of(b, A, x0)
    if belongs_to_scipy(device, A):
        return with_scipys("lsmr", device, A, b, damp, atol, btol, conlim, maxiter, show, x0)
    if show:
        raise LeftToSciPy("with show")
    problem = Problem("lsmr", device, A, b, x0)
    x, v, alpha, beta = problem.x, problem.v, problem.alpha, problem.beta
    first = dict.fromkeys(("rho", "rho_bar", "cosine", "rho_dot", "condition"), 1.0)
    first |= {"alpha_bar": alpha, "a_norm": alpha, "zeta_bar": alpha * beta}
    first |= {"beta_dots": beta, "r_norm": beta, "smallest": math.inf}
    run = problem.start(_LAYOUT, damp, atol, btol, conlim, **first)
    h, h_bar = v.copy(), xp.zeros_like(x)
    limit = min(A.shape) if maxiter is None else maxiter
    if alpha * beta == 0:
        limit = 0
    elif problem.b_norm == 0:
        limit, x = 0, h_bar
    with run:
        for _ in problem.iterations(run, limit, _left, _right):
            run(_advance, x, h_bar, h, v)
    s = run.scalars()
    norms = s.r_norm, abs(s.zeta_bar), s.a_norm, s.condition, s.x_norm
    return x.astype(problem.result_dtype, copy=False), *outcome(s), *map(np.float64, norms)
