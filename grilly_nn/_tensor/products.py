"""Matrix products, with PyTorch's names. Within `autocast` they run in its dtype."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from grilly.array import fused
from grilly_nn._runtime._dtypes import HALVES
from grilly_nn.autograd._conversion import in_float32, lower_precision, promoted
from grilly_nn.autograd._modes import Switch
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._tensor import Tensor


def _factors(*given: Any) -> Sequence[Tensor]:
    first = given[0]
    if not all(isinstance(x, Tensor) and x.array.dtype is first.array.dtype for x in given):
        given = tuple(promoted(*lower_precision(*given)))
    return lower_precision(*given)


def matmul(input: Tensor, other: Tensor) -> Tensor:
    """`input @ other`."""
    return ops.matmul(*_factors(input, other))


def _of_dimensions(name: str, left: Tensor, right: Tensor, *dimensions: int) -> Tensor:
    if (left.ndim, right.ndim) != dimensions or left.shape[:-2] != right.shape[:-2]:
        raise RuntimeError(f"{name}: cannot multiply shapes {left.shape} and {right.shape}")
    return matmul(left, right)


def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _of_dimensions("mm", input, mat2, 2, 2)


def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two stacks of matrices, without broadcasting."""
    return _of_dimensions("bmm", input, mat2, 3, 3)


def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _of_dimensions("mv", input, vec, 2, 1)


def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The dot product of two vectors. Neither is conjugated."""
    return _of_dimensions("dot", input, tensor, 1, 1)


# One kernel that adds in float32, on tensor cores where a product of widened factors would not be.
_biased = primitive(
    "addmm",
    lambda x, y, z: fused.linear(y, z.T, x),
    lambda g: g,
    lambda g, z: ops.matmul(g, z.mT),
    lambda g, y: ops.matmul(y.mT, g),
)


def _scaled_sum(multiply: Any, operands: Sequence[Tensor], beta: Any, alpha: Any) -> Tensor:
    def formula(input: Tensor, left: Tensor, right: Tensor) -> Tensor:
        product = multiply(left, right)
        product = product if alpha == 1 else product * alpha
        # With a beta of zero, NaN in the input is dropped too.
        return product if beta == 0 else product.add(input, alpha=beta)

    with Switch(autocast_dtype=None):
        return formula(*operands) if beta == 0 and alpha == 1 else in_float32(formula, *operands)


def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`."""
    bias, left, right = lower_precision(input, mat1, mat2)
    is_layer = left.ndim == 2 and bias.ndim == 1 and right.shape == (left.shape[1], len(bias))
    if is_layer and beta == alpha == 1 and bias.dtype == left.dtype == right.dtype in HALVES:
        return _biased(bias, left, right)
    return _scaled_sum(mm, (bias, left, right), beta, alpha)


def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2)`."""
    return _scaled_sum(bmm, lower_precision(input, batch1, batch2), beta, alpha)


def einsum(equation: str, *operands: Any) -> Tensor:
    """The sum of products that the equation describes."""
    given = operands[0] if len(operands) == 1 and isinstance(operands[0], Sequence) else operands
    if not given:
        raise ValueError("einsum: needs at least one operand")
    return ops.einsum(equation, *_factors(*given))


def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """The sum of products over the last `dims` dimensions of `a` and the first of `b`.

    `dims` may also be two lists, of the dimensions of each.
    """
    return ops.tensordot(*_factors(a, b), axes=dims)


def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of the products of each element of one vector with each of the other."""
    return ops.linalg.outer(*promoted(input, vec2))


def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """By default along the first dimension of three elements; `linalg.cross` takes the last."""
    if dim is None:
        dim = input.shape.index(3) - input.ndim if 3 in input.shape else -1
    return in_float32(lambda *pair: ops.linalg.cross(*promoted(*pair), axis=dim), input, other)


def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, not shape {input.shape}")
    return ops.linalg.trace(input)
