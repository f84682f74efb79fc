"""The first-order linear recurrence. Nothing is divided by a product of decays, so any length
is safe from underflow.
"""

import math

from grilly._native import Array
from grilly._ops.layers import linear_scan as primitives
from grilly._runtime import _views
from grilly.array._common._arguments import axis_of, broadcast_shape, common_dtype
from grilly.array._common._conversion import asarray, cast
from grilly.array._common._function import Operand, planned
from grilly.array.fused._operands import (
    check_floats,
    check_shapes,
)


def _scan(x: Array, decay: Array, axis: int, backwards: bool) -> Array:
    """`decay` has the shape of `x`, and joins each step to the one before it."""
    shape = (math.prod(x.shape[:axis]), x.shape[axis], math.prod(x.shape[axis + 1 :]))
    if x.size == 0 or shape[1] == 1:
        return asarray(x, copy=True)
    states = primitives.linear_scan(
        _views.reshaped(x, shape), _views.reshaped(decay, shape), backwards
    )
    return _views.reshaped(states, x.shape)


def _operands(name: str, x: Array, decay: Array) -> list[Array]:
    check_floats(name, x=x, decay=decay)
    shape, dtype = broadcast_shape(name, x.shape, decay.shape), common_dtype(x, decay)
    return [_views.broadcast(cast(array, dtype), shape) for array in (x, decay)]


@planned
def linear_scan(x: Operand, decay: Operand, /, *, axis: int = -2) -> Array:
    """A new array of `h[t] = decay[t] * h[t - 1] + x[t]` along `axis`, from zero.

    The operands broadcast. States are kept in float32 for 16-bit input. Nothing waits.

    >>> linear_scan(xp.asarray([4.0, 1.0, 1.0]), xp.asarray(0.5), axis=0).tolist()
    [4.0, 3.0, 2.5]
    """
    name = "linear_scan"
    inputs, decays = _operands(name, x, decay)
    return _scan(inputs, decays, axis_of(name, axis, inputs.ndim), False)


@planned
def linear_scan_backward(
    gradient: Operand, decay: Operand, output: Operand, /, *, axis: int = -2
) -> tuple[Array, Array]:
    """The gradients of `x` and `decay`, both with the shape of `linear_scan`'s output."""
    name = "linear_scan_backward"
    incoming, decays = _operands(name, gradient, decay)
    check_shapes(name, output.shape, gradient=incoming)
    axis = axis_of(name, axis, output.ndim)
    of_x = _scan(incoming, decays, axis, True)
    of_decay = _views.allocate(of_x, of_x.shape, of_x.dtype)
    before = (slice(None),) * axis
    later = (*before, slice(1, None))
    of_decay[(*before, slice(1))] = 0
    of_decay[later] = of_x[later] * output[(*before, slice(-1))]
    return of_x, of_decay
