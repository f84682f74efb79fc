"""Inverses and solutions of tensors, which are those of the matrices that they reshape to."""

import math
from collections.abc import Sequence

from numpy.linalg import LinAlgError

from grilly._native import Array
from grilly.array._common._function import Operand, function
from grilly.array._common._operands import flat
from grilly.array._manipulation._shapes import moveaxis, reshape
from grilly.array.linalg._systems import inv, solve


def _as_square(name: str, x: Array, leading: int) -> Array:
    side = math.prod(x.shape[:leading])
    if side != math.prod(x.shape[leading:]):
        raise LinAlgError(
            f"{name}: the extents {x.shape[:leading]} and {x.shape[leading:]} differ in product"
        )
    return reshape(x, (side, side))


@function
def tensorinv(a: Operand, ind: int = 2) -> Array:
    """The inverse of `a` under `tensordot` over `ind` axes. Waits for the device, as `inv` does."""
    if ind <= 0:
        raise ValueError(f"tensorinv: ind must be positive, not {ind}")
    return reshape(inv(_as_square("tensorinv", a, ind)), a.shape[ind:] + a.shape[:ind])


@function
def tensorsolve(a: Operand, b: Operand, axes: Sequence[int] | None = None) -> Array:
    """The `x` with `tensordot(a, x, x.ndim) == b`, once `axes` of `a` are moved to its end.

    Waits for the device, as `solve` does.
    """
    if axes is not None:
        a = moveaxis(a, axes, range(-len(axes), 0))
    return reshape(solve(_as_square("tensorsolve", a, b.ndim), flat(b)), a.shape[b.ndim :])
