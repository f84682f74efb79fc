"""The first-order linear recurrence. Nothing is divided by a product of decays, so any length
is safe from underflow.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly import _host
from grilly._native import Array
from grilly._ops.layers.linear_scan import scan_into
from grilly._runtime import _views
from grilly.array._common._arguments import ArrayLike, axis_of, broadcast_shape, common_dtype
from grilly.array._common._conversion import as_arrays, asarray, cast
from grilly.array.fused._operand_checks import check_floats, check_shapes, widened


def _scan_on_host(x: NDArray[Any], decay: NDArray[Any]) -> NDArray[Any]:
    """Joins neighbouring steps, scans those pairs, and fills in the steps between."""

    def times(factor: NDArray[Any], other: NDArray[Any]) -> NDArray[Any]:
        # A product of decays may overflow where the state that it meets is still zero.
        return np.where(np.isinf(factor) & (other == 0), other, factor * other)

    result = np.array(x)
    if (pairs := x.shape[1] // 2) > 0:
        within, between = decay[:, ::2], decay[:, 1::2]
        joined = times(within, x[:, : 2 * pairs : 2]) + x[:, 1::2]
        result[:, 1::2] = _scan_on_host(joined, within[:, 1:] * between[:, : pairs - 1])
        result[:, 2::2] += times(between, result[:, 1:-1:2])
    return result


def _scan(name: str, x: Array, decay: Array, axis: int, backwards: bool) -> Array:
    """`decay` has the shape of `x`, and joins each step to the one before it."""
    shape = (math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))
    if x.size == 0 or shape[1] == 1:
        return asarray(x, copy=True)
    order = (slice(None), slice(None, None, -1 if backwards else 1))
    inputs, links = _views.reshaped(x, shape)[order], _views.reshaped(decay, shape)[:, 1:][order]
    if _host.takes(name, x, decay):
        result = cast(_host.call(_scan_on_host, widened(inputs), widened(links)), x.dtype)[order]
    else:
        result = _views.allocate(x, shape, x.dtype)
        scan_into(result[order], inputs, links)
    return _views.reshaped(_views.contiguous(result), x.shape)


def _operands(name: str, x: Array, decay: Array) -> list[Array]:
    check_floats(name, x=x, decay=decay)
    shape, dtype = broadcast_shape(name, x.shape, decay.shape), common_dtype(x, decay)
    return [_views.broadcast(cast(array, dtype), shape) for array in (x, decay)]


def linear_scan(x: ArrayLike, decay: ArrayLike, /, *, axis: int = -2) -> Array:
    """A new array of `h[t] = decay[t] * h[t - 1] + x[t]` along `axis`, from zero.

    The operands broadcast. States are kept in float32 for 16-bit input. Nothing waits.

    >>> linear_scan(xp.asarray([4.0, 1.0, 1.0]), xp.asarray(0.5), axis=0).tolist()
    [4.0, 3.0, 2.5]
    """
    name = "linear_scan"
    inputs, decays = _operands(name, *as_arrays(name, x, decay))
    return _scan(name, inputs, decays, axis_of(name, axis, inputs.ndim), False)


def linear_scan_backward(
    gradient: ArrayLike, decay: ArrayLike, output: ArrayLike, /, *, axis: int = -2
) -> tuple[Array, Array]:
    """The gradients of `x` and `decay`, both with the shape of `linear_scan`'s output."""
    name = "linear_scan_backward"
    incoming, decays, states = as_arrays(name, gradient, decay, output)
    incoming, decays = _operands(name, incoming, decays)
    check_shapes(name, states.shape, gradient=incoming)
    axis = axis_of(name, axis, states.ndim)
    of_x = _scan(name, incoming, decays, axis, True)
    of_decay = _views.allocate(of_x, of_x.shape, of_x.dtype)
    before = (slice(None),) * axis
    later = (*before, slice(1, None))
    of_decay[(*before, slice(1))] = 0
    of_decay[later] = of_x[later] * states[(*before, slice(-1))]
    return of_x, of_decay
