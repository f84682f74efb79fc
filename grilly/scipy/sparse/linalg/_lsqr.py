"""LSQR (Paige and Saunders, 1982). The scalars have the paper's names."""

import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._ops.krylov.stages import Layout, Scalars
from grilly.scipy._function import LeftToSciPy, function
from grilly.scipy.sparse.linalg import _bidiagonal
from grilly.scipy.sparse.linalg._bidiagonal import Problem, outcome, rotation, stop_if_solved
from grilly.scipy.sparse.linalg._maps import belongs_to_scipy, device_of, inexact, with_scipys

_LAYOUT = Layout(
    real=f"""{_bidiagonal.SHARED} rho_bar phi_bar step turn inverse_rho cosine sine z z_squares
    damped_norm a_norm d_norm x_norm r_norm gradient"""
)
_EPS = float(np.finfo(np.float64).eps)

_left = _LAYOUT.stage(_bidiagonal.left_vector)


@_LAYOUT.stage
def _right(s: Scalars, v: Any, image: Any) -> None:
    grown = np.hypot(np.hypot(s.a_norm, s.damp), np.hypot(s.alpha, s.beta))
    s.a_norm = np.where(s.beta > 0, grown, s.a_norm)
    _bidiagonal.right_vector(s, v, image)

    cosine, sine, rho_hat = rotation(s.rho_bar, s.damp)
    s.damped_norm = np.hypot(s.damped_norm, sine * s.phi_bar)
    phi_hat = cosine * s.phi_bar
    cosine, sine, rho = rotation(rho_hat, s.beta)
    theta, phi = sine * s.alpha, cosine * phi_hat
    s.rho_bar, s.phi_bar = -cosine * s.alpha, sine * phi_hat
    s.inverse_rho, s.step, s.turn = 1 / rho, phi / rho, -theta / rho
    s.r_norm, s.gradient = np.hypot(s.phi_bar, s.damped_norm), s.alpha * abs(sine * phi)

    # Rotations from the right estimate the norm of x.
    gamma_bar, rest = -s.cosine * rho, phi - s.sine * rho * s.z
    s.x_norm = np.hypot(np.sqrt(s.z_squares), rest / gamma_bar)
    s.cosine, s.sine, gamma = rotation(gamma_bar, theta)
    s.z = rest / gamma
    s.z_squares += s.z * s.z


@_LAYOUT.stage
def _variances(s: Scalars, variances: Any, w: Any) -> None:
    direction = s.inverse_rho * w
    variances += direction * direction


@_LAYOUT.stage
def _advance(s: Scalars, x: Any, w: Any, v: Any) -> None:
    s.d_norm = np.hypot(s.d_norm, s.inverse_rho * np.sqrt(np.vdot(w, w).real))
    x += s.step * w
    v[:] = s.inverse_alpha * v
    w[:] = v + s.turn * w
    gradient = s.gradient / (s.a_norm * s.r_norm + _EPS)
    stop_if_solved(s, s.r_norm, gradient, s.a_norm * s.x_norm, s.a_norm * s.d_norm + _EPS)


@function
def lsqr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: Any = None,
) -> Any:
    """Minimises `|A x - b|^2 + damp^2 |x - x0|^2`. It waits as `cg` does.

    Returns `x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var`.
    """
    device = device_of(b, A, x0)
    if belongs_to_scipy(device, A):
        options = damp, atol, btol, conlim, iter_lim, show, calc_var, x0
        return with_scipys("lsqr", device, A, b, *options)
    if show:
        raise LeftToSciPy("with show")
    problem = Problem("lsqr", device, A, b, x0)
    x, v, alpha, beta = problem.x, problem.v, problem.alpha, problem.beta
    w, variances = v.copy(), xp.zeros_like(x, x.dtype if calc_var else np.float64)
    first = {"rho_bar": alpha, "phi_bar": beta, "r_norm": beta, "gradient": alpha * beta}
    run = problem.start(_LAYOUT, damp, atol, btol, conlim, cosine=-1, **first)
    limit = 2 * problem.columns if iter_lim is None else iter_lim
    with run:
        for _ in problem.iterations(run, limit if alpha * beta else 0, _left, _right):
            if calc_var:
                run(_variances, variances, w)
            run(_advance, x, w, v)
    s = run.scalars()
    undamped = float(s.r_norm) ** 2 - float(s.damp) ** 2 * float(s.z_squares)
    plain_norm = math.copysign(math.sqrt(abs(undamped)), undamped) if damp else s.r_norm
    norms = plain_norm, s.r_norm, s.a_norm, s.a_norm * s.d_norm, s.gradient, s.x_norm
    variances = variances.astype(inexact(x.dtype, float)) if calc_var else variances
    x = x.astype(problem.result_dtype, copy=False)
    return x, *outcome(s), *map(np.float64, norms), variances
