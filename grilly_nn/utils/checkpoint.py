"""Activation checkpointing, under PyTorch's path."""

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from grilly_nn.autograd import checkpoint

__all__ = ["checkpoint", "checkpoint_sequential"]


def _in_turn(functions: Sequence[Callable[..., Any]], value: Any) -> Any:
    for function in functions:
        value = function(value)
    return value


def checkpoint_sequential(
    functions: Iterable[Callable[..., Any]], segments: int, input: Any, **options: Any
) -> Any:
    """Calls the functions in turn, with a `checkpoint` round each segment but the last."""
    listed = list(functions)
    if not 0 < segments <= len(listed):
        raise ValueError(f"{len(listed)} functions do not make {segments} segments")
    size = len(listed) // segments
    for start in range(0, size * (segments - 1), size):
        input = checkpoint(
            functools.partial(_in_turn, listed[start : start + size]), input, **options
        )
    return _in_turn(listed[size * (segments - 1) :], input)
