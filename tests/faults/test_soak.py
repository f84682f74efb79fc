"""Mixed work in flat memory. With `--full-size` it runs for ten minutes; `-s` shows the figures."""

import gc
import itertools
import os
import pickle
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import grilly
import grilly.array as xp
import grilly_nn as nn

MIB = 2**20


def training_step():
    nn.manual_seed(0)
    model = nn.Linear(8, 8)
    optimizer = nn.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)

    def step(x):
        optimizer.zero_grad()
        loss = (model(x) - x[:, :1]).square().sum()
        loss.backward()
        optimizer.step()
        return loss

    return step


class Workload:
    def __init__(self):
        self.eager_step, self.jitted_step = training_step(), grilly.jit(training_step())
        self.data = np.random.default_rng(0).random(20_000, np.float32)
        self.rounds = 0

    def run(self, size, points):
        self.rounds += 1
        data = self.data[:size]
        x = xp.asarray(data)
        y = xp.sqrt(x * x) * size + 1
        y[1:] += y[:-1]
        np.asarray(y)[0] = -1
        assert float(xp.sort(y[::-1])[0]) == -1 == np.from_dlpack(y)[0]
        assert pickle.loads(pickle.dumps(x.reshape(1, size).T)).shape == (size, 1)
        assert float(xp.fft.fft(x[:points])[0].real) == pytest.approx(data[:points].sum(), rel=1e-4)
        with pytest.raises(IndexError):
            x[xp.asarray([size])].tolist()
        batch = nn.tensor(self.data[size : size + 32].reshape(4, 8))
        assert self.eager_step(batch).item() == self.jitted_step(batch).item()


def measure():
    grilly.synchronize()
    gc.collect()
    # Python's cache of attribute look-ups keeps up to 4,096 names alive.
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
    statm = Path("/proc/self/statm")
    pages = int(statm.read_text().split()[1]) if statm.exists() else 0
    return {
        "python_blocks": sys.getallocatedblocks(),
        "resident_bytes": pages and pages * os.sysconf("SC_PAGE_SIZE"),
        "reserved_bytes": grilly.memory_reserved(),
        "allocated_bytes": grilly.memory_allocated(),
        "pipelines": grilly.stats()["pipelines"],
    }


def brief_soak(workload):
    for rounds in (100, 200):
        for size, points in itertools.islice(itertools.cycle([(500, 16), (508, 32)]), rounds):
            workload.run(size, points)
        yield measure()


def long_soak(workload):
    sizes = np.random.default_rng(1)

    def run_once():
        workload.run(int(sizes.integers(1000, 10_000)), int(sizes.integers(2, 1000)))

    # The caches that are keyed by shape hold up to 4,096 entries, and must fill first.
    for _ in range(6000):
        run_once()
    yield measure()
    for _ in range(10):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            run_once()
        yield measure()


@pytest.mark.slow
def test_memory_stays_flat(fused, request):
    if request.config.getoption("--full-size"):
        # The tables of the most recent transforms are kept, and vary in size.
        soak, allowed = long_soak, {"python_blocks": 2000, "allocated_bytes": MIB}
    else:
        # One block left behind by each round would be twice as many.
        soak, allowed = brief_soak, {"python_blocks": 100, "allocated_bytes": 0, "pipelines": 0}
    allowed |= {"resident_bytes": 16 * MIB, "reserved_bytes": 0}
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        del allowed["resident_bytes"]  # AddressSanitizer holds freed memory back
    workload, samples = Workload(), []
    for sample in soak(workload):
        print(f"after {workload.rounds} rounds: {sample}", flush=True)
        samples.append(sample)
    for name, growth in allowed.items():
        assert max(sample[name] for sample in samples) - samples[0][name] <= growth, name
