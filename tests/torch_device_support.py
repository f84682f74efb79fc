"""Compares PyTorch's device "grilly" with its CPU. Only the `cases_*.py` may import this."""

import copy

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

import grilly_nn.torch_device  # noqa: F401


def floats(*shape, seed=0):
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed))


def moved(value, device="grilly"):
    """Copies of the tensors and modules in a value."""
    kinds = (torch.Tensor, torch.nn.Module)
    return tree_map_only(kinds, lambda it: copy.deepcopy(it).to(device), value)


def assert_close(actual, expected, **options):
    """The tensors of `actual` are on the device."""
    assert all(x.is_grilly for x in tree_leaves(actual) if isinstance(x, torch.Tensor))
    torch.testing.assert_close(actual, expected, check_device=False, equal_nan=True, **options)


def with_gradients(function, inputs):
    """The results, then the gradients of the floating inputs and of the modules' parameters."""
    leaves = [x.requires_grad_() for x in inputs if torch.is_tensor(x) and x.is_floating_point()]
    leaves += [x for it in inputs if isinstance(it, torch.nn.Module) for x in it.parameters()]
    results = tree_leaves(function(*inputs))
    total = sum((x * floats(*x.shape).to(x.device)).sum() for x in results if x.requires_grad)
    return results, torch.autograd.grad(total, leaves, materialize_grads=True)


def check(function, *inputs, **options):
    assert_close(function(*moved(inputs)), function(*moved(inputs, "cpu")), **options)


def check_gradients(function, *inputs):
    check(lambda *given: with_gradients(function, given), *inputs, rtol=1e-4, atol=1e-4)
