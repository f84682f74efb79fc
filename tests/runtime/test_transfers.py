"""Large arrays go between NumPy's memory and the device's without a host side."""

import contextlib
import signal
import tracemalloc

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, run_python, sample

MIB = 2**20


@contextlib.contextmanager
def host_memory():
    """Gives a list that holds, after the block, the most bytes that the block had allocated."""
    peak = []
    grilly.empty_cache()
    tracemalloc.start()
    try:
        yield peak
        peak.append(tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


def noise(size):
    return np.frombuffer(np.random.default_rng(size).bytes(size), "uint8")


def test_a_large_snapshot_goes_straight_to_the_device(fused):
    data = np.arange(2 * MIB, dtype="int32")
    with host_memory() as peak, counting() as counts:
        x = xp.asarray(data)
    assert peak[0] < MIB
    assert (counts["uploads"], counts["uploaded_bytes"]) == (1, data.nbytes)
    data[:] = 0
    with counting() as counts:
        assert_same(x + 1, np.arange(2 * MIB, dtype="int32") + 1)
    assert counts["uploads"] == 0


def test_a_small_snapshot_stays_on_the_host(fused):
    data = noise(MIB - 1)
    with counting() as counts:
        assert_same(xp.asarray(data), data)
    assert (counts["uploads"], counts["downloads"]) == (0, 0)


@pytest.mark.parametrize("read", [xp.asnumpy, np.array, np.asarray, lambda x: x.to_device("cpu")])
def test_a_large_download_takes_the_memory_of_its_result_alone(fused, read):
    data = noise(8 * MIB)
    x = xp.asarray(data)
    with host_memory() as peak, counting() as counts:
        result = read(x)
    assert data.nbytes <= peak[0] < data.nbytes + MIB
    assert (counts["downloads"], counts["downloaded_bytes"]) == (1, data.nbytes)
    assert np.array_equal(np.asarray(result), data)


def test_a_large_copy_is_an_ordinary_array(fused):
    x = xp.asarray(np.ones(MIB))
    copy = xp.asnumpy(x)
    assert copy.flags.owndata
    copy[:] = 2
    assert_same(x, np.ones(MIB))


def test_an_array_on_cpu_goes_straight_to_the_device(fused):
    data = noise(4 * MIB)
    source = xp.asarray(data, device="cpu")
    with host_memory() as peak:
        x = source.to_device(grilly.default_device())
    assert peak[0] < MIB
    assert_same(x, data)


@pytest.mark.parametrize("size", [MIB, 2 * MIB + 1, 4 * MIB - 1, 33 * MIB + 5, 81 * MIB + 3])
def test_contents_at_awkward_sizes_and_offsets(fused, size):
    data = noise(size + 3)[3:]
    x = xp.asarray(data)
    for part in (slice(None), slice(1, None), slice(size // 3, -7)):
        assert np.array_equal(xp.asnumpy(x[part]), data[part])


def block(rows):
    return noise(4 * rows * 130 * 131).view("int32").reshape(rows, 130, 131)


def _unaligned(data):
    return np.frombuffer(b"\0" + data.tobytes(), data.dtype, offset=1).reshape(data.shape)


DENSE = {
    "fortran": lambda a: a.T,
    "permuted": lambda a: a.transpose(1, 2, 0),
    "new axes": lambda a: a[None, :, None].transpose(3, 0, 1, 2, 4),
    "new axes in fortran order": lambda a: a.T[:, None],
    "rows": lambda a: a[1:],
}
SCATTERED = {
    "reversed": lambda a: a[::-1],
    "stepped": lambda a: a.T[::2],
    "broadcast": lambda a: a.__array_namespace__().broadcast_to(a[:, :1], a.shape),
}
ODD = {"swapped": lambda a: a.astype(">i4"), "unaligned": _unaligned}


@pytest.mark.parametrize("name", [*DENSE, *SCATTERED, *ODD])
def test_a_snapshot_has_the_layout_of_numpys_copy(fused, name):
    data = (DENSE | SCATTERED | ODD)[name](block(33))
    with counting() as counts:
        x = xp.asarray(data, "int32")
    assert counts["uploads"] == (name not in SCATTERED)
    assert x.strides == np.array(data).strides
    assert_same(x, data.astype("int32"))


@pytest.mark.parametrize("name", [*DENSE, *SCATTERED])
@pytest.mark.parametrize("rows", [33, 500])
def test_a_download_has_the_layout_of_numpys_copy(fused, name, rows):
    data = block(rows)
    select = (DENSE | SCATTERED)[name]
    for read, order in ((xp.asnumpy, "C"), (np.array, "K")):
        x, expected = select(xp.asarray(data)), np.array(select(data), order=order)
        with host_memory() as peak:
            result = read(x)
        assert np.array_equal(result, expected)
        assert result.strides == expected.strides
        assert result.nbytes < 16 * MIB or peak[0] < 1.5 * result.nbytes


def test_a_conversion_makes_one_copy(fused):
    data = sample(MIB, "float64")
    with host_memory() as peak:
        x = xp.asarray(data, "float32")
    assert peak[0] < 5 * MIB
    assert_same(x, data.astype("float32"))


def test_a_large_download_raises_the_error_of_its_contents(fused):
    picked = xp.ones(MIB, "int32")[xp.arange(MIB) + 1]
    for _ in range(2):
        with pytest.raises(IndexError):
            xp.asnumpy(picked)


def test_a_loop_over_a_large_snapshot_downloads_it_once(relaxed):
    x = xp.asarray(np.arange(MIB // 4))
    with counting() as counts:
        assert sum(int(x[index]) for index in range(5000)) == sum(range(5000))
    assert counts["downloads"] < 50
    assert counts["downloaded_bytes"] < 3 * MIB


def test_a_recording_keeps_a_large_constant(fused):
    table = np.arange(MIB, dtype="int32")

    @grilly.jit
    def shifted(x):
        constant = xp.asarray(table)
        return x + constant + int(constant[5])

    for value in range(3):
        assert_same(shifted(xp.full(MIB, value, "int32")), table + value + 5)


def test_a_replay_uploads_a_large_numpy_argument_without_a_copy(fused):
    doubled, data = grilly.jit(lambda x: x * 2), np.arange(MIB, dtype="int32")
    for _ in range(3):
        data += 1
        with host_memory() as peak:
            result = doubled(data)
        assert_same(result, data * 2)
    assert peak[0] < MIB


def test_a_signal_handler_may_transfer_during_a_transfer(fused):
    outer, inner, agreed = noise(40 * MIB), noise(17 * MIB), []

    def handle(*_):
        agreed.append(np.array_equal(xp.asnumpy(xp.asarray(inner)), inner))

    def interrupted(call, argument):
        signal.setitimer(signal.ITIMER_REAL, 0.0003)
        return call(argument)

    before = signal.signal(signal.SIGALRM, handle)
    try:
        result = interrupted(xp.asnumpy, interrupted(xp.asarray, outer))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert np.array_equal(result, outer)
    assert set(agreed) == {True}


def test_ctrl_c_interrupts_a_transfer_and_loses_nothing():
    run_python(
        """
        import signal, pytest
        data = np.arange(2**25)
        x = xp.asarray(data)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for transfer in (lambda: xp.asarray(data), lambda: xp.asnumpy(x)):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, 0.001)
                transfer()
        assert (grilly.stats()["uploads"], grilly.stats()["downloads"]) == (1, 0)
        assert grilly.memory_allocated() == data.nbytes
        assert np.array_equal(xp.asnumpy(x), data)
        """
    )


def test_a_snapshot_that_the_device_cannot_spare_stays_on_the_host():
    run_python(
        """
        sizes = [2**24, 2**21, 2**21, 2**21]
        arrays = [xp.asarray(np.full(size, 7, "uint8")) for size in sizes]
        assert (grilly.stats()["uploads"], grilly.stats()["evictions"]) == (2, 0)
        assert [xp.asnumpy(x).sum() for x in arrays] == [7 * size for size in sizes]
        """,
        GRILLY_MEMORY_LIMIT="8MiB",
    )


def test_a_forked_child_reads_what_came_from_numpy_or_went_there():
    run_python(
        """
        import os
        data = np.arange(2**19)
        given, written = xp.asarray(data), xp.asarray(data)
        read = given + 1
        xp.asnumpy(read)
        written += 1
        grilly.synchronize()
        grilly.reset_stats()
        if (child := os.fork()) == 0:
            seen = [xp.asnumpy(x) for x in (given, read, xp.asarray(data))]
            os._exit(not np.array_equal(seen, [data, data + 1, data]))
        assert os.waitpid(child, 0)[1] == 0
        assert grilly.stats()["downloads"] == 2
        """
    )
