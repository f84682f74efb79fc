"""The kernels of the iterative solvers, on vectors of over 2^31 elements."""

import numpy as np
import pytest

import grilly.array as xp
from huge_support import PERIOD, assert_repeats, repeated, repeats_for

linalg = pytest.importorskip("grilly.scipy.sparse.linalg")
pytestmark = pytest.mark.oversized


@pytest.mark.parametrize("name, options", [("cg", {}), ("gmres", {"restart": 2})])
def test_a_system_with_two_eigenvalues_takes_two_steps(size, name, options):
    diagonal, b = 1 + np.arange(PERIOD, dtype="float32") % 2, np.arange(1, 8, dtype="float32")
    ours, repeats = xp.asarray(diagonal), repeats_for(size // 2 if options else size, b)
    shape = (repeats * PERIOD,) * 2
    A = linalg.LinearOperator(shape, lambda x: x.reshape(-1, PERIOD) * ours, dtype="float32")
    x, info = getattr(linalg, name)(A, repeated(b, repeats), rtol=1e-3, maxiter=3, **options)
    assert info == 0
    assert_repeats(x, b / diagonal, rtol=1e-3)
