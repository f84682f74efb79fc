"""`linear` as one operation, where PyTorch would make a dozen views and four nodes for it.

PyTorch has a rule for its gradient, which a device gets by having a kernel. That rule has no
forward mode and always saves both operands, so only the calls that lose nothing by it take it.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad

_Key = torch._C.DispatchKey
_LINEAR = torch.ops.aten.linear.default
# Any other key is of a subclass, a mode or a transform, which expect the usual operations.
_PLAIN_KEYS = torch._C.DispatchKeySet(_Key.PrivateUse1).add(_Key.AutogradPrivateUse1)
_composed = functools.partial(_LINEAR._op_dk, _Key.CompositeImplicitAutograd)


def autograd_kernel(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """`kernel` is the device's own, which must have been registered."""
    with_rule = torch.library.get_kernel(_LINEAR, "AutogradPrivateUse1").call_boxed

    def linear(keys: Any, x: Any, weight: Any, bias: Any = None) -> Any:
        is_traced = type(x) is type(weight) is FunctionalTensor
        if not (is_traced or keys == _PLAIN_KEYS) or forward_ad._current_level >= 0:
            return _composed(x, weight, bias)
        if not (torch.is_grad_enabled() and torch._C._any_requires_grad(x, weight, bias)):
            return (_composed if is_traced else kernel)(x, weight, bias)
        if (
            x.requires_grad
            and weight.requires_grad
            and x.is_floating_point()
            and (is_traced or x.is_contiguous())
            and weight.ndim == 2
            and (bias is None or bias.shape == weight.shape[:1])
        ):
            return with_rule(keys, x, weight, bias)
        return _composed(x, weight, bias)

    return linear
