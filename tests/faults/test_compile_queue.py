"""Kernels compile on worker threads, and commands wait in order behind them."""

import os
import pty
import signal
import sys
import threading
import time

import fake_driver
import numpy as np
import pytest
from fake_driver import OUT_OF_DEVICE_MEMORY, UNKNOWN, run_with_fake_driver

import grilly
import grilly.array as xp
from grilly._compiler import arithmetic, compiler
from grilly._compiler.shader import shader

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")

DATA = np.arange(10_001, dtype="int32")
PATIENCE_SECONDS = 10


class Compiler:
    """Holds each of the driver's compilations until it is let go, and can fail them."""

    def __init__(self):
        self.let_go, self.entered, self.results = threading.Event(), threading.Semaphore(0), []
        self.let_go.set()
        fake_driver.intercept({"vkCreateComputePipelines": self.compile})
        # The one question that a first run may have to wait for.
        for dtype in (xp.float32, xp.float64):
            arithmetic.fuses_fma(grilly.default_device(), np.dtype(dtype), shader)

    def compile(self, real, *arguments):
        if not self.let_go.is_set():
            self.entered.release()
            if not self.let_go.wait(PATIENCE_SECONDS):
                print("the program waited for a compilation", file=sys.stderr)
                self.let_go.set()
        return self.results.pop() if self.results else real(*arguments)

    def is_entered(self):
        return self.entered.acquire(timeout=PATIENCE_SECONDS)


def launched(x):
    grilly.evaluate(x)
    return x


def run_ahead(driver):
    driver.let_go.clear()
    x, expected = xp.asarray(DATA), DATA.copy()
    for step in range(50):
        for array in (x, expected):
            array += array
            array[step] = step
            array[:] = array[::-1] - (np if array is expected else xp).asarray(DATA + step)
        grilly.evaluate(x)
    lost = launched(x[xp.asarray(DATA + 1)])
    total = launched(xp.max(x))
    assert driver.is_entered() and driver.is_entered()  # both at once
    counts = grilly.stats()
    assert counts["dispatches"] > 50 and counts["compilations"] == counts["pipelines"] > 2
    driver.let_go.set()
    assert int(total) == expected.max()
    np.testing.assert_array_equal(xp.asnumpy(x), expected)
    with pytest.raises(IndexError):
        xp.asnumpy(lost)
    saved = [name for name in os.listdir(os.environ["GRILLY_CACHE_DIR"]) if name.endswith(".spv")]
    assert len(saved) >= 3


def fill_the_queue(driver):
    x = launched(xp.asarray(DATA[:8]) + 0)
    driver.let_go.clear()
    progress = [0]

    def let_go_once_it_stops():
        while (seen := progress[0]) == 0 or time.sleep(0.5) or seen != progress[0]:
            time.sleep(0.01)
        progress.append(seen)
        driver.let_go.set()

    threading.Thread(target=let_go_once_it_stops).start()
    for progress[0] in range(17_000):
        x = launched(x - 1)
    np.testing.assert_array_equal(xp.asnumpy(x), DATA[:8] - 17_000)
    assert progress[1] <= 2**14


def replay_before_the_first_call_has_run(driver):
    step = grilly.jit(lambda x: xp.cumulative_sum(x * 3, dtype="int32"))
    driver.let_go.clear()
    first = step(xp.asarray(DATA))
    threading.Timer(0.1, driver.let_go.set).start()
    second = step(xp.asarray(DATA + 1))
    with grilly.profile() as profiled:
        third = launched(first ^ second)
    assert [event.kind for event in profiled.events].count("kernel") == 1
    expected = [np.cumsum(3 * data, dtype="int32") for data in (DATA, DATA + 1)]
    np.testing.assert_array_equal(xp.asnumpy(third), expected[0] ^ expected[1])


def interrupt_the_wait(driver):
    driver.let_go.clear()
    y = xp.asarray(DATA) * 5
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for read in (xp.asnumpy, np.asarray, lambda _: grilly.synchronize()):
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            read(y)
    driver.let_go.set()
    np.testing.assert_array_equal(xp.asnumpy(y), DATA * 5)


def work_while_another_thread_waits(driver):
    x, results = xp.asarray(DATA), {}
    readers = {
        "asnumpy": lambda: xp.asnumpy(x * 7)[-1],
        "int": lambda: int(xp.max(x)),
    }
    for name, reader in readers.items():
        driver.let_go.clear()
        thread = threading.Thread(target=lambda n=name, r=reader: results.update({n: r()}))
        thread.start()
        assert driver.is_entered()
        assert xp.sum(xp.asarray(DATA, device="cpu")) == DATA.sum()
        assert name not in results
        driver.let_go.set()
        thread.join()
    assert results == {"asnumpy": 7 * DATA[-1], "int": DATA[-1]}


def fail_once(driver):
    x = xp.asarray(DATA)
    driver.results = [OUT_OF_DEVICE_MEMORY]
    np.testing.assert_array_equal(xp.asnumpy(x | 1), DATA | 1)
    driver.results = [UNKNOWN]
    x *= x
    with pytest.raises(RuntimeError, match="vkCreateComputePipelines failed"):
        xp.asnumpy(x)
    np.testing.assert_array_equal(xp.asnumpy(x), DATA * DATA)


def fail_for_good(driver):
    x = xp.asarray(DATA)
    np.testing.assert_array_equal(xp.asnumpy(x + x), DATA + DATA)
    driver.results = [UNKNOWN] * 100
    failed = launched(x * x)
    dependent, unrelated = launched(failed + failed), launched(x + x)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="vkCreateComputePipelines failed"):
            xp.asnumpy(unrelated)
    np.testing.assert_array_equal(xp.asnumpy(unrelated), DATA + DATA)
    for use in (xp.asnumpy, lambda array: launched(array + array)):
        for array in (failed, dependent):
            with pytest.raises(RuntimeError, match=r"not computed.*vkCreateComputePipelines"):
                use(array)
    with pytest.raises(RuntimeError, match="vkCreateComputePipelines failed"):
        launched(again := x * x)
    driver.results = []
    np.testing.assert_array_equal(xp.asnumpy(again), DATA * DATA)
    failed[...] = again
    np.testing.assert_array_equal(xp.asnumpy(failed), DATA * DATA)


def fork_and_exit_meanwhile(driver):
    driver.let_go.clear()
    x = launched(xp.asarray(DATA) - 3)
    threading.Thread(target=xp.asnumpy, args=[x], daemon=True).start()
    assert driver.is_entered()
    if (child := os.fork()) == 0:
        sys.exit(int(xp.sum(xp.ones(7, device="cpu"))))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    timer = threading.Timer(0.3, driver.let_go.set)
    timer.daemon = True
    timer.start()


def compile_nothing(_):
    np.testing.assert_array_equal(xp.asnumpy(xp.asarray(DATA) - 3), DATA - 3)
    assert (grilly.stats()["pipelines"], grilly.stats()["compilations"]) == (1, 0)


def wait_on_a_terminal(driver):
    compiler._NOTICEABLE_SECONDS, compiler.Progress.waited_seconds = 0.1, 0.0
    screen, terminal = pty.openpty()
    x = xp.asarray(DATA)
    with open(terminal, "w") as sys.stderr:
        for operation in (xp.add, xp.multiply):
            driver.let_go.clear()
            threading.Timer(0.3, driver.let_go.set).start()
            xp.asnumpy(operation(x, x))
        print("end", file=sys.stderr, flush=True)
        shown = b""
        while b"end" not in shown:
            shown += os.read(screen, 4096)
    sys.stderr = sys.__stderr__
    assert shown.count(b"compiling kernels") == 1


def wait_without_a_terminal(driver):
    compiler._NOTICEABLE_SECONDS, compiler.Progress.waited_seconds = 0.01, 0.0
    driver.let_go.clear()
    threading.Timer(0.3, driver.let_go.set).start()
    xp.asnumpy(-xp.asarray(DATA))


def run(folder, scenario):
    call = f"{scenario.__name__}(test_compile_queue.Compiler())"
    variables = {"GRILLY_CACHE_DIR": folder / "cache", "PYTHONWARNINGS": "ignore"}
    return run_with_fake_driver(folder, "test_compile_queue", call, **variables)


@pytest.mark.parametrize(
    "scenario",
    [
        run_ahead,
        fill_the_queue,
        replay_before_the_first_call_has_run,
        interrupt_the_wait,
        work_while_another_thread_waits,
        fail_once,
        fail_for_good,
        wait_on_a_terminal,
        wait_without_a_terminal,
    ],
)
def test_a_first_run(tmp_path, scenario):
    assert run(tmp_path, scenario).stderr == ""


def test_an_exit_keeps_the_kernels_that_were_being_compiled(tmp_path):
    assert run(tmp_path, fork_and_exit_meanwhile).stderr == ""
    assert run(tmp_path, compile_nothing).stderr == ""
