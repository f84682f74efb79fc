"""How a process starts, is interrupted and ends. test_processes.py has the plain cases."""

import os

import pytest

from support import run_python

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and POSIX signals")


def test_threads_open_the_device_and_compile_at_once(tmp_path):
    run_python(
        """
        import threading
        from concurrent.futures import ThreadPoolExecutor
        start = threading.Barrier(8)
        def work(number):
            start.wait()
            x = xp.arange(100, dtype="int32")
            return int(xp.sum(x + number if number % 2 else x * number))
        with ThreadPoolExecutor(8) as pool:
            totals = list(pool.map(work, range(8)))
        assert totals == [4950 + 100 * n if n % 2 else 4950 * n for n in range(8)]
        assert grilly.stats()["compilations"] > 0
        """,
        GRILLY_CACHE_DIR=tmp_path,
    )


def test_a_spawned_worker_computes_on_the_device():
    run_python(
        """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        pending = xp.arange(5000) * 2
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            total = pool.submit(xp.sum, pending).result()
            assert pool.submit(grilly.stats).result()["dispatches"] > 0
        assert (int(total), total.device) == (4999 * 5000, pending.device)
        """
    )


@posix
def test_a_child_forked_while_a_thread_waits_works_on_the_host_and_exits():
    run_python(
        """
        import os, signal, sys, threading, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        def work():
            while not done:
                results.append(int(xp.sum(xp.arange(2**20) * 2)))
        done, results = False, []
        (thread := threading.Thread(target=work, daemon=True)).start()
        while not results:
            time.sleep(0.01)
        for _ in range(10):
            if (child := os.fork()) == 0:
                signal.alarm(60)
                sys.exit(int(xp.sum(xp.ones(7, device="cpu"))))
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            assert status == 7, status
        done = True
        thread.join()
        assert set(results) == {2**20 * (2**20 - 1)}
        """,
        # The plain build: GCC 12's AddressSanitizer leaves a busy thread's lock held in the child.
        LD_PRELOAD=None,
        GRILLY_SANITIZED_MODULE=None,
    )


@posix
def test_ctrl_c_reaches_a_thread_that_waits_for_another():
    run_python(
        """
        import signal, threading, pytest
        inside, interrupted, x = threading.Event(), threading.Event(), xp.arange(5)
        class Slow:
            def __index__(self):
                inside.set()
                outcome.append(interrupted.wait(60))
                return 1
        outcome = []
        (thread := threading.Thread(target=lambda: x[Slow() :])).start()
        inside.wait()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            x + 1
        interrupted.set()
        thread.join()
        assert outcome == [True] and (x + 1).tolist() == [1, 2, 3, 4, 5]
        """
    )


def test_exit_while_daemon_threads_wait_and_compile(tmp_path):
    done = run_python(
        """
        import itertools, os, sys, threading
        x, running = xp.arange(2**18), threading.Semaphore(0)
        def wait():
            while True:
                int(xp.sum(x * 2))
                running.release()
        def compile():
            for length in itertools.count(1):
                y = x[:10]
                for bit in f"{length:b}":
                    y = y * 3 if bit == "1" else y + 3
                y.tolist()
        assert int(x[7] * 2) == 14
        class Last:
            def __del__(self, x=x, write=os.write):
                write(1, b"%d" % int(x[7] * 2))
        sys.modules["dropped_while_python_ends"] = Last()
        for work in (wait, wait, compile):
            threading.Thread(target=work, daemon=True).start()
        running.acquire()
        """,
        GRILLY_CACHE_DIR=tmp_path,
    )
    assert (done.stdout, done.stderr) == ("14", "")


def test_exit_handlers_that_run_after_ours_can_use_threads():
    done = run_python(
        """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", '''if True:
            import atexit, queue, threading
            requests, replies = queue.Queue(), queue.Queue()
            atexit.register(lambda: (requests.put(5), print(replies.get(timeout=60))))
            import grilly.array as xp
            def serve():
                replies.put(int(xp.sum(xp.arange(requests.get()) * 2)))
            threading.Thread(target=serve, daemon=True).start()
        '''], check=True)
        """
    )
    assert done.stdout.split() == ["20"]
