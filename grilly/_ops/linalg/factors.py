"""The Cholesky and QR primitives."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grilly._native import Array
from grilly._ops.linalg.cholesky import cholesky as launch_cholesky
from grilly._ops.linalg.qr import packed, qr as launch_qr, triangle
from grilly._ops.linalg.stacks import (
    diagonals,
    factoring_steps,
    flattened,
    identities,
    is_any,
    raising,
    unflattened,
)
from grilly._ops.primitive import Outline, Result, primitive
from grilly._runtime import _views


def _cholesky_rule(a: Array) -> Outline:
    """The lower factors, from the lower triangles. Waits, and may raise."""
    return Outline(Result(a.shape, a.dtype), factoring_steps(a))


def _launch_cholesky(a: Array) -> tuple[Array, Array]:
    factor = launch_cholesky(flattened(a))
    return unflattened(factor, a), is_any(diagonals(factor) == 0)


cholesky = primitive(
    "cholesky",
    _cholesky_rule,
    host=np.linalg.cholesky,
    device=raising("Matrix is not positive definite", _launch_cholesky),
)


def _qr_shapes(a: Array, mode: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    *batch_shape, rows, columns = a.shape
    inner = rows if mode == "complete" else min(rows, columns)
    return (*batch_shape, rows, inner), (*batch_shape, inner, columns)


def _qr_rule(a: Array, mode: str) -> Outline:
    """Q and R in NumPy's mode "reduced" or "complete". In the mode "r", Q is None."""
    q, r = (Result(shape, a.dtype) for shape in _qr_shapes(a, mode))
    return Outline((None if mode == "r" else q, r), factoring_steps(a))


def _qr_on_host(a: NDArray[Any], mode: Any) -> Any:
    return (None, np.linalg.qr(a, "r")) if mode == "r" else np.linalg.qr(a, mode)


def _qr_on_device(a: Array, mode: str) -> tuple[Any, Array]:
    if a.size == 0:
        q_shape, r_shape = _qr_shapes(a, mode)
        return identities(a, q_shape), _views.allocate(a, r_shape, a.dtype)
    if mode == "r":
        return None, unflattened(triangle(flattened(a)), a)
    q, r = launch_qr(flattened(a), complete=mode == "complete")
    return unflattened(q, a), unflattened(r, a)


qr = primitive("qr", _qr_rule, host=_qr_on_host, device=_qr_on_device)


def _reflectors_rule(a: Array) -> Outline:
    """LAPACK's QR: R with each reflector's tail below its diagonal, and the reflectors' scales."""
    scales = Result((*a.shape[:-2], min(a.shape[-2:])), a.dtype)
    return Outline((Result(a.shape, a.dtype), scales), factoring_steps(a))


def _reflectors_on_host(a: NDArray[Any]) -> Any:
    transposed, scales = np.linalg.qr(a, "raw")
    return transposed.mT, scales


def _reflectors_on_device(a: Array) -> tuple[Array, Array]:
    matrices, scales = packed(flattened(a))
    return unflattened(matrices, a), unflattened(scales, a)


reflectors = primitive(
    "reflectors", _reflectors_rule, host=_reflectors_on_host, device=_reflectors_on_device
)
