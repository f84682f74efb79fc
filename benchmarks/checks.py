"""Ways to decide whether an answer is right.

A check takes our outputs, the reference's and the inputs, and raises `WrongAnswer`. The two sets
of outputs are already known to have the same shapes and dtypes.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = Sequence[NDArray[Any]]
Check = Callable[[Arrays, Arrays, Arrays], None]

CHUNK_ELEMENTS = 1 << 18
FACTORISATION_TOLERANCE = 1e-3


class WrongAnswer(Exception):
    """An answer differs from the reference. The message says how."""


def verify(check: Check, actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Compare shapes and dtypes, then apply `check`."""
    ours, theirs = ([f"{a.dtype}{list(a.shape)}" for a in arrays] for arrays in (actual, expected))
    if ours != theirs:
        raise WrongAnswer(f"got {', '.join(ours)}, expected {', '.join(theirs)}")
    check(actual, expected, inputs)


def close(tolerance: float = 1e-5) -> Check:
    """Allow each element an error of `tolerance` times the largest expected magnitude."""

    def check(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
        for ours, theirs in zip(actual, expected, strict=True):
            _require_close("values", ours, theirs, tolerance)

    return check


def equal(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Allow no difference."""
    for ours, theirs in zip(actual, expected, strict=True):
        if differing := np.count_nonzero(ours != theirs):
            raise WrongAnswer(f"{differing} of {ours.size} elements differ")


def nearly_all_equal(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Allow one element in 10,000 to differ, as where rounding decides a comparison."""
    for ours, theirs in zip(actual, expected, strict=True):
        if (differing := np.count_nonzero(ours != theirs)) > ours.size / 10_000:
            raise WrongAnswer(f"{differing} of {ours.size} elements differ")


def equal_in_any_order(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Allow a vector's elements to come in another order."""
    equal([np.sort(actual[0])], [np.sort(expected[0])], inputs)


def sorting_order(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Allow equal keys in any order, since NumPy's default sort is not stable."""
    indices, keys = actual[0], inputs[0]
    if not np.array_equal(np.sort(indices), np.arange(keys.size)):
        raise WrongAnswer("the indices are not a permutation")
    equal([keys[indices]], [keys[expected[0]]], inputs)


def running_total(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Compare with float64 sums, since the error of NumPy's float32 ones grows with length."""
    _require_close("sums", actual[0], np.cumsum(inputs[0], dtype=np.float64), 1e-3)


def same_clusters(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Compare k-means results, allowing for pixels midway between two centres."""
    _require_close("centres", actual[0], expected[0], 4e-3)
    differing = float(np.mean(actual[1] != expected[1]))
    if differing > 0.01:
        raise WrongAnswer(f"{differing:.1%} of the labels differ")


def qr_factors(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Check a QR factorisation whatever its signs."""
    q, r = actual
    if np.any(np.tril(r, -1)):
        raise WrongAnswer("R is not upper triangular")
    _require_orthonormal("Q", q)
    _require_close("Q R", q @ r, inputs[0], FACTORISATION_TOLERANCE)


def eigh_factors(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Check a symmetric eigendecomposition whatever its signs."""
    values, vectors = actual
    _require_close("eigenvalues", values, expected[0], FACTORISATION_TOLERANCE)
    _require_orthonormal("eigenvectors", vectors)
    product = (vectors * values[..., None, :]) @ vectors.mT
    _require_close("V W V^T", product, inputs[0], FACTORISATION_TOLERANCE)


def svd_factors(actual: Arrays, expected: Arrays, inputs: Arrays) -> None:
    """Check a reduced singular value decomposition whatever its signs."""
    u, s, vh = actual
    _require_close("singular values", s, expected[1], FACTORISATION_TOLERANCE)
    _require_orthonormal("U", u)
    _require_orthonormal("V", vh.mT)
    _require_close("U S V^T", (u * s[..., None, :]) @ vh, inputs[0], FACTORISATION_TOLERANCE)


def _require_orthonormal(name: str, columns: NDArray[Any]) -> None:
    gram = columns.mT @ columns
    identity = np.broadcast_to(np.eye(gram.shape[-1], dtype=gram.dtype), gram.shape)
    _require_close(f"orthonormality of {name}", gram, identity, FACTORISATION_TOLERANCE)


def _require_close(
    name: str, actual: NDArray[Any], expected: NDArray[Any], tolerance: float
) -> None:
    ours, theirs = actual.reshape(-1), expected.reshape(-1)
    error = magnitude = np.float64(0)
    for start in range(0, ours.size, CHUNK_ELEMENTS):
        chunk = slice(start, start + CHUNK_ELEMENTS)
        error = np.maximum(error, np.abs(ours[chunk] - theirs[chunk]).max())
        magnitude = np.maximum(magnitude, np.abs(theirs[chunk]).max())
    # A NaN fails every comparison, so this form rejects it.
    if not error <= tolerance * magnitude:
        raise WrongAnswer(f"{name}: off by {error:.3g}, allowed {tolerance * magnitude:.3g}")
