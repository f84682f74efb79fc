"""Absurd shapes, strides and indices are refused at once; extreme but valid ones work."""

import sys
from pathlib import Path

import numpy as np
import pytest

import grilly.array as xp
from support import check, run_python

CAPPED = """
import resource, signal, sys
sys.path.insert(0, {folder!r})
import absurd_calls

def status_bytes(name):
    return 1024 * int(open("/proc/self/status").read().partition(name)[2].split()[0])

failures = []
for device in ("cpu", grilly.default_device()):
    grilly.set_default_device(device)
    # The driver and its compiler have their memory before the cap is set.
    assert (xp.arange(3) + 1).tolist() == [1, 2, 3]
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")
    resident_bytes = status_bytes("VmRSS:")
    most = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (status_bytes("VmSize:") + 2**32, most[1]))
    for call, value in absurd_calls.cases():
        # The last line names the call that a signal ends.
        print(f"{{device}}: {{call}}, n = {{value!r:.40}}", end="\\r", flush=True)
        signal.setitimer(signal.ITIMER_PROF, 30)
        if not absurd_calls.is_clear(call, error := absurd_calls.refusal(call, value)):
            failures.append(f"{{device}}: {{call}}, n = {{value!r:.40}}: {{error!r:.200}}")
        assert status_bytes("VmHWM:") - resident_bytes < 2**29, call
    resource.setrlimit(resource.RLIMIT_AS, most)
assert not failures, "\\n".join(failures)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the memory in use from /proc")
@pytest.mark.slow
def test_absurd_calls_are_refused_in_little_time_and_memory():
    run_python(CAPPED.format(folder=str(Path(__file__).parent)), oversized=True)


@pytest.mark.parametrize("n", [2**32, 2**63 - 1, 2**64 + 1])
def test_huge_bounds_and_steps_of_slices_are_clipped(mode, n):
    def slices(np, x):
        x[::n, -n:n] += 1
        return x[::n], x[::-n], x[-n:n, n:-n:-n], x[n:], x[::n][::n, ::-n] + 1

    check(slices, np.arange(12, dtype="float32").reshape(3, 4))


def test_huge_shifts_and_orders_that_change_nothing_more(mode):
    x = np.arange(3)
    check(lambda np, x: np.roll(x, 2**62), x)
    assert xp.roll(xp.asarray(x), 3 * 10**400 + 1).tolist() == [2, 0, 1]
    assert xp.diff(xp.asarray(x), 2**62).shape == xp.polyder(xp.asarray(x), 2**62).shape == (0,)


def test_sixty_four_dimensions_work(mode):
    def work(np, x):
        return x.T + x[::-1], np.sum(x, axis=(0, 63)), np.concatenate([x, x], axis=40)

    check(work, np.arange(4, dtype="float32").reshape((2, *[1] * 62, 2)))
    with pytest.raises(IndexError, match="64 dimensions"):
        xp.ones((1,) * 64)[None]


def test_huge_views_and_empty_arrays_take_no_memory(mode):
    view = xp.broadcast_to(xp.arange(2, dtype="float32"), (2**59, 2))
    assert (view[-1].tolist(), view[2**58 :: 2**57].tolist()) == ([0, 1], [[0, 1]] * 2)
    assert "..." in repr(view)
    empty = xp.zeros((0, 2**59), "float32")
    assert (xp.sort(empty + 1).shape, float(empty.sum())) == (empty.shape, 0)


@pytest.mark.parametrize(("shape", "strides"), [((6,), (0,)), ((2, 3), (4, 4)), ((3, 2), (8, 0))])
def test_writing_through_a_view_that_repeats_elements_keeps_the_others(mode, shape, strides):
    def write(np, x):
        pending = x + 1
        for target in (x, pending):
            np.lib.stride_tricks.as_strided(target, shape, strides)[...] = 9
        return pending

    check(write, np.arange(6, dtype="float32"))


def test_an_array_that_no_machine_holds_is_refused_when_it_is_made(mode):
    with pytest.raises(MemoryError, match=r"256 TiB for an array of shape \(16777216, 16777216\)"):
        xp.ones((2**24, 2**24), "int8")
