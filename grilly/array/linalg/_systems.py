"""What comes of LU factors: solutions, inverses, powers and determinants."""

import operator

from grilly import _native
from grilly._native import Array
from grilly._ops.linalg import systems
from grilly._ops.linalg.stacks import identities
from grilly._ops.product.product import product
from grilly._runtime import _dtypes
from grilly.array._common._arguments import broadcast_shape
from grilly.array._common._conversion import cast
from grilly.array._common._function import Operand, Reduced, function
from grilly.array.linalg._operands import (
    check_square,
    finished,
    floating_dtype,
    working,
    working_dtype,
)
from grilly.array.linalg._results import SlogdetResult


@function
def solve(a: Operand, b: Operand) -> Array:
    """The solution of `a @ solution == b`, broadcast over leading axes.

    `b` is one vector if it has one dimension, else a stack of matrices. Waits for the device, and
    raises LinAlgError if a matrix is exactly singular.

    >>> solve(asarray([[0.0, 2.0], [4.0, 0.0]]), asarray([1.0, 1.0])).tolist()
    [0.25, 0.5]
    """
    check_square("solve", a)
    if b.ndim == 0 or b.shape[max(b.ndim - 2, 0)] != a.shape[-1]:
        raise ValueError(f"solve: matrices of shape {a.shape} do not fit right sides of {b.shape}")
    broadcast_shape("solve", a.shape[:-2], b.shape[:-2])
    dtype, sides = working_dtype(a, b), b[:, None] if b.ndim == 1 else b
    solution = cast(systems.solve(cast(a, dtype), cast(sides, dtype)), floating_dtype(a, b))
    return solution[..., 0] if b.ndim == 1 else solution


@function
def inv(a: Operand) -> Array:
    """The inverse of each matrix. Waits, and raises LinAlgError if one is exactly singular."""
    check_square("inv", a)
    return finished(systems.inverse(working(a)), a)


@function
def matrix_power(a: Operand, n: int) -> Array:
    """Each matrix to an integer power, by repeated squaring.

    Integers stay integers unless `n` is negative. Then the matrices are inverted, as by `inv`.

    >>> matrix_power(asarray([[1, 1], [1, 0]]), 10).tolist()
    [[89, 55], [55, 34]]
    """
    check_square("matrix_power", a)
    try:
        n = operator.index(n)
    except TypeError:
        raise TypeError(f"matrix_power: the exponent must be an integer, not {n!r}") from None
    if n in (0, 1):
        return (a if n else identities(a, a.shape)).copy()
    if n < 0:
        dtype, base = floating_dtype(a), systems.inverse(working(a))
    else:
        dtype, base = a.dtype, cast(a, _dtypes.computing_dtype(a.dtype))
    power = base
    for digit in f"{abs(n):b}"[1:]:
        power = product(power, power)
        if digit == "1":
            power = product(power, base)
    return cast(power, dtype)


@function
def det(a: Operand) -> Reduced:
    """The determinant of each matrix; zero for a singular one. Does not wait.

    >>> f"{float(det(asarray([[0.0, 2.0], [4.0, 0.0]]))):.3f}"
    '-8.000'
    """
    check_square("det", a)
    return finished(systems.det(working(a)), a)


@function
def slogdet(a: Operand) -> SlogdetResult:
    """The sign of each determinant and the logarithm of its modulus, which do not overflow.

    A singular matrix gives 0 and -inf. Does not wait.
    """
    check_square("slogdet", a)
    return SlogdetResult(
        *[_native.as_scalar(finished(it, a)) for it in systems.slogdet(working(a))]
    )
