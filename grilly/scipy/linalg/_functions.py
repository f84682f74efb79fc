"""The matrix exponential, and the functions that are made of it. All of them wait."""

from typing import Any

from numpy.linalg import LinAlgError

import grilly.array as xp
from grilly._native import Array
from grilly._ops.linalg import systems
from grilly._ops.linalg.for_scipy import exponential
from grilly.array._common._function import Operand
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import check_square, floating, operands


@function
def expm(A: Any) -> Array:
    """The exponential of each matrix. Waits, to learn how often it must square."""
    (a,) = operands("expm", A)
    a = a.reshape(1, 1) if a.size == 1 and a.ndim < 2 else a
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"expm: needs square matrices, not shape {a.shape}")
    a = a.astype(floating(a.dtype), copy=False)
    return xp.exp(a) if a.shape[-1] == 1 else exponential.expm(a)


def _hyperbolic(name: str, a: Array) -> tuple[Array, Array]:
    """The sine and the cosine."""
    check_square(name, a)
    a = a.astype(floating(a.dtype), copy=False)
    rising, falling = exponential.expm(xp.stack([a, -a]))
    return (rising - falling) / 2, (rising + falling) / 2


def _circular(name: str, a: Array) -> tuple[Array, Array]:
    """The sine and the cosine."""
    check_square(name, a)
    turned = a.astype(floating(a.dtype), copy=False) * 1j
    if a.dtype.kind != "c":
        rotation = exponential.expm(turned)
        return rotation.imag, rotation.real
    sine, cosine = _hyperbolic(name, turned)
    return sine * -1j, cosine


@function
def sinm(A: Operand) -> Array:
    """The sine of each matrix. Waits."""
    return _circular("sinm", A)[0]


@function
def cosm(A: Operand) -> Array:
    """The cosine of each matrix. Waits."""
    return _circular("cosm", A)[1]


@function
def tanm(A: Operand) -> Array:
    """The tangent of each matrix. Waits."""
    sine, cosine = _circular("tanm", A)
    return systems.solve(cosine, sine)


@function
def sinhm(A: Operand) -> Array:
    """The hyperbolic sine of each matrix. Waits."""
    return _hyperbolic("sinhm", A)[0]


@function
def coshm(A: Operand) -> Array:
    """The hyperbolic cosine of each matrix. Waits."""
    return _hyperbolic("coshm", A)[1]


@function
def tanhm(A: Operand) -> Array:
    """The hyperbolic tangent of each matrix. Waits."""
    sine, cosine = _hyperbolic("tanhm", A)
    return systems.solve(cosine, sine)
