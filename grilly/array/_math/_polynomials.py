"""Polynomials as vectors of coefficients, with the highest power first."""

import operator
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._runtime._warnings import warn
from grilly.array import linalg
from grilly.array._common._arguments import ArrayLike, check_steps, common_dtype
from grilly.array._common._conversion import as_array, as_arrays, asnumpy
from grilly.array._common._function import function
from grilly.array._common._inexact import inexact, widest
from grilly.array._common._operands import vector
from grilly.array._common._rounding import rounding_once
from grilly.array._creation import _filled
from grilly.array._creation._filled import ones, zeros_like
from grilly.array._creation._matrices import eye, vander
from grilly.array._creation._ranges import arange
from grilly.array._manipulation._padding import pad
from grilly.array._manipulation._resizing import trim_zeros
from grilly.array._manipulation._shapes import reshape
from grilly.array._manipulation._stacking import append, atleast_1d
from grilly.array._math._signals import convolve
from grilly.array._products._dot import outer
from grilly.array._sorting._searching import argmax
from grilly.array._sorting._sorts import sort
from grilly.array._types._limits import finfo
from grilly.array._ufuncs._catalogue import add, conj, subtract


def _coefficients(name: str, *given: Any) -> list[Array]:
    return [vector(name, "the coefficients", atleast_1d(p)) for p in as_arrays(name, *given)]


def _like(result: Array, *given: Any) -> Any:
    """As in NumPy, a `poly1d` among the operands makes the result one."""
    return np.poly1d(asnumpy(result)) if any(isinstance(p, np.poly1d) for p in given) else result


def _without_leading_zeros(p: Array) -> Array:
    trimmed: Array = trim_zeros(p, "f")
    return trimmed if trimmed.size else _filled.zeros(1, p.dtype, device=p.device)


@function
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
    result = zeros_like(points)
    for coefficient in coefficients:
        result = result * points + coefficient
    return result


def _aligned(name: str, a1: ArrayLike, a2: ArrayLike) -> list[Array]:
    both = _coefficients(name, a1, a2)
    return [pad(p, (max(map(len, both)) - len(p), 0)) for p in both]


@function
def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The sum of two polynomials."""
    return _like(add(*_aligned("polyadd", a1, a2)), a1, a2)


@function
def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The difference of two polynomials."""
    return _like(subtract(*_aligned("polysub", a1, a2)), a1, a2)


@function
def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The product of two polynomials. Waits, to drop their leading zeros."""
    first, second = map(_without_leading_zeros, _coefficients("polymul", a1, a2))
    return _like(convolve(first, second), a1, a2)


@function
def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """The quotient and the remainder. Waits, to drop the remainder's leading zeros."""
    dividend, divisor = map(inexact, _coefficients("polydiv", u, v))
    remainder = dividend.astype(common_dtype(dividend, divisor))
    steps = len(dividend) - len(divisor) + 1
    quotient = _filled.zeros(max(steps, 1), remainder.dtype, device=remainder.device)
    for step in range(steps):
        quotient[step] = remainder[step] / divisor[0]
        remainder[step : step + len(divisor)] -= quotient[step] * divisor
    start = argmax(append(~(abs(remainder[:-1]) <= 1e-8), True))
    return _like(quotient, u, v), _like(remainder[int(start) :], u, v)


def _order(name: str, m: int) -> range:
    if m < 0:
        raise ValueError(f"{name}: the order must not be negative, not {m}")
    check_steps(name, "the order", m)
    return range(int(m))


@function
def polyder(p: ArrayLike, m: int = 1) -> Any:
    """The derivative of order `m`."""
    (result,) = _coefficients("polyder", p)
    for _ in _order("polyder", min(m, len(result) + 1)):
        result = result[:-1] * arange(len(result) - 1, 0, -1, device=result.device)
    return _like(result, p)


@function
def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Any:
    """The antiderivative of order `m`, with the constants `k` in the order of integration."""
    result, constants = _coefficients("polyint", p, 0.0 if k is None else k)
    if 1 < len(constants) < m:
        raise ValueError(f"polyint: k needs one constant or {m}, not {len(constants)}")
    for turn in _order("polyint", m):
        powers = arange(len(result), 0, -1, device=result.device)
        result = append(result / powers, constants[turn % len(constants)])
    return _like(result, p)


@function
def poly(seq_of_zeros: ArrayLike) -> Any:
    """The monic polynomial with these roots, or a matrix's characteristic one.

    With complex roots it waits, and gives real coefficients if they come in conjugate pairs.
    """
    zeros = atleast_1d(seq_of_zeros)
    if zeros.ndim == 2 and zeros.shape[0] == zeros.shape[1] > 0:
        zeros = linalg.eigvals(inexact(zeros))
    zeros = inexact(vector("poly", "anything but a square matrix", zeros))
    zeros = widest(zeros) if zeros.itemsize == 2 else zeros
    check_steps("poly", "the number of roots", zeros.size)
    if zeros.size == 0:
        return 1.0
    result = ones(1, zeros.dtype, device=zeros.device)
    for zero in zeros:
        result = pad(result, (0, 1)) - pad(zero * result, (1, 0))
    is_real = zeros.dtype.kind == "c" and (sort(zeros) == sort(conj(zeros))).all()
    return result.real.copy() if is_real else result


@function
def roots(p: ArrayLike) -> Array:
    """The roots, as the eigenvalues of the companion matrix, which `linalg.eigvals` finds."""
    (given,) = _coefficients("roots", p)
    leading = trim_zeros(inexact(given), "f")
    trimmed = trim_zeros(leading, "b")
    found = trimmed[:0]
    if len(trimmed) > 1:
        companion = eye(len(trimmed) - 1, k=-1, dtype=trimmed.dtype, device=given.device)
        companion[0] = -trimmed[1:] / trimmed[0]
        found = linalg.eigvals(companion)
        found = found.real if given.dtype.kind != "c" and (found.imag == 0).all() else found
    return pad(found, (0, len(leading) - len(trimmed)))


@function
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
    rcond = len(points) * finfo(inexact(points).dtype).eps if rcond is None else rcond
    design, per_row = vander(widest(points), count), (-1,) + (1,) * (values.ndim - 1)
    if w is not None:
        weights = as_arrays("polyfit", points, w)[1]
        if weights.shape != points.shape:
            raise TypeError(f"polyfit: w has shape {weights.shape}, not {points.shape}")
        design, values = design * weights[:, None], widest(values) * reshape(weights, per_row)
    # Columns of equal length condition the problem far better than raw powers do.
    scale = linalg.vector_norm(design, axis=0)
    design = design / scale
    solution, residuals, rank, singular_values = linalg.lstsq(design, widest(values), rcond)
    coefficients = solution / reshape(scale, per_row)
    if full:
        return coefficients, residuals, rank, singular_values, rcond
    if rank != count:
        warn("polyfit may be poorly conditioned", np.exceptions.RankWarning)
    if not cov:
        return coefficients
    covariance = linalg.inv(design.T @ design) / outer(scale, scale)
    covariance = covariance if values.ndim == 1 else covariance[..., None]
    if cov == "unscaled":
        return coefficients, covariance
    if len(points) <= count:
        raise ValueError("polyfit: scaling the covariance needs more points than coefficients")
    return coefficients, covariance * (residuals / (len(points) - count))
