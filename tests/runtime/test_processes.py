"""Threads, fork, Ctrl-C and exit."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import grilly.array as xp
from support import run_python


def test_threads_share_arrays(fused):
    total = xp.zeros(5000, dtype="int64")

    def work(amount):
        own = xp.zeros(5000, dtype="int64")
        for _ in range(30):
            total.__iadd__(amount)
            own = own + amount + total * 0
            assert int(xp.min(total)) > 0
        return int(xp.max(own))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1, 9))) == [30 * amount for amount in range(1, 9)]
    assert set(total.tolist()) == {30 * 36}


@pytest.mark.parametrize("size", [3, 100_000])
def test_a_forked_child_is_told_to_spawn(size):
    run_python(
        f"""
        import os, pytest
        x = xp.arange({size}) * 2
        read = x + 1
        assert read.tolist()[1] == 3
        if (child := os.fork()) == 0:
            for use in (lambda: x + 1, x.tolist, lambda: xp.sum(read), grilly.synchronize):
                with pytest.raises(RuntimeError, match="'spawn' start method"):
                    use()
            assert read.tolist()[1] == 3 and xp.ones(1, device="cpu").tolist() == [1]
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
        assert int(xp.max(x + 1)) == 2 * {size} - 1
        """
    )


def test_a_child_forked_before_any_use_has_the_device():
    run_python(
        """
        import os
        if (child := os.fork()) == 0:
            os._exit(int(xp.sum(xp.ones(7))))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
        """
    )


def test_ctrl_c_interrupts_a_wait_and_loses_nothing():
    run_python(
        """
        import signal, pytest
        software = grilly.default_device().kind == "software"
        size = 2**26 if software else 2**35
        def count():
            return xp.count_nonzero(xp.arange(size) % 3)
        int(count())
        total = count()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.005)
            int(total)
        assert grilly.stats()["downloads"] == 1
        assert int(total) == size * 2 // 3
        """
    )


def test_exit_with_work_in_flight():
    run_python("x = xp.ones((600, 600)); kept = [x @ x for _ in range(3)]")


@pytest.mark.parametrize(
    "first_use",
    [
        "xp.ones(2, 'bfloat16')",
        "xp.ones(2, xp.bfloat16)",
        "xp.ones(2, 'int8') * __import__('ml_dtypes').bfloat16(1)",
        "pickle.loads(pickle.dumps(xp.asarray(np.ones(2, __import__('ml_dtypes').bfloat16))))",
    ],
)
def test_bfloat16_loads_on_first_use(first_use):
    run_python(
        f"""
        import pickle, sys
        assert xp.sum(xp.arange(3.0) * 2).item() == 6
        assert not {{"ml_dtypes", "scipy", "grilly.array.random"}} & set(sys.modules)
        x = {first_use}
        assert (x + x).tolist() == [2, 2] and x.dtype == xp.bfloat16
        """
    )
