"""`SummaryWriter`: the real PyTorch's, which must be installed, made to take these tensors."""

import importlib
from typing import Any

from grilly_nn._runtime._paths import register_paths

__all__: list[str] = []

register_paths(__name__, "writer")


def __getattr__(name: str) -> Any:
    if name != "SummaryWriter":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    writer = importlib.import_module("torch.utils.tensorboard").SummaryWriter
    importlib.import_module("grilly_nn.bridge").connect()
    return writer
