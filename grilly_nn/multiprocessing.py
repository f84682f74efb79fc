"""Python's `multiprocessing`, under PyTorch's path. Tensors travel as copies."""

import multiprocessing
from typing import Any

__all__ = ["set_sharing_strategy"]


def set_sharing_strategy(new_strategy: str) -> None:
    """Does nothing, since processes share no tensor."""


def __getattr__(name: str) -> Any:
    if name in multiprocessing.__all__:
        return getattr(multiprocessing, name)
    hint = "; start a process for each GPU with mpiexec" if name == "spawn" else ""
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}{hint}")
