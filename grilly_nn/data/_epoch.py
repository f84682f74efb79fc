"""One pass of a loader's workers over its data set."""

import collections
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, Self

from grilly_nn.data._forked import Forked, NeedsTheGpu
from grilly_nn.data._workers import Job, Signal, TakingTurns, WorkerInfo


class Worker:
    """In a process of its own while that can be, and from then on on the calling thread."""

    def __init__(
        self, job_for: Callable[[WorkerInfo], Job], info: WorkerInfo, depth: int, forks: bool
    ) -> None:
        self._job_for, self._info, self.depth = job_for, info, depth
        self.place = Forked(job_for(info), depth) if forks else TakingTurns(job_for(info))
        self._delivered = self._streamed = 0

    @property
    def is_lost(self) -> bool:
        return isinstance(self.place, Forked) and not self.place.stop.alive

    def _move_here(self) -> None:
        keys, info = list(self.place.keys), self._info
        self.place.stop()
        # A stream is read again up to where it was. Other samples must not repeat earlier draws.
        is_stream = isinstance(keys[0], Signal)
        if not is_stream:
            info = dataclasses.replace(info, seed=info.seed + self._delivered * info.num_workers)
        self.place = TakingTurns(self._job_for(info))
        for position in range(self._streamed if keys[0] is Signal.NEXT else 0):
            self.place.submit(Signal.NEXT if position else Signal.FIRST)
            self.place.result(0)
        self.place.keys.extend(keys)

    def result(self, timeout_seconds: float) -> Any:
        if self.place.keys[0] is Signal.FIRST:
            self._streamed = 0
        try:
            batch = self.place.result(timeout_seconds)
        except NeedsTheGpu:
            self._move_here()
            batch = self.place.result(timeout_seconds)
        self._delivered, self._streamed = self._delivered + 1, self._streamed + 1
        return batch


class Epoch:
    """Batches in the order of `keys`, or of a stream from each worker in turn.

    Each worker is kept its `depth` of batches ahead. When the epoch ends or is dropped, the workers
    go to the list `idle` if there is one, and else they end.
    """

    def __init__(
        self,
        workers: list[Worker],
        keys: Iterator[Any] | None,
        timeout_seconds: float,
        idle: list[list[Worker]] | None,
        length: Callable[[], int],
    ) -> None:
        self._workers, self._keys, self._idle = workers, keys, idle
        self._timeout_seconds, self._length = timeout_seconds, length
        self._turns: collections.deque[Worker] = collections.deque()
        for ahead in range(workers[0].depth):
            for worker in workers:
                self._submit(worker, Signal.NEXT if ahead else Signal.FIRST)

    def _submit(self, worker: Worker, for_a_stream: Signal = Signal.NEXT) -> None:
        key = for_a_stream if self._keys is None else next(self._keys, Signal.END)
        if key is not Signal.END:
            worker.place.submit(key)
            self._turns.append(worker)

    def __iter__(self) -> Self:
        return self

    def __len__(self) -> int:
        return self._length()

    def __next__(self) -> Any:
        while self._turns:
            worker = self._turns.popleft()
            try:
                batch = worker.result(self._timeout_seconds)
            except BaseException as error:
                # As in PyTorch, the loop may go on after a sample that failed.
                if isinstance(error, Exception) and not worker.is_lost:
                    self._submit(worker)
                else:
                    self._idle = None
                    self.close()
                raise
            if batch is not Signal.END:
                self._submit(worker)
                return batch
        self.close()
        raise StopIteration

    def close(self) -> None:
        workers, self._workers = self._workers, []
        self._turns.clear()
        if self._idle is not None and workers and not self._idle:
            self._idle.append(workers)
            return
        for worker in workers:
            worker.place.stop()

    __del__ = close
