"""Lets Grilly chunks through Dask's peer-to-peer rechunk, which is its default on a cluster.

distributed, up to 2026.11 at least, measures the pieces that it sends with `memoryview`, and has no
registry for a type that is not a buffer. It only chooses by their size how to frame a message.
"""

# mypy: allow-untyped-calls

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from dask.core import flatten
from distributed.shuffle import _core

from grilly._native import Array


def _measurable(shard: Any) -> Any:
    """A buffer that is as long, and takes no memory."""
    return np.broadcast_to(np.uint8(0), shard.nbytes) if isinstance(shard, Array) else shard


def register() -> None:
    theirs: Callable[[Any], int] | None = getattr(_core, "_mean_shard_size", None)
    if theirs is None:
        return

    def mean_shard_size(shards: Iterable[Any]) -> int:
        return theirs(map(_measurable, flatten(shards, container=(tuple, list))))

    _core._mean_shard_size = mean_shard_size
