"""Shows Grilly the memory of other GPUs, and holds it to the specification's rules for them."""

import ctypes
import sys

import fake_driver
import numpy as np
import pytest
from fake_driver import OUT_OF_DEVICE_MEMORY, run_with_fake_driver, u32, u64

import grilly
import grilly.array as xp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")

LOCAL, VISIBLE, COHERENT, CACHED, DEVICE_COHERENT_AMD = 1, 2, 4, 8, 0x40
MIB = 2**20
# Heaps as (bytes, local); types as (flags, heap); the types for arrays and for transfers.
LAYOUTS = {
    "discrete, without resizable BAR": (
        [(256 * MIB, True), (2**33, False), (2**32, True)],
        [
            (LOCAL | DEVICE_COHERENT_AMD, 2),
            (LOCAL | VISIBLE | COHERENT, 0),
            (LOCAL, 2),
            (VISIBLE | COHERENT, 1),
            (VISIBLE | COHERENT | CACHED, 1),
        ],
        (2, 4),
    ),
    "unified, cached only without coherence": (
        [(2**32, True)],
        [(LOCAL, 0), (LOCAL | VISIBLE | COHERENT, 0), (LOCAL | VISIBLE | CACHED, 0)],
        (0, 2),
    ),
}


class Memory:
    """Serves every made-up type from the real driver's mappable one."""

    def __init__(self, heaps, types, array_type, free_bytes=2**62):
        self.heaps, self.types, self.array_type = heaps, types, array_type
        self.free_bytes, self.refusals = free_bytes, 0
        self.allocations, self.shadows = {}, {}
        fake_driver.intercept(
            {
                "vkGetPhysicalDeviceMemoryProperties": self.describe,
                "vkGetBufferMemoryRequirements": self.allow_every_type,
                "vkAllocateMemory": self.allocate,
                "vkFreeMemory": self.free,
                "vkMapMemory": self.map,
                "vkFlushMappedMemoryRanges": self.flush,
                "vkInvalidateMappedMemoryRanges": self.invalidate,
                "vkCreateComputePipelines": self.compile,
            }
        )

    def describe(self, real, *arguments):
        real(*arguments)
        at = arguments[1]  # a VkPhysicalDeviceMemoryProperties
        flags = [u32(at + 4 + 8 * index).value for index in range(u32(at).value)]
        self.real_type = next(i for i, own in enumerate(flags) if own & VISIBLE and own & COHERENT)
        u32(at).value, u32(at + 260).value = len(self.types), len(self.heaps)
        for index, (own, heap) in enumerate(self.types):
            u32(at + 4 + 8 * index).value, u32(at + 8 + 8 * index).value = own, heap
        for index, (size, local) in enumerate(self.heaps):
            u64(at + 264 + 16 * index).value, u32(at + 272 + 16 * index).value = size, local
        return 0

    def allow_every_type(self, real, *arguments):
        real(*arguments)
        u32(arguments[2] + 16).value = 2 ** len(self.types) - 1
        return 0

    def allocate(self, real, *arguments):
        size, index = u64(arguments[1] + 16).value, u32(arguments[1] + 24)
        asked = index.value
        if asked == self.array_type:
            if size > self.free_bytes:
                self.refusals += 1
                return OUT_OF_DEVICE_MEMORY
            self.free_bytes -= size
        index.value = self.real_type
        result = real(*arguments)
        index.value = asked
        self.allocations[u64(arguments[3]).value] = size, asked
        return result

    def free(self, real, *arguments):
        size, index = self.allocations.pop(arguments[1], (0, None))
        self.free_bytes += size if index == self.array_type else 0
        return real(*arguments)

    def compile(self, real, *arguments):
        return OUT_OF_DEVICE_MEMORY if self.free_bytes < MIB else real(*arguments)

    def map(self, real, *arguments):
        result = real(*arguments)
        size, index = self.allocations[arguments[1]]
        if not self.types[index][0] & COHERENT:
            # The host gets a copy, which only a flush or an invalidation brings into step.
            shadow = ctypes.create_string_buffer(size)
            self.shadows[arguments[1]] = shadow, u64(arguments[5]).value
            u64(arguments[5]).value = ctypes.addressof(shadow)
        return result

    def flush(self, _, *arguments):
        shadow, memory = self.shadows[u64(arguments[2] + 16).value]
        ctypes.memmove(memory, shadow, min(len(shadow), u64(arguments[2] + 32).value))
        return 0

    def invalidate(self, _, *arguments):
        shadow, memory = self.shadows[u64(arguments[2] + 16).value]
        ctypes.memmove(shadow, memory, min(len(shadow), u64(arguments[2] + 32).value))
        return 0


def transfer_and_compute(layout):
    heaps, types, (array_type, transfer_type) = LAYOUTS[layout]
    memory = Memory(heaps, types, array_type)
    data = np.arange(5 * MIB, dtype="int32")  # once round the staging ring, and more
    x = xp.asarray(data)
    np.testing.assert_array_equal(xp.asnumpy(x + x), 2 * data)
    with pytest.raises(IndexError):
        xp.asnumpy(x[x + x])
    used = {index for size, index in memory.allocations.values() if size >= MIB}
    assert used == {array_type, transfer_type}
    assert grilly.default_device().limits["memory_bytes"] == 2**32


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_and_transfers_get_the_right_memory(tmp_path, layout):
    run_with_fake_driver(tmp_path, "test_other_memory_layouts", f"transfer_and_compute({layout!r})")


def share_the_card():
    heaps, types, (array_type, _) = LAYOUTS["discrete, without resizable BAR"]
    memory = Memory(heaps, types, array_type, free_bytes=8 * MIB + MIB // 2)
    arrays = [xp.asarray(np.full(MIB // 2, value, "int32")) for value in range(13)]
    for x in arrays:
        x += x
    assert memory.refusals > 0 and memory.free_bytes < MIB
    # The card is full, so even the new kernels need room to be made.
    assert [int(x.max()) for x in arrays] == list(range(0, 26, 2))
    with pytest.raises(MemoryError, match=r"16\.0 MiB .*VK_ERROR_OUT_OF_DEVICE_MEMORY"):
        grilly.evaluate(xp.ones(4 * MIB, dtype="int32"))
    assert [int(x.max()) for x in arrays] == list(range(0, 26, 2))


def test_a_card_that_other_programs_have_nearly_filled(tmp_path):
    run_with_fake_driver(tmp_path, "test_other_memory_layouts", "share_the_card()")
