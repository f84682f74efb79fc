"""Data sets, samplers and loaders."""

import collections
import io
import random

import numpy as np
import pytest
import torch

import grilly
import grilly_nn as nn
from grilly_nn.utils import data
from nn_support import assert_close
from support import counting, sample

Pair = collections.namedtuple("Pair", "left right")


def rows(library, count=10):
    tensors = library.tensor(sample((count, 3))), library.arange(count)
    return library.utils.data.TensorDataset(*tensors)


def labels(loader):
    return [label for _, batch in loader for label in batch.tolist()]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"batch_size": 4},
        {"batch_size": 4, "drop_last": True},
        {"batch_size": 11, "drop_last": True},
        {"batch_size": 2, "sampler": [7, 7, -1]},
        {"batch_sampler": [[1, 2, 3], [0]]},
        {"batch_size": None},
    ],
)
def test_batches_match_pytorch(mode, options):
    ours, theirs = (it.utils.data.DataLoader(rows(it), **options) for it in (nn, torch))
    assert len(ours) == len(theirs)
    assert_close(list(ours), list(theirs))


def test_shuffling_a_subset_gathers_on_the_device(fused):
    dataset = data.Subset(data.Subset(rows(nn, 60), range(10, 60)), list(range(0, 50, 2)))
    loader = nn.DataLoader(dataset, 4, True, generator=nn.Generator().manual_seed(1))
    with counting() as counts:
        epoch = iter(loader)
        batches = [next(epoch)]
        grilly.synchronize()
        with counting() as later:
            batches += epoch
            grilly.synchronize()
    # Six batches of two tensors are twelve gathers, which share launches.
    assert (counts["downloads"], later["uploads"], later["dispatches"]) == (0, 0, 4)
    first, second = labels(batches), labels(loader)
    assert sorted(first) == sorted(second) == list(range(10, 60, 2))
    assert first != second
    assert_close(nn.cat([x for x, _ in batches]), sample((60, 3))[first])
    loader.generator.manual_seed(1)
    loader.collate_fn = lambda samples: data.default_collate(samples)
    assert labels(loader) == first


def test_writing_to_a_batch_leaves_the_data_set(mode):
    dataset = rows(nn)
    next(iter(nn.DataLoader(dataset, 10)))[1].zero_()
    assert dataset.tensors[1].tolist() == list(range(10))


def test_a_subclass_keeps_its_own_samples(fused):
    class Doubled(nn.TensorDataset):
        def __getitem__(self, index):
            return 0, self.tensors[0][index] * 2

    assert labels(nn.DataLoader(Doubled(np.arange(3)), 2)) == [0, 2, 4]


def test_collation_matches_pytorch(mode):
    samples = [
        {"x": sample((2,), seed=at), "rest": (at, 0.5, Pair(True, np.int16(at))), "name": str(at)}
        for at in range(3)
    ]
    ours, theirs = (it.utils.data.default_collate(samples) for it in (nn, torch))
    assert (ours["name"], type(ours["rest"][2])) == (theirs["name"], Pair)
    assert_close([ours["x"], ours["rest"]], [theirs["x"], theirs["rest"]])
    with pytest.raises(RuntimeError, match="equal size"):
        data.default_collate([nn.ones(2), nn.ones(3)])
    with pytest.raises(TypeError, match="NoneType"):
        data.default_collate([None])


def test_a_stream_is_batched_as_it_comes(fused):
    class Stream(data.IterableDataset):
        def __iter__(self):
            return iter(range(5))

    assert [x.tolist() for x in nn.DataLoader(Stream(), 2)] == [[0, 1], [2, 3], [4]]
    assert list(nn.DataLoader(Stream(), 2, collate_fn=sum, drop_last=True)) == [1, 5]
    with pytest.raises(ValueError, match="IterableDataset"):
        nn.DataLoader(Stream(), shuffle=True)


@pytest.mark.parametrize("lengths", [[3, 0, 7], [0.25, 0.25, 0.5]])
def test_splits_cover_the_data_set(fused, lengths):
    ours, theirs = (it.utils.data.random_split(range(10), lengths) for it in (nn, torch))
    assert list(map(len, ours)) == list(map(len, theirs))
    assert sorted(data.ConcatDataset(ours)) == list(range(10))
    with pytest.raises(ValueError, match="11 samples"):
        data.random_split(range(11), [3, 7])


def test_random_samplers(fused):
    nn.manual_seed(0)
    twice = list(data.RandomSampler(range(6), num_samples=12))
    assert sorted(twice[:6]) == sorted(twice[6:]) == list(range(6))
    assert set(data.RandomSampler(range(3), True, 50)) == {0, 1, 2}
    assert sorted(data.SubsetRandomSampler([9, 4, 5])) == [4, 5, 9]
    drawn = collections.Counter(data.WeightedRandomSampler([1, 0, 9], 1000))
    assert (drawn[1], drawn[2]) == (0, pytest.approx(900, abs=40))
    with pytest.raises(ValueError, match="negative"):
        data.WeightedRandomSampler([1, -1], 1)


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"batch_size": 2.0},
        {"shuffle": True, "sampler": [0]},
        {"batch_size": 2, "batch_sampler": [[0]]},
        {"batch_size": None, "drop_last": True},
        {"num_workers": -1},
    ],
)
def test_bad_options_raise_as_in_pytorch(options):
    for library in (nn, torch):
        with pytest.raises(ValueError):
            library.utils.data.DataLoader([1, 2], **options)


class Batched(data.TensorDataset):
    def __getitems__(self, indices):
        return [10 * index for index in indices]


class Negated(data.Subset):
    def __getitem__(self, index):
        return -self.indices[index]


def test_a_loader_reads_batches_with_getitems():
    dataset = Batched(nn.arange(4))
    for source, expected in [
        (dataset, [0, 10]),
        (data.Subset(dataset, [3, 1]), [30, 10]),
        (Negated(dataset, [3, 1]), [-3, -1]),
    ]:
        assert next(iter(data.DataLoader(source, 2))).tolist() == expected


class Stream(data.IterableDataset):
    start, step = 0, 1

    def __iter__(self):
        return iter(range(self.start, 7, self.step))


def take_a_share(number):
    info = data.get_worker_info()
    info.dataset.start, info.dataset.step = number, info.num_workers


# With "spawn", the workers take turns on the calling thread.
CONTEXTS = pytest.mark.parametrize("context", [None, "spawn"])


@CONTEXTS
def test_workers_take_turns_with_their_own_copies_of_a_stream(context):
    stream, options = Stream(), {"worker_init_fn": take_a_share, "multiprocessing_context": context}
    loader = data.DataLoader(stream, 2, num_workers=2, **options)
    assert [batch.tolist() for batch in loader] == [[0, 2], [1, 3], [4, 6], [5]]
    assert vars(stream) == {} and data.get_worker_info() is None


class Noise(data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return data.get_worker_info().id, random.random(), np.random.rand(), nn.rand(()).item()


@CONTEXTS
def test_each_worker_has_random_states_of_its_own(relaxed, context):
    def epochs(**options):
        options["multiprocessing_context"] = context
        generator = nn.Generator().manual_seed(0)
        loader = data.DataLoader(Noise(), None, num_workers=2, generator=generator, **options)
        return np.array([*loader, *loader])

    before = random.getstate(), np.random.get_state()[1].tolist(), repr(nn.get_rng_state())
    drawn = epochs()
    assert drawn[:, 0].tolist() == [0, 1] * 4 and len(set(drawn[:, 1:].flat)) == 24
    np.testing.assert_array_equal(drawn, epochs())
    assert len(set(epochs(worker_init_fn=np.random.seed)[:, 2])) == 4
    assert len(set(epochs(worker_init_fn=np.random.seed, persistent_workers=True)[:, 2])) == 8
    assert before == (
        random.getstate(),
        np.random.get_state()[1].tolist(),
        repr(nn.get_rng_state()),
    )


def test_workers_gather_the_rows_of_tensors():
    started = []
    subset = data.Subset(rows(nn), [5, 1, 3])
    loader = data.DataLoader(subset, 2, num_workers=2, worker_init_fn=started.append)
    assert [batch[1].tolist() for batch in loader] == [[5, 1], [3]] and started == [0, 1]


class Closing(data.Dataset):
    def __init__(self):
        self.file = io.BytesIO(b"ab")

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return self.file.getvalue()[index]

    def __del__(self):
        self.file.close()


def test_workers_neither_close_a_data_sets_file_nor_copy_an_array():
    loader = data.DataLoader(Closing(), None, num_workers=2, multiprocessing_context="spawn")
    assert [*loader, *loader] == list(b"abab")
    array = np.zeros((2, 3))
    views = data.DataLoader(
        array, None, num_workers=2, collate_fn=lambda row: row, multiprocessing_context="spawn"
    )
    assert [row.base is array for row in views] == [True, True]
