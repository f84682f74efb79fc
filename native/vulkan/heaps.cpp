#include "vulkan/heaps.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

namespace grilly::vulkan {

void read_memory(Adapter& adapter) {
    VkPhysicalDeviceMemoryProperties& memory = adapter.memory;
    adapter.instance->api.GetPhysicalDeviceMemoryProperties(adapter.handle, &memory);
    const bool shares_the_hosts = adapter.kind == "integrated" || adapter.kind == "software";
    std::vector<uint32_t>& heaps = adapter.array_heaps;
    for (const VkMemoryType& type : std::span(memory.memoryTypes).first(memory.memoryTypeCount)) {
        if (!is_plain(type)) {
            continue;
        }
        if (std::ranges::find(heaps, type.heapIndex) == heaps.end()) {
            heaps.push_back(type.heapIndex);
        }
        if (shares_the_hosts && (type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0) {
            adapter.capabilities.unified_memory = true;
        }
    }
    std::ranges::sort(heaps, std::greater{}, [&](uint32_t index) {
        const VkMemoryHeap& heap = memory.memoryHeaps[index];
        return std::pair(heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT, heap.size);
    });
    // A card's other heaps are across the bus, or are a window on the first, of 256 MiB.
    if (!shares_the_hosts && heaps.size() > 1) {
        heaps.resize(1);
    }
    for (const uint32_t index : heaps) {
        adapter.limits.memory_bytes += memory.memoryHeaps[index].size;
    }
}

}  // namespace grilly::vulkan
