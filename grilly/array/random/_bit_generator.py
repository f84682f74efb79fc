"""The bit generators. Each is one of NumPy's, with a counter-based stream beside it.

A program that restores a state has often made its generator with another seed, or with none. So
each takes both kinds of state, and draws from the stream that it was last given.
"""

import copy
import functools
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from grilly import _native
from grilly._ops.random.discrete import raw
from grilly._ops.random.stream import refuse_to_tell
from grilly._runtime import _device, _dtypes, _recording
from grilly.array._common._arguments import ShapeLike, check_steps
from grilly.array.random._counter import Counter, is_counters, is_fixed, plain_seed
from grilly.array.random._draw import shape_of
from grilly.array.random._kinship import StandsForNumpys

# The period over the golden ratio, whose multiples stay far apart.
_JUMP = 0x9E3779B97F4A7C15

if TYPE_CHECKING:
    _Numpys = np.random.BitGenerator
else:
    _Numpys = object


def change_state(counter: Counter, change: Callable[[], object]) -> None:
    """Gives NumPy's stream a state, now and in each replay, and turns to that stream."""
    _native.note_escape()
    if _recording.is_recording():
        with _recording.unrecorded():
            change()
        _recording.before_replay(change)
    else:
        change()
    counter.switch(False)


# Only in NumPy's stubs has the base a metaclass of its own.
class SeedSequence(np.random.SeedSequence, metaclass=StandsForNumpys):  # type: ignore[metaclass]
    """NumPy's SeedSequence, whose entropy may also be one of our arrays. That waits."""

    __module__ = "grilly.array.random"

    def __init__(self, entropy: Any = None, *, spawn_key: Any = (), **options: Any) -> None:
        super().__init__(plain_seed(entropy), spawn_key=plain_seed(spawn_key), **options)


class Switchable(_Numpys):
    _kind: ClassVar[Any]  # NumPy's class

    def __init__(self, seed: Any = None) -> None:
        self._counter = Counter()
        self._kind.__init__(self, plain_seed(seed))
        if _recording.is_recording() and is_fixed(seed):
            self.state = self._kind.state.__get__(self)

    @property
    def seed_seq(self) -> Any:
        """The SeedSequence that gave the first state, and that gives those of children."""
        return self._counter.sequence if self._counter.is_active else super().seed_seq

    @property
    def state(self) -> Any:
        """NumPy's dict, or for the counter-based stream one of integers and strings.

        Either can be assigned back. Does not wait.
        """
        refuse_to_tell()
        if self._counter.is_active:
            return self._counter.state
        return self._kind.state.__get__(self) | {"bit_generator": self._kind.__name__}

    @state.setter
    def state(self, state: Any) -> None:
        if is_counters(state):
            self._counter.restore(state)
            return
        # NumPy expects the name of the subclass.
        if isinstance(state, Mapping) and state.get("bit_generator") == self._kind.__name__:
            state = {**state, "bit_generator": type(self).__name__}
        state = copy.deepcopy(state) if _recording.is_recording() else state
        change_state(self._counter, functools.partial(self._kind.state.__set__, self, state))

    def spawn(self, n_children: int) -> list[Any]:
        """New bit generators with independent streams."""
        check_steps("spawn", "the number of children", n_children)
        if self._counter.serves():
            return [Philox(child) for child in self._counter.sequence.spawn(n_children)]
        _recording.forbid_replays("it spawns from a seeded generator")
        return super().spawn(n_children)

    def random_raw(self, size: ShapeLike | None = None, output: bool = True) -> Any:
        """The next uint64 values: NumPy's own result, or the counter's on the default device."""
        if not self._counter.serves():
            _recording.forbid_replays("it takes raw values from a seeded generator")
            return self._kind.random_raw(self, size, output)
        shape, device = shape_of("random_raw", size), _device.resolve(None)
        values = self._counter.stream.draw(raw, _dtypes.float32, shape, device)
        return values if output else None

    def __reduce__(self) -> tuple[Any, ...]:
        stored = self.state if self._counter.is_active else (self.state, self.seed_seq)
        return type(self), (), stored


class _Jumping(Switchable):
    def jumped(self, jumps: int = 1) -> Self:
        """A copy that is as far ahead as so many very long draws would have taken it."""
        refuse_to_tell()
        made = type(self)()
        if self._counter.is_active:
            made.state = self.state
            made._counter.skip(jumps * _JUMP)
        else:
            numpys = self._kind()
            numpys.state = self.state
            made.state = numpys.jumped(jumps).state
        return made


class _Advancing(_Jumping):
    def advance(self, delta: int) -> Self:
        """Moves on as if `delta` raw values had been drawn."""
        if self._counter.serves():
            self._counter.skip(delta)
        else:
            change_state(self._counter, functools.partial(self._kind.advance, self, delta))
        return self


class PCG64(_Advancing, np.random.PCG64):
    """NumPy's PCG64, which `default_rng` uses for a seed."""

    __module__ = "grilly.array.random"
    _kind = np.random.PCG64


class PCG64DXSM(_Advancing, np.random.PCG64DXSM):
    """NumPy's PCG64DXSM."""

    __module__ = "grilly.array.random"
    _kind = np.random.PCG64DXSM


class SFC64(Switchable, np.random.SFC64):
    """NumPy's SFC64. It cannot jump ahead, so NumPy draws all its samples."""

    __module__ = "grilly.array.random"
    _kind = np.random.SFC64


class MT19937(_Jumping, np.random.MT19937):
    """NumPy's Mersenne Twister, which `RandomState` and `seed` use."""

    __module__ = "grilly.array.random"
    _kind = np.random.MT19937


class Philox(_Advancing, np.random.PCG64):
    """Philox 4x32-10, whose state is a key and a position, so that its samples fuse.

    `seed` is None, an integer of any size, a sequence of them or a SeedSequence. One of NumPy's
    generators is asked for a seed. The stream is not that of `numpy.random.Philox`. Compiled code
    that takes its `capsule` draws from a PCG64 with the same seed.
    """

    __module__ = "grilly.array.random"
    _kind = np.random.PCG64

    def __init__(self, seed: Any = None) -> None:
        self._counter = Counter()
        self._counter.seed(seed)
        self._kind.__init__(self, self._counter.sequence)
