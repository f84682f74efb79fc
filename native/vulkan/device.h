// An opened device. It stays open until the process ends, since arrays may outlive any module.
#pragma once

#include "vulkan/adapter.h"

namespace grilly::vulkan {

class Device {
  public:
    explicit Device(const Adapter& adapter);
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    // The driver's estimate of what can still be allocated. `reserved_bytes` is our own use,
    // from which the answer is worked out if the driver gives none.
    [[nodiscard]] uint64_t free_memory_bytes(uint64_t reserved_bytes) const;

    Adapter adapter;
    GladVulkanContext api{};
    VkDevice handle = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    // Every kernel takes only push constants, so all share one layout.
    VkPipelineLayout pipeline_layout = VK_NULL_HANDLE;
};

}  // namespace grilly::vulkan
