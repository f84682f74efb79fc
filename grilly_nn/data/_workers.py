"""A loader's workers. Each has a copy of the data set, and its own global random generators."""

import collections
import contextvars
import copy
import dataclasses
import enum
import random
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _generators, _pytorch
from grilly_nn.data._reading import Reading


class Signal(enum.Enum):
    """What stands for a sampler's key, or for a batch, when the data set is a stream."""

    FIRST = enum.auto()
    NEXT = enum.auto()
    END = enum.auto()


@dataclasses.dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    dataset: Any


_current = contextvars.ContextVar[WorkerInfo | None]("worker", default=None)


def get_worker_info() -> WorkerInfo | None:
    """The `id`, `num_workers`, `seed` and `dataset` of the worker that is loading, or None."""
    return _current.get()


def _global_generators() -> list[tuple[Callable[..., Any], ...]]:
    """How to read, write and seed each."""
    found: list[tuple[Callable[..., Any], ...]] = [
        (_generators.get_rng_state, _generators.set_rng_state, _generators.manual_seed),
        (random.getstate, random.setstate, random.seed),
        (np.random.get_state, np.random.set_state, np.random.seed),
        (xp.random.get_state, xp.random.set_state, xp.random.seed),
    ]
    if torch := _pytorch.loaded():
        theirs = torch.default_generator
        found.append((theirs.get_state, theirs.set_state, theirs.manual_seed))
    return found


def _announce(info: WorkerInfo | None) -> None:
    _current.set(info)
    # A library's stream asks PyTorch which share of the samples to take.
    if theirs := _pytorch.loaded("torch.utils.data._utils.worker"):
        theirs._worker_info = info


class Job:
    """What a worker does, in a process of its own or on the calling thread."""

    def __init__(
        self, info: WorkerInfo, reading: Reading, initialize: Callable[[int], None] | None
    ) -> None:
        self.info, self._reading, self._initialize = info, reading, initialize
        self._read: Callable[[Any], Any] | None = None
        self._stream: Iterator[Any] = iter(())

    def start(self) -> None:
        _announce(self.info)
        # Generators of one kind would give the same numbers for one seed.
        generators, seed = _global_generators(), self.info.seed
        others = np.random.SeedSequence(seed).generate_state(len(generators) - 1).tolist()
        for (_, _, restart), own in zip(generators, [seed, *others], strict=True):
            restart(own)
        if self._initialize is not None:
            self._initialize(self.info.id)

    def load(self, key: Any) -> Any:
        if key is Signal.FIRST:
            self._stream = self._reading.streamed(self.info.dataset)
        if isinstance(key, Signal):
            return next(self._stream, Signal.END)
        self._read = self._read or self._reading.reader(self.info.dataset)
        return self._read(key)


def _own_copy(dataset: Any) -> Any:
    """With attributes of its own. An array or a list has none, and a copy would take its data."""
    if hasattr(dataset, "__array__") or not hasattr(dataset, "__dict__"):
        return dataset
    made = copy.copy(dataset)
    if hasattr(dataset, "__del__"):
        # That may close a file which both use, so the copy lives as long as the original.
        weakref.finalize(dataset, id, made)
    return made


class TakingTurns:
    """A worker on the calling thread. It loads a batch when that is asked for."""

    def __init__(self, job: Job) -> None:
        job.info = dataclasses.replace(job.info, dataset=_own_copy(job.info.dataset))
        self.keys: collections.deque[Any] = collections.deque()
        self._job, self._generators = job, _global_generators()
        self._states = [read() for read, _, _ in self._generators]
        self._run(job.start)

    def _exchange_states(self) -> None:
        states, self._states = self._states, [read() for read, _, _ in self._generators]
        for (_, write, _), state in zip(self._generators, states, strict=True):
            write(state)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        outer = get_worker_info()
        _announce(self._job.info)
        self._exchange_states()
        try:
            return function(*arguments)
        finally:
            self._exchange_states()
            _announce(outer)

    def submit(self, key: Any) -> None:
        self.keys.append(key)

    def result(self, timeout_seconds: float) -> Any:
        return self._run(self._job.load, self.keys.popleft())

    def discard_results(self) -> None:
        self.keys.clear()

    def stop(self) -> None:
        self.keys.clear()
