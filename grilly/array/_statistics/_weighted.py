"""Weighted means, spreads and covariances."""

from typing import Any

from grilly._native import Array
from grilly._runtime import _dtypes
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import (
    ArrayLike,
    Axes,
    DTypeLike,
    axes_of,
    common_dtype,
    dtype_or,
)
from grilly.array._common._conversion import as_arrays, cast
from grilly.array._common._function import Operand, Out, function
from grilly.array._common._inexact import inexact, widest
from grilly.array._common._rounding import rounding_once
from grilly.array._creation._filled import zeros, zeros_like
from grilly.array._manipulation._joining import concat
from grilly.array._manipulation._shapes import permute_dims, reshape
from grilly.array._manipulation._stacking import atleast_2d
from grilly.array._math._elementwise import clip
from grilly.array._products._trace import diagonal
from grilly.array._ufuncs._catalogue import conj, maximum, multiply, rint, sqrt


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
    in_order = permute_dims(given, tuple(sorted(range(len(axes)), key=axes.__getitem__)))
    return reshape(in_order, [n if place in axes else 1 for place, n in enumerate(x.shape)])


@function
@rounding_once
def average(
    a: Operand,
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
    total: ArrayLike
    if weights is None:
        mean = a.mean(axis, keepdims=keepdims)
        total = a.size / max(mean.size, 1)
    else:
        aligned = align_weights("average", a, weights, axis)
        aligned = cast(aligned, common_dtype(inexact(a), aligned))
        total = aligned.sum(axis, keepdims=keepdims)
        if (total == 0).any():
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = (a * aligned).sum(axis, keepdims=keepdims) / total
    return (mean, zeros_like(mean) + total) if returned else mean


@function
def ptp(a: Operand, axis: Axes = None, out: Out = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


def _variables(x: Array, rowvar: bool, first: bool) -> Array:
    """A row for each variable."""
    if x.ndim > 2:
        raise ValueError(f"cov: the data has shape {x.shape}, with more than two axes")
    matrix: Array = atleast_2d(x)
    turns = not rowvar and (x.ndim == 2 if first else len(matrix) != 1)
    return matrix.T if turns else matrix


def _observation_weights(what: str, given: ArrayLike, x: Array) -> Array:
    weights = widest(as_arrays("cov", x, given)[1])
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"cov: {what} has shape {weights.shape} for {x.shape[1]} observations")
    if what == "fweights" and not (weights == rint(weights)).all():
        raise TypeError("cov: fweights must be integers")
    if (weights < 0).any():
        raise ValueError(f"cov: {what} cannot be negative")
    return weights


@function
def cov(
    m: Operand,
    y: Operand | None = None,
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
    given = [m] if y is None else [m, y]
    wanted = dtype_or(dtype, common_dtype(*map(widest, given)))
    parts = [cast(_variables(x, rowvar, at == 0), wanted) for at, x in enumerate(given)]
    if len(parts[0]) == 0:
        return zeros((0, 0), device=parts[0].device)
    x = parts[0] if y is None else concat(parts)
    lost = int(not bias) if ddof is None else ddof
    freedom: Any = x.shape[1] - lost
    if fweights is None and aweights is None:
        if freedom <= 0:
            warn("cov: degrees of freedom <= 0", RuntimeWarning)
        weighted = centred = x - x.mean(1, keepdims=True)
        freedom = max(freedom, 0)
    else:
        frequency = 1 if fweights is None else _observation_weights("fweights", fweights, x)
        trust = 1 if aweights is None else _observation_weights("aweights", aweights, x)
        weights = multiply(frequency, trust)
        mean, total = average(x, 1, weights, returned=True)
        centred = cast(x - mean[:, None], wanted)
        weighted = centred * weights
        freedom = maximum(total[0].real - lost * (weights * trust).sum() / total[0].real, 0)
    other = conj(weighted) if x.dtype.kind == "c" else weighted
    product = (centred @ other.T) / freedom
    return reshape(product, ()) if len(product) == 1 else product


@function
def corrcoef(
    x: Operand, y: Operand | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlation coefficients, of the variables that `cov` takes."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    deviation = sqrt(diagonal(covariance).real)
    result: Array = covariance / deviation[:, None] / deviation
    for part in (result.real, result.imag) if _dtypes.kind_of(result.dtype) == "c" else (result,):
        part[...] = clip(part, -1, 1)
    return result
