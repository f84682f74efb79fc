"""Hard matrices, and comparisons of decompositions with LAPACK's in the same precision."""

import numpy as np
import scipy.linalg

import grilly.array as xp
from support import counting, in_shaders_only, sample

_SPECTRA = {
    "ill-conditioned": lambda at, eps: eps ** (1.5 * at),
    "rank-deficient": lambda at, eps: np.where(at < 0.3, 1 + at, 0),
    "clustered": lambda at, eps: 1 + np.floor(2.9 * at) + 30 * eps * at,
    "repeated": lambda at, eps: np.ones_like(at),
}
KINDS = ["random", *_SPECTRA, "graded", "huge", "tiny", "zero", "ones", "diagonal", "chain"]


def adjoint(a):
    return a.conj().mT


def widened(a):
    return np.asarray(a).astype(np.result_type(a.dtype, "float64"))


def hard_matrices(kind, shape, dtype, hermitian=False):
    *batch, rows, columns = shape
    count, limits = min(rows, columns), np.finfo(dtype)
    wide = np.result_type(dtype, "float64")
    a = sample(shape, wide)
    if kind in _SPECTRA:
        spectrum = _SPECTRA[kind](np.arange(count) / count, float(limits.eps))
        left = np.linalg.qr(a[..., :count]).Q
        right = left if hermitian else np.linalg.qr(sample((*batch, columns, count), wide, 1)).Q
        a = (left * spectrum) @ adjoint(right)
    elif kind == "graded":
        a *= np.logspace(0, -14, rows)[:, None] * np.logspace(0, -14, columns)
    elif kind == "huge":
        a *= float(limits.max) / (8 * max(rows, columns) ** 0.5)
    elif kind == "tiny":
        a *= float(limits.tiny) / float(limits.eps)
    elif kind in ("zero", "ones"):
        a[...] = kind == "ones"
    elif kind == "diagonal":
        a = np.round(2 * a) * np.eye(rows, columns)
    elif kind == "chain":
        # Wilkinson's matrices, whose eigenvalues come in very close pairs, weakly joined.
        at = np.arange(columns)
        links = np.where(at % 21 == 20, limits.eps**0.5, 1)
        a[...] = np.eye(rows, columns) * abs(at % 21 - 10) + 2 * np.eye(rows, columns, -1) * links
    return (a / 2 + adjoint(a) / 2 if hermitian else a).astype(dtype)


def _errors(a, u, values, vh):
    """The worst relative residual, and the worst loss of orthogonality on each side."""
    a, u, values, vh = map(widened, (a, u, values, vh))
    scale = _largest(a)[..., None]
    count = values.shape[-1]
    product = (u[..., :count] * (values[..., None, :] / scale)) @ vh[..., :count, :]
    norm = np.linalg.matrix_norm
    return np.array(
        [
            np.max(norm(product - a / scale) / np.maximum(norm(a / scale), 1)),
            np.max(norm(adjoint(u) @ u - np.eye(u.shape[-1]))),
            np.max(norm(vh @ adjoint(vh) - np.eye(vh.shape[-2]))),
        ]
    )


def _largest(a):
    largest = abs(a).max(axis=(-2, -1))[..., None]
    return np.where(largest > 0, largest, 1)


def _assert_within_ten_times(ours, lapacks, a):
    # Where LAPACK is exact, the measure is one rounding of each element of the results.
    rounding = np.finfo(a.dtype).eps / 2 * np.sqrt([1, min(a.shape[-2:]), min(a.shape[-2:])])
    assert np.all(ours <= 10 * np.maximum(lapacks, rounding)), (ours, lapacks)


def _assert_values_agree(ours, lapacks):
    assert (ours.shape, ours.dtype) == (lapacks.shape, lapacks.dtype)
    scale = _largest(widened(lapacks)[..., None])
    tolerance = (10 + 2 * ours.shape[-1] ** 0.5) * np.finfo(ours.dtype).eps
    assert np.max(abs(ours / scale - lapacks / scale)) <= tolerance


def _run(function, a, **options):
    x = xp.asarray(a.copy())
    with counting() as counts:
        results = function(x, **options)
    assert not in_shaders_only() or counts["host_ops"] == 0
    assert np.array_equal(xp.asnumpy(x), a)
    return list(map(xp.asnumpy, results)) if isinstance(results, tuple) else xp.asnumpy(results)


def _each(function, a, **options):
    """SciPy's results for each matrix. NumPy would compute single precision in double."""
    results = [function(it, check_finite=False, **options) for it in a.reshape(-1, *a.shape[-2:])]
    stacks = map(np.stack, zip(*results, strict=True))
    return [stack.reshape(a.shape[:-2] + stack.shape[1:]) for stack in stacks]


def check_eigh(a):
    values, vectors = _run(xp.linalg.eigh, a)
    their_values, theirs = _each(scipy.linalg.eigh, a, driver="evd")
    assert (vectors.shape, vectors.dtype) == (a.shape, a.dtype)
    for ours in (values, _run(xp.linalg.eigvalsh, a)):
        assert np.all(ours[..., 1:] >= ours[..., :-1])
        _assert_values_agree(ours, their_values)
    lapacks = _errors(a, theirs, their_values, adjoint(theirs))
    _assert_within_ten_times(_errors(a, vectors, values, adjoint(vectors)), lapacks, a)


def check_svd(a, full_matrices=False):
    results = _run(xp.linalg.svd, a, full_matrices=full_matrices)
    theirs = _each(scipy.linalg.svd, a, full_matrices=full_matrices)
    assert [(x.shape, x.dtype) for x in results] == [(x.shape, x.dtype) for x in theirs]
    # For a wide matrix LAPACK's own single-precision values can be off by a thousand roundings.
    true_values = np.linalg.svdvals(widened(a)).astype(theirs[1].dtype)
    for ours in (results[1], _run(xp.linalg.svdvals, a)):
        assert np.all(ours[..., 1:] <= ours[..., :-1])
        assert not np.signbit(ours).any()
        _assert_values_agree(ours, true_values)
    _assert_within_ten_times(_errors(a, *results), _errors(a, *theirs), a)
