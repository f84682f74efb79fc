"""Polynomials as vectors of coefficients, with the highest power first."""

import operator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly._warnings import warn
from grilly.array._analysis._shared import inexact, vector, widest
from grilly.array._analysis._signals import convolve
from grilly.array._arguments import ArrayLike, check_steps, common_dtype
from grilly.array._conversion import as_array, as_arrays, asnumpy
from grilly.array._rounding import rounding_once

__all__ = [
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
]


def _coefficients(name: str, *given: Any) -> list[Array]:
    return [vector(name, "the coefficients", xp.atleast_1d(p)) for p in as_arrays(name, *given)]


def _like(result: Array, *given: Any) -> Any:
    """As in NumPy, a `poly1d` among the operands makes the result one."""
    return np.poly1d(asnumpy(result)) if any(isinstance(p, np.poly1d) for p in given) else result


def _without_leading_zeros(p: Array) -> Array:
    trimmed: Array = xp.trim_zeros(p, "f")
    return trimmed if trimmed.size else xp.zeros(1, p.dtype, device=p.device)


@rounding_once
def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial at `x`, by Horner's rule, which fuses into few kernels.

    >>> polyval([3, 0, 1], asarray([0, 5])).tolist()
    [1, 76]
    """
    if isinstance(x, np.poly1d):
        raise TypeError("polyval: x must hold numbers; to compose polynomials, call a poly1d")
    coefficients, points = as_arrays("polyval", p, x)
    check_steps("polyval", "the number of coefficients", operator.length_hint(coefficients))
    result = xp.zeros_like(points)
    for coefficient in coefficients:
        result = result * points + coefficient
    return result


def _aligned(name: str, a1: ArrayLike, a2: ArrayLike) -> list[Array]:
    both = _coefficients(name, a1, a2)
    return [xp.pad(p, (max(map(len, both)) - len(p), 0)) for p in both]


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The sum of two polynomials."""
    return _like(xp.add(*_aligned("polyadd", a1, a2)), a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The difference of two polynomials."""
    return _like(xp.subtract(*_aligned("polysub", a1, a2)), a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The product of two polynomials. Waits, to drop their leading zeros."""
    first, second = map(_without_leading_zeros, _coefficients("polymul", a1, a2))
    return _like(convolve(first, second), a1, a2)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """The quotient and the remainder. Waits, to drop the remainder's leading zeros."""
    dividend, divisor = map(inexact, _coefficients("polydiv", u, v))
    remainder = dividend.astype(common_dtype(dividend, divisor))
    steps = len(dividend) - len(divisor) + 1
    quotient = xp.zeros(max(steps, 1), remainder.dtype, device=remainder.device)
    for step in range(steps):
        quotient[step] = remainder[step] / divisor[0]
        remainder[step : step + len(divisor)] -= quotient[step] * divisor
    start = xp.argmax(xp.append(~(abs(remainder[:-1]) <= 1e-8), True))
    return _like(quotient, u, v), _like(remainder[int(start) :], u, v)


def _order(name: str, m: int) -> range:
    if m < 0:
        raise ValueError(f"{name}: the order must not be negative, not {m}")
    check_steps(name, "the order", m)
    return range(int(m))


def polyder(p: ArrayLike, m: int = 1) -> Any:
    """The derivative of order `m`."""
    (result,) = _coefficients("polyder", p)
    for _ in _order("polyder", min(m, len(result) + 1)):
        result = result[:-1] * xp.arange(len(result) - 1, 0, -1, device=result.device)
    return _like(result, p)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Any:
    """The antiderivative of order `m`, with the constants `k` in the order of integration."""
    result, constants = _coefficients("polyint", p, 0.0 if k is None else k)
    if 1 < len(constants) < m:
        raise ValueError(f"polyint: k needs one constant or {m}, not {len(constants)}")
    for turn in _order("polyint", m):
        powers = xp.arange(len(result), 0, -1, device=result.device)
        result = xp.append(result / powers, constants[turn % len(constants)])
    return _like(result, p)


def poly(seq_of_zeros: ArrayLike) -> Any:
    """The monic polynomial with these roots, or a matrix's characteristic one.

    With complex roots it waits, and gives real coefficients if they come in conjugate pairs.
    """
    zeros = xp.atleast_1d(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] > 0:
        zeros = xp.linalg.eigvals(inexact(zeros))
    zeros = inexact(vector("poly", "anything but a square matrix", zeros))
    zeros = widest(zeros) if zeros.itemsize == 2 else zeros
    check_steps("poly", "the number of roots", zeros.size)
    if zeros.size == 0:
        return 1.0
    result = xp.ones(1, zeros.dtype, device=zeros.device)
    for zero in zeros:
        result = xp.pad(result, (0, 1)) - xp.pad(zero * result, (1, 0))
    is_real = zeros.dtype.kind == "c" and xp.all(xp.sort(zeros) == xp.sort(xp.conj(zeros)))
    return result.real.copy() if is_real else result


def roots(p: ArrayLike) -> Array:
    """The roots, as the eigenvalues of the companion matrix, which `linalg.eigvals` finds."""
    (given,) = _coefficients("roots", p)
    leading = xp.trim_zeros(inexact(given), "f")
    trimmed = xp.trim_zeros(leading, "b")
    found = trimmed[:0]
    if len(trimmed) > 1:
        companion = xp.eye(len(trimmed) - 1, k=-1, dtype=trimmed.dtype, device=given.device)
        companion[0] = -trimmed[1:] / trimmed[0]
        found = xp.linalg.eigvals(companion)
        found = found.real if given.dtype.kind != "c" and xp.all(found.imag == 0) else found
    return xp.pad(found, (0, len(leading) - len(trimmed)))


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | str = False,
) -> Any:
    """The least-squares polynomial of degree `deg`, for each column of `y`. Waits for the device.

    `full` adds the residuals, rank, singular values and `rcond`; `cov` adds the covariance.
    """
    points, values = as_array(x), as_arrays("polyfit", x, y)[1]
    count = operator.index(int(deg)) + 1
    if count < 1:
        raise ValueError(f"polyfit: deg must not be negative, not {deg}")
    if (
        points.ndim != 1
        or points.size == 0
        or values.ndim not in (1, 2)
        or len(values) != len(points)
    ):
        raise TypeError(
            f"polyfit: needs a vector x, and a row of y each, not {points.shape} and {values.shape}"
        )
    rcond = len(points) * xp.finfo(inexact(points).dtype).eps if rcond is None else rcond
    design, per_row = xp.vander(widest(points), count), (-1,) + (1,) * (values.ndim - 1)
    if w is not None:
        weights = as_arrays("polyfit", points, w)[1]
        if weights.shape != points.shape:
            raise TypeError(f"polyfit: w has shape {weights.shape}, not {points.shape}")
        design, values = design * weights[:, None], widest(values) * xp.reshape(weights, per_row)
    # Columns of equal length condition the problem far better than raw powers do.
    scale = xp.linalg.vector_norm(design, axis=0)
    design = design / scale
    solution, residuals, rank, singular_values = xp.linalg.lstsq(design, widest(values), rcond)
    coefficients = solution / xp.reshape(scale, per_row)
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if rank != count:
        warn("polyfit may be poorly conditioned", np.exceptions.RankWarning)
    if not cov:
        return coefficients
    covariance = xp.linalg.inv(design.T @ design) / xp.outer(scale, scale)
    covariance = covariance if values.ndim == 1 else covariance[..., None]
    if cov == "unscaled":
        return coefficients, covariance
    if len(points) <= count:
        raise ValueError("polyfit: scaling the covariance needs more points than coefficients")
    return coefficients, covariance * (residuals / (len(points) - count))
