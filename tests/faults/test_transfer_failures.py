"""The driver fails while a large array goes straight to the device, or comes straight back."""

import sys

import numpy as np
import pytest
from fake_driver import DEVICE_LOST, OUT_OF_DEVICE_MEMORY, reopened, run_with_fake_driver
from test_driver_failures import Saboteur

import grilly
import grilly.array as xp
from support import assert_same, counting

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")


def fail_transfers():
    saboteur, data = Saboteur(), np.arange(2**24, dtype="int32")  # a block of its own
    for name, turn in [("vkAllocateMemory", 1), ("vkAllocateMemory", 3), ("vkQueueSubmit", 2)]:
        grilly.set_default_device(reopened())
        xp.asarray(0)  # opens the device
        saboteur.arm(name, turn, OUT_OF_DEVICE_MEMORY)
        with counting() as counts:
            x = xp.asarray(data)
        assert saboteur.struck
        assert counts["uploads"] == grilly.memory_allocated() == 0
        assert_same(x[::999] + 1, data[::999] + 1)

    x = xp.asarray(data)
    saboteur.arm("vkQueueSubmit", 2, OUT_OF_DEVICE_MEMORY)
    with pytest.raises(MemoryError):
        xp.asnumpy(x)
    assert_same(x, data)

    saboteur.arm("vkQueueSubmit", 2, DEVICE_LOST)
    for transfer in (lambda: xp.asarray(data), lambda: xp.asnumpy(x)):
        with pytest.raises(RuntimeError, match="is lost"):
            transfer()
    assert_same(xp.asarray(data), data)


def test_a_snapshot_stays_on_the_host_if_the_device_refuses_it(tmp_path):
    run_with_fake_driver(
        tmp_path, "test_transfer_failures", "fail_transfers()", GRILLY_DISABLE="unified_memory"
    )
