#include "vulkan/buffer.h"

#include "vulkan/error.h"
#include "vulkan/heaps.h"

namespace grilly::vulkan {
namespace {

// How well a memory type suits a use; negative if it does not.
int suitability(const Adapter& adapter, const VkMemoryType& type, MemoryKind kind, size_t tier) {
    const auto has = [&](VkMemoryPropertyFlags flags) { return (type.propertyFlags & flags) != 0; };
    if (!is_plain(type)) {
        return -1;
    }
    const int local = has(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) ? 1 : 0;
    const int coherent = has(VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) ? 1 : 0;
    const int cached = has(VK_MEMORY_PROPERTY_HOST_CACHED_BIT) ? 1 : 0;
    const bool visible = has(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
    if (kind == MemoryKind::device) {
        const int score = (type.heapIndex == adapter.array_heaps[tier] ? 16 : 0) + (8 * local);
        // Outside its own heap, a GPU reaches cached memory by snooping, which is slow.
        const bool is_mapped = visible && adapter.capabilities.unified_memory;
        return score + (is_mapped ? 4 + (cached == local ? 2 : 0) + coherent : 0);
    }
    if (!visible || (kind == MemoryKind::coherent && coherent == 0)) {
        return -1;
    }
    // Reading write-combined memory is orders of magnitude slower than reading cached memory.
    return (4 * cached) + (2 * coherent) + (1 - local);
}

// Drivers list the plainest type first, so the first of the best is the right one.
uint32_t choose_memory_type(const Adapter& adapter, uint32_t allowed_types, MemoryKind kind,
                            size_t tier) {
    uint32_t chosen = 0;
    int best = -1;
    for (uint32_t index = 0; index < adapter.memory.memoryTypeCount; ++index) {
        const int score = suitability(adapter, adapter.memory.memoryTypes[index], kind, tier);
        if (((allowed_types >> index) & 1U) != 0 && score > best) {
            chosen = index;
            best = score;
        }
    }
    if (best < 0) {
        throw Error(adapter.name + " offers no suitable memory type");
    }
    return chosen;
}

}  // namespace

Buffer::Buffer(const Device& device, uint64_t size_bytes, MemoryKind kind, size_t tier)
    : size_bytes(size_bytes), device_(device) {
    try {
        create(kind, tier);
    } catch (...) {
        destroy();
        throw;
    }
}

Buffer::~Buffer() { destroy(); }

void Buffer::create(MemoryKind kind, size_t tier) {
    const GladVulkanContext& api = device_.api;
    const VkBufferCreateInfo buffer{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size_bytes,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = VK_SHARING_MODE_EXCLUSIVE};
    // A call that fails may leave anything in its output, which must not be destroyed.
    VkBuffer created = VK_NULL_HANDLE;
    check(api.CreateBuffer(device_.handle, &buffer, nullptr, &created), "vkCreateBuffer");
    region = {.buffer = created, .owner = this};

    VkMemoryRequirements needs;
    api.GetBufferMemoryRequirements(device_.handle, region.buffer, &needs);
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = &flags,
        .allocationSize = needs.size,
        .memoryTypeIndex = choose_memory_type(device_.adapter, needs.memoryTypeBits, kind, tier)};
    VkDeviceMemory allocated = VK_NULL_HANDLE;
    check(api.AllocateMemory(device_.handle, &memory, nullptr, &allocated), "vkAllocateMemory");
    memory_ = allocated;
    check(api.BindBufferMemory(device_.handle, region.buffer, memory_, 0), "vkBindBufferMemory");

    const VkBufferDeviceAddressInfo address{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = region.buffer};
    region.address = api.GetBufferDeviceAddress(device_.handle, &address);
    // When its own `mmap` fails, lavapipe 26.2 reports success and hands out MAP_FAILED.
    if (region.address == UINT64_MAX) {
        throw OutOfMemory("the driver could not map the memory");
    }
    map(kind, device_.adapter.memory.memoryTypes[memory.memoryTypeIndex].propertyFlags);
}

void Buffer::map(MemoryKind kind, VkMemoryPropertyFlags properties) {
    const bool is_optional = kind == MemoryKind::device;
    if (is_optional && !(device_.adapter.capabilities.unified_memory &&
                         (properties & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0)) {
        return;
    }
    void* pointer = nullptr;
    const VkResult result =
        device_.api.MapMemory(device_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &pointer);
    if (result == VK_ERROR_MEMORY_MAP_FAILED && is_optional) {
        return;  // its transfers are staged
    }
    if (result == VK_ERROR_MEMORY_MAP_FAILED) {
        throw OutOfMemory("vkMapMemory failed with " + describe(result));
    }
    check(result, "vkMapMemory");
    mapped = static_cast<std::byte*>(pointer);
    coherent_ = (properties & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
    is_cached = (properties & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0;
}

VkMappedMemoryRange Buffer::atoms_of(uint64_t first_byte, uint64_t count_bytes) const {
    const uint64_t begin = first_byte / atom_bytes * atom_bytes;
    const uint64_t end = (first_byte + count_bytes + atom_bytes - 1) / atom_bytes * atom_bytes;
    return {.sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE,
            .memory = memory_,
            .offset = begin,
            .size = end < size_bytes ? end - begin : VK_WHOLE_SIZE};
}

void Buffer::flush(uint64_t first_byte, uint64_t count_bytes) const {
    if (!coherent_) {
        const VkMappedMemoryRange range = atoms_of(first_byte, count_bytes);
        check(device_.api.FlushMappedMemoryRanges(device_.handle, 1, &range),
              "vkFlushMappedMemoryRanges");
    }
}

void Buffer::invalidate(uint64_t first_byte, uint64_t count_bytes) const {
    if (!coherent_) {
        const VkMappedMemoryRange range = atoms_of(first_byte, count_bytes);
        check(device_.api.InvalidateMappedMemoryRanges(device_.handle, 1, &range),
              "vkInvalidateMappedMemoryRanges");
    }
}

void Buffer::destroy() {
    device_.api.DestroyBuffer(device_.handle, region.buffer, nullptr);
    device_.api.FreeMemory(device_.handle, memory_, nullptr);
}

}  // namespace grilly::vulkan
