"""The names of `torch` that are defined with the tensors themselves."""

from grilly.array.fused import get_float32_matmul_precision, set_float32_matmul_precision
from grilly_nn._runtime._devices import device
from grilly_nn._runtime._dtypes import get_default_dtype, promote_types, set_default_dtype
from grilly_nn._runtime._generators import (
    Generator,
    get_rng_state,
    initial_seed,
    manual_seed,
    seed,
    set_rng_state,
)
from grilly_nn.autograd._conversion import tensor
from grilly_nn.autograd._modes import (
    autocast,
    enable_grad,
    get_autocast_dtype,
    inference_mode,
    is_autocast_enabled,
    is_grad_enabled,
    is_inference_mode_enabled,
    no_grad,
    set_grad_enabled,
)
from grilly_nn.autograd._tensor import Parameter, Size, Tensor, Variable

__all__ = [
    "Generator", "Parameter", "Size", "Tensor", "Variable", "autocast", "device",
    "enable_grad", "get_autocast_dtype", "get_default_dtype",
    "get_float32_matmul_precision", "get_rng_state", "inference_mode", "initial_seed",
    "is_autocast_enabled", "is_grad_enabled", "is_inference_mode_enabled", "manual_seed", "no_grad",
    "promote_types", "seed", "set_default_dtype", "set_float32_matmul_precision",
    "set_grad_enabled", "set_rng_state", "tensor",
]  # fmt: skip
