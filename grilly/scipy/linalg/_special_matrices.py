"""Matrices that are built from vectors or blocks. Nothing here waits."""

from typing import Any

import grilly.array as xp
from grilly._native import Array
from grilly._ops.linalg.stacks import numbers
from grilly._runtime._warnings import warn
from grilly.array._common._arguments import broadcast_shape, common_dtype
from grilly.array._common._conversion import as_arrays
from grilly.array._common._function import Operand
from grilly.scipy._conjugating import conjugated
from grilly.scipy._function import function
from grilly.scipy.linalg._operands import aligned, check_matrices, operands


def _along_diagonals(name: str, first: Array, second: Array, step: int) -> Array:
    """Row `i` starts at element `i` of the vectors joined, or with a `step` of -1 at the other end.

    The second vector's first element is left out.
    """
    rows, columns = first.shape[-1], second.shape[-1]
    batch_shape = broadcast_shape(name, first.shape[:-1], second.shape[:-1])
    if 0 in batch_shape:
        raise ValueError(f"{name}: as in SciPy, a batch may not be empty, unlike {batch_shape}")
    parts = [xp.broadcast_to(x, batch_shape + x.shape[-1:]) for x in (first, second[..., 1:])]
    starts = numbers(first, rows)[::step, None]
    return xp.concat(parts, axis=-1)[..., starts + numbers(first, columns)]


@function
def toeplitz(c: Operand, r: Operand | None = None) -> Array:
    """Constant diagonals, with the first column `c` and the first row `r` or `conj(c)`."""
    c = xp.atleast_1d(c)
    r = conjugated(c) if r is None else xp.atleast_1d(r)
    return _along_diagonals("toeplitz", c[..., ::-1], r, -1)


@function
def hankel(c: Operand, r: Operand | None = None) -> Array:
    """Constant anti-diagonals, with the first column `c` and the last row `r` or zeros."""
    r = xp.zeros_like(c) if r is None else r
    if c.ndim > 1 or r.ndim > 1:
        warn("hankel: its input is flattened, but SciPy 1.19 takes it as a batch", FutureWarning)
    return _along_diagonals("hankel", c.reshape(-1), r.reshape(-1), 1)


@function
def circulant(c: Operand) -> Array:
    """The matrix whose columns are `c`, rolled one place further each."""
    c = c.reshape(c.shape or 1)
    places = numbers(c, c.shape[-1])
    return c[..., places[:, None] - places]


@function
def block_diag(*arrs: Any) -> Array:
    """The matrix with these blocks along its diagonal, and zeros elsewhere."""
    blocks = [xp.atleast_2d(x) for x in as_arrays("block_diag", *(arrs or [[]]))]
    blocks = aligned("block_diag", common_dtype(*blocks), *blocks)
    shape = [sum(x.shape[axis] for x in blocks) for axis in (-2, -1)]
    result = xp.zeros((*blocks[0].shape[:-2], *shape), blocks[0].dtype, device=blocks[0].device)
    row = column = 0
    for block in blocks:
        rows, columns = block.shape[-2:]
        result[..., row : row + rows, column : column + columns] = block
        row, column = row + rows, column + columns
    return result


@function
def khatri_rao(a: Any, b: Any) -> Array:
    """The matrix whose columns are the Kronecker products of those of `a` and `b`."""
    left, right = operands("khatri_rao", a, b)
    for x in (left, right):
        check_matrices("khatri_rao", x)
    if left.shape[-1] != right.shape[-1]:
        raise ValueError(
            f"khatri_rao: the numbers of columns differ, {left.shape} and {right.shape}"
        )
    products = left[..., None, :] * right[..., None, :, :]
    return products.reshape(*products.shape[:-3], left.shape[-2] * right.shape[-2], left.shape[-1])
