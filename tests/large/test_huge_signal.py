"""The kernels of `grilly.scipy.signal` on arrays of over 2^31 elements."""

import numpy as np
import pytest

import grilly.array as xp
from grilly.scipy import signal
from huge_support import PERIOD, assert_follows, block, check_rows, repeated, repeats_for

pytestmark = pytest.mark.oversized

B, A = np.float32([1]), np.float32([1, -0.5])


def test_one_long_signal(size):
    data = block()
    y = signal.lfilter(B, A, repeated(data, repeats_for(size, data)))
    start = xp.asnumpy(signal.lfilter(B, A, xp.asarray(np.tile(data, 10), device="cpu")))
    last = len(start) - PERIOD
    assert_follows(y, lambda rows: start[np.minimum(rows, last + rows % PERIOD)], atol=1e-5)


def test_high_order(size):
    a = np.float32([1, *[0] * 39, -0.5])
    check_rows(lambda x: signal.lfilter(B, a, x), size, block(1000), rtol=1e-6)


def test_polyphase(size):
    check_rows(lambda x: signal.upfirdn(A, x, 2, 3), size, block(33), rtol=1e-6)
