"""Splines and cosine transforms on arrays of over 2^31 elements and over 4 GiB."""

import numpy as np
import pytest

from grilly.scipy import fft, ndimage
from huge_support import beside, block, check_rows

pytestmark = pytest.mark.oversized


@pytest.fixture
def size(size):
    """At least enough for the kernels of large arrays."""
    return max(size, 70_000)


def test_rotation_of_many_planes(size):
    check_rows(lambda x: ndimage.rotate(x, 30, (1, 2), False), size, block(9, 40), rtol=1e-5)


def test_many_coordinates(size):
    def warped(points):
        return ndimage.map_coordinates(beside(points, block()), points[None], order=1, mode="wrap")

    check_rows(warped, size, np.abs(block(5)) * 4, rtol=1e-6)


def test_cosine_transforms_of_many_rows(size):
    check_rows(fft.dct, size, block(16), rtol=1e-5)
