"""The counter-based stream of a bit generator: its seeding, spawning and saved state."""

import copy
import json
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from grilly._native import Array
from grilly._ops.random.draw import PERIOD
from grilly._ops.random.stream import Stream
from grilly._runtime import _recording
from grilly.array._common._conversion import asnumpy

_ALGORITHM = "Philox4x32-10"
_FORMAT = 1


def is_counters(state: Any) -> bool:
    return isinstance(state, Mapping) and state.get("bit_generator") == _ALGORITHM


def plain_seed(seed: Any) -> Any:
    """With none of our arrays in it, and safe from later changes to `seed`."""
    if type(seed) is Array:
        return asnumpy(seed).tolist()
    if isinstance(seed, list | tuple):
        items = [it.tolist() if type(it) is Array else it for it in seed]
        return tuple(items) if isinstance(seed, tuple) else items
    return copy.copy(seed) if isinstance(seed, np.ndarray) else seed


def is_fixed(seed: Any) -> bool:
    """Whether calling again would have had this seed too, so that a replay restarts from it."""
    if isinstance(seed, np.random.SeedSequence):
        return not seed.spawn_key
    return isinstance(seed, int | np.integer | list | tuple | range | np.ndarray)


def _sequence_from(seed: Any) -> np.random.SeedSequence:
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if isinstance(seed, np.random.Generator | np.random.RandomState | np.random.BitGenerator):
        # A generator of ours gives the bytes of whichever stream it is on.
        drawing = seed if hasattr(seed, "bytes") else np.random.Generator(seed)
        seed = int.from_bytes(drawing.bytes(16), "little")
    return np.random.SeedSequence(plain_seed(seed))


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, range) else value.tolist()


class Counter:
    """While it is *active*, its bit generator draws from this stream, and not as NumPy does."""

    sequence: np.random.SeedSequence

    def __init__(self) -> None:
        self.stream, self.is_active = Stream(0), False

    def serves(self) -> bool:
        """Whether it is active, to which a recording is then tied."""
        if _recording.is_recording():
            _recording.replay_only_while(self, lambda: self.is_active)
        return self.is_active

    def switch(self, is_active: bool) -> None:
        self.is_active = is_active
        if _recording.is_recording():
            # The draws that follow do not depend on how the call began.
            _recording.replay_only_while(self, lambda: None)
            _recording.before_replay(lambda: self.switch(is_active))

    def seed(self, seed: Any) -> None:
        self.sequence = _sequence_from(seed)
        key = int(self.sequence.generate_state(1, np.uint64)[0])
        self.stream.seek(key, 0, repeated=is_fixed(seed))
        self.switch(True)

    def skip(self, count: int) -> None:
        key, position = self.stream.tell()
        self.stream.seek(key, (position + count) % PERIOD)

    @property
    def state(self) -> dict[str, Any]:
        key, position = self.stream.tell()
        return {
            "bit_generator": _ALGORITHM,
            "version": _FORMAT,
            "key": key,
            "position": position,
            "seed_sequence": json.dumps(self.sequence.state, default=_plain, sort_keys=True),
        }

    def restore(self, state: Mapping[str, Any]) -> None:
        if (version := state.get("version")) != _FORMAT:
            raise ValueError(f"state has format version {version!r}; this Grilly reads {_FORMAT}")
        try:
            key, position = operator.index(state["key"]), operator.index(state["position"])
            sequence = np.random.SeedSequence(**json.loads(state["seed_sequence"]))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"state is damaged: {error!r}") from error
        if not (0 <= key < PERIOD and 0 <= position < PERIOD):
            raise ValueError(f"state is damaged: key {key} or position {position} is not a uint64")
        self.sequence = sequence
        self.stream.seek(key, position)
        self.switch(True)
