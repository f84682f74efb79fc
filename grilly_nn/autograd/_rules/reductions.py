"""Gradient rules of reductions, running sums and products, and differences."""

import builtins
import math
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._primitive import defines, ops, primitive
from grilly_nn.autograd._rules.elementwise import over
from grilly_nn.autograd._rules.helpers import along, axes_of, checked_axis, conjugate, zeros_beside
from grilly_nn.autograd._tensor import Tensor

Shape = tuple[int, ...]


def kept(reduced: Tensor, shape: Shape, axis: Any) -> Any:
    """The result of a reduction with extents of one for the reduced axes, so that it broadcasts."""
    if reduced.ndim in (0, len(shape)):
        return reduced
    axes = axes_of(axis, len(shape))
    return ops.reshape(reduced, tuple(1 if own in axes else n for own, n in enumerate(shape)))


def _count(shape: Shape, axis: Any) -> int:
    return math.prod(shape[own] for own in axes_of(axis, len(shape)))


def _spread(g: Tensor, shape: Shape, axis: Any) -> Any:
    return ops.broadcast_to(kept(g, shape, axis), shape)


def extreme_rule(g: Tensor, x: Tensor, out: Tensor, axis: Any) -> Any:
    """Elements that tie share the gradient."""
    chosen = (x == kept(out, x.shape, axis)) | ops.isnan(x)
    ties = ops.sum(chosen, axis=axis, keepdims=True)
    return ops.where(chosen, kept(g, x.shape, axis) / ties, 0)


def _products_before(x: Tensor, axis: int) -> Any:
    return ops.cumulative_prod(x, axis=axis, include_initial=True)[along(axis, slice(-1))]


def products_of_others(x: Tensor) -> Any:
    """Along the last axis. It divides by nothing, so zeros need no case of their own."""
    after = ops.flip(_products_before(ops.flip(x, axis=-1), -1), axis=-1)
    return _products_before(x, -1) * after


def _product(g: Tensor, x: Tensor, axis: Any) -> Any:
    axes = axes_of(axis, x.ndim)
    last = tuple(range(x.ndim - len(axes), x.ndim))
    moved = ops.moveaxis(x, axes, last)
    lines = ops.reshape(moved, (*moved.shape[: x.ndim - len(axes)], _count(x.shape, axis)))
    others = ops.moveaxis(ops.reshape(products_of_others(lines), moved.shape), last, axes)
    return kept(g, x.shape, axis) * conjugate(others)


def _deviation(g: Tensor, x: Tensor, axis: Any, correction: float) -> Any:
    """Half the gradient of the variance."""
    freedom = _count(x.shape, axis) - correction
    scale = kept(g, x.shape, axis) / (freedom if freedom > 0 else 0.0)
    return scale * (x - mean(x, axis=axis, keepdims=True))


def _running_sum(g: Tensor, axis: int, include_initial: bool) -> Any:
    sums = ops.flip(cumulative_sum(ops.flip(g, axis=axis), axis=axis), axis=axis)
    return sums[along(axis, slice(1, None))] if include_initial else sums


def _running_product(g: Tensor, x: Tensor, axis: int, include_initial: bool) -> Any:
    """Solves `s[i] = g[i] + x[i + 1] * s[i + 1]` by doubling, which is right for zeros too."""

    def ahead(values: Tensor, distance: int) -> Any:
        rest = values[along(axis, slice(distance, None))]
        padding = zeros_beside(values, values[along(axis, slice(distance))].shape)
        return ops.concat([rest, padding], axis=axis)

    x = conjugate(x)
    sums = g[along(axis, slice(1, None))] if include_initial else g
    factors, distance = ahead(x, 1), 1
    while distance < x.shape[axis]:
        sums = sums + factors * ahead(sums, distance)
        factors, distance = factors * ahead(factors, distance), 2 * distance
    return sums * _products_before(x, axis)


_sum = primitive("sum", xp.sum, _spread)
_mean = primitive(
    "mean", xp.mean, lambda g, shape, axis: _spread(g / _count(shape, axis), shape, axis)
)
_prod = primitive("prod", xp.prod, _product, wide=True)
_max = primitive("max", xp.max, extreme_rule, wide=True)
_min = primitive("min", xp.min, extreme_rule, wide=True)
_var = primitive(
    "var", xp.var, lambda g, x, axis, correction: _deviation(2 * g, x, axis, correction), wide=True
)
_std = primitive(
    "std",
    xp.std,
    lambda g, x, out, axis, correction: _deviation(over(g, out), x, axis, correction),
    wide=True,
)
_cumulative_sum = primitive("cumsum", xp.cumulative_sum, _running_sum)
_cumulative_prod = primitive("cumprod", xp.cumulative_prod, _running_product, wide=True)


@defines(ops)
def sum(x: Tensor, /, *, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    return _sum(x, axis=axis, dtype=dtype, keepdims=keepdims)


@defines(ops)
def prod(x: Tensor, /, *, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    return _prod(x, axis=axis, dtype=dtype, keepdims=keepdims)


@defines(ops)
def mean(x: Tensor, /, *, axis: Any = None, keepdims: bool = False) -> Tensor:
    return _mean(x, axis=axis, keepdims=keepdims)


@defines(ops)
def max(x: Tensor, /, *, axis: Any = None, keepdims: bool = False) -> Tensor:
    return _max(x, axis=axis, keepdims=keepdims)


@defines(ops)
def min(x: Tensor, /, *, axis: Any = None, keepdims: bool = False) -> Tensor:
    return _min(x, axis=axis, keepdims=keepdims)


@defines(ops)
def var(
    x: Tensor, /, *, axis: Any = None, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    return _var(x, axis=axis, correction=correction, keepdims=keepdims)


@defines(ops)
def std(
    x: Tensor, /, *, axis: Any = None, correction: float = 0.0, keepdims: bool = False
) -> Tensor:
    return _std(x, axis=axis, correction=correction, keepdims=keepdims)


def _line(name: str, x: Tensor, axis: int | None) -> tuple[Tensor, int]:
    x = ops.asarray(x)
    if axis is None and x.ndim > 1:
        raise ValueError(f"{name}: axis is needed for an array of {x.ndim} dimensions")
    return x if x.ndim else x[None], axis or 0


@defines(ops)
def cumulative_sum(
    x: Tensor, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Tensor:
    x, axis = _line("cumulative_sum", x, axis)
    return _cumulative_sum(x, axis=axis, dtype=dtype, include_initial=include_initial)


@defines(ops)
def cumulative_prod(
    x: Tensor, /, *, axis: int | None = None, dtype: Any = None, include_initial: bool = False
) -> Tensor:
    x, axis = _line("cumulative_prod", x, axis)
    return _cumulative_prod(x, axis=axis, dtype=dtype, include_initial=include_initial)


@defines(ops)
def diff(
    x: Tensor, /, *, axis: int = -1, n: int = 1, prepend: Any = None, append: Any = None
) -> Any:
    x = ops.asarray(x)
    axis = checked_axis("diff", axis, x.ndim)
    if n < 0:
        raise ValueError(f"diff: n must not be negative, but is {n}")
    parts = [
        ops.asarray(part, device=x.device) for part in (prepend, x, append) if part is not None
    ]
    if len(parts) > 1 and n:
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        x = ops.concat(
            [part if part.ndim else ops.broadcast_to(part, edge) for part in parts], axis=axis
        )
    difference = ops.not_equal if x.dtype.kind == "b" else ops.subtract
    for _ in range(builtins.min(n, x.shape[axis])):
        x = difference(x[along(axis, slice(1, None))], x[along(axis, slice(-1))])
    return x
