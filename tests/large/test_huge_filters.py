"""The kernels of the filters on arrays of over 2^31 elements and over 4 GiB."""

import numpy as np
import pytest

from grilly.scipy import ndimage
from huge_support import block, check_rows

pytestmark = pytest.mark.oversized


def test_lines(size):
    data = block(90, dtype="uint8")
    check_rows(lambda x: ndimage.gaussian_filter1d(x, 2), 2 * size, data)
    check_rows(lambda x: ndimage.minimum_filter1d(x, 4, axis=0, mode="wrap"), 2 * size, data)


def test_windows(size):
    data, weights = block(90, dtype="uint8"), np.arange(6).reshape(2, 3) / 15
    check_rows(lambda x: ndimage.correlate(x, weights, mode="wrap"), 2 * size, data)
    check_rows(lambda x: ndimage.median_filter(x, 3, mode="wrap"), 2 * size, data)
    check_rows(lambda x: ndimage.median_filter(x, (10, 9), mode="wrap"), size, data)


def test_medians_of_long_runs(size):
    data = block(900, dtype="uint8")
    check_rows(lambda x: ndimage.median_filter(x, (1, 85), mode="wrap"), size // 2, data)


def test_binary_morphology(size):
    data = block(90, dtype="bool")
    check_rows(lambda x: ndimage.binary_erosion(x, axes=1), 2 * size, data)
    check_rows(
        lambda x: ndimage.binary_fill_holes(x, axes=(1, 2)), size * 3 // 4, data.reshape(7, 9, 10)
    )
