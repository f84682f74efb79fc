"""Checkpoints. `save` writes safetensors, and `load` also reads PyTorch's files without pickle."""

from grilly_nn.serialization._classes import (
    add_safe_globals,
    clear_safe_globals,
    get_safe_globals,
    safe_globals,
)
from grilly_nn.serialization._load import load
from grilly_nn.serialization._save import save

__all__ = [
    "add_safe_globals",
    "clear_safe_globals",
    "get_safe_globals",
    "load",
    "safe_globals",
    "save",
]
