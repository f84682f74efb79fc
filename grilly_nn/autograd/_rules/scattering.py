"""Gradient rules of reading and writing through index arrays.

Except for products and extremes, they cost only as much as the elements that were picked.
"""

import functools
import math
from typing import Any

import grilly.array as xp
from grilly_nn.autograd._rules.factorizations import conjugate
from grilly_nn.autograd._tape.table import Gradient, define
from grilly_nn.autograd._tensor import Array

Indices = tuple[Array, ...]

_UPDATE = "operation target indices axis values"


def _key(indices: Indices, axis: int) -> tuple[Any, ...]:
    return (slice(None),) * axis + indices


def _picked(g: Array, indices: Indices, axis: int) -> Array:
    return g[_key(indices, axis)]


def _added_at(x: Array, indices: Indices, axis: int, values: Array) -> Array:
    xp.add.at(x, _key(indices, axis), values)
    return x


def _assigned_values(g: Array, indices: Indices, axis: int) -> Any:
    """Of the values for one element, only the last has stayed."""
    shape = xp.broadcast_shapes(*(index.shape for index in indices))
    turns = xp.reshape(xp.arange(math.prod(shape), device=g.device), shape)
    latest = xp.empty(g.shape[axis : axis + len(indices)], turns.dtype, device=g.device)
    latest[indices] = turns
    stayed = (latest[indices] == turns)[(..., *(None,) * (g.ndim - axis - len(indices)))]
    return xp.where(stayed, _picked(g, indices, axis), 0)


def _overwritten(g: Array, indices: Indices, axis: int) -> None:
    g[_key(indices, axis)] = 0


def _extreme_shares(
    operation: str, target: Array, indices: Indices, axis: int, values: Array
) -> tuple[Array, Array]:
    """Of the target and of the values. Those that tie share the gradient."""
    new = target.copy()
    getattr(xp, operation).at(new, _key(indices, axis), values)
    stays, wins = target == new, values == _picked(new, indices, axis)
    ties = xp.maximum(_added_at(stays.astype(xp.float32), indices, axis, wins), 1)
    share = 1 / ties.astype(target.dtype)
    return stays * share, wins * _picked(share, indices, axis)


def _product_shares(
    operation: str, target: Array, indices: Indices, axis: int, values: Array
) -> tuple[Array, Array]:
    """The products of the other factors. Zeros are counted apart, so that none is divided by."""
    vanishes = values == 0
    factors, product = xp.where(vanishes, 1, values), xp.ones_like(target)
    xp.multiply.at(product, _key(indices, axis), factors)
    zeros = _added_at(xp.zeros_like(target, xp.int32), indices, axis, vanishes)
    others = _picked(product * target, indices, axis) / factors
    return (
        conjugate(xp.where(zeros == 0, product, 0)),
        conjugate(xp.where(_picked(zeros, indices, axis) == vanishes, others, 0)),
    )


def _define_by_shares(operation: str, find_shares: Any) -> None:
    shares = functools.partial(find_shares, operation)

    def rewind(g: Array, target: Array, indices: Indices, axis: int, values: Array) -> None:
        g *= shares(target, indices, axis, values)[0]

    def of_values(g: Array, target: Array, indices: Indices, axis: int, values: Array) -> Any:
        return _picked(g, indices, axis) * shares(target, indices, axis, values)[1]

    define(f"scatter_with {operation}", _UPDATE, target=rewind, values=of_values)


define(
    "gather", "x indices axis", x=lambda g, into, indices, axis: _added_at(into, indices, axis, g)
)
define("scatter", "target indices axis values", target=_overwritten, values=_assigned_values)
_unchanged = Gradient(lambda g: None, ())
define("scatter_with add", _UPDATE, target=_unchanged, values=_picked)
define(
    "scatter_with subtract",
    _UPDATE,
    target=_unchanged,
    values=lambda g, indices, axis: -_picked(g, indices, axis),
)
_define_by_shares("multiply", _product_shares)
for _operation in ("maximum", "minimum", "fmax", "fmin"):
    _define_by_shares(_operation, _extreme_shares)
