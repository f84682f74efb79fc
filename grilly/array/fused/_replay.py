"""What a library on this namespace needs in order to work well under `grilly.jit`."""

from grilly._native import evaluate
from grilly._runtime._recording import (
    declare_setting,
    is_recording,
    on_replay,
    replay_only_while,
    unrecorded,
)

__all__ = [
    "declare_setting",
    "evaluate",
    "is_recording",
    "on_replay",
    "replay_only_while",
    "unrecorded",
]
