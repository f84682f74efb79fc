// One allocation from the driver, with a buffer over all of it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "vulkan/device.h"

namespace grilly::vulkan {

enum class MemoryKind : uint8_t {
    device,    // fastest for shaders; not mapped
    staging,   // mapped and, where the device offers it, cached; needs `flush` and `invalidate`
    coherent,  // mapped, and needs neither
};

// A range of a buffer, as both copies and shaders name it.
struct Region {
    VkBuffer buffer = VK_NULL_HANDLE;
    uint64_t offset_bytes = 0;
    uint64_t address = 0;

    [[nodiscard]] Region advanced(uint64_t bytes) const {
        return {.buffer = buffer, .offset_bytes = offset_bytes + bytes, .address = address + bytes};
    }
};

class Buffer {
  public:
    // Throws OutOfMemory if the driver refuses.
    Buffer(const Device& device, uint64_t size_bytes, MemoryKind kind);
    ~Buffer();
    Buffer(const Buffer&) = delete;
    Buffer& operator=(const Buffer&) = delete;

    // Call after the host has written the first bytes, and before it reads what the device has.
    void flush(uint64_t count_bytes) const;
    void invalidate(uint64_t count_bytes) const;

    Region region;
    uint64_t size_bytes;
    std::byte* mapped = nullptr;

  private:
    void create(MemoryKind kind);
    void destroy();
    [[nodiscard]] VkMappedMemoryRange first_bytes(uint64_t count_bytes) const;

    const Device& device_;
    VkDeviceMemory memory_ = VK_NULL_HANDLE;
    bool coherent_ = true;
};

}  // namespace grilly::vulkan
