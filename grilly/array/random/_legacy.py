"""RandomState, and the one that the module's functions share."""

from collections.abc import Mapping
from typing import Any

from grilly._native import Array
from grilly._ops.random import continuous
from grilly.array._common._arguments import ArrayLike, DeviceLike, DTypeLike, ShapeLike
from grilly.array.random._bit_generator import Philox
from grilly.array.random._discrete import draw_integers
from grilly.array.random._generator import Distributions, Generator
from grilly.array.random._multivariate import draw_multivariate_normal
from grilly.array.random._sequences import choice, permutation, shuffle


class RandomState(Distributions):
    """NumPy's older interface. A seed gives the numbers that it gives a Generator."""

    __module__ = "grilly.array.random"
    _allows_reversed_range = True

    def __init__(self, seed: Any = None, *, device: DeviceLike | None = None) -> None:
        super().__init__(seed, device)

    def seed(self, seed: Any = None) -> None:
        """Starts again from `seed`, also for the functions that `grilly.jit` has recorded."""
        self._bit_generator._seed(seed)

    def get_state(self, legacy: bool = True) -> dict[str, Any]:
        """The bit generator's state. As in NumPy, only a Mersenne Twister would give a tuple."""
        return self._bit_generator.state

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Restores what `get_state` gave."""
        if isinstance(state, tuple | list):
            raise ValueError("set_state: a tuple is the state of NumPy's MT19937, not of Philox")
        self._bit_generator.state = state

    def random_sample(self, size: ShapeLike | None = None) -> Any:
        """Uniform samples in [0, 1)."""
        return self._standard("random_sample", continuous.uniform, size, None, None)

    random = random_sample

    def rand(self, *shape: int) -> Any:
        """Uniform samples in [0, 1), with an argument for each axis."""
        return self.random_sample(shape or None)

    def standard_normal(self, size: ShapeLike | None = None) -> Any:
        """Normal samples with mean 0 and standard deviation 1."""
        return self._standard("standard_normal", continuous.normal, size, None, None)

    def randn(self, *shape: int) -> Any:
        """Standard normal samples, with an argument for each axis."""
        return self.standard_normal(shape or None)

    def standard_exponential(self, size: ShapeLike | None = None) -> Any:
        """Exponential samples with mean 1."""
        return self._standard("standard_exponential", continuous.exponential, size, None, None)

    def standard_gamma(self, shape: ArrayLike, size: ShapeLike | None = None) -> Any:
        """Gamma samples with scale 1."""
        return self._standard("standard_gamma", continuous.gamma, size, None, None, shape)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = int,
    ) -> Any:
        """Integers from `low` up to but not including `high`, or from 0 up to `low`."""
        return draw_integers(self, "randint", low, high, size, dtype, False)

    def random_integers(
        self, low: ArrayLike, high: ArrayLike | None = None, size: ShapeLike | None = None
    ) -> Any:
        """Integers from `low` to `high` inclusive, or from 1 to `low`."""
        first, last = (1, low) if high is None else (low, high)
        return draw_integers(self, "random_integers", first, last, size, int, True)

    def tomaxint(self, size: ShapeLike | None = None) -> Any:
        """Integers from 0 to the largest int64."""
        return self.randint(2**63, size=size)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: ShapeLike | None = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
    ) -> Array:
        """Normal vectors along a new last axis. Waits to check `cov`."""
        return draw_multivariate_normal(self, mean, cov, size, check_valid, tol, "svd")

    def choice(
        self, a: Any, size: ShapeLike | None = None, replace: bool = True, p: Any = None
    ) -> Any:
        """Items of `a`, or of `range(a)`, with the chances `p`."""
        return choice(self, a, size, replace, p, 0)

    def permutation(self, x: Any) -> Any:
        """A copy of `x` with its rows in a random order, or `range(x)` in one."""
        return permutation(self, x, 0)

    def shuffle(self, x: Any) -> None:
        """Reorders the rows of `x` in place. A list or a NumPy array waits."""
        shuffle(self, x, 0)


# NumPy's name for it, which libraries reach as `random.mtrand._rand`.
_rand = RandomState()


def get_bit_generator() -> Philox:
    """The bit generator behind this module's functions."""
    return _rand._bit_generator


def set_bit_generator(bitgen: Any) -> None:
    """Replaces the bit generator behind this module's functions. Recordings keep the old one."""
    _rand._bit_generator = Generator(bitgen).bit_generator
