"""Iterates over a data set in batches."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Generic

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import randint
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.data._collate import default_collate, default_convert
from grilly_nn.data._datasets import (
    IterableDataset,
    Sample,
    Subset,
    TensorDataset,
    inherits,
    samples_at,
)
from grilly_nn.data._samplers import (
    BatchSampler,
    DrawingSampler,
    RandomSampler,
    SequentialSampler,
    batched,
    count_batches,
)
from grilly_nn.data._workers import Worker, WorkerInfo, in_turn

Rows = tuple[tuple[Tensor, ...], Tensor | None]
_READING = ("__getitem__", "__getitems__")


def _placed(indices: Any, device: Any, rows: Tensor | None) -> Tensor:
    positions = as_tensor(indices, xp.int64, device)
    return positions if rows is None else rows[positions]


def _gathered(tensors: tuple[Tensor, ...], indices: Tensor) -> list[Tensor]:
    return [x[indices.to(x.device)] for x in tensors]


def _rows_of(dataset: Any) -> Rows | None:
    """If the samples are rows of tensors: those, and which rows unless it is all of them."""
    if inherits(dataset, TensorDataset, *_READING):
        return dataset.tensors, None
    if inherits(dataset, Subset, *_READING) and (found := _rows_of(dataset.dataset)):
        tensors, rows = found
        chosen = as_tensor(dataset.indices, xp.int64, tensors[0].device)
        return tensors, chosen if rows is None else rows[chosen]
    return None


@public("grilly_nn.data")
class DataLoader(Generic[Sample]):
    """Batches of a data set, in a new order each epoch with `shuffle`.

    A `TensorDataset`, or a `Subset` of one, is batched on its device by one gather for each tensor,
    unless there is a `collate_fn`. Samples are always loaded by the calling thread, when they are
    asked for. `num_workers` workers take turns on it, each with its own random state and a shallow
    copy of the data set. `pin_memory` and `prefetch_factor` change nothing.
    """

    _workers: Sequence[Worker] = ()  # those that persist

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
        *,
        worker_init_fn: Callable[[int], None] | None = None,
        generator: Any = None,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
    ) -> None:
        streams = isinstance(dataset, IterableDataset)
        ordered = bool(shuffle) or sampler is not None
        if num_workers < 0:
            raise ValueError(f"DataLoader: num_workers cannot be negative, but is {num_workers}")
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
        self.worker_init_fn = worker_init_fn

    def __len__(self) -> int:
        if isinstance(self.dataset, IterableDataset) and self.batch_size is not None:
            return count_batches(len(self.sampler), self.batch_size, self.drop_last)
        return len(self.sampler if self.batch_sampler is None else self.batch_sampler)

    def __iter__(self) -> Iterator[Any]:
        has_initializer = self.num_workers > 0 and self.worker_init_fn is not None
        if not has_initializer and (found := self._rows(self.dataset)):
            tensors, rows = found
            return (_gathered(tensors, it) for it in self._index_batches(tensors[0].device, rows))
        workers = self._started_workers() if self.num_workers else []
        if isinstance(self.dataset, IterableDataset):
            return in_turn(workers, self._streamed) if workers else self._streamed(self.dataset)
        keys = self.sampler if self.batch_sampler is None else self.batch_sampler
        if not workers:
            return map(self._reader(self.dataset), keys)
        readers = itertools.cycle([(it, self._reader(it.info.dataset)) for it in workers])
        return (worker.run(read, key) for key, (worker, read) in zip(keys, readers, strict=False))

    def _rows(self, dataset: Any) -> Rows | None:
        is_plain = self.batch_sampler is not None and self.collate_fn is default_collate
        return _rows_of(dataset) if is_plain else None

    def _reader(self, dataset: Any) -> Callable[[Any], Any]:
        """A function from what the sampler or the batch sampler gives to what the loader does."""
        if self.batch_sampler is None:
            return lambda index: self.collate_fn(dataset[index])
        if found := self._rows(dataset):
            tensors, rows = found
            return lambda batch: _gathered(tensors, _placed(batch, tensors[0].device, rows))
        return lambda batch: self.collate_fn(samples_at(dataset, batch))

    def _streamed(self, dataset: Any) -> Iterator[Any]:
        size = self.batch_size
        items = dataset if size is None else batched(dataset, size, self.drop_last)
        yield from map(self.collate_fn, items)

    def _started_workers(self) -> Sequence[Worker]:
        if self._workers:
            return self._workers
        count, first_seed = self.num_workers, int(randint(2**62, (), generator=self.generator))
        infos = (WorkerInfo(id, count, first_seed + id, self.dataset) for id in range(count))
        workers = [Worker(info, self.worker_init_fn) for info in infos]
        if self.persistent_workers:
            self._workers = workers
        return workers

    def _index_batches(self, device: Any, rows: Tensor | None) -> Iterator[Tensor]:
        placed = functools.partial(_placed, device=device, rows=rows)
        sampler, size = self.sampler, self.batch_size
        if size is not None and inherits(sampler, DrawingSampler, "__iter__"):
            order = placed(sampler._draw())
        elif size is not None and inherits(sampler, SequentialSampler, "__iter__"):
            order = placed(xp.arange(len(sampler), device=device))
        else:
            yield from map(placed, self.batch_sampler)
            return
        for batch in range(count_batches(len(order), size, self.drop_last)):
            yield Tensor(order.array[batch * size : (batch + 1) * size])
