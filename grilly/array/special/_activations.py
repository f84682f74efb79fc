"""Activations of neural networks, with PyTorch's definitions."""

from grilly._native import Array
from grilly.array._common._arguments import ArrayLike
from grilly.array._common._function import planned
from grilly.array.special._calling import call, unary

relu = unary("relu", "`max(x, 0)`. Integers stay integers, and NaN stays NaN.")
silu = unary("silu", "`x * expit(x)`.")
softplus = unary("softplus", "`log(1 + exp(x))`, without overflow.")
softsign = unary("softsign", "`x / (1 + abs(x))`.")
mish = unary("mish", "`x * tanh(softplus(x))`.")
rsqrt = unary("rsqrt", "`1 / sqrt(x)`.")


@planned
def leaky_relu(x: ArrayLike, /, negative_slope: ArrayLike = 0.01) -> Array:
    """`x`, times `negative_slope` where it is negative. The slope may be an array."""
    return call("leaky_relu", (x, negative_slope), None)


@planned
def gelu(x: ArrayLike, /, approximate: str = "none") -> Array:
    """`x * ndtr(x)`, or with `approximate="tanh"` the usual cubic approximation of it."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate must be 'none' or 'tanh', not {approximate!r}")
    return call("gelu" if approximate == "none" else "gelu_tanh", (x,), None)
