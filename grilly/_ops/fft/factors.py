"""How a length is split into passes over memory, and a pass into stages in shared memory."""

import functools
import math

from grilly._runtime._counts import ceiling_divide, next_power_of_two

# The primes that have a butterfly, largest first.
_PRIMES = (13, 11, 7, 5, 3, 2)


def _small_primes(count: int) -> list[int]:
    found = []
    for prime in _PRIMES:
        while count % prime == 0:
            found.append(prime)
            count //= prime
    return found


@functools.lru_cache(maxsize=1024)
def is_smooth(points: int) -> bool:
    """Whether every prime factor has a butterfly."""
    return math.prod(_small_primes(points)) == points


def padded_length(least: int) -> int:
    """A length of at least `least` that is quick to transform."""
    return min(odd * next_power_of_two(ceiling_divide(least, odd)) for odd in (1, 3, 5))


def pass_lengths(points: int, longest: int) -> list[int]:
    """Few factors of a smooth length, near one another and at most `longest`, largest first."""
    primes = _small_primes(points)
    lengths = [points]
    while max(lengths) > longest:
        lengths = [1] * (len(lengths) + 1)
        for prime in primes:
            lengths[lengths.index(min(lengths))] *= prime
    return sorted(lengths, reverse=True)


def balanced_radices(rows: int, largest_radix: int) -> list[int]:
    """The radices of the fewest stages, near one another."""
    twos = rows & -rows
    radices = _small_primes(rows // twos)
    if twos > 1:
        radices += pass_lengths(twos, largest_radix)
    # The first stage needs no twiddles, so the largest radix saves the most there.
    return sorted(radices, reverse=True)


def greedy_radices(rows: int, radix: int) -> list[int]:
    """For a power of two: stages of `radix`, and a last one for what remains."""
    return [rows] if rows <= radix else [radix, *greedy_radices(rows // radix, radix)]


def packed_radices(radices: list[int]) -> int:
    """The radices of a tile's stages, in the form that shaders/fft/radices.glsl reads."""
    assert len(radices) <= 8
    return sum((radix - 1) << 4 * stage for stage, radix in enumerate(radices))
