"""Iterates over a data set in batches."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import randint
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.data._collate import default_collate, default_convert
from grilly_nn.data._datasets import Sample, inherits, is_stream
from grilly_nn.data._epoch import Epoch, Worker
from grilly_nn.data._forked import can_fork
from grilly_nn.data._reading import Reading, gathered, placed
from grilly_nn.data._samplers import (
    BatchSampler,
    DrawingSampler,
    RandomSampler,
    SequentialSampler,
    count_batches,
    positive,
)
from grilly_nn.data._workers import Job, WorkerInfo


class _Batches:
    """An iterator that knows its length, as PyTorch's do."""

    def __init__(self, batches: Iterator[Any], length: Callable[[], int]) -> None:
        self._batches, self._length = batches, length

    def __iter__(self) -> Iterator[Any]:
        return self

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return self._length()


@public("grilly_nn.data")
class DataLoader(Generic[Sample]):
    """Batches of a data set, in a new order each epoch with `shuffle`.

    A `TensorDataset`, or a `Subset` of one, is batched on its device by one gather for each tensor,
    unless there is a `collate_fn`. Of any other data set, `num_workers` processes each load
    `prefetch_factor` batches ahead. Where a worker cannot be forked, or its data is on a GPU, it
    takes turns on the calling thread instead. `pin_memory` and `in_order` change nothing.
    """

    timeout: float = 0
    multiprocessing_context: Any = None
    _idle: list[list[Worker]] | None = None  # the workers that persist, between their epochs

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: Any = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        streams = is_stream(dataset)
        ordered = bool(shuffle) or sampler is not None
        if num_workers < 0:
            raise ValueError(f"DataLoader: num_workers cannot be negative, but is {num_workers}")
        if timeout < 0:
            raise ValueError(f"DataLoader: timeout cannot be negative, but is {timeout}")
        if num_workers and prefetch_factor is not None:
            positive("prefetch_factor", prefetch_factor)
        if streams and (ordered or batch_sampler is not None):
            raise ValueError("DataLoader: an IterableDataset takes no shuffle and no sampler")
        if shuffle and sampler is not None:
            raise ValueError("DataLoader: sampler is mutually exclusive with shuffle")
        if batch_sampler is not None and (batch_size != 1 or ordered or drop_last):
            raise ValueError(
                "DataLoader: batch_sampler is mutually exclusive with batch_size, shuffle, sampler"
                " and drop_last"
            )
        if batch_size is None and drop_last:
            raise ValueError("DataLoader: drop_last needs a batch_size")
        if sampler is None:
            sampler = (
                RandomSampler(dataset, generator=generator)
                if shuffle
                else SequentialSampler(dataset)
            )
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(sampler, batch_size, drop_last)
        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler: Any = sampler
        self.batch_sampler: Any = batch_sampler
        default = default_convert if batch_sampler is None else default_collate
        self.collate_fn: Callable[[Any], Any] = collate_fn or default
        self.generator, self.num_workers, self.pin_memory = generator, num_workers, pin_memory
        self.prefetch_factor, self.persistent_workers = prefetch_factor, persistent_workers
        self.worker_init_fn, self.timeout = worker_init_fn, timeout
        self.multiprocessing_context = multiprocessing_context

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_idle": None}

    def __len__(self) -> int:
        if is_stream(self.dataset) and self.batch_size is not None:
            return count_batches(len(self.sampler), self.batch_size, self.drop_last)
        return len(self.sampler if self.batch_sampler is None else self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        is_batched, streams = self.batch_sampler is not None, is_stream(self.dataset)
        reading = Reading(self.collate_fn, is_batched, self.batch_size, self.drop_last)
        keys, found = self.batch_sampler if is_batched else self.sampler, reading.rows(self.dataset)
        if self.num_workers and (self.worker_init_fn is not None or not found):
            if self.persistent_workers and self._idle is None:
                self._idle = []
            workers = self._persisting() or self._started(reading, not found)
            order = None if streams else iter(keys)
            return Epoch(workers, order, self.timeout, self._idle, self.__len__)
        batches: Iterator[Any]
        if found:
            tensors, rows = found
            batches = (gathered(tensors, it) for it in self._index_batches(tensors[0].device, rows))
        elif streams:
            batches = reading.streamed(self.dataset)
        else:
            batches = map(reading.reader(self.dataset), keys)
        return _Batches(batches, self.__len__)

    def _persisting(self) -> list[Worker]:
        workers = self._idle.pop() if self._idle else []
        for worker in workers:
            worker.place.discard_results()
        return [] if any(worker.is_lost for worker in workers) else workers

    def _started(self, reading: Reading, may_fork: bool) -> list[Worker]:
        context = self.multiprocessing_context
        method = context if isinstance(context, str | None) else context.get_start_method()
        forks = may_fork and method in (None, "fork") and can_fork()
        count, first_seed = self.num_workers, int(randint(2**62, (), generator=self.generator))
        job_for = functools.partial(Job, reading=reading, initialize=self.worker_init_fn)
        infos = (WorkerInfo(id, count, first_seed + id, self.dataset) for id in range(count))
        return [Worker(job_for, info, self.prefetch_factor or 2, forks) for info in infos]

    def _index_batches(self, device: Any, rows: Tensor | None) -> Iterator[Tensor]:
        place = functools.partial(placed, device=device, rows=rows)
        sampler, size = self.sampler, self.batch_size
        if size is not None and inherits(sampler, DrawingSampler, "__iter__"):
            parts = sampler._parts()
        elif size is not None and inherits(sampler, SequentialSampler, "__iter__"):
            parts = [xp.arange(len(sampler), device=device)]
        else:
            yield from map(place, self.batch_sampler)
            return
        rest: Any = ()
        for part in map(place, parts):
            order = xp.concat([rest, part.array]) if len(rest) else part.array
            whole = len(order) - len(order) % size
            yield from (Tensor(order[start : start + size]) for start in range(0, whole, size))
            rest = order[whole:]
        if len(rest) and not self.drop_last:
            yield Tensor(rest)
