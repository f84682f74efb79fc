"""The largest and the smallest elements. Neither waits for the device."""

from grilly._native import Array
from grilly.array._common._arguments import ArrayLike, Axes
from grilly.array._common._conversion import as_array
from grilly.array._common._function import function
from grilly.array._common._reduction import fold


@function
def max(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The largest element over these axes, or NaN if there is one."""
    x = as_array(a)
    return fold("max", "maximum", x, axis, x.dtype, out, keepdims, initial, where)


@function
def min(
    a: ArrayLike,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The smallest element over these axes, or NaN if there is one."""
    x = as_array(a)
    return fold("min", "minimum", x, axis, x.dtype, out, keepdims, initial, where)


amax = max


amin = min
