"""Repeatable random inputs at a chosen scale."""

import argparse
import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

# Each chunk has its own generator, so the values do not depend on the number of threads.
CHUNK_ELEMENTS = 1 << 21


def positive_number(text: str) -> float:
    """Parse a command's option, such as the scale."""
    if not 0 < (number := float(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"must be a positive number, not {text}")
    return number


class Inputs:
    """Makes one row's arrays. A size follows the scale if it passes through `count` or the like."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._generator = np.random.default_rng(0)

    def count(self, full_size: int) -> int:
        """Return a scaled number of elements."""
        return max(16, round(full_size * self._scale))

    def side(self, full_size: int) -> int:
        """Return the side of a square whose number of elements is scaled."""
        return max(4, round(full_size * math.sqrt(self._scale)))

    def power_of_two(self, full_size: int) -> int:
        """Return the power of two nearest to a scaled number of elements."""
        return 1 << round(math.log2(self.count(full_size)))

    def prime(self, full_size: int) -> int:
        """Return the first prime from a scaled number of elements on."""
        number = self.count(full_size)
        while any(number % factor == 0 for factor in range(2, math.isqrt(number) + 1)):
            number += 1
        return number

    def uniform(self, *shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """Return values in [-1, 1)."""
        return self._fill(shape, dtype, lambda generator, n: generator.uniform(-1, 1, n))

    def fractions(self, *shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """Return values in [0, 1), which a narrower dtype may round up to 1."""
        return self._fill(shape, dtype, lambda generator, n: generator.random(n))

    def normal(self, *shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """Return standard normal values."""
        return self._fill(shape, dtype, lambda generator, n: generator.standard_normal(n))

    def complex(self, *shape: int) -> NDArray[Any]:
        """Return complex64 values with both parts in [-1, 1)."""
        return self.uniform(*shape, 2).view(np.complex64).reshape(shape)

    def integers(self, *shape: int, below: int, dtype: DTypeLike = np.int64) -> NDArray[Any]:
        """Return values in [0, `below`)."""
        return self._fill(shape, dtype, lambda generator, n: generator.integers(below, size=n))

    def _fill(
        self,
        shape: tuple[int, ...],
        dtype: DTypeLike,
        draw: Callable[[np.random.Generator, int], NDArray[Any]],
    ) -> NDArray[Any]:
        values = np.empty(math.prod(shape), dtype=dtype)
        starts = range(0, values.size, CHUNK_ELEMENTS)

        def fill_chunk(start: int, generator: np.random.Generator) -> None:
            chunk = values[start : start + CHUNK_ELEMENTS]
            chunk[:] = draw(generator, chunk.size)

        with ThreadPoolExecutor() as pool:
            list(pool.map(fill_chunk, starts, self._generator.spawn(len(starts))))
        return values.reshape(shape)
