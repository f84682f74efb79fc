"""Memory that NumPy and a device both use, and what arrays keep alive."""

import gc
import threading
import time
import tracemalloc

import numpy as np
import pytest

import grilly
import grilly.array as xp
from grilly import _native
from support import assert_same, counting, on_device, run_python, sample

SIZE = 5000
pytestmark = pytest.mark.filterwarnings("ignore:.*xp.asnumpy")

WRITES = {
    "column": lambda x, left: x[:, 0].__iadd__(1),
    "mask": lambda x, left: x.__setitem__(left, 7),
    "where": lambda x, left: xp.add(x, 1, out=x, where=left),
    "copyto": lambda x, left: xp.copyto(x, 7, where=left),
    "indices": lambda x, left: x.__setitem__((xp.arange(SIZE), 0), 7),
}


@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_a_write_leaves_another_threads_elements_alone(mode, write):
    x, stop = xp.zeros((SIZE, 2)), threading.Event()
    shared, left = np.asarray(x), xp.broadcast_to(xp.asarray([True, False]), x.shape)
    write(x, left)

    def work():
        while not stop.is_set():
            write(x, left)

    thread = threading.Thread(target=work)
    thread.start()
    for _ in range(50):
        shared[5, 1] += 1
        time.sleep(1e-4)
    stop.set()
    thread.join()
    assert shared[5, 1] == 50
    assert shared[5, 0] > 0


def test_a_launch_on_shared_memory_transfers_only_its_span(fused):
    x = xp.zeros(10**6)
    shared = np.asarray(x)
    with counting() as counts:
        x[:SIZE] += 1
    assert shared.sum() == SIZE
    assert max(counts["uploaded_bytes"], counts["downloaded_bytes"]) <= 8 * SIZE


def test_borrowed_memory_is_the_devices_once_nobody_else_has_it(fused):
    data = np.zeros(SIZE)
    x = _native.share_host(grilly.default_device()._context, data)
    x += 1
    data *= 2
    assert float(x.sum()) == 2 * SIZE
    del data
    x += 1
    grilly.evaluate(x)
    with counting() as counts:
        x += 1
        grilly.synchronize()
    assert (counts["uploads"], counts["downloads"]) == (0, 0)
    assert float(x.sum()) == 4 * SIZE


@pytest.mark.parametrize("size", [1000, 8000, 10**5])
def test_kept_scalars_do_not_keep_their_arrays(fused, size):
    gc.collect()
    before = grilly.memory_allocated()
    finals = [xp.cumsum(xp.ones(size))[-1] for _ in range(200)]
    assert grilly.memory_allocated() - before < 200 * 1024
    assert float(finals[0]) == float(finals[-1]) == size


def test_a_stale_host_side_is_freed(fused):
    tracemalloc.start()
    try:
        x = xp.asarray(np.ones(1 << 21))
        x += 1
        grilly.empty_cache()
        assert tracemalloc.get_traced_memory()[0] < x.nbytes / 2
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("key", [np.s_[:, 0], np.s_[::50, ::-7], np.s_[3], np.s_[5:9, 2]])
def test_a_strided_read_downloads_about_what_it_reads(fused, key):
    data = sample((1000, 1000))
    x = on_device(data)
    with counting() as counts:
        assert_same(x[key], data[key])
    assert counts["downloaded_bytes"] <= 2 * data[key].nbytes + 2**16


def test_reading_every_column_costs_a_few_downloads_of_the_whole(fused):
    x = on_device(sample((1000, 1000)))
    with counting() as counts:
        for column in x.T:
            xp.asnumpy(column)
    assert counts["downloads"] < 100
    assert counts["downloaded_bytes"] <= 2 * x.nbytes


def test_a_scalar_that_was_read_computes_on_the_host(relaxed):
    total = on_device(sample(SIZE)).sum()
    float(total)
    with counting() as counts:
        float(abs(total * 2 - 1) ** 0.5 / xp.exp(total / SIZE))
    assert (counts["dispatches"], counts["downloads"]) == (0, 0)


@pytest.mark.oversized
def test_a_result_that_cannot_fit_leaves_its_operand_writable(fused):
    x = xp.ones(10**6)
    huge = x[:, None] * x
    with pytest.raises(MemoryError):
        huge[0, 0].item()
    x += 1
    assert float(x.sum()) == 2 * 10**6


def test_a_failed_mapping_is_a_memory_error():
    done = run_python(
        """
        import resource
        float(xp.arange(5000.0).sum())
        pages = int(open("/proc/self/statm").read().split()[0])
        limit = pages * resource.getpagesize() + 2**29
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
        try:
            x = xp.ones(10**8)
            grilly.evaluate(x)
            xp.asnumpy(x)
        except MemoryError:
            print("refused")
        """
    )
    assert done.stdout == "refused\n"


def test_an_array_over_bytes_refuses_a_write_that_could_not_arrive(mode):
    with pytest.raises(ValueError, match="read-only"):
        xp.frombuffer(bytes(16))[0] = 1
