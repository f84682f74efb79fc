"""The Generator, and how one is made."""

from typing import Any, Self

from grilly._native import Array
from grilly._ops.random import continuous
from grilly._ops.random.sampler import Sampler
from grilly._runtime import _dtypes
from grilly._runtime._device import Device
from grilly.array._common._arguments import ArrayLike, DeviceLike, DTypeLike, ShapeLike
from grilly.array._common._out import deliver
from grilly.array.random._bit_generator import Philox
from grilly.array.random._continuous import ContinuousDistributions
from grilly.array.random._discrete import DiscreteDistributions, draw_integers
from grilly.array.random._draw import Draw, lone
from grilly.array.random._multivariate import (
    MultivariateDistributions,
    draw_multivariate_hypergeometric,
    draw_multivariate_normal,
)
from grilly.array.random._sequences import choice, permutation, permuted, shuffle


class Distributions(ContinuousDistributions, DiscreteDistributions, MultivariateDistributions):
    """What a Generator and a RandomState share."""

    def __init__(self, seed: Any, device: DeviceLike | None) -> None:
        self._bit_generator = seed if isinstance(seed, Philox) else Philox(seed)
        self._device = None if device is None else Device(device)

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

    def __repr__(self) -> str:
        device = "" if self._device is None else f", device={str(self._device)!r}"
        return f"{type(self).__name__}(Philox{device})"

    def __reduce__(self) -> tuple[Any, ...]:
        label = "" if self._device is None else str(self._device)
        return type(self), (self._bit_generator,), {"device": label}

    def __setstate__(self, state: dict[str, str]) -> None:
        try:
            self._device = Device(state["device"]) if state["device"] else None
        except ValueError:
            # The numbers are the same on whatever device this machine has.
            self._device = None


class Generator(Distributions):
    """NumPy's Generator on the device; see `default_rng`.

    Drawing does not wait, except to check parameters that are on the device.
    Without `size` and with scalar parameters, a sample is a Python number.
    """

    __module__ = "grilly.array.random"

    def __init__(self, bit_generator: Any, *, device: DeviceLike | None = None) -> None:
        if not isinstance(bit_generator, Philox) and not hasattr(bit_generator, "random_raw"):
            raise TypeError("Generator takes a bit generator; for a seed, call default_rng")
        super().__init__(bit_generator, device)

    @property
    def bit_generator(self) -> Philox:
        """The source of bits, whose `state` can be saved and restored."""
        return self._bit_generator

    def spawn(self, n_children: int) -> list[Self]:
        """New generators with independent streams."""
        children = self._bit_generator.spawn(n_children)
        return [type(self)(child, device=self._device) for child in children]

    def random(
        self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Any:
        """Uniform samples in [0, 1), as float32 or float64."""
        return self._standard("random", continuous.uniform, size, dtype, out)

    def standard_normal(
        self, size: ShapeLike | None = None, dtype: DTypeLike | None = None, out: Any = None
    ) -> Any:
        """Normal samples with mean 0 and standard deviation 1, as float32 or float64."""
        return self._standard("standard_normal", continuous.normal, size, dtype, out)

    def standard_exponential(
        self,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        method: str = "zig",
        out: Any = None,
    ) -> Any:
        """Exponential samples with mean 1. Both of NumPy's methods give the same numbers."""
        if method not in ("zig", "inv"):
            raise ValueError(f"standard_exponential: method must be zig or inv, not {method!r}")
        return self._standard("standard_exponential", continuous.exponential, size, dtype, out)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
    ) -> Any:
        """Gamma samples with scale 1, as float32 or float64."""
        return self._standard("standard_gamma", continuous.gamma, size, dtype, out, shape)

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

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: int,
        size: ShapeLike | None = None,
        method: str = "marginals",
    ) -> Array:
        """How many items of each colour are among `nsample`, along a new last axis."""
        return draw_multivariate_hypergeometric(self, colors, nsample, size, method)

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

        Their order is random even where `shuffle=False` allows another. Strings and other objects
        are picked on the host, which waits.
        """
        return choice(self, a, size, replace, p, axis)

    def permutation(self, x: Any, axis: int = 0) -> Any:
        """A copy of `x` with its slices along `axis` in a random order, or `range(x)` in one."""
        return permutation(self, x, axis)

    def permuted(self, x: Any, *, axis: int | None = None, out: Any = None) -> Any:
        """A copy of `x` in which each line along `axis` has a random order of its own."""
        return permuted(self, x, axis, out)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorders the slices of `x` in place. A list or a NumPy array waits."""
        shuffle(self, x, axis)


def default_rng(seed: Any = None, device: DeviceLike | None = None) -> Generator:
    """A Generator. One seed gives the same numbers on every device, though not NumPy's.

    `seed` is None, an integer, a sequence of them or a SeedSequence. A Generator comes back as it
    is, or for another `device` as one that shares its stream. Without `device`, samples go where
    their parameters are, or to the default device.

    >>> default_rng(0).integers(10, size=4).shape
    (4,)
    """
    if not isinstance(seed, Distributions):
        return Generator(seed if isinstance(seed, Philox) else Philox(seed), device=device)
    chosen = seed._device if device is None else Device(device)
    if isinstance(seed, Generator) and chosen is seed._device:
        return seed
    return Generator(seed._bit_generator, device=chosen)
