// One allocation from the driver, with a buffer over all of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "vulkan/device.h"

namespace grilly::vulkan {

enum class MemoryKind : uint8_t {
    device,    // fastest for shaders; mapped only if memory is unified
    staging,   // mapped and, where the device offers it, cached; needs `flush` and `invalidate`
    coherent,  // mapped, and needs neither
};

class Buffer;

// A range of a buffer, as both copies and shaders name it.
struct Region {
    VkBuffer buffer = VK_NULL_HANDLE;
    uint64_t offset_bytes = 0;
    uint64_t address = 0;
    const Buffer* owner = nullptr;

    [[nodiscard]] Region advanced(uint64_t bytes) const {
        return {.buffer = buffer,
                .offset_bytes = offset_bytes + bytes,
                .address = address + bytes,
                .owner = owner};
    }
};

class Buffer {
  public:
    // A multiple of every device's nonCoherentAtomSize.
    static constexpr uint64_t atom_bytes = 256;

    // Throws OutOfMemory if the driver refuses. `tier` is which of the adapter's `array_heaps`
    // device memory comes from.
    Buffer(const Device& device, uint64_t size_bytes, MemoryKind kind, size_t tier = 0);
    ~Buffer();
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    // Call after the host has written these bytes, and before it reads what the device has. Both
    // act on whole atoms.
    void flush(uint64_t first_byte, uint64_t count_bytes) const;
    void invalidate(uint64_t first_byte, uint64_t count_bytes) const;

    Region region;
    uint64_t size_bytes;
    std::byte* mapped = nullptr;
    bool is_cached = false;  // otherwise the host is very slow to read it

  private:
    void create(MemoryKind kind, size_t tier);
    void map(MemoryKind kind, VkMemoryPropertyFlags properties);
    void destroy();
    [[nodiscard]] VkMappedMemoryRange atoms_of(uint64_t first_byte, uint64_t count_bytes) const;

    const Device& device_;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
    bool coherent_ = true;
};

}  // namespace grilly::vulkan
