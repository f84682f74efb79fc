"""Gradient rules of running sums, and of running results of the other associative operations."""

from typing import Any

import grilly.array as xp
from grilly_nn._runtime._dtypes import HALVES, float32
from grilly_nn.autograd._rules import elementwise  # noqa: F401 - its rules give the slopes
from grilly_nn.autograd._tape.table import RULES, define
from grilly_nn.autograd._tensor import Array

_ARGUMENTS = "operation x axis dtype include_initial"


def _lines(x: Array, axis: int, include_initial: bool | None) -> Array:
    """With the scanned axis first, and without the identity."""
    return xp.moveaxis(x, axis, 0)[int(bool(include_initial)) :]


def _running_sum(g: Array, axis: int, include_initial: bool | None) -> Any:
    sums = xp.cumulative_sum(_lines(g, axis, include_initial)[::-1], axis=0)
    return xp.moveaxis(sums[::-1], 0, axis)


def _slope(operation: str, operand: str, **values: Array) -> Any:
    function, parameters = RULES[operation].gradients[operand]
    return function(xp.ones_like(values["out"]), *[values[name] for name in parameters])


def _running(
    g: Array, operation: str, x: Array, out: Array, axis: int, include_initial: bool | None
) -> Any:
    """Solves `s[i] = g[i] + slope[i] * s[i + 1]` by doubling, which divides by nothing."""
    out, new = _lines(out, axis, include_initial), _lines(x, axis, False)
    sums = xp.array(_lines(g, axis, include_initial), float32 if g.dtype in HALVES else None)
    steps = {"x": out[:-1], "y": new[1:], "out": out[1:]}
    slopes, distance = _slope(operation, "x", **steps), 1
    while distance < len(sums):
        sums[:-distance] += slopes * sums[distance:]
        slopes, distance = slopes[:-distance] * slopes[distance:], 2 * distance
    sums[1:] *= _slope(operation, "y", **steps)
    return xp.moveaxis(sums, 0, axis)


define("scan add", _ARGUMENTS, x=_running_sum)
for _operation in [
    "multiply",
    "maximum",
    "minimum",
    "fmax",
    "fmin",
    "logaddexp",
    "logaddexp2",
    "hypot",
]:
    define(f"scan {_operation}", _ARGUMENTS, x=_running)
