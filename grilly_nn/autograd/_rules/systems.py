"""Gradient rules of linear systems, inverses and determinants."""

from typing import Any

import grilly.array as xp
from grilly.array import linalg
from grilly_nn.autograd._rules.factorizations import Results, adjoint, conjugate, svd_rule
from grilly_nn.autograd._rules.reductions import products_of_others
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Array


def _determinant(g: Array, a: Array, out: Array) -> Any:
    try:
        return (g * conjugate(out))[..., None, None] * adjoint(linalg.inv(a))
    except linalg.LinAlgError:
        # A singular matrix has cofactors too.
        u, s, vh = linalg.svd(a)
        phase = conjugate(linalg.det(u) * linalg.det(vh))
        return (g * phase)[..., None, None] * ((u * products_of_others(s)[..., None, :]) @ vh)


def _signed_logarithm(g: Results, a: Array, out: Results) -> Any:
    (g_sign, g_logarithm), (sign, logarithm) = g, out
    scale = xp.zeros_like(logarithm) if g_logarithm is None else g_logarithm
    if g_sign is not None and a.dtype.kind == "c":
        scale = scale + xp.imag(g_sign * conjugate(sign)) * 1j
    return scale[..., None, None] * adjoint(linalg.inv(a))


def _pseudoinverse(g: Array, a: Array, out: Array) -> Any:
    """For a constant rank. Unlike the rule of `svd`, it holds where singular values repeat."""
    if a.shape[-2] < a.shape[-1]:
        # Each product below is then square in the shorter side.
        return adjoint(_pseudoinverse(adjoint(g), adjoint(a), adjoint(out)))
    back, g_back = adjoint(out), adjoint(g)
    left, right = g_back @ (out @ back), back @ (out @ g_back)
    return left - a @ (out @ left) + right - right @ (out @ a) - back @ (g @ back)


def _least_squares_matrix(g: Results, a: Array, b: Array, cutoff: float) -> Any:
    g_solution, _, g_values = g
    result = xp.zeros_like(a)
    if g_solution is not None:
        result = _pseudoinverse(g_solution @ adjoint(b), a, linalg.pinv(a, rtol=cutoff))
    return result if g_values is None else result + svd_rule((None, g_values, None), a, (None,))


def _least_squares_side(g: Results, a: Array, b_shape: tuple[int, ...], cutoff: float) -> Any:
    if g[0] is None:
        return xp.zeros_like(a, shape=b_shape)
    return adjoint(linalg.pinv(a, rtol=cutoff)) @ g[0]


define(
    "solve",
    "a b",
    a=lambda g, a, out: -(linalg.solve(adjoint(a), g) @ adjoint(out)),
    b=lambda g, a: linalg.solve(adjoint(a), g),
)
define("inverse", "a", a=lambda g, out: -(adjoint(out) @ g @ adjoint(out)))
define("det", "a", a=_determinant)
define("slogdet", "a", a=_signed_logarithm)
define("pseudoinverse", "a", a=_pseudoinverse)
define("least_squares", "a b cutoff", a=_least_squares_matrix, b=_least_squares_side)
