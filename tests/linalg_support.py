"""Hard matrices, and residuals measured against LAPACK's in the same precision.

LAPACK is reached through SciPy, since NumPy factors single precision input in double.
"""

import numpy as np
import scipy.linalg

import grilly.array as xp
from support import sample

DTYPES = ["float32", "float64", "complex64", "complex128"]


def adjoint(a):
    return a.conj().mT


def widened(a):
    return np.asarray(a, np.result_type(a.dtype, "float64"))


def with_spectrum(shape, dtype, values, hermitian=False):
    *batch_shape, rows, columns = shape
    left, right = (
        np.linalg.qr(widened(sample((*batch_shape, side, len(values)), dtype, seed))).Q
        for seed, side in enumerate((rows, columns))
    )
    return ((left * values) @ adjoint(left if hermitian else right)).astype(dtype)


def scales(count, dtype, seed):
    """Factors of which any two have a product in range."""
    reach = 0.4 * np.log10(np.finfo(dtype).max)
    return 10 ** np.random.default_rng(seed).uniform(-reach, reach, count)


def general(kind, shape, dtype):
    rank, limits = min(shape[-2:]), np.finfo(dtype)
    if kind == "ill-conditioned":
        return with_spectrum(shape, dtype, np.geomspace(1, 100 * limits.eps, rank))
    if kind == "rank-deficient":
        return with_spectrum(shape, dtype, np.ones(max(rank // 3, 1)))
    if kind == "constant":
        return np.ones(shape, dtype)
    factors = {
        "random": 1,
        "huge": limits.max**0.85,
        "tiny": limits.max**-0.7,
        "scaled-rows": scales(shape[-2], dtype, 1)[:, None],
        "scaled-columns": scales(shape[-1], dtype, 2),
    }
    return (sample(shape, dtype) * factors[kind]).astype(dtype)


def positive_definite(kind, shape, dtype):
    size = shape[-1]
    if kind == "ill-conditioned":
        values = np.geomspace(1, 1000 * np.finfo(dtype).eps, size)
        return with_spectrum(shape, dtype, values, hermitian=True)
    root = widened(sample(shape, dtype))
    factors = {"random": np.ones(size), "scaled": scales(size, dtype, 1)}[kind]
    return ((root @ adjoint(root) / size + np.eye(size)) * np.outer(factors, factors)).astype(dtype)


def _relative(error, size, axis=(-2, -1)):
    """The worst ratio of norms, found without squaring anything out of range."""
    unit = abs(size).max(axis, keepdims=True)
    norms = [np.linalg.vector_norm(part / unit, axis=axis) for part in (error, size)]
    return np.max(norms[0] / norms[1])


def _assert_near_lapack(residuals, ours, lapack, *inputs):
    """All matrices are measured. LAPACK gets the first hundred, and its worst residuals count."""
    dtype = inputs[0].dtype
    assert all(result.dtype == dtype for result in ours)
    inputs = [x.reshape(-1, *x.shape[-2:]) for x in inputs]
    ours = [xp.asnumpy(x).reshape(-1, *x.shape[-2:]) for x in ours]
    few = [x[:100] for x in inputs]
    theirs = [np.stack(x) for x in zip(*map(lapack, *few), strict=True)]
    actual = np.array(residuals(*map(widened, (*inputs, *ours))))
    expected = np.array(residuals(*map(widened, (*few, *theirs))))
    # LAPACK can be exact by luck; rounding a result alone costs about this much.
    floor = np.finfo(dtype).eps / 4
    assert np.all(actual <= 10 * np.maximum(expected, floor)), (actual, expected)


def check_qr(a, mode="reduced"):
    def residuals(a, q, r):
        assert not np.tril(r, -1).any()
        identity = np.eye(q.shape[-1])
        return _relative(q @ r - a, a, axis=-2), _relative(adjoint(q) @ q - identity, identity)

    def lapack(a):
        return scipy.linalg.qr(a, mode="economic" if mode == "reduced" else "full")

    _assert_near_lapack(residuals, xp.linalg.qr(xp.asarray(a), mode=mode), lapack, a)


def check_cholesky(a):
    def residuals(a, factor):
        assert not np.triu(factor, 1).any()
        roots = np.sqrt(abs(np.linalg.diagonal(a)))
        unit = roots[..., None] * roots[..., None, :]
        return [_relative((factor @ adjoint(factor) - a) / unit, a / unit)]

    def lapack(a):
        return [scipy.linalg.cholesky(a, lower=True)]

    _assert_near_lapack(residuals, [xp.linalg.cholesky(xp.asarray(a))], lapack, a)


def check_solve(a, b=None):
    """Without `b`, checks the inverse."""

    def residuals(a, b, x):
        return [_relative(a @ x - b, abs(a) @ abs(x))]

    def lapack(a, b):
        return [scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), b)]

    if b is None:
        b = np.broadcast_to(np.eye(a.shape[-1], dtype=a.dtype), a.shape)
        x = xp.linalg.inv(xp.asarray(a))
    else:
        x = xp.linalg.solve(xp.asarray(a), xp.asarray(b))
    _assert_near_lapack(residuals, [x], lapack, a, b)
