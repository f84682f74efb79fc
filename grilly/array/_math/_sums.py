"""Sums and products. They absorb pending elementwise operands, and wait for nothing."""

from grilly.array._common._arguments import ArrayLike, Axes, DTypeLike
from grilly.array._common._function import Operand, Reduced, UnsafeOut, function, with_shortcut
from grilly.array._common._reduction import fold, tiny_fold, total_dtype


@with_shortcut(tiny_fold("add"))
@function
def sum(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Reduced:
    """The sum over these axes; by default, all. Integers and booleans widen to 64 bits.

    It starts from `initial`, and takes only the elements at which `where` is true.

    >>> sum(asarray([[1, 2], [3, 4]]), axis=0).tolist()
    [4, 6]
    """
    return fold("sum", "add", a, axis, total_dtype(a, dtype, out), keepdims, initial, where)


@with_shortcut(tiny_fold("multiply"))
@function
def prod(
    a: Operand,
    axis: Axes = None,
    dtype: DTypeLike | None = None,
    out: UnsafeOut = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Reduced:
    """The product over these axes; by default, all. Integers and booleans widen to 64 bits."""
    return fold("prod", "multiply", a, axis, total_dtype(a, dtype, out), keepdims, initial, where)
