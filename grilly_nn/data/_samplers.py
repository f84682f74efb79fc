"""Orders in which to visit samples."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence, Sized
from typing import Any, Generic, TypeVar

import grilly.array as xp
from grilly_nn._runtime._naming import public
from grilly_nn._tensor.sampling import multinomial, randint, randperm
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.autograd import as_tensor

Item = TypeVar("Item", covariant=True)

# A sampler may stand for an endless one, so with replacement it draws this many indices at a time.
_DRAWN_AT_ONCE = 2**16


def positive(name: str, value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or value <= 0:
        raise ValueError(f"{name} should be a positive integer, not {value!r}")
    return operator.index(value)


def batched(items: Iterable[Any], size: int, drop_last: bool) -> Iterator[list[Any]]:
    rest = iter(items)
    while (batch := list(itertools.islice(rest, size))) and (len(batch) == size or not drop_last):
        yield batch


def count_batches(items: int, size: int, drop_last: bool) -> int:
    return items // size if drop_last else -(-items // size)


@public("grilly_nn.data")
class Sampler(Generic[Item]):
    """Indices. Subclass it, and define `__iter__` and perhaps `__len__`."""

    def __init__(self, data_source: Sized | None = None) -> None:
        """Older subclasses pass on their data set, which is not used."""

    def __iter__(self) -> Iterator[Item]:
        raise NotImplementedError(f"{type(self).__name__} does not define __iter__")


class DrawingSampler(Sampler[int]):
    """Draws an epoch's indices on the device, where a loader may use them."""

    def _draw(self) -> Tensor:
        raise NotImplementedError

    def _parts(self) -> Iterator[Tensor]:
        yield self._draw()

    def __iter__(self) -> Iterator[int]:
        for part in self._parts():
            yield from part.tolist()


@public("grilly_nn.data")
class SequentialSampler(Sampler[int]):
    """Every index in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self.data_source)


@public("grilly_nn.data")
class RandomSampler(DrawingSampler):
    """`num_samples` random indices. Without replacement, none returns before all have come."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Any = None,
    ) -> None:
        if not isinstance(replacement, bool):
            raise TypeError(f"replacement should be True or False, not {replacement!r}")
        self.data_source, self.replacement, self.generator = data_source, replacement, generator
        self._num_samples = num_samples
        positive("num_samples", self.num_samples)
        positive("the number of samples", len(data_source))

    @property
    def num_samples(self) -> int:
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def _parts(self) -> Iterator[Tensor]:
        size, count = len(self.data_source), self.num_samples
        step = _DRAWN_AT_ONCE if self.replacement else size
        for start in range(0, count, step):
            if self.replacement:
                yield randint(size, (min(step, count - start),), generator=self.generator)
            else:
                yield randperm(size, generator=self.generator)[: count - start]

    def __len__(self) -> int:
        return self.num_samples


@public("grilly_nn.data")
class SubsetRandomSampler(DrawingSampler):
    """These indices in a random order."""

    def __init__(self, indices: Sequence[int], generator: Any = None) -> None:
        self.indices, self.generator = indices, generator

    def _draw(self) -> Tensor:
        order = randperm(len(self), generator=self.generator)
        return as_tensor(self.indices, xp.int64, order.device)[order]

    def __len__(self) -> int:
        return len(self.indices)


@public("grilly_nn.data")
class WeightedRandomSampler(DrawingSampler):
    """`num_samples` indices, each as likely as its weight. Checking the weights waits."""

    def __init__(
        self, weights: Any, num_samples: int, replacement: bool = True, generator: Any = None
    ) -> None:
        self.weights = as_tensor(weights, xp.float32)
        self.num_samples = positive("num_samples", num_samples)
        self.replacement, self.generator = replacement, generator
        values = self.weights.array
        if values.ndim != 1 or not xp.all((values >= 0) & (values < math.inf)):
            raise ValueError("weights must be a vector of finite numbers, none negative")
        if xp.count_nonzero(values) < (1 if replacement else num_samples):
            raise ValueError(f"too few weights are positive to draw {num_samples} samples")

    def _draw(self) -> Tensor:
        return multinomial(self.weights, len(self), self.replacement, generator=self.generator)

    def __len__(self) -> int:
        return self.num_samples


@public("grilly_nn.data")
class BatchSampler(Sampler[list[int]]):
    """Lists of `batch_size` indices from another sampler."""

    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        if not isinstance(drop_last, bool):
            raise ValueError(f"drop_last should be True or False, not {drop_last!r}")
        self.sampler, self.drop_last = sampler, drop_last
        self.batch_size = positive("batch_size", batch_size)

    def __iter__(self) -> Iterator[list[int]]:
        return batched(self.sampler, self.batch_size, self.drop_last)

    def __len__(self) -> int:
        return count_batches(len(self.sampler), self.batch_size, self.drop_last)
