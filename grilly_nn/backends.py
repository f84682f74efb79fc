"""The switches of `torch.backends` that scripts set before they train.

Grilly has one implementation of each operation, so assigning to these changes nothing.
`set_float32_matmul_precision` chooses tensor cores for float32.
"""

import contextlib
from types import ModuleType, SimpleNamespace
from typing import Any

from grilly_nn._runtime._paths import register_paths

__all__ = ["cuda", "cudnn", "mkldnn", "mps"]


def _backend(name: str, **members: Any) -> Any:
    made = ModuleType(f"{__name__}.{name}")
    vars(made).update(is_available=lambda: False, is_built=lambda: False, **members)
    register_paths(__name__, name, made)
    return made


def _unchanged(*choices: Any, **switches: Any) -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


cuda = _backend(
    "cuda",
    matmul=SimpleNamespace(allow_tf32=False),
    sdp_kernel=_unchanged,
    **{f"enable_{it}_sdp": _unchanged for it in ("cudnn", "flash", "math", "mem_efficient")},
)
cudnn = _backend(
    "cudnn",
    allow_tf32=False,
    benchmark=False,
    deterministic=False,
    enabled=False,
    conv=SimpleNamespace(),
    rnn=SimpleNamespace(),
    flags=_unchanged,
    version=lambda: None,
)
mkldnn = _backend("mkldnn", enabled=False, flags=_unchanged)
mps = _backend("mps")
