"""Norms of vectors and matrices, composed of reductions."""

import math
import numbers
from typing import Any, Literal

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg.norm import euclidean_norm
from grilly._runtime import _dtypes
from grilly.array._common._arguments import Axes, axes_of
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, function, with_shortcut
from grilly.array._common._reduction import count_reduced
from grilly.array._manipulation._shapes import moveaxis, squeeze
from grilly.array._sorting._searching import where
from grilly.array.linalg._operands import floating_dtype, working
from grilly.array.linalg._spectral import svdvals

_MATRIX_ORDERS = ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


def _norm(x: Array, axes: tuple[int, ...], order: float) -> Array:
    """Keeps the reduced axes."""
    if order == -math.inf:
        return abs(x).min(axes, keepdims=True)
    if order == 0:
        return cast(x != 0, _dtypes.int64).sum(axes, keepdims=True)
    if order == 1 or count_reduced(x, axes) == 0:
        return abs(x).sum(axes, keepdims=True) + (math.inf if order < 0 else 0)
    if order == 2:
        return euclidean_norm(x, axes)
    extreme = abs(x).max(axes, keepdims=True) if order > 0 else abs(x).min(axes, keepdims=True)
    if order == math.inf:
        return extreme
    # The largest term becomes one.
    scale = where((extreme > 0) & (extreme < math.inf), extreme, 1)
    return ((abs(x) / scale) ** order).sum(axes, keepdims=True) ** (1 / order) * scale


def _finish(norms: Array, x: Array, axes: tuple[int, ...], keepdims: bool) -> Array:
    norms = cast(norms, _dtypes.real_dtype(floating_dtype(x)))
    return norms if keepdims else _native.as_scalar(squeeze(norms, axes))


@with_shortcut(_native.small_norm)
@function
def vector_norm(
    x: Operand, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The norm of order `ord` over these axes; by default, all. Does not wait.

    Unlike in NumPy, the powers are scaled so that they neither overflow nor underflow.

    >>> vector_norm(asarray([3.0, 4.0]) * 2.0**100).item() / 2.0**100
    5.0
    """
    axes = axes_of("vector_norm", axis, x.ndim)
    order: object = 2 if ord is None else ord
    if not isinstance(order, numbers.Real):
        raise ValueError(f"vector_norm: the order must be a real number, not {ord!r}")
    return _finish(_norm(working(x), axes, float(order)), x, axes, keepdims)


@function
def matrix_norm(
    x: Operand, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """The norm of each matrix.

    The orders 1 and inf give the largest sum of the moduli in a column and in a row, 2 the largest
    singular value, and their negatives the smallest. "nuc" is the sum of the singular values. Only
    the orders that call `svdvals` can wait for the device.
    """
    if x.ndim < 2:
        raise ValueError(f"matrix_norm: needs at least two dimensions, not shape {x.shape}")
    order = "fro" if ord is None else ord
    if order not in _MATRIX_ORDERS:
        raise ValueError(f"matrix_norm: the order is one of {_MATRIX_ORDERS}, not {ord!r}")
    values = working(x)
    axes = down, across = x.ndim - 2, x.ndim - 1
    if order == "fro":
        norms = _norm(values, axes, 2)
    elif order == "nuc":
        norms = _norm(svdvals(values)[..., None], axes, 1)
    elif abs(order) == 2:
        norms = _norm(svdvals(values)[..., None], axes, order * math.inf)
    else:
        sums = _norm(values, (down if abs(order) == 1 else across,), 1)
        norms = _norm(sums, axes, order * math.inf)
    return _finish(norms, x, axes, keepdims)


@with_shortcut(_native.small_norm)
@function
def norm(x: Operand, ord: Any = None, axis: Axes = None, keepdims: bool = False) -> Array:
    """`vector_norm` along one axis or `matrix_norm` over two; by default, those that `x` has.

    With neither `ord` nor `axis`, the Euclidean norm of all the elements.

    >>> norm(asarray([[3.0, 4.0], [0.0, 1.0]]), axis=1).tolist()
    [5.0, 1.0]
    """
    axes = axes_of("norm", axis, x.ndim)
    if len(axes) == 1 or (axis is None and ord is None):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise ValueError(f"norm: needs one axis or two, not axes {axes} of shape {x.shape}")
    matrices = moveaxis(x, axes, (-2, -1))
    norms = matrix_norm(matrices, keepdims=keepdims, ord="fro" if ord == "f" else ord)
    return moveaxis(norms, (-2, -1), axes) if keepdims else norms
