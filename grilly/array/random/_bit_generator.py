"""The bit generator: seeding, spawning and saved state."""

import json
import operator
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from grilly._native import Array
from grilly._ops.random.discrete import raw
from grilly._ops.random.draw import PERIOD
from grilly._ops.random.stream import Stream
from grilly._runtime import _device, _dtypes
from grilly.array._common._arguments import ShapeLike, check_steps, integers_of
from grilly.array._common._conversion import asnumpy

_ALGORITHM = "Philox4x32-10"
_FORMAT = 1


def shape_of(name: str, size: ShapeLike | None) -> tuple[int, ...]:
    shape = () if size is None else integers_of(size)
    if shape and min(shape) < 0:
        raise ValueError(f"{name}: negative dimensions are not allowed")
    return shape


def _sequence_from(seed: Any) -> "np.random.SeedSequence":
    if isinstance(seed, np.random.SeedSequence):
        return seed
    if isinstance(seed, np.random.Generator | np.random.RandomState | np.random.BitGenerator):
        seed = int.from_bytes(np.random.default_rng(seed).bytes(16), "little")
    if type(seed) is Array:
        seed = asnumpy(seed).tolist()
    elif isinstance(seed, list | tuple):
        seed = [it.tolist() if type(it) is Array else it for it in seed]
    return np.random.SeedSequence(seed)


def _key_from(sequence: "np.random.SeedSequence") -> int:
    return int(sequence.generate_state(1, np.uint64)[0])


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, range) else value.tolist()


class Philox:
    """The source of a Generator's bits: Philox 4x32-10, whose state is a key and a position.

    `seed` is None, an integer of any size, a sequence of them or a SeedSequence. One of NumPy's
    generators is asked for a seed. The stream is not that of `numpy.random.Philox`.
    """

    __module__ = "grilly.array.random"

    def __init__(self, seed: Any = None) -> None:
        self._stream = Stream(0)
        self._seed(seed)

    def _seed(self, seed: Any) -> None:
        self._sequence = _sequence_from(seed)
        # A replay restarts only from a seed that calling again would also have had.
        is_fixed = isinstance(seed, int | np.integer | list | tuple | range | np.ndarray)
        is_fixed |= self._sequence is seed and not self._sequence.spawn_key
        self._stream.seek(_key_from(self._sequence), 0, repeated=is_fixed)

    @property
    def seed_seq(self) -> "np.random.SeedSequence":
        """The SeedSequence that gave the key, and that gives those of children."""
        return self._sequence

    @property
    def state(self) -> dict[str, Any]:
        """A dict of integers and strings, which can be assigned back. Does not wait."""
        key, position = self._stream.tell()
        return {
            "bit_generator": _ALGORITHM,
            "version": _FORMAT,
            "key": key,
            "position": position,
            "seed_sequence": json.dumps(self._sequence.state, default=_plain, sort_keys=True),
        }

    @state.setter
    def state(self, state: Mapping[str, Any]) -> None:
        if not isinstance(state, Mapping):
            raise TypeError(f"state must be a dict, not {type(state).__name__}")
        if (algorithm := state.get("bit_generator")) != _ALGORITHM:
            raise ValueError(f"state must be for a {_ALGORITHM} generator, not {algorithm!r}")
        if (version := state.get("version")) != _FORMAT:
            raise ValueError(f"state has format version {version!r}; this Grilly reads {_FORMAT}")
        try:
            key, position = operator.index(state["key"]), operator.index(state["position"])
            sequence = np.random.SeedSequence(**json.loads(state["seed_sequence"]))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"state is damaged: {error!r}") from error
        if not (0 <= key < PERIOD and 0 <= position < PERIOD):
            raise ValueError(f"state is damaged: key {key} or position {position} is not a uint64")
        self._sequence = sequence
        self._stream.seek(key, position)

    def spawn(self, n_children: int) -> list[Self]:
        """New bit generators with independent streams."""
        check_steps("spawn", "the number of children", n_children)
        return [type(self)(child) for child in self._sequence.spawn(n_children)]

    def random_raw(self, size: ShapeLike | None = None) -> Array:
        """The stream's next uint64 values, on the default device."""
        shape = shape_of("random_raw", size)
        return self._stream.draw(raw, _dtypes.float32, shape, _device.resolve(None))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (0,), self.state

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.state = state
