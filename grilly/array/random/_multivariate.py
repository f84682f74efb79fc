"""Distributions of vectors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.elementwise.operations import OPERATIONS
from grilly._ops.random import continuous, discrete
from grilly._runtime import _dtypes, _recording, _views
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import ArrayLike, ShapeLike, broadcast_shape
from grilly.array._creation._filled import zeros
from grilly.array._manipulation._joining import stack
from grilly.array.linalg._factors import cholesky
from grilly.array.linalg._spectral import eigh
from grilly.array.random._discrete import MOST_ITEMS
from grilly.array.random._draw import Draw, Source, holds_anywhere
from grilly.array.random._routing import sampling

_where, _maximum = OPERATIONS["where"], OPERATIONS["maximum"]


def _sum_tree(weights: Array) -> list[Array]:
    """The last axis padded to a power of two, its sums in pairs, their sums and so on.

    Unlike a reduction's, the order of these additions is the same on every device.
    """
    count = weights.shape[-1]
    shape = (*weights.shape[:-1], 1 << (count - 1).bit_length())
    levels = [zeros(shape, weights.dtype, device=weights.device)]
    levels[0][..., :count] = weights
    while levels[-1].shape[-1] > 1:
        levels.append(levels[-1][..., ::2] + levels[-1][..., 1::2])
    return levels


def _share_out(total: Array, weights: Array, split: Callable[..., Array]) -> Array:
    """Halves the categories repeatedly; `split(counts, left, right)` gives the left's share."""
    counts = total[..., None]
    for level in reversed(_sum_tree(weights)[:-1]):
        left = split(counts, level[..., ::2], level[..., 1::2])
        shape = (*total.shape, level.shape[-1])
        counts = _views.reshaped(stack([left, counts - left], axis=-1), shape)
    return counts[..., : weights.shape[-1]].copy()


def _vector_draw(source: Source, name: str, size: Any, *parameters: Any) -> Draw:
    """A draw whose parameters are arrays that need not broadcast. Its shape is `size`."""
    draw = Draw(source, name, size, *parameters, broadcast=False)
    draw.given = [it if type(it) is Array else np.asarray(it) for it in draw.given]
    return draw


def draw_multivariate_normal(
    source: Source, mean: Any, cov: Any, size: Any, check_valid: str, tol: float, method: str
) -> Array:
    draw = _vector_draw(source, "multivariate_normal", size, mean, cov)
    mean, cov = (draw.placed(it, draw.real) for it in draw.given)
    draw.refuse(method not in ("svd", "eigh", "cholesky"), "method must be svd, eigh or cholesky")
    draw.refuse(
        check_valid not in ("warn", "raise", "ignore"), "check_valid must be warn, raise or ignore"
    )
    draw.refuse(mean.ndim != 1, "mean must be 1 dimensional")
    draw.refuse(cov.ndim != 2 or len(cov) != cov.shape[1], "cov must be 2 dimensional and square")
    draw.refuse(len(mean) != len(cov), "mean and cov must have same length")
    if method == "cholesky":
        factor = cholesky(cov).mT
    else:
        # The symmetric root does not depend on the signs or the order of the eigenvectors.
        values, vectors = eigh(cov)
        factor = (vectors * OPERATIONS["sqrt"](abs(values))) @ vectors.mT
        if check_valid != "ignore" and len(cov):
            rounding = 16 * len(cov) * float(np.finfo(draw.real).eps) * abs(values).max()
            is_off = ~(abs(factor @ factor - cov) <= tol + tol * abs(cov) + rounding)
            message = "covariance is not symmetric positive-semidefinite."
            if check_valid == "raise":
                draw.refuse(is_off, message)
            elif not _recording.is_recording() and holds_anywhere(is_off):
                warn(message, RuntimeWarning)
    samples: Array = draw.sample(continuous.normal, shape=(*draw.shape, len(mean))) @ factor + mean
    return samples


def draw_multivariate_hypergeometric(
    source: Source, colors: Any, nsample: Any, size: Any, method: str
) -> Array:
    draw = _vector_draw(source, "multivariate_hypergeometric", size, colors, nsample)
    colors, nsample = draw.given
    draw.refuse(method not in ("marginals", "count"), "method must be marginals or count")
    draw.refuse(nsample.ndim or nsample.dtype.kind not in "iu", "nsample must be an integer")
    is_integral = colors.dtype.kind in "iu" or colors.size == 0
    draw.refuse(colors.ndim != 1 or not is_integral, "colors must be a sequence of integers")
    draw.refuse(colors < 0, "colors must not be negative")
    too_many = (colors >= MOST_ITEMS) | (colors.sum() >= MOST_ITEMS)
    draw.refuse(too_many, f"sum(colors) must be less than {MOST_ITEMS}")
    draw.refuse(nsample > colors.sum(), "nsample must not exceed sum(colors)")

    def split(counts: Array, left: Array, right: Array) -> Array:
        return draw.sample(discrete.hypergeometric, left, right, counts, shape=counts.shape)

    total = _views.broadcast(draw.as_count("nsample", nsample), draw.shape)
    return _share_out(total, draw.placed(colors, _dtypes.int64), split)


class MultivariateDistributions(Source):
    @sampling
    def dirichlet(self, alpha: ArrayLike, size: ShapeLike | None = None) -> Array:
        """Vectors that sum to one, along a new last axis."""
        draw = _vector_draw(self, "dirichlet", size, alpha)
        (shapes,) = draw.given
        draw.refuse(shapes.ndim != 1, "alpha must be 1 dimensional")
        draw.check("alpha", ">= 0", shapes)
        shape = (*draw.shape, len(shapes))
        logs = draw.sample(continuous.log_gamma, draw.as_real(shapes), shape=shape)
        if logs.size == 0:
            return logs
        largest = logs.max(axis=-1, keepdims=True)
        weights = continuous.exp(draw.real, logs - _where(largest == -math.inf, 0.0, largest))
        return weights / _maximum(_sum_tree(weights)[-1], 1.0)

    @sampling
    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: ShapeLike | None = None) -> Array:
        """How often each outcome occurs in `n` trials, along a new last axis.

        The last outcome takes whatever chance the others leave.
        """
        draw = _vector_draw(self, "multinomial", size, n, pvals)
        trials, chances = draw.given
        draw.refuse(
            chances.shape[-1:] in ((), (0,)), "pvals must have a last axis that is not empty"
        )
        draw.check("pvals", "chance", chances)
        # A sum of rounded chances may pass one by their rounding.
        slack = 1e-12 if chances.dtype == _dtypes.float64 else 1e-6
        draw.refuse(chances[..., :-1].sum(axis=-1) > 1 + slack, "sum(pvals[:-1]) > 1.0")
        shape = broadcast_shape(draw.name, draw.shape, trials.shape, chances.shape[:-1])
        if size is not None and shape != draw.shape:
            raise ValueError(f"multinomial: size {draw.shape} cannot hold samples of shape {shape}")
        weights = draw.placed(chances, draw.real).copy()
        weights[..., -1] = 0.0
        weights[..., -1] = _maximum(1.0 - _sum_tree(weights)[-1][..., 0], 0.0)

        def split(counts: Array, left: Array, right: Array) -> Array:
            chance = _where(left > 0, left / (left + right), 0.0)
            return draw.sample(discrete.binomial, counts, chance, shape=counts.shape)

        totals = _views.broadcast(draw.as_count("n", trials), shape)
        return draw.as_integers(_share_out(totals, weights, split))
