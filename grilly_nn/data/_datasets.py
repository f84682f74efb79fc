"""Collections of samples."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from grilly_nn._runtime import _pytorch
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import randperm
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor

Sample = TypeVar("Sample", covariant=True)


@public("grilly_nn.data")
class Dataset(Generic[Sample]):
    """Samples by index. Subclass it, and define `__getitem__` and `__len__`.

    If it also has `__getitems__(indices)`, a loader reads each batch's samples with that.
    """

    def __getitem__(self, index: Any) -> Sample:
        raise NotImplementedError(f"{type(self).__name__} does not define __getitem__")

    def __add__(self, other: Any) -> "ConcatDataset":
        return ConcatDataset([self, other])


@public("grilly_nn.data")
class IterableDataset(Dataset[Sample]):
    """A stream of samples. Subclass it, and define `__iter__`."""

    def __iter__(self) -> Iterator[Sample]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")

    def __add__(self, other: Any) -> Any:
        return ChainDataset([self, other])


def is_stream(dataset: Any) -> bool:
    theirs = getattr(_pytorch.loaded("torch.utils.data"), "IterableDataset", ())
    return isinstance(dataset, (IterableDataset, theirs))


@public("grilly_nn.data")
class ChainDataset(IterableDataset[Any]):
    """The samples of several streams, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = datasets

    def __iter__(self) -> Iterator[Any]:
        return itertools.chain.from_iterable(self.datasets)

    def __len__(self) -> int:
        return sum(map(len, self.datasets))


@public("grilly_nn.data")
class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample `i` is the tuple of row `i` of each tensor. Arrays are taken as by `as_tensor`."""

    def __init__(self, *tensors: Any) -> None:
        self.tensors = tuple(map(as_tensor, tensors))
        shapes = [x.shape for x in self.tensors]
        if () in shapes or len({shape[0] for shape in shapes}) != 1:
            raise ValueError(f"TensorDataset: needs tensors of one length, not shapes {shapes}")

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple(x[index] for x in self.tensors)

    def __len__(self) -> int:
        return len(self.tensors[0])


def inherits(value: Any, base: type, *methods: str) -> bool:
    return all(getattr(type(value), it, None) is getattr(base, it, None) for it in methods)


def samples_at(dataset: Any, indices: Iterable[Any]) -> Any:
    """One call of `__getitems__`, if the data set has that."""
    if read_several := getattr(dataset, "__getitems__", None):
        return read_several(indices)
    return [dataset[index] for index in indices]


@public("grilly_nn.data")
class Subset(Dataset[Any]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Any, indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, list):
            return self.dataset[[self.indices[position] for position in index]]
        return self.dataset[self.indices[index]]

    def __getitems__(self, indices: Iterable[int]) -> Any:
        if not inherits(self, Subset, "__getitem__"):
            return [self[index] for index in indices]
        return samples_at(self.dataset, [self.indices[index] for index in indices])

    def __len__(self) -> int:
        return len(self.indices)


@public("grilly_nn.data")
class ConcatDataset(Dataset[Any]):
    """The samples of several data sets, one after another."""

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        if not self.datasets or any(map(is_stream, self.datasets)):
            raise ValueError("ConcatDataset: needs one or more data sets that take an index")
        self.cumulative_sizes = list(itertools.accumulate(map(len, self.datasets)))

    def __getitem__(self, index: Any) -> Any:
        position = range(len(self))[index]
        part = bisect.bisect_right(self.cumulative_sizes, position)
        return self.datasets[part][position - (self.cumulative_sizes[part - 1] if part else 0)]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


def random_split(dataset: Any, lengths: Sequence[float], generator: Any = None) -> list[Subset]:
    """Disjoint subsets with these lengths, or these fractions. Waits for the device."""
    total = len(dataset)
    counts = [int(length) for length in lengths]
    if lengths and min(lengths) >= 0 and math.isclose(sum(lengths), 1):
        counts = [math.floor(total * fraction) for fraction in lengths]
        for extra in range(total - sum(counts)):
            counts[extra % len(counts)] += 1
    elif counts != list(lengths) or min(counts, default=0) < 0 or sum(counts) != total:
        raise ValueError(
            f"random_split: {list(lengths)} are neither fractions of 1 nor parts of {total} samples"
        )
    order = randperm(total, generator=generator).tolist()
    bounds = itertools.pairwise(itertools.accumulate(counts, initial=0))
    return [Subset(dataset, order[start:stop]) for start, stop in bounds]
