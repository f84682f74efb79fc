"""`@` and its kin: takes any operands, and hands matrices and vectors to the products."""

import math
from typing import Any

import numpy as np

import grilly.array as xp
from grilly._native import Array
from grilly.scipy.sparse._arguments import Shape, is_scalar, operand
from grilly.scipy.sparse._container import Container
from grilly.scipy.sparse._entries import flattened, unflattened
from grilly.scipy.sparse._products import multiply


def _check_depths(left: Any, right: Any) -> None:
    if left.shape[-1] != right.shape[-2:][0]:
        raise ValueError(f"matmul: dimension mismatch, {left.shape} @ {right.shape}")


def _block_diagonal(stack: Any, batch: Shape) -> Any:
    height, width = stack.shape[-2:]
    entries, count = stack._entries().broadcast((*batch, height, width)), math.prod(batch)
    *leading, rows, columns = entries.coords
    coords = [
        flattened((*leading, it), (*batch, extent))
        for it, extent in ((rows, height), (columns, width))
    ]
    return stack._kin("coo")._from_entries(
        entries.moved(entries.data, coords, (count * height, count * width))
    )


def _product_of_stacks(left: Any, right: Any) -> Any:
    """The sparse operands become block-diagonal matrices."""
    if right.ndim == 1:
        return _product_of_stacks(left, right.reshape(-1, 1)).reshape(left.shape[:-1])
    if left.ndim == 1:
        return _product_of_stacks(left.reshape(1, -1), right).reshape(
            right.shape[:-2] + right.shape[-1:]
        )
    if type(left) is Array:
        return _product_of_stacks(right.mT, left.mT).mT
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    (depth, width), blocks = right.shape[-2:], _block_diagonal(left, batch)
    shape = (*batch, left.shape[-2], width)
    if type(right) is Array:
        stacked = xp.broadcast_to(right, (*batch, depth, width)).reshape(blocks.shape[1], width)
        return multiply(blocks, stacked).reshape(shape)
    entries = multiply(blocks, _block_diagonal(right, batch))._entries()
    coords = *unflattened(entries.coords[0], shape[:-1]), entries.coords[1] % max(width, 1)
    return blocks._from_entries(entries.moved(entries.data, coords, shape, entries.is_canonical))


def _factor(x: Any, are_sparse: bool) -> Any:
    """Between sparse operands, SciPy sums duplicates of COO before it widens their dtype."""
    format = getattr(x, "_format", None)
    if format == "coo" and are_sparse and x.dtype.kind in "biu":
        return x.tocsr()
    return x.tocoo(copy=False) if format == "bsr" else x


def _product(left: Any, right: Any) -> Any:
    formats = [getattr(it, "_format", None) for it in (left, right)]
    _check_depths(left, right)
    if left.ndim > 2 or right.ndim > 2:
        if (formats[0] or formats[1]) != "coo":
            raise ValueError(f"matmul: only COO takes stacks, as in {left.shape} @ {right.shape}")
        return _product_of_stacks(left, right)
    if formats == ["dia", None]:
        return left._times_dense(right)
    if formats == [None, "dia"]:
        return right._times_dense(left.T, is_transposed=True).T
    if formats == ["dia", "dia"] and left._has_few_pairs(right):
        return left._times_diagonals(right)
    are_sparse = None not in formats
    product = multiply(_factor(left, are_sparse), _factor(right, are_sparse))
    return left._like(product) if formats[0] == "bsr" and are_sparse and product.ndim else product


def _summed_axes(axes: Any, left: Shape, right: Shape) -> tuple[list[int], list[int]]:
    if isinstance(axes, int | np.integer):
        if not 0 <= axes <= min(len(left), len(right)):
            raise ValueError(f"tensordot: cannot sum over {axes} axes of {left} and {right}")
        axes = range(-axes, 0), range(axes)
    elif not isinstance(axes, list | tuple):
        raise TypeError(f"tensordot: axes must be an integer or a pair, not {axes!r}")
    if len(axes) != 2:
        raise ValueError(f"tensordot: axes must be a pair, not {axes!r}")
    first, second = (
        list(np.lib.array_utils.normalize_axis_tuple(own, len(shape)))
        for own, shape in zip(axes, (left, right), strict=True)
    )
    if [left[it] for it in first] != [right[it] for it in second]:
        raise ValueError(f"tensordot: axes {first} of {left} and {second} of {right} differ")
    return first, second


def _contracted(left: Any, right: Any, axes: Any) -> Any:
    left, right = left.tocoo(), right if type(right) is Array else right.tocoo()
    first, second = _summed_axes(axes, left.shape, right.shape)
    rows = [it for it in range(left.ndim) if it not in first]
    columns = [it for it in range(right.ndim) if it not in second]
    heights, widths = [left.shape[it] for it in rows], [right.shape[it] for it in columns]
    depth = math.prod(left.shape[it] for it in first)
    left = left.transpose(tuple(rows + first)).reshape(math.prod(heights), depth)
    right = right.transpose(tuple(second + columns)).reshape(depth, math.prod(widths))
    product = multiply(left, right)
    if not heights + widths:
        return product.sum(dtype=product.dtype)
    return (product if type(product) is Array else product.tocoo()).reshape(*heights, *widths)


class Contraction(Container):
    def _matrix_product(self, given: Any, is_reflected: bool) -> Any:
        # Solvers' loops come this way.
        if type(given) is Array and given.ndim == 1 and self._format == "csr" and not is_reflected:
            return multiply(self, given)
        other = operand(given, self.device)
        if other is NotImplemented:
            return other
        if is_scalar(other):
            raise ValueError("matmul: an operand is a scalar; use * for that")
        product = _product(other, self) if is_reflected else _product(self, other)
        return self._dense_result(product) if isinstance(given, np.matrix) else product

    def __matmul__(self, other: Any) -> Any:
        return self._matrix_product(other, False)

    def __rmatmul__(self, other: Any) -> Any:
        return self._matrix_product(other, True)

    def _tensor_operand(self, given: Any) -> Any:
        if (other := operand(given, self.device)) is NotImplemented:
            raise TypeError(f"the other operand must be an array, not {type(given).__name__}")
        return other

    def dot(self, other: Any) -> Any:
        if is_scalar(other):
            return self._revalued(self.data * other)
        if self._format != "coo":
            return self @ other
        converted = self._tensor_operand(other)
        if len(self._shape) < 3 and converted.ndim < 3:
            return self @ (other if isinstance(other, np.matrix) else converted)
        return _contracted(self, converted, (-1, max(converted.ndim - 2, 0)))


class Tensors(Contraction):
    def tensordot(self, other: Any, axes: Any = 2) -> Any:
        return _contracted(self, self._tensor_operand(other), axes)
