"""The largest and the smallest elements. Neither waits for the device."""

from grilly.array._common._arguments import ArrayLike, Axes
from grilly.array._common._function import Operand, Reduced, UnsafeOut, function, with_shortcut
from grilly.array._common._reduction import fold, tiny_fold


@with_shortcut(tiny_fold("maximum"))
@function
def max(
    a: Operand,
    axis: Axes = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Reduced:
    """The largest element over these axes, or NaN if there is one."""
    return fold("max", "maximum", a, axis, a.dtype, keepdims, initial, where)


@with_shortcut(tiny_fold("minimum"))
@function
def min(
    a: Operand,
    axis: Axes = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Reduced:
    """The smallest element over these axes, or NaN if there is one."""
    return fold("min", "minimum", a, axis, a.dtype, keepdims, initial, where)


amax = max
amin = min
