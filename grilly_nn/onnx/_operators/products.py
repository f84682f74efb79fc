"""Matrix products."""

# mypy: warn-return-any=False

from grilly_nn import functional as F
from grilly_nn._runtime._dtypes import FLOATING
from grilly_nn._tensor.products import einsum
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import namespace as ops
from grilly_nn.onnx._operators.table import operator
from grilly_nn.onnx._values import cast


@operator("MatMul", trains="a b")
def product(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


@operator("grilly.Linear")
def affine(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    """`a @ b + c`, in one kernel if that is a layer."""
    if a.ndim and b.ndim == 2 and c.shape == b.shape[1:] and b.array.dtype.kind in FLOATING:
        return F.linear(a, b.mT, c)
    return a @ b + c


@operator("Gemm", trains="a b c")
def general_product(
    a: Tensor,
    b: Tensor,
    c: Tensor | None = None,
    *,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
) -> Tensor:
    left, right = a.mT if transA and a.ndim > 1 else a, b.mT if transB else b
    if c is not None and alpha == beta == 1:
        return affine(left, right, c)
    result = left @ right if alpha == 1 else left @ right * alpha
    result = result if c is None or beta == 0 else result + c * beta
    return result if a.dtype.kind in FLOATING else cast(result, a.dtype)


@operator("Einsum")
def summed_products(*operands: Tensor, equation: str) -> Tensor:
    return einsum(equation, *operands)


@operator("Det")
def determinant(x: Tensor) -> Tensor:
    return ops.linalg.det(x)
