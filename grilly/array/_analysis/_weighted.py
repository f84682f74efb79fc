"""Weighted means, spreads and covariances."""

from typing import Any

import grilly.array as xp
from grilly import _dtypes
from grilly._native import Array
from grilly._warnings import warn
from grilly.array._analysis._shared import inexact, vector, widest
from grilly.array._arguments import ArrayLike, Axes, DTypeLike, axes_of, common_dtype, dtype_or
from grilly.array._conversion import as_array, as_arrays, cast
from grilly.array._out import deliver
from grilly.array._rounding import rounding_once

__all__ = ["average", "corrcoef", "cov", "ptp"]


def align_weights(name: str, x: Array, weights: ArrayLike, axis: Axes) -> Array:
    """Weights for all of `x` or for the given axes, in a shape that broadcasts to that of `x`."""
    given = as_arrays(name, x, weights)[1]
    if given.shape == x.shape:
        return given
    if axis is None:
        raise TypeError(f"{name}: weights of shape {given.shape} for {x.shape} need an axis")
    axes = axes_of(name, axis, x.ndim)
    if given.shape != tuple([x.shape[place] for place in axes]):
        raise ValueError(
            f"{name}: weights of shape {given.shape} do not fit axes {axes} of {x.shape}"
        )
    in_order = xp.permute_dims(given, tuple(sorted(range(len(axes)), key=axes.__getitem__)))
    return xp.reshape(in_order, [n if place in axes else 1 for place, n in enumerate(x.shape)])


@rounding_once
def average(
    a: ArrayLike,
    axis: Axes = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean; with `returned`, also the sum of the weights.

    With weights it waits for the device, to refuse those that sum to zero.

    >>> float(average(asarray([1, 5]), weights=[3, 1]))
    2.0
    """
    x = as_array(a)
    total: ArrayLike
    if weights is None:
        mean = xp.mean(x, axis, keepdims=keepdims)
        total = x.size / max(mean.size, 1)
    else:
        aligned = align_weights("average", x, weights, axis)
        aligned = cast(aligned, common_dtype(inexact(x), aligned))
        total = xp.sum(aligned, axis, keepdims=keepdims)
        if xp.any(total == 0):
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = xp.sum(x * aligned, axis, keepdims=keepdims) / total
    return (mean, xp.zeros_like(mean) + total) if returned else mean


def ptp(a: ArrayLike, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    x = as_array(a)
    return deliver(
        "ptp", xp.max(x, axis, keepdims=keepdims) - xp.min(x, axis, keepdims=keepdims), out
    )


def _variables(x: Array, rowvar: bool, first: bool) -> Array:
    """A row for each variable."""
    if x.ndim > 2:
        raise ValueError(f"cov: the data has shape {x.shape}, with more than two axes")
    matrix: Array = xp.atleast_2d(x)
    turns = not rowvar and (x.ndim == 2 if first else len(matrix) != 1)
    return matrix.T if turns else matrix


def _observation_weights(what: str, given: ArrayLike, x: Array) -> Array:
    weights = widest(as_arrays("cov", x, given)[1])
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"cov: {what} has shape {weights.shape} for {x.shape[1]} observations")
    if what == "fweights" and not xp.all(weights == xp.round(weights)):
        raise TypeError("cov: fweights must be integers")
    if xp.any(vector("cov", what, weights) < 0):
        raise ValueError(f"cov: {what} cannot be negative")
    return weights


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of the rows of `m` and `y`, or with `rowvar=False` of the columns.

    It waits for the device only to check weights.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be an integer, not {ddof}")
    given = as_arrays("cov", m, *([] if y is None else [y]))
    wanted = dtype_or(dtype, common_dtype(*map(widest, given)))
    parts = [cast(_variables(x, rowvar, x is given[0]), wanted) for x in given]
    if len(parts[0]) == 0:
        return xp.zeros((0, 0), device=parts[0].device)
    x = parts[0] if y is None else xp.concat(parts)
    lost = int(not bias) if ddof is None else ddof
    freedom: Any = x.shape[1] - lost
    if fweights is None and aweights is None:
        if freedom <= 0:
            warn("cov: degrees of freedom <= 0", RuntimeWarning)
        weighted = centred = x - xp.mean(x, 1, keepdims=True)
        freedom = max(freedom, 0)
    else:
        frequency = 1 if fweights is None else _observation_weights("fweights", fweights, x)
        trust = 1 if aweights is None else _observation_weights("aweights", aweights, x)
        weights = xp.multiply(frequency, trust)
        mean, total = average(x, 1, weights, returned=True)
        centred = cast(x - mean[:, None], wanted)
        weighted = centred * weights
        freedom = xp.maximum(total[0].real - lost * xp.sum(weights * trust) / total[0].real, 0)
    other = xp.conj(weighted) if x.dtype.kind == "c" else weighted
    product = (centred @ other.T) / freedom
    return xp.reshape(product, ()) if len(product) == 1 else product


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlation coefficients, of the variables that `cov` takes."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    deviation = xp.sqrt(xp.diagonal(covariance).real)
    result: Array = covariance / deviation[:, None] / deviation
    for part in (result.real, result.imag) if _dtypes.kind_of(result.dtype) == "c" else (result,):
        part[...] = xp.clip(part, -1, 1)
    return result
