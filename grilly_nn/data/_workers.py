"""A loader's workers. They take turns on the calling thread, and each has what a process of its own
would give it: a copy of the data set, and its own state of the global random generators.
"""

import collections
import contextvars
import copy
import dataclasses
import random
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

import grilly.array as xp
from grilly_nn._runtime import _generators

# How to read, write and seed each global generator.
_GENERATORS: tuple[tuple[Callable[..., Any], ...], ...] = (
    (random.getstate, random.setstate, random.seed),
    (np.random.get_state, np.random.set_state, np.random.seed),
    (xp.random.get_state, xp.random.set_state, xp.random.seed),
    (_generators.get_rng_state, _generators.set_rng_state, _generators.manual_seed),
)
_END = object()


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


def _random_states() -> list[Any]:
    return [read() for read, _, _ in _GENERATORS]


def _exchanged(states: list[Any]) -> list[Any]:
    before = _random_states()
    for (_, write, _), state in zip(_GENERATORS, states, strict=True):
        write(state)
    return before


def _seed_all(seed: int) -> None:
    # Generators of one kind would give the same numbers for one seed.
    others = np.random.SeedSequence(seed).generate_state(len(_GENERATORS) - 1).tolist()
    for (_, _, restart), own in zip(_GENERATORS, [*others, seed], strict=True):
        restart(own)


def _own_copy(dataset: Any) -> Any:
    """With attributes of its own. An array or a list has none, and a copy would take its data."""
    if hasattr(dataset, "__array__") or not hasattr(dataset, "__dict__"):
        return dataset
    made = copy.copy(dataset)
    if hasattr(dataset, "__del__"):
        # That may close a file which both use, so the copy lives as long as the original.
        weakref.finalize(dataset, id, made)
    return made


class Worker:
    def __init__(self, info: WorkerInfo, initialize: Callable[[int], None] | None) -> None:
        self.info = dataclasses.replace(info, dataset=_own_copy(info.dataset))
        self._states = _random_states()
        self.run(_seed_all, info.seed)
        if initialize is not None:
            self.run(initialize, info.id)

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        token, outer = _current.set(self.info), _exchanged(self._states)
        try:
            return function(*arguments)
        finally:
            self._states = _exchanged(outer)
            _current.reset(token)


def in_turn(workers: Iterable[Worker], load: Callable[[Any], Iterator[Any]]) -> Iterator[Any]:
    """An item from each worker in turn, from the generator that `load` makes of its data set."""
    queue = collections.deque((worker, load(worker.info.dataset)) for worker in workers)
    while queue:
        worker, items = queue.popleft()
        if (item := worker.run(next, items, _END)) is not _END:
            queue.append((worker, items))
            yield item
