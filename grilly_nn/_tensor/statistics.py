"""Statistics beyond the mean and the variance."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import math
from typing import Any, NamedTuple

import grilly.array as xp
from grilly_nn._runtime._dtypes import float32, float64
from grilly_nn._tensor.arguments import dim_of, extent_of, lifted, numpy_names
from grilly_nn._tensor.destinations import with_out
from grilly_nn._tensor.reductions import Selected, amax, amin, selected
from grilly_nn._tensor.scans import steps_along
from grilly_nn.autograd._conversion import as_tensor, checked, in_float32, inexact
from grilly_nn.autograd._primitive import ops
from grilly_nn.autograd._rules.helpers import conjugate
from grilly_nn.autograd._tensor import Tensor

_INTERPOLATIONS = {"lower": ops.floor, "higher": ops.ceil, "nearest": ops.round}


class Extremes(NamedTuple):
    min: Tensor
    max: Tensor


@with_out
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Extremes:
    """The `min` and the `max`, along `dim` or of all."""
    return Extremes(amin(input, dim, keepdim), amax(input, dim, keepdim))


@with_out
@numpy_names
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Selected:
    """The least of the most frequent values along `dim`, and the last index that has it."""
    dim = dim_of("mode", dim, input)
    if extent_of("mode", dim, input) == 0:
        raise IndexError(f"mode: dimension {dim} of shape {input.shape} is empty")
    ordered, order = lifted(input).detach().sort(dim)
    steps = steps_along(ordered, dim)
    starts = xp.where((ordered != ordered.roll(1, dim)).array, steps, 0)
    lengths = Tensor(steps - xp.maximum.accumulate(starts, axis=dim))
    indices = order.gather(dim, lengths.argmax(dim, True))
    return selected(input, indices if input.ndim else indices[0], dim, keepdim)


@with_out
@numpy_names
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """`median` of the elements that are not NaN."""
    if dim is None:
        return nanmedian(input.reshape(-1), 0).values if input.numel() else input.median()
    if extent_of("nanmedian", dim, input) == 0:
        raise IndexError(f"nanmedian: dimension {dim} of shape {input.shape} is empty")
    middle = ((~input.isnan()).sum(dim, True) - 1).clamp(min=0) // 2
    return selected(input, input.argsort(dim).gather(dim, middle), dim, keepdim)


def _shares(name: str, q: Any, input: Tensor) -> Tensor:
    if type(q) in (int, float) and not 0 <= q <= 1:
        raise RuntimeError(f"{name}: q must be from 0 to 1, not {q}")
    shares = as_tensor(q, float64 if input.dtype == float64 else float32, input.device)
    if shares.ndim > 1:
        raise RuntimeError(f"{name}: q must be a number or a vector, not of shape {shares.shape}")
    if type(q) in (int, float):
        return shares
    valid = (shares >= 0) & (shares <= 1)
    return checked(shares.where(valid, 0), valid, RuntimeError(f"{name}: q must be from 0 to 1"))


def quantiles(
    name: str, input: Tensor, q: Any, dim: int | None, keepdim: bool, interpolation: str
) -> Tensor:
    """What `quantile` or `nanquantile` gives."""
    if not input.is_floating_point() or input.numel() == 0:
        raise RuntimeError(f"{name}: the input must hold floats, and at least one")
    if interpolation not in ("linear", "midpoint", *_INTERPOLATIONS):
        raise RuntimeError(f"{name}: there is no interpolation {interpolation!r}")
    dim = None if dim is None else dim_of(name, dim, input)
    ordered = (input.reshape(-1) if dim is None else lifted(input).movedim(dim, 0)).sort(0).values
    shares, missing = _shares(name, q, input), ordered.isnan()
    last = ((~missing).sum(0, True) - 1).clamp(min=0)
    ranks = shares.reshape(-1, *(1,) * (ordered.ndim - 1)) * last
    ranks = _INTERPOLATIONS.get(interpolation, as_tensor)(ranks)
    weights = ranks - ranks.floor()
    weights = weights.ceil() / 2 if interpolation == "midpoint" else weights
    below, above = (
        ordered.gather(0, at.long().minimum(last)) for at in (ranks.floor(), ranks.ceil())
    )
    result = below.lerp(above, weights).to(input.dtype)
    if name == "quantile":
        result = result.masked_fill(missing.any(0), math.nan)
    kept = [1 if dim in (None, own) else extent for own, extent in enumerate(input.shape)]
    return result.reshape((*shares.shape, *(kept if keepdim else ordered.shape[1:])))


@with_out
@numpy_names
def nanquantile(
    input: Tensor,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
) -> Tensor:
    """`quantile` of the elements that are not NaN."""
    return quantiles("nanquantile", input, q, dim, keepdim, interpolation)


def _weights(label: str, given: Tensor | None, x: Tensor) -> Tensor:
    if given is None:
        return x.real.new_ones(x.shape[1])
    if given.ndim > 1 or given.numel() != x.shape[1]:
        raise RuntimeError(f"cov: {label} of shape {given.shape} for {x.shape[1]} observations")
    if given.is_floating_point() != (label == "aweights"):
        raise RuntimeError(f"cov: {label} cannot be {given.dtype}")
    error = RuntimeError(f"cov: {label} cannot be negative")
    return checked(given.reshape(-1).to(x.real.dtype), given >= 0, error)


def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of the rows, whose columns are the observations."""
    if input.ndim > 2 or input.dtype.kind == "b":
        raise RuntimeError(f"cov: expected a matrix of numbers, not {input.dtype} {input.shape}")

    def formula(x: Tensor) -> Tensor:
        importance = _weights("aweights", aweights, x)
        weights = _weights("fweights", fweights, x) * importance
        total = weights.sum()
        centred = x - (x * weights).sum(1, True) / total
        spent = 1 if aweights is None else (weights * importance).sum() / total
        freedom = (total - correction * spent).clamp(min=0)
        return (centred @ conjugate((centred * weights).T) / freedom).squeeze()

    return in_float32(formula, inexact(input)[(None,) * (2 - input.ndim)])


def corrcoef(input: Tensor) -> Tensor:
    """Pearson's correlations of the rows, whose columns are the observations."""
    covariances = cov(input)
    if covariances.ndim == 0:
        return covariances / covariances
    deviations = covariances.diagonal().real.sqrt()
    found = covariances / deviations[:, None] / deviations
    if found.is_complex():
        return found.real.clamp(-1, 1) + found.imag.clamp(-1, 1) * 1j
    return found.clamp(-1, 1)


@with_out
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """A copy in which each slice along `dim` is scaled down to a norm of at most `maxnorm`."""
    if not p > 0 or not maxnorm >= 0 or input.ndim < 2:
        raise RuntimeError(
            f"renorm: needs p > 0, maxnorm >= 0 and two dimensions, not {p}, {maxnorm} and"
            f" shape {input.shape}"
        )
    others = [own for own in range(input.ndim) if own != dim_of("renorm", dim, input)]

    def formula(x: Tensor) -> Tensor:
        norms = x.norm(p, others, True)
        return x * ops.where(norms > maxnorm, maxnorm / (norms + 1e-7), 1)

    return in_float32(formula, input)
