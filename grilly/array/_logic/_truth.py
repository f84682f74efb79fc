"""Whether all or some elements are true. Neither waits for the device."""

from grilly._runtime import _dtypes
from grilly.array._common._arguments import ArrayLike, Axes
from grilly.array._common._function import Operand, Reduced, UnsafeOut, function, with_shortcut
from grilly.array._common._reduction import fold, tiny_fold


@with_shortcut(tiny_fold("logical_and"))
@function
def all(
    a: Operand,
    axis: Axes = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Reduced:
    """Whether no element is zero, over these axes."""
    return fold("all", "logical_and", a, axis, _dtypes.bool_, keepdims, where=where)


@with_shortcut(tiny_fold("logical_or"))
@function
def any(
    a: Operand,
    axis: Axes = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Reduced:
    """Whether some element is not zero, over these axes."""
    return fold("any", "logical_or", a, axis, _dtypes.bool_, keepdims, where=where)
