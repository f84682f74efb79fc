"""Transforms of plain functions, as in `torch.func`. They take arrays as well as tensors."""

from grilly_nn.func._mapping import vmap
from grilly_nn.func._modules import functional_call, stack_module_state
from grilly_nn.func._transforms import (
    detach,
    grad,
    grad_and_value,
    hessian,
    jacfwd,
    jacrev,
    jvp,
    value_and_grad,
    vjp,
)

__all__ = [
    "detach", "functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp",
    "stack_module_state", "value_and_grad", "vjp", "vmap",
]  # fmt: skip
