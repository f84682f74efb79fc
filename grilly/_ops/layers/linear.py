"""A matrix product with a bias and an activation, rounded once."""

from grilly._native import Array
from grilly._ops.layers import steps
from grilly._ops.primitive import Outline, Result, primitive
from grilly._ops.product import matmul
from grilly._ops.product.product import product
from grilly._ops.special_functions.table import OPERATIONS
from grilly._runtime import _views

_GLSL = {
    "relu": "x < 0 ? 0 : x",
    "silu": "math_silu(x)",
    "gelu": "math_gelu(x)",
    "gelu_tanh": "math_gelu_tanh(x)",
}


def _rule(a: Array, b: Array, bias: Array | None, activation: str | None) -> Outline:
    """`activation(a @ b + bias)`, for matrices and a row of one real floating dtype."""
    return Outline(Result((a.shape[0], b.shape[1]), a.dtype), steps=a.size * b.shape[1])


def _composed(a: Array, b: Array, bias: Array | None, activation: str | None) -> Array:
    sums = steps.weighted(product(steps.widened(a), steps.widened(b)), None, bias)
    return sums if activation is None else OPERATIONS[activation](sums)


def _on_device(a: Array, b: Array, bias: Array | None, activation: str | None) -> Array:
    if a.size == 0:
        return _composed(a, b, bias, activation)
    return matmul.affine(
        a,
        b,
        None if bias is None else _views.contiguous(bias),
        matmul.Activation(_GLSL[activation], OPERATIONS[activation]) if activation else None,
    )


affine = primitive("linear", _rule, device=_on_device, composed=_composed)
