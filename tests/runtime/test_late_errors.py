"""An error that a kernel finds belongs to its result."""

import threading

import numpy as np
import pytest

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device, run_python, running_in

SIZE = 5000
READS = {
    "element": lambda x: float(x[0]),
    "sum": lambda x: float(x.sum()),
    "chain": lambda x: xp.asnumpy(xp.sin(x) + 1),
    "sort": lambda x: xp.sort(x).tolist(),
    "product": lambda x: float(x @ x),
    "export": np.asarray,
    "text": repr,
    "move": lambda x: x.to_device("cpu"),
    "mask": lambda x: len(x[x > 3]),
}


@pytest.fixture(params=["unfused", "fused", "relaxed"])
def mode(request):
    with running_in(request.param):
        yield


def failed_gather():
    return on_device(np.arange(SIZE) + 1.0)[xp.arange(SIZE) + 1]


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_every_read_of_a_result_raises(mode, read):
    y = failed_gather()
    for _ in range(2):
        with pytest.raises(IndexError, match=f"index {SIZE} is out of bounds"):
            read(y)


def test_the_error_names_the_call(mode):
    with pytest.raises(IndexError) as caught:
        failed_gather().tolist()
    line = failed_gather.__code__.co_firstlineno + 1
    assert f"test_late_errors.py, line {line}" in caught.value.__notes__[0]


def test_unrelated_reads_succeed(mode):
    x, indices = on_device(np.ones(SIZE)), xp.arange(SIZE) + 1
    shared_input = x * 2
    y = shared_input[indices] + shared_input
    assert (float(x.sum()), float(shared_input.sum()), int(indices[-1])) == (SIZE, 2 * SIZE, SIZE)
    with pytest.raises(IndexError):
        y.tolist()


def test_results_of_one_kernel_keep_their_own_errors(fused):
    x = on_device(np.ones(SIZE))
    good = x + 1
    bad = good + failed_gather()
    grilly.evaluate(bad, good)
    assert float(good.sum()) == 2 * SIZE
    with pytest.raises(IndexError):
        bad.tolist()


def test_another_thread_hears_nothing(mode):
    y, sums = failed_gather(), []

    def innocent():
        grilly.synchronize()
        sums.append(float(xp.ones(SIZE).sum()))

    thread = threading.Thread(target=innocent)
    thread.start()
    thread.join()
    assert sums == [SIZE]
    with pytest.raises(IndexError):
        float(y[0])


def test_synchronize_raises_an_unread_error_once(mode):
    failed_gather()
    with pytest.raises(IndexError):
        grilly.synchronize()
    grilly.synchronize()


def test_a_failed_write_stays_until_it_is_overwritten_or_cleared(mode):
    x, other = on_device(np.zeros(SIZE)), on_device(np.zeros(SIZE))
    for target in (x, other):
        target[xp.arange(SIZE) + 1] = 1
        target[:10] = 2
        with pytest.raises(IndexError):
            target.tolist()
    x[...] = 3
    assert float(x.sum()) == 3 * SIZE
    derived = other + 1
    grilly.clear_error(other)
    assert other[:2].tolist() == [2, 2]
    with pytest.raises(IndexError):
        derived.tolist()


def test_an_error_survives_eviction():
    run_python(
        """
        import pytest
        y = xp.ones(10**5)[xp.arange(10**5) + 1]
        others = [xp.cumsum(xp.ones(10**5)) for _ in range(20)]
        assert grilly.stats()["evictions"]
        for read in (y.tolist, (y + 1).tolist):
            with pytest.raises(IndexError):
                read()
        """,
        GRILLY_MEMORY_LIMIT="8MiB",
    )


def test_an_unread_error_fails_the_process():
    done = run_python(
        "x = xp.zeros(5000); x[xp.arange(5000) + 1] = 1; print('end')", succeeds=False
    )
    assert done.stdout == "end\n"
    assert "IndexError: index 5000 is out of bounds" in done.stderr


def test_an_error_that_was_handled_does_not():
    run_python("""
        import contextlib
        with contextlib.suppress(IndexError):
            xp.zeros(5000)[xp.arange(5000) + 1].tolist()
        """)


def test_each_replay_has_its_own_error(mode):
    x = on_device(np.arange(SIZE, dtype="float32"))
    pick = grilly.jit(lambda indices: x[indices] + 1)
    results = [pick(xp.arange(SIZE) + shift) for shift in (0, 0, 1, 0, 2, 0)]
    for shift, result in zip((0, 0, 1, 0, 2, 0), results, strict=True):
        if shift:
            with pytest.raises(IndexError):
                result.tolist()
        else:
            assert_same(result, np.arange(SIZE, dtype="float32") + 1)


def test_a_check_waits_for_nothing_and_passes_on_its_error(fused):
    x = on_device(np.linspace(-1, 1, SIZE))
    with counting() as counts:
        good = xp.fused.checked(x, x <= 1, ValueError("too large"))
        bad = xp.fused.checked(x, x >= 0, ValueError("negative")) * 2
    assert counts["downloads"] == 0
    assert_same(good, np.linspace(-1, 1, SIZE))
    for _ in range(2):
        with pytest.raises(ValueError, match="negative"):
            float(bad.sum())


def test_a_check_on_the_host_raises_at_once():
    x = xp.asarray([1, -1], device="cpu")
    with pytest.raises(ValueError, match="negative"):
        xp.fused.checked(x, x >= 0, ValueError("negative"))


def test_checks_that_pass_do_not_pile_up(fused):
    x, indices = on_device(np.ones(64)), on_device(np.arange(64))
    for _ in range(10_000):
        x = x[indices]
    assert float(x.sum()) == 64
