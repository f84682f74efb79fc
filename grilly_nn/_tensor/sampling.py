"""Random tensors. They are drawn on the device, and none waits for it.

A parameter that is out of range raises RuntimeError when the samples are read.
"""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._devices import resolve
from grilly_nn._runtime._dtypes import INEXACT, as_dtype, float32, float64, int64
from grilly_nn._runtime._generators import generator_for
from grilly_nn._tensor.arguments import extents_of
from grilly_nn._tensor.creation import from_shape, like
from grilly_nn._tensor.destinations import factory, placed_like, with_out
from grilly_nn.autograd._conversion import as_tensor, checked, in_float32
from grilly_nn.autograd._in_place import overwrite
from grilly_nn.autograd._tensor import Tensor


def _drawn(method: str, shape: Any, dtype: Any, device: Any, generator: Any) -> xp.ndarray:
    """Real samples in float32, or float64 if `dtype` is that precise."""
    dtype = as_dtype(dtype)
    if dtype.kind not in INEXACT:
        raise RuntimeError(f"random floats cannot have dtype {dtype}")
    draw = getattr(generator_for(generator, device), method)
    real = float64 if xp.finfo(dtype).bits == 64 else float32
    samples = draw(shape, dtype=real)
    if dtype.kind == "c":
        samples = samples + draw(shape, dtype=real) * 1j
    return xp.asarray(samples, device=device)


def _uniform(shape: Any, dtype: Any, device: Any, generator: Any = None) -> xp.ndarray:
    samples = _drawn("random", shape, dtype, device, generator)
    if samples.dtype == dtype:
        return samples
    # Rounding to 16 bits must not reach one.
    return xp.astype(xp.minimum(samples, 1 - xp.finfo(dtype).eps / 2), dtype)


def _normal(shape: Any, dtype: Any, device: Any, generator: Any = None) -> xp.ndarray:
    samples = _drawn("standard_normal", shape, dtype, device, generator)
    return (
        samples * math.sqrt(0.5)
        if samples.dtype.kind == "c"
        else xp.astype(samples, dtype, copy=False)
    )


rand = from_shape("rand", _uniform, "Uniform samples from zero up to but without one.")
randn = from_shape("randn", _normal, "Samples of the standard normal distribution.")
rand_like, randn_like = like(rand), like(randn)


@factory
def randint(
    low: Any = 0,
    high: Any = None,
    size: Any = None,
    *,
    generator: Any = None,
    dtype: Any = None,
    device: Any = None,
) -> Tensor:
    """Integers from `low` up to but without `high`; also called as `randint(high, size)`."""
    if size is None:
        high, size = None, high
    if size is None:
        raise TypeError("randint: size is missing")
    low, high = map(int, (0, low) if high is None else (low, high))
    device = resolve(device)
    samples = generator_for(generator, device).integers(low, high, extents_of((size,)))
    return Tensor(xp.asarray(samples, dtype=dtype, device=device))


def randint_like(input: Tensor, low: Any = 0, high: Any = None, **options: Any) -> Tensor:
    """`randint` with the shape, dtype and device of `input`."""
    return randint(low, high, input.shape, **placed_like(input, options))


@factory
def randperm(n: int, *, generator: Any = None, dtype: Any = None, device: Any = None) -> Tensor:
    """The integers below `n` in a random order."""
    if n < 0:
        raise RuntimeError(f"randperm: n must not be negative, but is {n}")
    device = resolve(device)
    return Tensor(
        xp.asarray(generator_for(generator, device).permutation(n), dtype=dtype, device=device)
    )


@with_out
def normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, **options: Any) -> Tensor:
    """Normal samples, outside the graph. `mean` and `std` may be tensors."""
    if not isinstance(std, Tensor) and not std >= 0:
        raise RuntimeError(f"normal: std must not be negative, but is {std}")
    tensors = [x for x in (mean, std) if isinstance(x, Tensor)]
    if tensors:
        size = xp.broadcast_shapes(*(x.shape for x in tensors), () if size is None else size)
        options = placed_like(tensors[0], options)
    elif size is None:
        raise TypeError("normal: size is needed when mean and std are numbers")
    requires_grad = options.pop("requires_grad", False)
    noise = randn(size, **options)
    samples = in_float32(lambda x, scale, shift: x * scale + shift, noise, std, mean).detach()
    if isinstance(std, Tensor):
        samples = checked(samples, std >= 0, RuntimeError("normal: std must not be negative"))
    return samples.requires_grad_(requires_grad)


def _units(like: Tensor, generator: Any) -> xp.ndarray:
    """Uniform samples for each element of `like`, in at least float32."""
    dtype = float64 if like.dtype == float64 else float32
    return _drawn("random", like.shape, dtype, like.array.device, generator)


@with_out
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    """Ones with these probabilities, which are the elements of `input` unless `p` is given."""
    if type(p) in (int, float):
        if not 0 <= p <= 1:
            raise RuntimeError(f"bernoulli: p must be between 0 and 1, not {p}")
        return coin_flips(input, p, generator)
    p = input if p is None else as_tensor(p, device=input.device)
    error = RuntimeError("bernoulli: the probabilities must be between 0 and 1")
    return checked(coin_flips(input, p.array, generator), (p >= 0) & (p <= 1), error)


def coin_flips(like: Tensor, p: Any, generator: Any = None) -> Tensor:
    return Tensor(xp.astype(_units(like, generator) < p, like.dtype))


@with_out
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    """Indices drawn with the weights in each row."""
    if input.ndim not in (1, 2) or not input.is_floating_point():
        raise RuntimeError("multinomial: the weights must be a vector or a matrix of floats")
    count = input.shape[-1]
    if num_samples <= 0 or count == 0 or (num_samples > count and not replacement):
        raise RuntimeError(f"multinomial: cannot draw {num_samples} of {count} categories")
    weights = input.detach()
    valid = ((weights >= 0) & (weights < math.inf)).all(-1) & (weights > 0).any(-1)
    error = RuntimeError(
        "multinomial: the weights must be finite and not negative, with a positive one in each row"
    )
    return checked(choices(weights, num_samples, replacement, generator), valid, error)


def choices(input: Tensor, num_samples: int, replacement: bool, generator: Any = None) -> Tensor:
    dtype, device = (float64 if input.dtype == float64 else float32), input.array.device
    weights = xp.astype(input.array, dtype, copy=False)
    if replacement and num_samples > 1:
        return Tensor(_by_bisection(weights, num_samples, generator))
    # Each category waits an exponential time at its own rate, and the first to arrive are drawn.
    units = _drawn("random", input.shape, dtype, device, generator)
    haste = weights / (xp.finfo(dtype).eps / 4 - xp.log1p(-units))
    if num_samples == 1:
        return Tensor(xp.argmax(haste, axis=-1, keepdims=True))
    return Tensor(xp.argsort(haste, axis=-1, descending=True)[..., :num_samples].copy())


def _by_bisection(weights: xp.ndarray, num_samples: int, generator: Any) -> xp.ndarray:
    """Inverts each row's running sum. Zero weights are sorted to its start, out of reach."""
    order = xp.argsort(weights, axis=-1)
    totals = xp.cumulative_sum(xp.take_along_axis(weights, order, axis=-1), axis=-1)
    shape, last = (*weights.shape[:-1], num_samples), weights.shape[-1] - 1
    targets = _drawn("random", shape, weights.dtype, weights.device, generator) * totals[..., -1:]
    passed = xp.zeros(shape, dtype=int64, device=weights.device)
    for bit in reversed(range(last.bit_length())):
        further = xp.minimum(passed + 2**bit, last)
        passed = xp.where(
            xp.take_along_axis(totals, further - 1, axis=-1) <= targets, further, passed
        )
    return xp.take_along_axis(order, passed, axis=-1)


def uniform_(
    tensor: Tensor,
    a: float = 0.0,
    b: float = 1.0,
    *,
    to: float | None = None,
    generator: Any = None,
) -> Tensor:
    """Fills with uniform samples from `a` to `b`, which PyTorch calls `to`."""
    b = b if to is None else to
    if a > b:
        raise RuntimeError(f"uniform_: the range from {a} to {b} is empty")
    units = Tensor(_uniform(tensor.shape, tensor.dtype, tensor.array.device, generator))
    return overwrite(tensor, in_float32(lambda x: x * (b - a) + a, units))


def normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Any = None
) -> Tensor:
    """Fills with normal samples."""
    return overwrite(
        tensor, normal(mean, std, tensor.shape, **placed_like(tensor, {"generator": generator}))
    )


def bernoulli_(tensor: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    """Fills with ones of probability `p`, and zeros."""
    return overwrite(tensor, bernoulli(tensor, p, generator=generator))


def exponential_(tensor: Tensor, lambd: float = 1.0, *, generator: Any = None) -> Tensor:
    """Fills with exponential samples of this rate."""
    if not lambd > 0:
        raise RuntimeError(f"exponential_: the rate must be positive, not {lambd}")
    units = _units(tensor, generator)
    return overwrite(tensor, (xp.finfo(units.dtype).eps / 4 - xp.log1p(-units)) / lambd)


def _whole_numbers_in(dtype: Any) -> int:
    if dtype.kind in INEXACT:
        return int(2 ** (xp.finfo(dtype).nmant + 1) + 1)
    return 2 if dtype.kind == "b" else min(int(xp.iinfo(dtype).max) + 1, 2**63)


def random_(
    tensor: Tensor, low: int | None = None, to: int | None = None, *, generator: Any = None
) -> Tensor:
    """Fills with integers from `low` up to but without `to`, or below `low` if that is alone.

    With neither, they reach the last that the dtype holds along with all below it.
    """
    if low is None and to is None:
        to = _whole_numbers_in(tensor.dtype)
    low = 0 if low is None else low
    return overwrite(tensor, randint_like(tensor, low, to, generator=generator))
