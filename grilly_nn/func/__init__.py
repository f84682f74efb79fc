"""Gradients of plain functions, as in `torch.func`. They take arrays as well as tensors."""

from grilly_nn.func._transforms import detach, grad, grad_and_value, jacrev, value_and_grad, vjp

__all__ = ["detach", "grad", "grad_and_value", "jacrev", "value_and_grad", "vjp"]
