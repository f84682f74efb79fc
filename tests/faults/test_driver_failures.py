"""Makes each Vulkan call of a small program fail in turn."""

import functools
import itertools
import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import fake_driver
import numpy as np
import pytest
from fake_driver import (
    DEVICE_LOST,
    FALLIBLE,
    OUT_OF_DEVICE_MEMORY,
    OUT_OF_HOST_MEMORY,
    UNKNOWN,
    reopened,
    run_with_fake_driver,
    u32,
    u64,
)

import grilly
import grilly.array as xp
from grilly import _native
from grilly._runtime import _device

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")

DATA = np.arange(10_000, dtype="int32")  # too large to ride in a command buffer
STARTING = {"vkCreateInstance", *(name for name in FALLIBLE if name.startswith("vkEnumerate"))}
# The driver's cache is a convenience, and this driver's memory is coherent.
NOT_MET = {"vkFlushMappedMemoryRanges", "vkInvalidateMappedMemoryRanges", "vkGetPipelineCacheData"}
CAN_LOSE_THE_DEVICE = {
    "vkCreateDevice",
    "vkGetQueryPoolResults",
    "vkGetSemaphoreCounterValue",
    "vkQueueSubmit",
    "vkWaitSemaphores",
}
SIMULTANEOUS_USE = 4  # the flag of the commands that a replay reuses
# Each opens a device or two, and NVIDIA's driver limits how many a process may have.
CASES_OF_A_PROCESS = 12


class Saboteur:
    """Counts calls, and fails the chosen one without passing it on."""

    def __init__(self):
        self.arm(None, 0, 0)
        fake_driver.intercept({name: functools.partial(self.call, name) for name in FALLIBLE})

    def arm(self, name, turn, result):
        self.calls, self.chosen, self.result, self.struck = Counter(), (name, turn), result, False
        self.impatient, self.sequence = True, None

    def call(self, name, real, *arguments):
        self.calls[name] += 1
        if name == "vkBeginCommandBuffer" and u32(arguments[1] + 16).value == SIMULTANEOUS_USE:
            self.sequence = arguments[0]
        if (name, self.calls[name]) == self.chosen:
            self.struck = True
            self.ended_a_batch = name == "vkEndCommandBuffer" and arguments[0] != self.sequence
            return self.result
        if name == "vkQueueSubmit":
            self.impatient = True
        # Every batch seems unfinished at first, so that the calls do not depend on timing.
        if name == "vkWaitSemaphores":
            self.impatient = False
            return real(*arguments[:2], 2**63, *arguments[3:])
        if name == "vkGetSemaphoreCounterValue" and self.impatient:
            u64(arguments[2]).value = 0
            time.sleep(0.001)  # longer than a wait spins
            return 0
        return real(*arguments)


def steps_of(device, arrays):
    """The program. A step that raises has had no effect, so it can be tried again."""

    def make():
        arrays["kept"] = xp.asarray(DATA, device=device)
        arrays["changed"] = xp.asarray(DATA, device=device)

    def defer():
        arrays["sum"] = arrays["kept"] + arrays["kept"]

    def change():
        arrays["changed"] += arrays["kept"]

    def read():
        np.testing.assert_array_equal(xp.asnumpy(arrays["changed"]), 2 * DATA)

    def replay():
        np.testing.assert_array_equal(xp.asnumpy(double(arrays["kept"])), 2 * DATA)

    def profile():
        with grilly.profile():
            np.testing.assert_array_equal(xp.asnumpy(arrays["sum"] + arrays["sum"]), 4 * DATA)

    double = grilly.jit(lambda x: x + x)
    return [make, defer, change, read, replay, replay, profile]


def run_program(saboteur, name=None, turn=0, result=0):
    """Returns the exception that the program met, and whether the device survived."""
    device, arrays, met = reopened(), {}, None
    grilly.set_default_device(device)
    saboteur.arm(name, turn, result)
    for step in steps_of(device, arrays):
        try:
            step()
        except (MemoryError, RuntimeError) as error:
            assert met is None and name in str(error), error
            met = error
            if " is lost" not in str(error):
                step()
                continue
            with pytest.raises(RuntimeError, match=f"is lost: .*{name}"):
                grilly.evaluate(arrays["kept"] - 1)
            kept = arrays["kept"]
            for copy in (xp.asnumpy(kept), kept.to_device("cpu"), np.asarray(kept)):
                np.testing.assert_array_equal(np.asarray(copy), DATA)
            grilly.empty_cache()
            device._context.wait_idle()
            return met, False
    return met, True


def count_calls():
    saboteur = Saboteur()
    assert run_program(saboteur) == (None, True)
    assert run_program(saboteur) == (None, True)
    return {name: count for name, count in saboteur.calls.items() if name not in STARTING}


def fail_calls(cases, result):
    saboteur = Saboteur()
    assert run_program(saboteur) == (None, True)
    for name, turn in cases:
        met, survived = run_program(saboteur, name, turn, result)
        case = name, turn, met
        assert saboteur.struck or name in CAN_LOSE_THE_DEVICE, case
        if not saboteur.struck:
            continue  # how often a fast device is polled can vary
        if result == OUT_OF_DEVICE_MEMORY:
            # Only a batch that cannot be ended is gone for good.
            assert survived != saboteur.ended_a_batch, case
            assert met is None or isinstance(met, MemoryError) == survived, case
        elif name != "vkGetPipelineCacheData":
            assert isinstance(met, RuntimeError), case
        if result == DEVICE_LOST and name not in ("vkCreateDevice", "vkGetQueryPoolResults"):
            assert not survived, case


def in_a_child(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def fail_each_call_in_turn(result):
    calls = in_a_child(count_calls)
    assert set(calls) | NOT_MET == set(FALLIBLE) - STARTING, set(FALLIBLE) - set(calls)
    cases = [
        (name, turn)
        for name, count in calls.items()
        if result != DEVICE_LOST or name in CAN_LOSE_THE_DEVICE
        for turn in range(1, count + 1)
    ]
    for first in range(0, len(cases), CASES_OF_A_PROCESS):
        in_a_child(fail_calls, cases[first : first + CASES_OF_A_PROCESS], result)


@pytest.mark.parametrize("result", [OUT_OF_DEVICE_MEMORY, DEVICE_LOST])
@pytest.mark.slow
def test_each_call_can_fail(tmp_path, result):
    call = f"fail_each_call_in_turn({result})"
    run_with_fake_driver(tmp_path, "test_driver_failures", call, GRILLY_DISABLE="unified_memory")


def fail_to_compile():
    saboteur = Saboteur()
    x = xp.asarray(DATA)
    for name, operation in [
        ("vkCreateShaderModule", "add"),
        ("vkCreatePipelineCache", "subtract"),
        ("vkCreateComputePipelines", "multiply"),
    ]:
        saboteur.arm(name, 1, UNKNOWN)
        y = getattr(xp, operation)(x, x)
        with pytest.raises(RuntimeError, match=f"{name} failed with VK_ERROR_UNKNOWN"):
            xp.asnumpy(y)
        np.testing.assert_array_equal(xp.asnumpy(y), getattr(np, operation)(DATA, DATA))


def test_a_kernel_that_the_driver_refuses_can_be_tried_again(tmp_path):
    run_with_fake_driver(tmp_path, "test_driver_failures", "fail_to_compile()")


def start_with_failure(name, turn, struck):
    saboteur = Saboteur()
    saboteur.arm(name, turn, OUT_OF_HOST_MEMORY)
    if grilly.is_available():  # the loader stub ignores some failures, and loses nothing by it
        assert name != "vkCreateInstance" or not saboteur.struck
    else:
        error = _device.survey().error
        assert f"{name} failed" in error or "could not be loaded" in error, error
        assert xp.asarray(DATA, device="cpu").sum() == DATA.sum()
    struck.value = saboteur.struck


def fail_to_start():
    forking = multiprocessing.get_context("fork")
    for name in STARTING:
        for turn in itertools.count(1):
            struck = forking.Value("b")
            child = forking.Process(target=start_with_failure, args=(name, turn, struck))
            child.start()
            child.join()
            assert child.exitcode == 0 and (struck.value or turn > 1), (name, turn)
            if not struck.value:
                break


def test_vulkan_that_fails_to_start_means_no_device(tmp_path):
    run_with_fake_driver(tmp_path, "test_driver_failures", "fail_to_start()")


def signal_everything():
    reset = False

    def read_counter(real, *arguments):
        result = real(*arguments)
        if reset:
            u64(arguments[2]).value = 2**64 - 1
        return result

    fake_driver.intercept({"vkGetSemaphoreCounterValue": read_counter})
    x = xp.asarray(DATA)
    grilly.evaluate(y := x + x)
    reset = True
    with pytest.raises(RuntimeError, match="is lost"):
        xp.asnumpy(y)
    assert _native.take_validation_messages() == []


def test_a_reset_that_only_releases_waiters_is_noticed(tmp_path):
    done = run_with_fake_driver(tmp_path, "test_driver_failures", "signal_everything()")
    assert done.stderr == ""  # nor does the exit complain
