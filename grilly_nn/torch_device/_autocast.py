"""`torch.autocast("grilly")`, with the choices that PyTorch makes for CUDA."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from grilly_nn.torch_device._memory import DEVICE

_NARROW = """
    _convolution conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d conv_transpose3d
    convolution prelu addmm addmv addr matmul einsum mm mv linalg_vecdot linear addbmm baddbmm bmm
    chain_matmul linalg_multi_dot _thnn_fused_lstm_cell _thnn_fused_gru_cell lstm_cell gru_cell
    rnn_tanh_cell rnn_relu_cell scaled_dot_product_attention
"""
_WIDEST = """
    addcdiv addcmul atan2 bilinear cross dot vdot grid_sampler index_put tensordot scatter_add
"""
# These are kernels of CUDA's libraries. Any other operation that CUDA casts runs in float32.
_OF_CUDA = ("cudnn_", "_scaled_dot_product_")
_KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastPrivateUse1)


def _is_eligible(x: Any) -> bool:
    if not isinstance(x, torch.Tensor):
        return False
    return x.is_floating_point() and x.dtype is not torch.float64 and x.device == DEVICE


def _cast(value: Any, dtype: Any) -> Any:
    if type(value) is list:
        return [_cast(it, dtype) for it in value]
    return value.to(dtype) if _is_eligible(value) and value.dtype is not dtype else value


def _narrow(given: tuple[Any, ...]) -> Any:
    return torch.get_autocast_dtype(DEVICE.type)


def _widest(given: tuple[Any, ...]) -> Any:
    dtypes = {x.dtype for x in tree_leaves(given) if _is_eligible(x)}
    return dtypes.pop() if len(dtypes) == 1 else torch.float32


def _kernel(operation: Any, choose: Callable[[tuple[Any, ...]], Any]) -> Callable[..., Any]:
    def kernel(*given: Any, **options: Any) -> Any:
        dtype = choose(given)
        with torch._C._ExcludeDispatchKeyGuard(_KEYS):
            return operation(*[_cast(x, dtype) for x in given], **options)

    return kernel


def kernels() -> Iterator[tuple[Any, Callable[..., Any]]]:
    choices = dict.fromkeys(_NARROW.split(), _narrow) | dict.fromkeys(_WIDEST.split(), _widest)
    for full in torch._C._dispatch_get_registrations_for_dispatch_key("AutocastCUDA"):
        space, _, rest = full.partition("::")
        name, _, overload = rest.partition(".")
        if space == "aten" and not name.startswith(_OF_CUDA):
            operation = getattr(getattr(torch.ops.aten, name), overload or "default")
            yield operation, _kernel(operation, choices.get(name, lambda given: torch.float32))
