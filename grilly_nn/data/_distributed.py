"""Shares a data set among the ranks of a distributed run."""

import operator
from collections.abc import Sized

import grilly.array as xp
from grilly_nn._runtime._generators import Generator
from grilly_nn._runtime._naming import public
from grilly_nn._runtime._ranks._membership import get_rank, get_world_size
from grilly_nn._tensor.sampling import randperm
from grilly_nn._tensor.tensor import Tensor
from grilly_nn.data._samplers import DrawingSampler, count_batches, positive


@public("grilly_nn.data")
class DistributedSampler(DrawingSampler):
    """Every `num_replicas`-th index of an order that all ranks share, from position `rank` on.

    Both default to those of the process group. All ranks get equally many indices: the order
    starts again to fill the last round, or loses it with `drop_last`. A shuffled order depends on
    `seed` and the epoch alone, so call `set_epoch` before each.

    >>> list(DistributedSampler(range(5), num_replicas=2, rank=1, shuffle=False))
    [1, 3, 0]
    """

    def __init__(
        self,
        dataset: Sized,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None:
            num_replicas = get_world_size()
        self.num_replicas = positive("num_replicas", num_replicas)
        self.rank = get_rank() if rank is None else operator.index(rank)
        if not 0 <= self.rank < self.num_replicas:
            raise ValueError(f"rank should be between 0 and {self.num_replicas - 1}, not {rank}")
        self.dataset, self.shuffle, self.drop_last = dataset, shuffle, drop_last
        self.seed, self.epoch = operator.index(seed), 0
        self.num_samples = count_batches(len(dataset), self.num_replicas, drop_last)
        self.total_size = self.num_samples * self.num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the iterations that follow."""
        self.epoch = operator.index(epoch)

    def _draw(self) -> Tensor:
        size = len(self.dataset)
        positions = (xp.arange(self.num_samples) * self.num_replicas + self.rank) % max(size, 1)
        if not self.shuffle:
            return Tensor(positions)
        order = randperm(size, generator=Generator().manual_seed(self.seed + self.epoch))
        return Tensor(order.array[positions])

    def __len__(self) -> int:
        return self.num_samples
