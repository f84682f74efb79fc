"""Reads a loader's batches from a data set, wherever that happens."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import grilly.array as xp
from grilly_nn._runtime import _pytorch
from grilly_nn._tensor.creation import from_numpy
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor
from grilly_nn.data._collate import default_collate, default_convert
from grilly_nn.data._datasets import Subset, TensorDataset, inherits, samples_at
from grilly_nn.data._nested import changed
from grilly_nn.data._samplers import batched

Rows = tuple[tuple[Tensor, ...], Tensor | None]
_READING = ("__getitem__", "__getitems__")


def placed(indices: Any, device: Any, rows: Tensor | None) -> Tensor:
    positions = as_tensor(indices, xp.int64, device)
    return positions if rows is None else rows[positions]


def gathered(tensors: tuple[Tensor, ...], indices: Tensor) -> list[Tensor]:
    return [x[indices.to(x.device)] for x in tensors]


def _rows_of(dataset: Any) -> Rows | None:
    if inherits(dataset, TensorDataset, *_READING):
        return dataset.tensors, None
    if inherits(dataset, Subset, *_READING) and (found := _rows_of(dataset.dataset)):
        tensors, rows = found
        chosen = as_tensor(dataset.indices, xp.int64, tensors[0].device)
        return tensors, chosen if rows is None else rows[chosen]
    return None


def adopted(value: Any) -> Any:
    """One of PyTorch's tensors as one on `cpu` that shares its memory; anything else as it is."""
    return from_numpy(_pytorch.values_of(value)) if _pytorch.is_its_tensor(value) else value


class Reading(NamedTuple):
    collate_fn: Callable[[Any], Any]
    is_batched: bool
    batch_size: int | None
    drop_last: bool

    def rows(self, dataset: Any) -> Rows | None:
        """If the batches are rows of tensors: those, and which rows unless it is all of them."""
        return _rows_of(dataset) if self.is_batched and self.collate_fn is default_collate else None

    def _collated(self, samples: Any) -> Any:
        if self.collate_fn in (default_collate, default_convert) or not _pytorch.loaded():
            return self.collate_fn(samples)
        # A function that was written for PyTorch's own tensors gets them as they are.
        scope = getattr(self.collate_fn, "__globals__", {})
        is_theirs = not scope or any(it is _pytorch.loaded() for it in scope.values())
        return changed(
            adopted, self.collate_fn(samples if is_theirs else changed(adopted, samples))
        )

    def reader(self, dataset: Any) -> Callable[[Any], Any]:
        """A function from what the sampler or the batch sampler gives to what the loader does."""
        if not self.is_batched:
            return lambda index: self._collated(dataset[index])
        if found := self.rows(dataset):
            tensors, rows = found
            return lambda batch: gathered(tensors, placed(batch, tensors[0].device, rows))
        return lambda batch: self._collated(samples_at(dataset, batch))

    def streamed(self, dataset: Any) -> Iterator[Any]:
        size = self.batch_size
        items = dataset if size is None else batched(dataset, size, self.drop_last)
        yield from map(self._collated, items)
