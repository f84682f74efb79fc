"""Gradient rules of the factorisations.

Eigenvectors and singular vectors are defined up to a sign or a phase, and the extra columns of a
full factorisation up to a rotation. The rules are for results that do not depend on that choice.
Where only the values were asked for, the rule computes the vectors.
"""

from typing import Any

import grilly.array as xp
from grilly.array import linalg
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Array

# A value for each result of a primitive, or None.
Results = tuple[Any, ...]


def conjugate(x: Array) -> Array:
    return xp.conj(x) if x.dtype.kind == "c" else x


def adjoint(x: Array) -> Array:
    return conjugate(x.mT)


def _identity(like: Array) -> Any:
    return xp.eye(like.shape[-1], dtype=xp.bool, device=like.device)


def _as_diagonal(values: Array) -> Any:
    return xp.where(_identity(values), values[..., None, :], 0)


def _over_gaps(numerators: Array, values: Array) -> Any:
    """Divided by `values[j] - values[i]`, with zeros on the diagonal."""
    diagonal = _identity(values)
    gaps = xp.where(diagonal, 1, values[..., None, :] - values[..., :, None])
    return xp.where(diagonal, 0, numerators / gaps)


def _skew(x: Array) -> Array:
    return x - adjoint(x)


def _hermitian_from_lower(x: Array) -> Any:
    lower = xp.tril(x, k=-1)
    return lower + adjoint(lower) + xp.where(_identity(x), xp.real(x), 0)


def _onto_lower(g: Array) -> Any:
    """A Hermitian gradient, for a function that reads only the lower triangle."""
    return 2 * xp.tril(g, k=-1) + xp.where(_identity(g), xp.real(g), 0)


def _leading_columns(g: Any, q: Array, count: int) -> tuple[Any, Array]:
    """The first columns of a unitary matrix, and a gradient for them that stands for all."""
    first, rest = q[..., :count], q[..., count:]
    if g is None or q.shape[-1] == count:
        return g, first
    return g[..., :count] - rest @ (adjoint(g[..., count:]) @ first), first


def _cholesky_rule(g: Array, out: Array) -> Any:
    upper = adjoint(out)
    middle = _hermitian_from_lower(upper @ xp.tril(g)) * 0.5
    return _onto_lower(linalg.solve(upper, adjoint(linalg.solve(upper, middle))))


def _qr_rule(g: Results, a: Array, out: Results) -> Any:
    (g_q, g_r), (q, r) = g, linalg.qr(a) if out[0] is None else out
    count = min(r.shape[-2:])
    g_q, q = _leading_columns(xp.zeros_like(q) if g_q is None else g_q, q, count)
    g_r, r = (xp.zeros_like(r) if g_r is None else g_r)[..., :count, :], r[..., :count, :]
    # The columns beyond the square of a wide matrix are `q @ beyond`.
    square, beyond, g_beyond = r[..., :count], r[..., count:], g_r[..., count:]
    if beyond.shape[-1]:
        g_q = g_q + q @ (beyond @ adjoint(g_beyond))
    inner = square @ adjoint(g_r[..., :count]) - adjoint(g_q) @ q
    result = adjoint(linalg.solve(square, adjoint(g_q + q @ _hermitian_from_lower(inner))))
    return xp.concat([result, q @ g_beyond], axis=-1) if beyond.shape[-1] else result


def _eigh_rule(g: Results, a: Array, out: Results) -> Any:
    (g_values, g_vectors), (values, vectors) = g, linalg.eigh(a) if out[1] is None else out
    core = 0 if g_values is None else _as_diagonal(g_values)
    if g_vectors is not None:
        core = core + _over_gaps(_skew(adjoint(vectors) @ g_vectors) * 0.5, values)
    return _onto_lower(vectors @ core @ adjoint(vectors))


def _eig_rule(g: Results, a: Array, out: Results) -> Any:
    (g_values, g_vectors), (values, vectors) = g, linalg.eig(a) if out[1] is None else out
    core, left = 0 if g_values is None else _as_diagonal(g_values), adjoint(vectors)
    if g_vectors is not None:
        # The vectors keep unit length, so the part of the gradient along each is dropped.
        lengthening = xp.real(linalg.diagonal(left @ g_vectors))[..., None, :]
        core = core + _over_gaps(left @ (g_vectors - vectors * lengthening), conjugate(values))
    return linalg.solve(left, core @ left)


def svd_rule(g: Results, a: Array, out: Results) -> Any:
    g_u, g_s, g_vh = g
    u, s, vh = linalg.svd(a, full_matrices=False) if out[0] is None else out
    g_u, u = _leading_columns(g_u, u, s.shape[-1])
    g_v, v = _leading_columns(None if g_vh is None else adjoint(g_vh), adjoint(vh), s.shape[-1])
    row = s[..., None, :]
    core: Any = 0 if g_s is None else _as_diagonal(g_s)
    outside: Any = 0
    if g_u is not None:
        inside = adjoint(u) @ g_u
        core = core + _over_gaps(_skew(inside) * row, s * s)
        if u.dtype.kind == "c":
            core = core + _as_diagonal(linalg.diagonal(_skew(inside)) / (2 * s))
        if u.shape[-2] > s.shape[-1]:
            outside = ((g_u - u @ inside) / row) @ adjoint(v)
    if g_v is not None:
        inside = adjoint(v) @ g_v
        core = core + _over_gaps(s[..., :, None] * _skew(inside), s * s)
        if v.shape[-2] > s.shape[-1]:
            outside = u @ adjoint((g_v - v @ inside) / row)
    return u @ core @ adjoint(v) + outside


define("cholesky", "a", a=_cholesky_rule)
define("qr", "a", a=_qr_rule)
define("eigh", "a", a=_eigh_rule)
define("eig", "a", a=_eig_rule)
define("svd", "a", a=svd_rule)
