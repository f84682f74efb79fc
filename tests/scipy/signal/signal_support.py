"""Compares `grilly.scipy.signal` with SciPy's."""

import numpy as np
import scipy.signal

import grilly.array as xp
from grilly.scipy import signal
from support import assert_same, counting, in_shaders_only


def check_signal(function, *inputs, error=0.0):
    """Calls `function(signal, *inputs)` with both. `error` is a share of the largest result."""
    with np.errstate(all="ignore"):
        expected = function(scipy.signal, *inputs)
    expected = expected if isinstance(expected, tuple) else (expected,)
    ours = [xp.asarray(x) for x in inputs]
    # The second call makes the primitives' plans, and the third runs them.
    for _ in range(3):
        with counting() as counts, np.errstate(all="ignore"):
            found = function(signal, *ours)
            found = found if isinstance(found, tuple) else (found,)
            for mine, theirs in zip(found, expected, strict=True):
                largest = float(abs(theirs[np.isfinite(theirs)]).max(initial=0))
                assert_same(mine, theirs, atol=error * largest)
        assert counts["host_ops"] == 0 or not in_shaders_only()
    for mine, original in zip(ours, inputs, strict=True):
        assert_same(mine, original)
