"""Shows Grilly the memory of other GPUs, and holds it to the specification's rules for them."""

import ctypes
import sys
from typing import NamedTuple

import fake_driver
import numpy as np
import pytest
from fake_driver import OUT_OF_DEVICE_MEMORY, run_with_fake_driver, u32, u64

import grilly
import grilly.array as xp
from support import assert_same, counting, on_device

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the loader's stand-in is ELF")

LOCAL, VISIBLE, COHERENT, CACHED, DEVICE_COHERENT_AMD = 1, 2, 4, 8, 0x40
MIB = 2**20
INTEGRATED, DISCRETE = 1, 2
MAINTENANCE_4_PROPERTIES = 1000413001


class Layout(NamedTuple):
    kind: int
    heaps: list  # of (bytes, local)
    types: list  # of (flags, heap)
    array_types: set
    staging_types: set
    memory_bytes: int = 2**32


CARD = Layout(
    DISCRETE,
    [(256 * MIB, True), (2**33, False), (2**32, True)],
    [
        (LOCAL | DEVICE_COHERENT_AMD, 2),
        (LOCAL | VISIBLE | COHERENT, 0),
        (LOCAL, 2),
        (VISIBLE | COHERENT, 1),
        (VISIBLE | COHERENT | CACHED, 1),
    ],
    {2},
    {4},
)
INCOHERENT = Layout(
    INTEGRATED,
    [(2**32, True)],
    [(LOCAL, 0), (LOCAL | VISIBLE | COHERENT, 0), (LOCAL | VISIBLE | CACHED, 0)],
    {2},
    set(),
)
LAYOUTS = {
    "discrete, without resizable BAR": CARD,
    "discrete, cached only without coherence": CARD._replace(
        types=[*CARD.types[:4], (VISIBLE | CACHED, 1)]
    ),
    "unified, cached only without coherence": INCOHERENT,
    # The arrays overflow the first heap. The host writes them in place, but reads them staged.
    "unified, with two heaps": Layout(
        INTEGRATED,
        [(64 * MIB, False), (24 * MIB, True)],
        [
            (LOCAL, 1),
            (VISIBLE | COHERENT, 0),
            (LOCAL | VISIBLE | COHERENT, 1),
            (VISIBLE | COHERENT | CACHED, 0),
        ],
        {1, 2},
        {3},
        88 * MIB,
    ),
}


class Memory:
    """Serves every made-up type from the real driver's mappable one."""

    def __init__(self, layout, free_bytes=2**62, buffer_bytes=None):
        self.kind, self.heaps, self.types, self.array_types = layout[:4]
        self.free_bytes, self.buffer_bytes = free_bytes, buffer_bytes
        self.refusals = self.copies = 0
        self.allocations, self.shadows, self.buffer_sizes = {}, {}, []
        fake_driver.intercept(
            {
                "vkGetPhysicalDeviceProperties": self.name_kind,
                "vkGetPhysicalDeviceProperties2": self.limit_buffers,
                "vkGetPhysicalDeviceMemoryProperties": self.describe,
                "vkCreateBuffer": self.create_buffer,
                "vkGetBufferMemoryRequirements": self.allow_every_type,
                "vkAllocateMemory": self.allocate,
                "vkFreeMemory": self.free,
                "vkMapMemory": self.map,
                "vkFlushMappedMemoryRanges": self.flush,
                "vkInvalidateMappedMemoryRanges": self.invalidate,
                "vkCmdCopyBuffer": self.copy,
                "vkCreateComputePipelines": self.compile,
            }
        )

    def name_kind(self, real, *arguments):
        real(*arguments)
        u32(arguments[1] + 16).value = self.kind
        return 0

    def limit_buffers(self, real, *arguments):
        real(*arguments)
        at = arguments[1]
        while at := u64(at + 8).value:
            if u32(at).value == MAINTENANCE_4_PROPERTIES and self.buffer_bytes:
                u64(at + 16).value = self.buffer_bytes
        return 0

    def create_buffer(self, real, *arguments):
        self.buffer_sizes.append(u64(arguments[1] + 24).value)
        return real(*arguments)

    def copy(self, real, *arguments):
        self.copies += 1
        return real(*arguments)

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
        if asked in self.array_types:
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
        self.free_bytes += size if index in self.array_types else 0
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

    def both_sides(self, at):
        """The host's and the device's address of a VkMappedMemoryRange, and its size."""
        (shadow, memory), offset = self.shadows[u64(at + 16).value], u64(at + 24).value
        size = min(len(shadow) - offset, u64(at + 32).value)
        return ctypes.addressof(shadow) + offset, memory + offset, size

    def flush(self, _, *arguments):
        host, device, size = self.both_sides(arguments[2])
        ctypes.memmove(device, host, size)
        return 0

    def invalidate(self, _, *arguments):
        ctypes.memmove(*self.both_sides(arguments[2]))
        return 0


def transfer_and_compute(name):
    layout = LAYOUTS[name]
    memory = Memory(layout)
    data = np.arange(5 * MIB, dtype="int32")  # once round the staging ring, and more
    x = xp.asarray(data)
    assert (memory.copies == 0) == (layout.kind == INTEGRATED)
    np.testing.assert_array_equal(xp.asnumpy(x + x), 2 * data)
    assert (memory.copies == 0) == (not layout.staging_types)
    with pytest.raises(IndexError):
        xp.asnumpy(x[x + x])
    used = {index for size, index in memory.allocations.values() if size >= MIB}
    assert used == layout.array_types | layout.staging_types
    assert grilly.default_device().limits["memory_bytes"] == layout.memory_bytes
    assert grilly.stats()["evictions"] == 0


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_and_transfers_get_the_right_memory(tmp_path, layout):
    run_with_fake_driver(tmp_path, "test_other_memory_layouts", f"transfer_and_compute({layout!r})")


def share_the_card():
    memory = Memory(CARD, free_bytes=8 * MIB + MIB // 2)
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


def reuse_mapped_memory():
    memory = Memory(INCOHERENT)
    data = np.arange(MIB, dtype="int32")
    xp.asnumpy(xp.asarray(data)[:50] * 2)  # so that no launch waits for the compiler
    x = xp.asarray(data)
    grilly.synchronize()
    with counting() as counts:
        grilly.evaluate(y := x[:50] * 2)
    assert counts["submissions"] == 0
    # This one is free of queued work. The next takes the place of an array that is yet to be read.
    elsewhere = xp.asarray(data + 1)
    assert memory.copies == 0
    del x
    in_its_place = xp.asarray(-data)
    assert memory.copies > 0
    assert_same((y, elsewhere, in_its_place), (data[:50] * 2, data + 1, -data))


def test_an_upload_is_mapped_unless_queued_work_uses_its_memory(tmp_path):
    run_with_fake_driver(tmp_path, "test_other_memory_layouts", "reuse_mapped_memory()")


def outgrow_a_buffer():
    most = 24 * MIB - 4  # less than a usual block
    memory = Memory(CARD, buffer_bytes=most)
    assert grilly.default_device().limits["buffer_bytes"] == most
    kept = on_device(np.ones(MIB, "int32"))
    for too_large in (xp.empty(6 * MIB, dtype="int32"), xp.asarray(np.ones(6 * MIB, "int32"))):
        with pytest.raises(MemoryError, match=r"24\.0 MiB .* 25,165,820 bytes.* maxBufferSize"):
            int(too_large.sum())
    assert (int(kept.sum()), grilly.stats()["evictions"]) == (MIB, 0)
    assert most - 256 < max(memory.buffer_sizes) <= most


def test_an_array_larger_than_any_buffer_is_refused_by_name(tmp_path):
    # Compiling on a worker holds 64 MiB in reserve, which is far below any real driver's limit.
    run_with_fake_driver(
        tmp_path, "test_other_memory_layouts", "outgrow_a_buffer()", GRILLY_DEBUG=1
    )
