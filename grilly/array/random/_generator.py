"""The Generator, and how one is made."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from grilly._native import Array
from grilly._ops.random import continuous
from grilly._ops.random.sampler import Sampler
from grilly._runtime import _dtypes, _recording
from grilly._runtime._device import Device
from grilly.array._common._arguments import ArrayLike, DeviceLike, DTypeLike, ShapeLike
from grilly.array._common._out import deliver
from grilly.array.random._bit_generator import PCG64, Philox, Switchable
from grilly.array.random._continuous import ContinuousDistributions
from grilly.array.random._counter import Counter
from grilly.array.random._discrete import DiscreteDistributions, draw_integers
from grilly.array.random._draw import Draw, lone
from grilly.array.random._kinship import StandsForNumpys
from grilly.array.random._multivariate import (
    MultivariateDistributions,
    draw_multivariate_hypergeometric,
    draw_multivariate_normal,
)
from grilly.array.random._routing import sampling
from grilly.array.random._sequences import choice, permutation, permuted, shuffle

# Other libraries ask for NumPy's class, whose types the methods here do not keep.
if TYPE_CHECKING:
    _Numpys = object
else:
    _Numpys = np.random.Generator


class Distributions(ContinuousDistributions, DiscreteDistributions, MultivariateDistributions):
    """What a Generator and a RandomState share."""

    _bit_generator: Any

    def _attach(self, kind: Any, bits: Any) -> None:
        """Draws from `bits` from now on. `kind` is the class of NumPy's that this one extends."""
        # NumPy's methods call one another, so they run on an object that overrides none.
        self._numpys = kind(bits)
        kind.__init__(self, bits)
        if isinstance(bits, Switchable):
            self._counter = bits._counter
        else:
            self._counter = Counter()
            _recording.forbid_replays("it makes a generator on a bit generator of NumPy's class")

    def _exposed_bits(self) -> Any:
        if not isinstance(self._bit_generator, Switchable):
            _recording.forbid_replays("it uses a bit generator of NumPy's class")
        return self._bit_generator

    def _standard(
        self, name: str, sampler: Sampler, size: Any, dtype: Any, out: Any, *shape: Any
    ) -> Any:
        if out is None:
            draw = Draw(self, name, size, *shape, dtype=dtype)
        else:
            if not hasattr(out, "shape"):
                raise TypeError(f"{name}: out must be an array, not {type(out).__name__}")
            size = out.shape if size is None else size
            draw = Draw(self, name, size, *shape, dtype=dtype, beside=[out])
            draw.refuse(draw.shape != out.shape, "size must match out.shape when used together")
            message = f"out has the wrong type: expected {draw.real}, got {out.dtype}"
            draw.refuse(out.dtype != draw.real, message, TypeError)
        parameters = draw.reals(shape=">= 0") if shape else []
        return lone(deliver(name, draw.sample(sampler, *parameters), out), size)

    def __str__(self) -> str:
        device = "" if self._device is None else f", device={str(self._device)!r}"
        return f"{type(self).__name__}({type(self._bit_generator).__name__}{device})"

    def __getstate__(self) -> dict[str, Any]:
        return {"device": "" if self._device is None else str(self._device)}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._bit_generator,), self.__getstate__()

    def __setstate__(self, state: dict[str, Any]) -> None:
        try:
            self._device = Device(state["device"]) if state.get("device") else None
        except ValueError:
            # The numbers are the same on whatever device this machine has.
            self._device = None


class Generator(Distributions, _Numpys, metaclass=StandsForNumpys):
    """NumPy's Generator on the device; see `default_rng`.

    It gives NumPy's numbers for any of NumPy's bit generators, and its own for `Philox`.
    Without `size` and with scalar parameters, a sample is a Python number.
    """

    __module__ = "grilly.array.random"

    def __init__(self, bit_generator: Any, *, device: DeviceLike | None = None) -> None:
        if not hasattr(bit_generator, "capsule"):
            raise TypeError("Generator takes a bit generator; for a seed, call default_rng")
        self._attach(np.random.Generator, bit_generator)
        self._device = None if device is None else Device(device)

    @property
    def bit_generator(self) -> Any:
        """The source of bits, whose `state` can be saved and restored."""
        return self._exposed_bits()

    def spawn(self, n_children: int) -> list[Self]:
        """New generators with independent streams."""
        children = self.bit_generator.spawn(n_children)
        return [type(self)(child, device=self._device) for child in children]

    @sampling
    def random(
        self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Any:
        """Uniform samples in [0, 1), as float32 or float64."""
        return self._standard("random", continuous.uniform, size, dtype, out)

    @sampling
    def standard_normal(
        self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Any:
        """Normal samples with mean 0 and standard deviation 1, as float32 or float64."""
        return self._standard("standard_normal", continuous.normal, size, dtype, out)

    @sampling
    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Any = None,
    ) -> Any:
        """Exponential samples with mean 1. With `Philox`, both methods give the same numbers."""
        if method not in ("zig", "inv"):
            raise ValueError(f"standard_exponential: method must be zig or inv, not {method!r}")
        return self._standard("standard_exponential", continuous.exponential, size, dtype, out)

    @sampling
    def standard_gamma(
        self,
        shape: ArrayLike,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Any:
        """Gamma samples with scale 1, as float32 or float64."""
        return self._standard("standard_gamma", continuous.gamma, size, dtype, out, shape)

    @sampling
    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: ShapeLike | None = None,
        dtype: DTypeLike = _dtypes.int64,
        endpoint: bool = False,
    ) -> Any:
        """Unbiased integers from `low` up to `high`, or from 0 up to `low`.

        `endpoint` includes the upper bound.
        """
        return draw_integers(self, "integers", low, high, size, dtype, endpoint)

    @sampling
    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: ShapeLike | None = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> Array:
        """Normal vectors along a new last axis. Waits to check `cov`."""
        return draw_multivariate_normal(self, mean, cov, size, check_valid, tol, method)

    @sampling
    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: int,
        size: ShapeLike | None = None,
        method: str = "marginals",
    ) -> Array:
        """How many items of each colour are among `nsample`, along a new last axis."""
        return draw_multivariate_hypergeometric(self, colors, nsample, size, method)

    @sampling
    def choice(
        self,
        a: Any,
        size: ShapeLike | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """Items of `a` along `axis`, or of `range(a)`, with the chances `p`.

        Strings and other objects are picked on the host, which waits.
        """
        return choice(self, a, size, replace, p, axis)

    @sampling
    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A copy of `x` with its slices along `axis` in a random order, or `range(x)` in one."""
        return permutation(self, x, axis)

    @sampling
    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        """A copy of `x` in which each line along `axis` has a random order of its own."""
        return permuted(self, x, axis, out)

    @sampling
    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorders the slices of `x` in place. A list or a NumPy array waits."""
        shuffle(self, x, axis)


def default_rng(seed: Any = None, device: DeviceLike | None = None) -> Generator:
    """A Generator. With a seed it gives NumPy's numbers; without, it uses the faster `Philox`.

    `seed` is None, an integer, a sequence of them, a SeedSequence or a bit generator. A Generator
    comes back as it is, or for another `device` as one that shares its stream; so does one of
    NumPy's. Without `device`, samples go where their parameters are, or to the default device.

    >>> default_rng(0).integers(10, size=4).tolist()
    [8, 6, 5, 2]
    """
    if isinstance(seed, Distributions):
        chosen = seed._device if device is None else Device(device)
        if isinstance(seed, Generator) and chosen is seed._device:
            return seed
        return Generator(seed._bit_generator, device=chosen)
    if isinstance(seed, np.random.Generator | np.random.RandomState):
        seed = seed._bit_generator  # type: ignore[union-attr]
    if not isinstance(seed, np.random.BitGenerator):
        seed = Philox() if seed is None else PCG64(seed)
    return Generator(seed, device=device)
