"""Seeded operands that cover a function's whole range, and crowd where it is hard."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Operands = tuple[NDArray[Any], ...]

# These are mostly NaN for negative operands, so few of those are drawn.
_POSITIVE = {"log", "log2", "log10", "sqrt", "acosh", "pow"}


def real_samples(dtype: np.dtype[Any], count: int, seed: int) -> NDArray[Any]:
    """Normal numbers of both signs, in equal shares from several regions."""
    generator = np.random.default_rng(seed)
    info = np.finfo(dtype)

    def uniform(low: float, high: float) -> NDArray[np.float64]:
        return generator.uniform(low, high, count // 10 + 1)

    regions = [
        2 ** uniform(info.minexp, info.maxexp - 1e-6),
        2 ** uniform(info.minexp, info.minexp + 30),
        2 ** uniform(info.maxexp - 3, info.maxexp - 1e-6),
        2 ** uniform(-64, 66),
        2 ** uniform(-8, 8),
        2 ** uniform(-info.nmant - 4, 0),
        uniform(0, 4),
        1 + np.copysign(2 ** uniform(-info.nmant - 1, 0), uniform(-1, 1)),
        uniform(0, 0.75 * info.maxexp),  # up to a little past the overflow of exp
        np.round(2 ** uniform(0, 34)) * (np.pi / 2),  # beside the zeros and poles of tan
    ]
    magnitudes = generator.permutation(np.concatenate(regions))[:count]
    samples: NDArray[Any] = (magnitudes * generator.choice([-1, 1], count)).astype(dtype)
    return samples


def complex_samples(dtype: np.dtype[Any], count: int, seed: int) -> NDArray[Any]:
    """Numbers with independent parts, and numbers on circles around 0 and the branch points.

    No part is zero: mpmath has no signed zero to tell the sides of a branch cut apart.
    """
    generator = np.random.default_rng(seed)
    info = np.finfo(dtype)
    real, imaginary, radius = (real_samples(info.dtype, count, 3 * seed + i) for i in (10, 11, 12))
    centre = generator.choice(np.array([0, 0, 0, 1, -1, 1j, -1j]), count)
    circles = (centre + radius * np.exp(1j * generator.uniform(-np.pi, np.pi, count))).astype(dtype)
    usable = np.minimum(abs(circles.real), abs(circles.imag)) >= info.smallest_normal
    chosen = usable & (generator.random(count) < 0.4)
    samples: NDArray[Any] = np.where(chosen, circles, real + 1j * imaginary).astype(dtype)
    return samples


@cache
def _samples(dtype: np.dtype[Any], count: int, seed: int) -> NDArray[Any]:
    return (complex_samples if dtype.kind == "c" else real_samples)(dtype, count, seed)


def _exponents(bases: NDArray[Any]) -> NDArray[Any]:
    """Exponents whose powers of `bases` spread over the whole range of results."""
    generator = np.random.default_rng(2)
    info = np.finfo(bases.dtype)
    logarithm = generator.uniform(-1, 1, bases.size) * info.maxexp * np.log(2)
    if bases.dtype.kind == "c":
        turned = logarithm * np.exp(1j * generator.uniform(-np.pi, np.pi, bases.size))
        exponents = turned / np.log(bases.astype(np.complex128))
    else:
        exponents = logarithm / np.log(abs(bases).astype(np.float64))
        exponents = np.where(bases < 0, np.round(exponents), exponents)
    # The logarithms that go with larger exponents are so small that their low parts underflow.
    usable = abs(exponents) < 2.0 ** (info.maxexp - 2 * info.nmant)
    result: NDArray[Any] = np.where(usable, exponents, 3).astype(bases.dtype)
    return result


def operands(name: str, dtype: np.dtype[Any], count: int) -> Operands:
    """`count` sets of normal operands for the named function."""
    first = _samples(dtype, count, 0)
    if dtype.kind == "f" and name in _POSITIVE:
        first = np.where(np.arange(count) % 8 == 0, first, abs(first))
    if name == "pow":
        with np.errstate(all="ignore"):
            return first, _exponents(first)
    if getattr(np, name).nin == 1:
        return (first,)
    second = _samples(dtype, count, 1)
    if name == "multiply":
        # Where the modulus overflows, the plain formula may subtract one infinity from another.
        with np.errstate(all="ignore"):
            second = np.where(np.isfinite(abs(first * second)), second, 0.5 - 0.25j)
    return first, second


def subnormal_operands(name: str, dtype: np.dtype[Any], count: int) -> Operands:
    """Real operands of which some are subnormal and others give subnormal results."""
    generator = np.random.default_rng(3)
    info = np.finfo(dtype)

    def draw() -> NDArray[Any]:
        exponents = generator.uniform(info.minexp - info.nmant, info.minexp, count)
        regions = [2**exponents, exponents * np.log(2), generator.uniform(0.25, 4, count)]
        chosen: NDArray[Any] = np.choose(generator.integers(0, len(regions), count), regions)
        return chosen.astype(dtype)

    return tuple(draw() for _ in range(getattr(np, name).nin))
