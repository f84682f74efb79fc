"""Matrix products, with PyTorch's names. Within `autocast` they run in its dtype."""

# The differentiable namespace has no types, so results get theirs here.
# mypy: warn-return-any=False

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

import grilly.array as xp
from grilly.array import fused
from grilly_nn._runtime._dtypes import HALVES, INEXACT
from grilly_nn._tensor.destinations import with_out
from grilly_nn.autograd._conversion import in_float32, lower_precision, promoted
from grilly_nn.autograd._modes import Switch
from grilly_nn.autograd._primitive import ops, primitive
from grilly_nn.autograd._tensor import Operation, Tensor

_LABELS = string.ascii_uppercase + string.ascii_lowercase


def factors(*given: Any) -> Sequence[Tensor]:
    first = given[0]
    if not all(isinstance(x, Tensor) and x.array.dtype is first.array.dtype for x in given):
        given = tuple(promoted(*lower_precision(*given)))
    return lower_precision(*given)


@with_out
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """`input @ other`."""
    return ops.matmul(*factors(input, other))


def _of_dimensions(name: str, left: Tensor, right: Tensor, *dimensions: int) -> Tensor:
    if (left.ndim, right.ndim) != dimensions or left.shape[:-2] != right.shape[:-2]:
        raise RuntimeError(f"{name}: cannot multiply shapes {left.shape} and {right.shape}")
    return matmul(left, right)


@with_out
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return _of_dimensions("mm", input, mat2, 2, 2)


@with_out
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two stacks of matrices, without broadcasting."""
    return _of_dimensions("bmm", input, mat2, 3, 3)


@with_out
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    return _of_dimensions("mv", input, vec, 2, 1)


@with_out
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
    if not any(x.dtype.kind in INEXACT for x in operands):
        # As in PyTorch, the factors take the dtype of the tensors.
        beta, alpha = map(bool if operands[1].dtype.kind == "b" else int, (beta, alpha))

    def formula(input: Tensor, left: Tensor, right: Tensor) -> Tensor:
        product = multiply(left, right)
        if xp.broadcast_shapes(input.shape, product.shape) != product.shape:
            raise RuntimeError(
                f"shape {input.shape} does not broadcast to the product's {product.shape}"
            )
        product = product if alpha == 1 else product * alpha
        # With a beta of zero, NaN in the input is dropped too.
        return product if beta == 0 else product.add(input, alpha=beta)

    with Switch(autocast_dtype=None):
        return formula(*operands) if beta == 0 and alpha == 1 else in_float32(formula, *operands)


@with_out
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`."""
    bias, left, right = lower_precision(input, mat1, mat2)
    is_layer = left.ndim == 2 and bias.ndim == 1 and right.shape == (left.shape[1], len(bias))
    if is_layer and beta == alpha == 1 and bias.dtype == left.dtype == right.dtype in HALVES:
        return _biased(bias, left, right)
    return _scaled_sum(mm, (bias, left, right), beta, alpha)


@with_out
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2)`."""
    return _scaled_sum(bmm, lower_precision(input, batch1, batch2), beta, alpha)


@with_out
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * (mat @ vec)`."""
    return _scaled_sum(mv, lower_precision(input, mat, vec), beta, alpha)


@with_out
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    return _scaled_sum(outer, (input, vec1, vec2), beta, alpha)


@with_out
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`beta * input + alpha * (batch1 @ batch2).sum(0)`, as one product."""
    if (batch1.ndim, batch2.ndim) != (3, 3) or batch1.shape[::2] != batch2.shape[:2]:
        raise RuntimeError(f"addbmm: cannot multiply shapes {batch1.shape} and {batch2.shape}")
    left, right = batch1.transpose(0, 1).flatten(1), batch2.flatten(0, 1)
    return addmm(input, left, right, beta=beta, alpha=alpha)


@with_out
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The dot product of two vectors, of which the first is conjugated."""
    return _of_dimensions("vdot", input.conj(), other, 1, 1)


@with_out
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last dimension of each."""
    if not input.ndim or not other.ndim:
        return input * other
    if input.shape[-1] != other.shape[-1]:
        raise RuntimeError(f"inner: the shapes {input.shape} and {other.shape} end differently")
    return tensordot(input, other, ([-1], [-1]))


@with_out
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a block for each element of `input`, which scales `other`."""
    ndim = max(input.ndim, other.ndim)
    first, second = ((1,) * (ndim - x.ndim) + x.shape for x in (input, other))
    blocks = input.reshape([n for extent in first for n in (extent, 1)])
    blocks = blocks * other.reshape([n for extent in second for n in (1, extent)])
    return blocks.reshape([m * n for m, n in zip(first, second, strict=True)])


def _spelled(labels: Sequence[Any]) -> str:
    if not all(label is ... or 0 <= label < len(_LABELS) for label in labels):
        raise ValueError(f"einsum: the labels {labels} must be below {len(_LABELS)}")
    return "".join("..." if label is ... else _LABELS[label] for label in labels)


def einsum(*args: Any) -> Tensor:
    """The sum of products that an equation describes, or a list of labels after each operand."""
    if len(args) < 2:
        raise ValueError("einsum: needs an equation and at least one operand")
    if isinstance(args[0], str):
        equation, given = args[0], args[1] if isinstance(args[1], Sequence) else args[1:]
    else:
        given, result = args[:-1:2], f"->{_spelled(args[-1])}" if len(args) % 2 else ""
        equation = ",".join(map(_spelled, args[1::2])) + result
    if not given:
        raise ValueError("einsum: needs at least one operand")
    terms, arrow, result = equation.partition("->")
    if not arrow or "..." not in terms or "..." in result:
        return ops.einsum(equation, *factors(*given))
    # NumPy refuses to sum over an ellipsis.
    kept = ops.einsum(f"{terms}->...{result}", *factors(*given))
    return ops.sum(
        kept, axis=tuple(range(kept.ndim - len(result.replace(" ", "")))), dtype=kept.dtype
    )


@with_out
def tensordot(a: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    """The sum of products over the last `dims` dimensions of `a` and the first of `b`.

    `dims` may also be two lists, of the dimensions of each. One of a single element broadcasts.
    """
    if isinstance(dims, Tensor):
        dims = dims.item() if dims.numel() == 1 else dims.tolist()
    if isinstance(dims, Sequence) and all(isinstance(own, Sequence) for own in dims):
        for first, second in zip(*dims, strict=False):
            if a.size(first) != b.size(second) and 1 in (a.size(first), b.size(second)):
                a, b = a.sum(first, True, dtype=a.dtype), b.sum(second, True, dtype=b.dtype)
    return ops.tensordot(*factors(a, b), axes=dims)


@with_out
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The matrix of the products of each element of one vector with each of the other."""
    return ops.linalg.outer(*promoted(input, vec2))


@with_out
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """By default along the first dimension of three elements; `linalg.cross` takes the last."""
    if dim is None:
        dim = input.shape.index(3) - input.ndim if 3 in input.shape else -1
    return in_float32(lambda *pair: ops.linalg.cross(*promoted(*pair), axis=dim), input, other)


def trace(input: Tensor) -> Tensor:
    """The sum of a matrix's diagonal."""
    if input.ndim != 2:
        raise RuntimeError(f"trace: expected a matrix, not shape {input.shape}")
    return input.diagonal().sum()


ger: Operation = outer
