"""Gradient rules of reductions."""

import math
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._composition import defines
from grilly_nn.autograd._primitive import GradientRule, ops, primitive, widened
from grilly_nn.autograd._rules.elementwise import over
from grilly_nn.autograd._rules.helpers import axes_of, conjugate
from grilly_nn.autograd._tape.table import define
from grilly_nn.autograd._tensor import Array, Tensor, unwrapped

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


def _deviation(g: Tensor, x: Tensor, axis: Any, correction: float) -> Any:
    """Half the gradient of the variance."""
    freedom = _count(x.shape, axis) - correction
    scale = kept(g, x.shape, axis) / (freedom if freedom > 0 else 0.0)
    return scale * (x - mean(x, axis=axis, keepdims=True))


_sum = primitive("sum", xp.sum, _spread)
_mean = primitive(
    "mean", xp.mean, lambda g, shape, axis: _spread(g / _count(shape, axis), shape, axis)
)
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


@defines(ops)
def sum(x: Tensor, /, *, axis: Any = None, dtype: Any = None, keepdims: bool = False) -> Tensor:
    return _sum(x, axis=axis, dtype=dtype, keepdims=keepdims)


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


def products_of_others(x: Array) -> Array:
    """Along the last axis. It divides by nothing, so zeros need no case of their own."""

    def before(line: Array) -> Array:
        return xp.cumulative_prod(line, axis=-1, include_initial=True)[..., :-1]

    return before(x) * before(x[..., ::-1])[..., ::-1]


def _product(g: Tensor, x: Tensor, out: Tensor, axis: Any) -> Any:
    last = tuple(range(-len(axis), 0))
    moved = xp.moveaxis(x.array, axis, last)
    lines = xp.reshape(moved, (*moved.shape[: x.ndim - len(axis)], -1))
    others = xp.moveaxis(xp.reshape(products_of_others(lines), moved.shape), last, axis)
    return kept(g, x.shape, axis) * conjugate(Tensor(others))


def _skipping_nan(g: Tensor, x: Tensor, out: Tensor, axis: Any) -> Any:
    """A NaN gives way to a value that is not the extreme."""
    losing = ops.astype(kept(out, x.shape, axis) == 0, x.dtype)
    return extreme_rule(g, ops.where(ops.isnan(x), losing, x), out, axis)


def _weighted(weigh: Callable[[Tensor, Tensor], Any]) -> GradientRule:
    return lambda g, x, out, axis: kept(g, x.shape, axis) * weigh(x, kept(out, x.shape, axis))


log_sum_rule = _weighted(lambda x, out: conjugate(ops.exp(x - out)))
_REDUCTIONS = {
    "multiply": _product,
    "maximum": extreme_rule,
    "minimum": extreme_rule,
    "fmax": _skipping_nan,
    "fmin": _skipping_nan,
    "logaddexp": log_sum_rule,
    "logaddexp2": _weighted(lambda x, out: ops.exp2(x - out)),
    "hypot": _weighted(over),
}


def _on_arrays(rule: GradientRule) -> Callable[..., Any]:
    def gradient(g: Array, x: Array, out: Array, axes: Shape) -> Any:
        given = g, x.astype(out.dtype, copy=False), out
        return unwrapped(rule(*(widened(Tensor(it)) for it in given), axes))

    return gradient


def _variance(g: Array, x: Array, out: Array, axes: Shape, freedom: int, root: bool) -> Any:
    scale = over(Tensor(g), Tensor(out)) if root else 2 * Tensor(g)
    correction = _count(x.shape, axes) - freedom
    return _deviation(scale, Tensor(x.astype(out.dtype, copy=False)), axes, correction).array


define(
    "reduce add",
    "operation x axes",
    x=lambda g, x_shape, axes: _spread(Tensor(g), x_shape, axes).array,
)
for _operation, _rule in _REDUCTIONS.items():
    define(f"reduce {_operation}", "operation x axes", x=_on_arrays(_rule))
define("variance", "x axes keepdims dtype freedom root", x=_variance)
