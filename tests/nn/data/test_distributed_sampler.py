import itertools

import pytest
import torch

import grilly_nn as nn
from grilly_nn.utils.data import DistributedSampler
from support import counting, running_in


@pytest.mark.parametrize("drop_last", [False, True])
def test_shares_are_pytorchs(fused, drop_last):
    for size, replicas in itertools.product([0, 1, 2, 6, 7], [1, 3, 5]):
        for rank in range(replicas):
            ours, theirs = (
                it(range(size), replicas, rank, shuffle=False, drop_last=drop_last)
                for it in (DistributedSampler, torch.utils.data.DistributedSampler)
            )
            assert list(ours) == list(theirs)
            assert (len(ours), ours.total_size) == (len(theirs), theirs.total_size)


def order(replicas=1, rank=0, epoch=0, size=20, **options):
    sampler = DistributedSampler(range(size), replicas, rank, **options)
    sampler.set_epoch(epoch)
    return list(sampler)


def test_ranks_share_one_shuffled_order(fused):
    whole = order()
    assert whole != sorted(whole) == list(range(20))
    for rank in range(3):
        nn.manual_seed(rank)
        assert order(3, rank) == (whole + whole[:1])[rank::3]
        assert order(3, rank, drop_last=True) == whole[:18][rank::3]
    assert whole != order(epoch=1) == order(seed=1)
    assert order(size=0) == []
    with running_in("cpu"):
        assert order() == whole


def test_a_loader_keeps_the_indices_on_the_device(fused):
    dataset = nn.TensorDataset(nn.arange(20))
    with counting() as counts:
        batches = list(nn.DataLoader(dataset, 4, sampler=DistributedSampler(dataset, 2, 1)))
    assert counts["downloads"] == 0
    assert [index for (x,) in batches for index in x.tolist()] == order(2, 1)


@pytest.mark.parametrize(("replicas", "rank"), [(2, 2), (2, -1), (0, 0)])
def test_a_rank_must_exist(replicas, rank):
    with pytest.raises(ValueError, match="should be"):
        DistributedSampler([1], replicas, rank)
