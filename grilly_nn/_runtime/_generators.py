"""The random state: one stream, from which every device draws."""

import contextlib
import operator
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import grilly_nn._runtime._devices as _devices
from grilly.array import fused, random
from grilly_nn._runtime._naming import public


@public("grilly_nn")
class Generator:
    """A stream of random numbers of its own, for `generator=`. It serves every device."""

    def __init__(self, device: Any = None) -> None:
        self.device = None if device is None else _devices.device(device)
        self._seed = secrets.randbits(63)
        # Under `jit`, replays must continue this stream and not start it again.
        with fused.unrecorded():
            self._bits = random.Philox(self._seed)
        self._on_devices: dict[Any, random.Generator] = {}

    def manual_seed(self, seed: int) -> Self:
        """Restarts the stream."""
        self._seed = operator.index(seed) % 2**64
        self._bits.state = random.Philox(self._seed).state
        return self

    def seed(self) -> int:
        """Restarts the stream from a seed that the system picks, and returns that."""
        return self.manual_seed(secrets.randbits(63))._seed

    def initial_seed(self) -> int:
        """The last seed."""
        return self._seed

    def get_state(self) -> dict[str, Any]:
        """A dict of integers and strings, which `save` can store. Does not wait."""
        return {"seed": self._seed, "stream": self._bits.state}

    def set_state(self, state: Mapping[str, Any]) -> Self:
        """Returns to a state from `get_state`."""
        if not isinstance(state, Mapping) or set(state) != {"seed", "stream"}:
            raise TypeError("the random state must be one that get_rng_state or get_state returned")
        self._bits.state = state["stream"]
        self._seed = state["seed"]
        return self

    def on(self, device: Any = None) -> random.Generator:
        """The `grilly.array.random.Generator` that draws from this stream on a device."""
        target = _devices.resolve(self.device if device is None else device)
        if target not in self._on_devices:
            self._on_devices[target] = random.Generator(self._bits, device=target)
        return self._on_devices[target]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_on_devices": {}}


class _Redirection(threading.local):
    wrap: Callable[[Any], Any] | None = None


_redirection = _Redirection()
_default: list[Generator] = []
# What `manual_seed` seeds besides.
followers: list[Callable[[int], object]] = []


def _shared() -> Generator:
    if not _default:
        _default.append(Generator())
    return _default[0]


def default_generator(device: Any = None) -> random.Generator:
    """The `grilly.array.random.Generator` on this device that `manual_seed` seeds."""
    found = _shared().on(device)
    return found if _redirection.wrap is None else _redirection.wrap(found)


@contextlib.contextmanager
def redirected(wrap: Callable[[Any], Any]) -> Iterator[None]:
    """Within the block, `default_generator` returns what `wrap` makes of its generator."""
    before = _redirection.wrap
    _redirection.wrap = wrap if before is None else lambda found: wrap(before(found))
    try:
        yield
    finally:
        _redirection.wrap = before


def generator_for(generator: Any, device: Any) -> random.Generator:
    """What an argument `generator=` means on a device."""
    if generator is None:
        return default_generator(device)
    if isinstance(generator, Generator):
        return generator.on(device)
    if isinstance(generator, random.Generator):
        return random.default_rng(generator, _devices.resolve(device))
    raise TypeError(f"generator must be a Generator, not {type(generator).__name__}")


def manual_seed(seed: int) -> Generator:
    """Seeds initialisation, dropout and the random functions. The numbers are not PyTorch's."""
    generator = _shared().manual_seed(seed)
    for follow in followers:
        follow(generator.initial_seed())
    return generator


def seed() -> int:
    """Seeds from the system, and returns the seed."""
    return _shared().seed()


def initial_seed() -> int:
    """The last seed."""
    return _shared().initial_seed()


def get_rng_state() -> dict[str, Any]:
    """The random state, as a dict of integers and strings. Does not wait."""
    return _shared().get_state()


def set_rng_state(state: Mapping[str, Any]) -> None:
    """Returns to a state from `get_rng_state`."""
    _shared().set_state(state)
