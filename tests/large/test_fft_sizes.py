"""Fourier transforms at real sizes."""

import numpy as np
import pytest

import grilly.array as xp
from fft_support import MOST_ERROR, check_transform, error_of
from support import COMPLEX, sample

# Small and full. The small power of two is the first to take three passes in complex64.
LENGTHS = {"power_of_two": (2**21, 2**24), "mixed": (10**5, 10**6), "prime": (100_003, 1_000_003)}


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("kind", LENGTHS)
def test_long_transform_and_its_inverse(large, kind, dtype):
    data = sample(large(*LENGTHS[kind]), dtype)
    check_transform("fft", data)
    assert error_of(xp.asnumpy(xp.fft.ifft(xp.fft.fft(data))), data) <= 1.5 * MOST_ERROR


@pytest.mark.parametrize("kind", LENGTHS)
def test_long_real_transform_and_its_inverse(large, kind):
    data = sample(large(*LENGTHS[kind]), "float32")
    check_transform("rfft", data)
    restored = xp.fft.irfft(xp.fft.rfft(data), data.size)
    assert error_of(xp.asnumpy(restored), data) <= 1.5 * MOST_ERROR


@pytest.mark.parametrize("dtype", COMPLEX)
def test_every_root_of_unity_is_accurate(large, dtype):
    points = large(3 * 10**5, 3 * 10**6)
    impulse = xp.zeros(points, dtype=dtype)
    impulse[points - 1] = 1
    turn = 8 * np.arctan(np.longdouble(1))
    exact = np.exp(1j * turn * np.arange(points) / points)
    assert np.abs(xp.asnumpy(xp.fft.fft(impulse)) - exact).max() <= 6 * np.finfo(dtype).eps


@pytest.mark.parametrize(
    ("name", "dtype", "small", "full"),
    [
        ("fftn", "complex64", (2048, 96), (4096, 4096)),
        ("ifftn", "complex128", (30, 67, 40), (120, 131, 128)),
        ("rfftn", "float32", (300, 500), (3000, 2000)),
        ("fft", "complex64", (3000, 60), (100_000, 60)),
    ],
)
def test_many_lines(large, name, dtype, small, full):
    check_transform(name, sample(large(small, full), dtype))
