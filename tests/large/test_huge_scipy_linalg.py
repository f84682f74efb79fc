"""The kernels of `grilly.scipy.linalg` on arrays of over 2^31 elements and over 4 GiB."""

import numpy as np
import pytest

from grilly.scipy import linalg
from huge_support import block, check_rows

pytestmark = pytest.mark.oversized


def test_tridiagonal_systems(size):
    bands = block(3, 37) / 4 + np.float32([[0], [3], [0]])
    check_rows(
        lambda b, bands: linalg.solve_banded((1, 1), bands, b), size, block(37, 5), bands, rtol=1e-5
    )


def test_solving_with_lu_factors(size):
    factors = block(40, 40) / 40 + np.eye(40, dtype="float32")
    pivots = np.random.default_rng(0).integers(40, size=factors.shape[:2], dtype="int32")
    check_rows(
        lambda a, pivots: linalg.lu_solve((a, pivots), a[..., :1], check_finite=False),
        size,
        factors,
        pivots,
        rtol=1e-5,
    )
