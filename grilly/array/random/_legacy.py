"""RandomState, and the one that the module's functions share."""

import copy
import functools
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from grilly._native import Array
from grilly._ops.random import continuous
from grilly._ops.random.stream import refuse_to_tell
from grilly._runtime._device import Device
from grilly.array._common._arguments import ArrayLike, DeviceLike, DTypeLike, ShapeLike
from grilly.array._interop import _fallback
from grilly.array.random import _sequences
from grilly.array.random._bit_generator import MT19937, Philox, change_state
from grilly.array.random._counter import is_counters, plain_seed
from grilly.array.random._discrete import draw_integers
from grilly.array.random._generator import Distributions
from grilly.array.random._kinship import StandsForNumpys
from grilly.array.random._multivariate import draw_multivariate_normal
from grilly.array.random._routing import sampling

if TYPE_CHECKING:
    _Numpys = object
else:
    _Numpys = np.random.RandomState


class RandomState(Distributions, _Numpys, metaclass=StandsForNumpys):
    """NumPy's older interface. With a seed it gives NumPy's numbers; without, those of `Philox`."""

    __module__ = "grilly.array.random"
    _allows_reversed_range = True
    _integer = np.dtype("long")  # C's, which has 32 bits on Windows

    def __init__(self, seed: Any = None, *, device: DeviceLike | None = None) -> None:
        self._device = None if device is None else Device(device)
        has_bits = hasattr(seed, "capsule")
        self._attach(np.random.RandomState, seed if has_bits else MT19937())
        if not has_bits:
            self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        """Starts again from `seed`, also for the functions that `grilly.jit` has recorded."""
        bits = self._bit_generator
        if isinstance(bits, Philox) or (seed is None and isinstance(bits, MT19937)):
            self._counter.seed(seed)
        else:
            change_state(self._counter, functools.partial(self._numpys.seed, plain_seed(seed)))

    def get_state(self, legacy: bool = True) -> Any:
        """The state as NumPy gives it, or a dict of integers and strings while there is no seed."""
        refuse_to_tell()
        if self._counter.is_active:
            return self._counter.state
        return self._numpys.get_state(legacy)

    def set_state(self, state: Any) -> None:
        """Restores what `get_state` gave, here or in NumPy."""
        if is_counters(state):
            self._counter.restore(state)
        else:
            restore = functools.partial(self._numpys.set_state, copy.deepcopy(state))
            change_state(self._counter, restore)

    def __getstate__(self) -> dict[str, Any]:
        # The normal sample that is held back is no part of the bit generator.
        return {**self.get_state(legacy=False), **super().__getstate__()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "bit_generator" in state:
            self.set_state(state)

    @sampling
    def random_sample(self, size: ShapeLike | None = None) -> Any:
        """Uniform samples in [0, 1)."""
        return self._standard("random_sample", continuous.uniform, size, None, None)

    random = random_sample

    @sampling
    def rand(self, *shape: int) -> Any:
        """Uniform samples in [0, 1), with an argument for each axis."""
        return self.random_sample(shape or None)

    @sampling
    def standard_normal(self, size: ShapeLike | None = None) -> Any:
        """Normal samples with mean 0 and standard deviation 1."""
        return self._standard("standard_normal", continuous.normal, size, None, None)

    @sampling
    def randn(self, *shape: int) -> Any:
        """Standard normal samples, with an argument for each axis."""
        return self.standard_normal(shape or None)

    @sampling
    def standard_exponential(self, size: ShapeLike | None = None) -> Any:
        """Exponential samples with mean 1."""
        return self._standard("standard_exponential", continuous.exponential, size, None, None)

    @sampling
    def standard_gamma(self, shape: ArrayLike, size: ShapeLike | None = None) -> Any:
        """Gamma samples with scale 1."""
        return self._standard("standard_gamma", continuous.gamma, size, None, None, shape)

    @sampling
    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = int,
    ) -> Any:
        """Integers from `low` up to but not including `high`, or from 0 up to `low`.

        As in NumPy, the dtype `int` stands for C's `long` here, which is int32 on Windows.
        """
        return draw_integers(self, "randint", low, high, size, dtype, False)

    @sampling
    def random_integers(
        self, low: ArrayLike, high: ArrayLike | None = None, size: ShapeLike | None = None
    ) -> Any:
        """Integers from `low` to `high` inclusive, or from 1 to `low`."""
        first, last = (1, low) if high is None else (low, high)
        return draw_integers(self, "random_integers", first, last, size, int, True)

    @sampling
    def tomaxint(self, size: ShapeLike | None = None) -> Any:
        """int64 values from 0 to the largest of C's `long`."""
        end = np.iinfo(self._integer).max + 1
        drawn = draw_integers(self, "tomaxint", end, None, size, np.int64, False)
        return drawn.item() if isinstance(drawn, np.generic) else drawn

    @sampling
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

    @sampling
    def choice(
        self, a: Any, size: ShapeLike | None = None, replace: bool = True, p: Any = None
    ) -> Any:
        """Items of `a`, or of `range(a)`, with the chances `p`."""
        return _sequences.choice(self, a, size, replace, p, 0)

    @sampling
    def permutation(self, x: Any) -> Any:
        """A copy of `x` with its rows in a random order, or `range(x)` in one."""
        return _sequences.permutation(self, x, 0)

    @sampling
    def shuffle(self, x: Any) -> None:
        """Reorders the rows of `x` in place. A list or a NumPy array waits."""
        _sequences.shuffle(self, x, 0)


# NumPy's name for it, which libraries reach as `random.mtrand._rand`.
_rand = RandomState()
if _fallback.stands_for_numpy:
    # The program's `seed` must reach the libraries that draw from NumPy's global state.
    _rand._numpys = np.random.mtrand._rand
    _rand._bit_generator = _rand._numpys._bit_generator
# NumPy's own `mtrand` would hold a state that `seed` does not reach.
sys.modules[f"{__package__}.mtrand"] = sys.modules[__name__]


def __getattr__(name: str) -> Any:
    """As `mtrand`, this module has each of the package's functions."""
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(sys.modules[str(__package__)], name)


def seed(seed: Any = None) -> None:
    """Starts this module's functions again from `seed`, whatever their bit generator."""
    bits = _rand._bit_generator
    if isinstance(bits, np.random.MT19937 | Philox):
        _rand.seed(seed)
    else:
        _rand.set_state(type(bits)(seed).state)


def get_bit_generator() -> Any:
    """The bit generator behind this module's functions."""
    return _rand._exposed_bits()


def set_bit_generator(bitgen: Any) -> None:
    """Replaces the bit generator behind this module's functions. Recordings keep the old one."""
    if not hasattr(bitgen, "capsule"):
        raise TypeError(f"set_bit_generator takes a bit generator, not {type(bitgen).__name__}")
    _rand._attach(np.random.RandomState, bitgen)
