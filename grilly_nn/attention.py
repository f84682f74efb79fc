"""The choice of a kernel in `torch.nn.attention`. Grilly has one, so any choice gives that."""

import contextlib
import enum
from typing import Any

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(enum.Enum):
    """PyTorch's kernels for `scaled_dot_product_attention`."""

    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


def sdpa_kernel(backends: Any, set_priority: bool = False) -> contextlib.nullcontext[None]:
    """A block that changes nothing."""
    return contextlib.nullcontext()
