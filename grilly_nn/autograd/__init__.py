"""Tensors and automatic differentiation, as in `torch.autograd`."""

import sys as _sys
import typing as _typing

from grilly_nn._runtime._dtypes import get_default_dtype
from grilly_nn._runtime._generators import default_generator
from grilly_nn._runtime._paths import register_paths as _register_paths
from grilly_nn.autograd import _rules, functional  # noqa: F401
from grilly_nn.autograd._anomaly import detect_anomaly, set_detect_anomaly
from grilly_nn.autograd._backward import backward, grad
from grilly_nn.autograd._checkpoint import checkpoint
from grilly_nn.autograd._conversion import (
    as_operand,
    as_tensor,
    full_precision,
    lower_precision,
    tensor,
)
from grilly_nn.autograd._function import Function, FunctionCtx, once_differentiable
from grilly_nn.autograd._gradcheck import GradcheckError, gradcheck, gradgradcheck
from grilly_nn.autograd._modes import (
    autocast,
    enable_grad,
    get_autocast_dtype,
    inference_mode,
    is_autocast_enabled,
    is_grad_enabled,
    no_grad,
    set_grad_enabled,
)
from grilly_nn.autograd._primitive import ops as namespace
from grilly_nn.autograd._tensor import Variable, increment_version

__all__ = [
    "Function", "FunctionCtx", "GradcheckError", "Variable", "as_operand", "as_tensor", "autocast",
    "backward", "checkpoint", "default_generator", "detect_anomaly", "enable_grad",
    "full_precision", "functional", "get_autocast_dtype", "get_default_dtype", "grad", "gradcheck",
    "gradgradcheck", "increment_version", "inference_mode", "is_autocast_enabled",
    "is_grad_enabled", "lower_precision", "namespace", "no_grad", "once_differentiable",
    "set_detect_anomaly", "set_grad_enabled", "tensor",
]  # fmt: skip

if not _typing.TYPE_CHECKING:
    # They are built on this package, so it cannot import them.
    _FROM_ABOVE = ("Parameter", "Tensor")
    __all__ += _FROM_ABOVE

    def __getattr__(name):
        if name in _FROM_ABOVE:
            return getattr(_sys.modules["grilly_nn"], name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


_register_paths(__name__, "function grad_mode variable")
