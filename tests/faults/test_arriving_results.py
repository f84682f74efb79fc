"""On a GPU, a reduction's result is read as soon as it is seen in mapped memory."""

import ctypes
import sys

import fake_driver
import numpy as np
import pytest
from fake_driver import run_with_fake_driver, u32, u64

import grilly
import grilly.array as xp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")

DISCRETE = 2
DATA = np.arange(10_000, dtype="int32")
MARK = np.uint32(0xA5A5A5A5).view("int32")


class Card:
    """Passes for a discrete GPU. While `secretive`, it runs each batch at once but denies that."""

    def __init__(self):
        self.secretive = False
        fake_driver.intercept(
            {
                "vkGetPhysicalDeviceProperties": self.describe,
                "vkQueueSubmit": self.submit,
                "vkGetSemaphoreCounterValue": self.read_counter,
                "vkWaitSemaphores": self.sleep,
            }
        )

    def describe(self, real, *arguments):
        real(*arguments)
        u32(arguments[1] + 16).value = DISCRETE
        return 0

    def submit(self, real, *arguments):
        result = real(*arguments)
        if self.secretive:
            ctypes.CDLL(fake_driver.LIBRARIES[1]).vkQueueWaitIdle(ctypes.c_void_p(arguments[0]))
        return result

    def read_counter(self, real, *arguments):
        result = real(*arguments)
        if self.secretive:
            u64(arguments[2]).value = 0
        return result

    def sleep(self, real, *arguments):
        self.secretive = False
        return real(*arguments)


def read_results():
    card = Card()
    assert grilly.default_device().kind == "discrete"
    x = xp.asarray(DATA)
    int(xp.max(x + 1))

    card.secretive = True
    for offset in range(4):
        assert int(xp.max(x + offset)) == DATA[-1] + offset
    assert card.secretive
    assert int(xp.max(x + int(MARK - DATA[-1]))) == MARK
    assert not card.secretive

    # The slots come round while their earlier writers are still queued.
    for first in range(0, 2000, 300):
        for offset in range(first, first + 300):
            grilly.evaluate(largest := xp.max(x + offset))
        assert int(largest) == DATA[-1] + offset


def test_a_result_is_seen_before_its_batch_ends_and_is_never_an_older_one(tmp_path):
    run_with_fake_driver(tmp_path, "test_arriving_results", "read_results()")
