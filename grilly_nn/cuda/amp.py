"""Mixed precision with the older signatures, which name no device."""

from typing import Any

import grilly_nn.amp as amp
from grilly_nn.amp import custom_bwd, custom_fwd

__all__ = [
    "GradScaler", "autocast", "custom_bwd", "custom_fwd",
]  # fmt: skip


class autocast(amp.autocast):
    """`grilly_nn.autocast` without its first argument."""

    def __init__(self, enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> None:
        super().__init__("cuda", dtype, enabled)


class GradScaler(amp.GradScaler):
    """`grilly_nn.GradScaler` without its first argument."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__("cuda", *args, **options)
