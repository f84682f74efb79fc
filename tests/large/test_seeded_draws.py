"""Long seeded draws stay in step with NumPy to the last sample."""

import numpy as np
import pytest

import grilly.array as xp

PIECE = 2**25


@pytest.mark.parametrize(
    ("make", "dtype"),
    [("default_rng", "float64"), ("default_rng", "float32"), ("RandomState", "float64")],
)
def test_a_billion_normal_samples(large, make, dtype):
    count = large(300_000, 10**9)
    ours, numpys = (getattr(module.random, make)(2026) for module in (xp, np))
    options = {"dtype": dtype} if make == "default_rng" else {}
    samples = ours.standard_normal(count, **options)
    for start in range(0, count, PIECE):
        expected = xp.asarray(numpys.standard_normal(min(PIECE, count - start), **options))
        error = abs(samples[start : start + PIECE] - expected)
        assert (error <= 4 * np.finfo(dtype).eps * abs(expected)).all()
    assert ours.bytes(16) == numpys.bytes(16)
