// Which of a device's memory holds arrays.
#pragma once

#include "vulkan/adapter.h"

namespace grilly::vulkan {

// Any other property, such as AMD's device coherence, needs a feature that is not enabled.
inline bool is_plain(const VkMemoryType& type) {
    constexpr VkMemoryPropertyFlags plain =
        VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
        VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    return (type.propertyFlags & ~plain) == 0;
}

// Fills in the adapter's memory, its heaps for arrays, their size, and whether they are unified.
void read_memory(Adapter& adapter);

}  // namespace grilly::vulkan
