"""A loader's workers, as processes."""

import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch

import grilly
import grilly_nn as nn
from grilly_nn.utils import data
from support import running_in

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")


class Calling(data.Dataset):
    def __init__(self, function, count=8):
        self.function, self.count = function, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.function(index)


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(multiprocessing.active_children())
    with running_in("relaxed"):
        yield
    assert set(multiprocessing.active_children()) <= before


def test_workers_load_ahead_in_processes_of_their_own():
    loaded = multiprocessing.Semaphore(0)

    def load(index):
        loaded.release()
        return os.getpid(), nn.full((2,), index)

    batches = iter(data.DataLoader(Calling(load, 9), num_workers=2, prefetch_factor=3))
    assert all(loaded.acquire(timeout=60) for _ in range(6)) and not loaded.acquire(timeout=0.05)
    assert len(batches) == 9
    processes, values = map(nn.cat, zip(*batches, strict=True))
    assert len({os.getpid(), *processes.tolist()}) == 3
    assert values[:, 0].tolist() == list(range(9)) and values.device == grilly.default_device()


def test_workers_draw_in_their_own_processes_after_a_draw_was_recorded():
    with running_in("fused"):
        step = grilly.jit(lambda x: x + nn.rand(3))
        assert len({step(nn.zeros(3)).sum().item() for _ in range(3)}) == 3
    dataset = Calling(lambda _: (os.getpid(), nn.rand(()).item()), 4)
    processes, draws = zip(*data.DataLoader(dataset, None, num_workers=2), strict=True)
    assert os.getpid() not in processes and len(set(draws)) == 4


def test_large_batches_of_changing_size_arrive_whole():
    loader = data.DataLoader(Calling(lambda at: np.full(99_000 >> at, at)), None, num_workers=1)
    assert [(len(x), int(x.numpy().sum())) for x in loader] == [
        (99_000 >> at, at * (99_000 >> at)) for at in range(8)
    ]


def test_an_error_has_its_type_and_its_traceback_and_the_epoch_goes_on():
    batches = iter(data.DataLoader(Calling(lambda at: 6 // at, 4), None, num_workers=2))
    with pytest.raises(ZeroDivisionError) as caught:
        next(batches)
    assert "worker 0" in caught.value.__notes__[0] and "6 // at" in caught.value.__notes__[0]
    assert list(batches) == [6, 3, 2]


@pytest.mark.parametrize(
    ("load", "timeout", "message"),
    [
        (lambda _: os.kill(os.getpid(), signal.SIGKILL), 0, "exited unexpectedly, with status -9"),
        (lambda _: time.sleep(600), 0.05, "timed out"),
    ],
)
def test_a_worker_that_dies_or_hangs_is_an_error(load, timeout, message):
    with pytest.raises(RuntimeError, match=message):
        list(data.DataLoader(Calling(load), None, num_workers=2, timeout=timeout))


def test_leaving_a_loop_ends_busy_workers():
    slow = Calling(lambda at: time.sleep(600 * at) or at)
    for batch in data.DataLoader(slow, None, num_workers=2):
        assert batch == 0 and len(multiprocessing.active_children()) >= 2
        break


def test_persistent_workers_serve_epochs_that_are_left_or_overlap():
    dataset = Calling(lambda at: (at, os.getpid()), 6)
    loader = data.DataLoader(dataset, None, num_workers=1, persistent_workers=True)
    _, process = next(iter(loader))
    assert list(loader) == [[at, process] for at in range(6)]
    assert [(a, b) for (a, _), (b, _) in zip(loader, loader, strict=True)] == [
        (at, at) for at in range(6)
    ]


def test_workers_end_with_a_process_that_is_killed():
    program = """
import os, grilly_nn as nn
batches = iter(nn.DataLoader(range(100), num_workers=2))
print(next(batches).item(), flush=True)
os.kill(os.getpid(), 9)
"""
    # The pipe stays open for as long as any worker lives.
    environment = os.environ | {"GRILLY_DEVICE": "cpu"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, stdout=-1, timeout=120)
    assert done.stdout == b"0\n"


def test_a_worker_that_needs_the_gpu_moves_to_the_calling_thread(fused):
    table = nn.arange(6) * 2

    class Stream(data.IterableDataset):
        def __iter__(self):
            return itertools.chain([-2, -1], (x.item() for x in table[:2] + 1))

    loader = data.DataLoader(Calling(lambda at: table[at] + 1, 6), 2, num_workers=2)
    assert nn.cat(list(loader)).tolist() == [1, 3, 5, 7, 9, 11]
    assert list(data.DataLoader(Stream(), None, num_workers=1)) == [-2, -1, 1, 3]


@pytest.mark.parametrize("context", [None, "spawn"])
def test_pytorchs_data_sets_get_their_seeds_and_their_shares(context):
    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            yield torch.utils.data.get_worker_info().id, torch.rand(2, dtype=torch.bfloat16)

    def epochs():
        nn.manual_seed(0)
        loader = data.DataLoader(Stream(), num_workers=2, multiprocessing_context=context)
        return [(number.item(), x.dtype, *x[0].tolist()) for number, x in (*loader, *loader)]

    drawn = epochs()
    assert [it[:2] for it in drawn] == [(0, nn.bfloat16), (1, nn.bfloat16)] * 2
    assert len(set(drawn)) == 4 and drawn == epochs()
    assert torch.utils.data.get_worker_info() is None


def test_a_collate_fn_gets_the_tensors_of_the_library_that_it_was_written_for():
    samples = torch.utils.data.TensorDataset(torch.ones(2, 3))
    ours = eval("lambda rows: nn.stack([nn.flatten(x) for x, in rows])", {"nn": nn})
    for collate in (ours, lambda rows: torch.stack([x for (x,) in rows])):
        (batch,) = data.DataLoader(samples, 2, collate_fn=collate)
        assert type(batch) is nn.Tensor and batch.shape == (2, 3)


def test_an_endless_sampler_draws_as_it_goes():
    rows = data.TensorDataset(nn.arange(5))
    for replacement in (True, False):
        sampler = data.RandomSampler(rows, replacement, num_samples=10**14)
        batches = itertools.islice(data.DataLoader(rows, 3, sampler=sampler), 10)
        drawn = nn.cat([x for (x,) in batches]).tolist()
        assert len(drawn) == 30 and set(drawn) <= set(range(5)) and 0 <= next(iter(sampler)) < 5
    assert sorted(drawn) == sorted([*range(5)] * 6)
