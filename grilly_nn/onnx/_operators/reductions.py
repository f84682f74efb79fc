"""Reductions, running totals, softmax and ranking."""

# mypy: warn-return-any=False

import math
from collections.abc import Callable
from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.autograd._primitive import widened
from grilly_nn.onnx._operators.helpers import axis_of, counting, part
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import cast


def _floating(x: Tensor) -> Tensor:
    return widened(x) if x.dtype.kind in FLOATING else cast(x, xp.float64)


def _mean(x: Tensor, axis: tuple[int, ...], keepdims: bool) -> Tensor:
    if x.dtype.kind in FLOATING:
        return ops.mean(x, axis=axis, keepdims=keepdims)
    total = ops.sum(x, axis=axis, keepdims=keepdims)
    return total.div(math.prod(x.shape[one] for one in axis), rounding_mode="trunc")


_REDUCTIONS: dict[str, Callable[..., Tensor]] = {
    "ReduceL1": lambda x, **over: ops.sum(ops.abs(x), **over),
    "ReduceL2": lambda x, **over: ops.sqrt(ops.sum(ops.square(_floating(x)), **over)),
    "ReduceLogSum": lambda x, **over: ops.log(ops.sum(_floating(x), **over)),
    "ReduceLogSumExp": lambda x, **over: ops.special.logsumexp(_floating(x), **over),
    "ReduceMax": ops.max,
    "ReduceMean": _mean,
    "ReduceMin": ops.min,
    "ReduceProd": ops.prod,
    "ReduceSum": ops.sum,
    "ReduceSumSquare": lambda x, **over: ops.sum(ops.square(widened(x)), **over),
}
# Over no elements these give the lowest value of the dtype, or with True the highest.
_OF_NOTHING = {"ReduceLogSumExp": False, "ReduceMax": False, "ReduceMin": True}


def _extreme(dtype: Any, highest: bool) -> float:
    if dtype.kind in "iu":
        return xp.iinfo(dtype).max if highest else xp.iinfo(dtype).min
    return highest if dtype.kind == "b" else math.inf if highest else -math.inf


def _enter(name: str, function: Callable[..., Tensor]) -> None:
    @operator(name, folds=True)
    def reduce(
        x: Tensor, axes: list[int] | None = None, *, keepdims: int, noop_with_empty_axes: int = 0
    ) -> Tensor:
        given = axes or (() if noop_with_empty_axes else range(x.ndim))
        axis = tuple(axis_of(one, x.ndim) for one in given)
        if name in _OF_NOTHING and not x.array.size:
            total = xp.sum(x.array, axis=axis, keepdims=bool(keepdims))
            return Tensor(xp.full_like(total, _extreme(x.dtype, _OF_NOTHING[name]), dtype=x.dtype))
        return cast(function(x, axis=axis, keepdims=bool(keepdims)), x.dtype)


for _name, _function in _REDUCTIONS.items():
    _enter(_name, _function)


def _enter_position(name: str, function: Callable[..., Tensor]) -> None:
    @operator(name, folds=True)
    def position(x: Tensor, *, axis: int, keepdims: int, select_last_index: int = 0) -> Tensor:
        if not select_last_index:
            return function(x, axis=axis, keepdims=bool(keepdims))
        backwards = function(ops.flip(x, axis=axis), axis=axis, keepdims=bool(keepdims))
        return x.shape[axis] - 1 - backwards


def _enter_running(name: str, function: Callable[..., Tensor]) -> None:
    @operator(name, folds=True)
    def running(x: Tensor, axis: int, *, exclusive: int, reverse: int) -> Tensor:
        x = ops.flip(x, axis=axis) if reverse else x
        totals = function(x, axis=axis, dtype=x.dtype, include_initial=bool(exclusive))
        totals = part(totals, axis, slice(-1)) if exclusive else totals
        return ops.flip(totals, axis=axis) if reverse else totals


def hardmax(x: Tensor, axis: int) -> Tensor:
    places = counting(x.shape[axis], x, x.ndim - 1 - axis)
    return cast(places == ops.argmax(x, axis=axis, keepdims=True), x.dtype)


@operator("grilly.LogSoftmax")
def log_softmax(x: Tensor, axis: int) -> Tensor:
    """ONNX asks for the digits of a logarithm near zero, which adding the peak's one would lose."""
    if not x.array.size:
        return x
    shifted = widened(x) - ops.max(widened(x.detach()), axis=axis, keepdims=True)
    is_peak = cast(shifted == 0, shifted.dtype)
    ties = ops.sum(is_peak, axis=axis, keepdims=True) - 1
    others = ops.sum(ops.exp(shifted) - is_peak, axis=axis, keepdims=True) + ties
    return cast(shifted - ops.log1p(others), x.dtype)


def along_rows(function: Callable[..., Tensor], x: Tensor, axis: int, version: int) -> Tensor:
    """Before opset 13, a row is all the axes from `axis` on."""
    axis = axis_of(axis, x.ndim)
    if version >= 13 or axis == x.ndim - 1:
        return function(x, axis)
    return function(x.flatten(axis), axis).reshape(x.shape)


def _enter_rows(name: str, function: Callable[..., Tensor]) -> None:
    @operator(name)
    def rows(x: Tensor, *, axis: int, version: int) -> Tensor:
        return along_rows(function, x, axis, version)


_enter_position("ArgMax", ops.argmax)
_enter_position("ArgMin", ops.argmin)
_enter_running("CumSum", ops.cumulative_sum)
_enter_running("CumProd", ops.cumulative_prod)
_enter_rows("Softmax", Tensor.softmax)
_enter_rows("LogSoftmax", log_softmax)
_enter_rows("Hardmax", hardmax)


@operator("TopK", outputs=2, ignores="sorted")
def top(x: Tensor, k: int, *, axis: int, largest: int = 1) -> list[Tensor]:
    return list(x.topk(k, axis_of(axis, x.ndim), bool(largest)))


@operator("Unique", outputs=4)
def unique(x: Tensor, *, axis: int | None = None, sorted: int) -> list[Tensor]:
    _, first, inverse, counts = xp.unique(x.array, True, True, True, axis)
    inverse = xp.reshape(inverse, (-1,))
    if not sorted:
        order = xp.argsort(first)
        first, inverse, counts = first[order], xp.argsort(order)[inverse], counts[order]
    return [ops.take(x, Tensor(first), axis=axis), *map(Tensor, (first, inverse, counts))]
