"""Registers the device, its kernels and the compiler's backend with PyTorch."""

import functools
from collections.abc import Callable
from typing import Any

import torch
import torch._dynamo
from torch._C._dynamo import eval_frame

from grilly_nn.torch_device import (
    _autocast,
    _compiler,
    _fallback,
    _guard,
    _layers,
    _linear,
    _module,
    _patches,
    _schemas,
    _storage_kernels,
    _table,
)
from grilly_nn.torch_device._kernels import kernel_for

_KEY = "PrivateUse1"
# A registration lasts as long as its library.
_OURS = torch.library.Library("grilly", "DEF")
_ATEN = torch.library.Library("aten", "IMPL")
_ANY = torch.library.Library("_", "IMPL")
_NEVER_TRACED = eval_frame._FrameExecStrategy(*[eval_frame._FrameAction.SKIP] * 2)


def _hidden(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Between two graphs, `torch.compile` would take a kernel for a part of the program."""
    code = getattr(getattr(kernel, "func", kernel), "__code__", None)
    if code is not None:
        eval_frame.set_code_exec_strategy(code, _NEVER_TRACED)
    return kernel


def _kernels() -> dict[Any, Callable[..., Any]]:
    """For each operation the last that is named here counts."""
    kernels: dict[Any, Callable[..., Any]] = {
        operation: functools.partial(_fallback.run, operation)
        for operation in _fallback.decomposed_operations()
    }
    rows = {operation: row for operation, row in _table.rows().items() if not row.is_for_graphs}
    for operation, row in rows.items():
        if (in_place := _schemas.in_place_form(operation)) is not None:
            kernels[in_place] = kernel_for(in_place, row, in_place=True)
    kernels |= {operation: kernel_for(operation, row) for operation, row in rows.items()}
    # PyTorch's own kernel for this refuses the devices that it does not know.
    kernels[torch.ops.aten.mode.values] = functools.partial(
        _fallback.run, torch.ops.aten.mode.values
    )
    for name, kernel in _storage_kernels.kernels().items():
        (operation,) = _schemas.overloads(name if "." in name else f"{name}.default")
        kernels[operation] = kernel
    return kernels


def install() -> None:
    torch.utils.backend_registration._setup_privateuseone_for_python_backend(
        "grilly", _module, device_guard=_guard.Guard()
    )
    _guard.report_taken_errors()
    _hidden(vars(_guard.Guard)["type_"].fget)
    _layers.define(_OURS)
    kernels = _kernels()
    for operation, kernel in kernels.items():
        (_ATEN if operation.namespace == "aten" else _OURS).impl(operation, _hidden(kernel), _KEY)
    _ANY.fallback(_hidden(_fallback.run), _KEY)
    composed: dict[str, Any] = {
        **_layers.KERNELS,
        "_has_compatible_shallow_copy_type": _storage_kernels.can_swap_data,
    }
    for name, kernel in composed.items():
        for key in (_KEY, f"Autograd{_KEY}"):
            _ATEN.impl(name, _hidden(kernel), key)
    linear = _linear.autograd_kernel(kernels[torch.ops.aten.linear.default])
    _ATEN.impl("linear", _hidden(linear), f"Autograd{_KEY}", with_keyset=True)
    _ANY.fallback(torch.library.fallthrough_kernel, f"Autocast{_KEY}")
    for operation, kernel in _autocast.kernels():
        _ATEN.impl(operation, _hidden(kernel), f"Autocast{_KEY}")
    # PyTorch asks the added device for pinned memory, which one in Python cannot give.
    _ATEN.impl("_pin_memory", _hidden(lambda x, device=None: x.clone()), "CPU")
    _patches.apply()
    _module.manual_seed(torch.initial_seed())
    # A second thread would only wait for the GIL, and aborts the process if it still does at exit.
    torch.autograd.set_multithreading_enabled(False)
    torch._dynamo.register_backend(_compiler.backend, name="grilly")
