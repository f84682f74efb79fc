#include "vulkan/buffer.h"

#include <array>

#include "vulkan/error.h"

namespace grilly::vulkan {
namespace {

// Drivers list the plainest type first, so the first match is the right one.
uint32_t choose_memory_type(const Adapter& adapter, uint32_t allowed_types, MemoryKind kind) {
    constexpr VkMemoryPropertyFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    // Reading write-combined memory is orders of magnitude slower than reading cached memory.
    constexpr std::array<VkMemoryPropertyFlags, 2> for_host{
        mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable};
    constexpr std::array<VkMemoryPropertyFlags, 2> for_device{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                                              0};
    for (const VkMemoryPropertyFlags wanted : kind == MemoryKind::host ? for_host : for_device) {
        for (uint32_t index = 0; index < adapter.memory.memoryTypeCount; ++index) {
            const bool allowed = ((allowed_types >> index) & 1U) != 0;
            if (allowed && (adapter.memory.memoryTypes[index].propertyFlags & wanted) == wanted) {
                return index;
            }
        }
    }
    throw Error(adapter.name + " offers no suitable memory type");
}

}  // namespace

Buffer::Buffer(const Device& device, uint64_t size_bytes, MemoryKind kind)
    : size_bytes(size_bytes), device_(device) {
    try {
        create(kind);
    } catch (...) {
        destroy();
        throw;
    }
}

Buffer::~Buffer() { destroy(); }

void Buffer::create(MemoryKind kind) {
    const GladVulkanContext& api = device_.api;
    const VkBufferCreateInfo buffer{
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = size_bytes,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = VK_SHARING_MODE_EXCLUSIVE};
    check(api.CreateBuffer(device_.handle, &buffer, nullptr, &region.buffer), "vkCreateBuffer");

    VkMemoryRequirements needs;
    api.GetBufferMemoryRequirements(device_.handle, region.buffer, &needs);
    const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                          .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    const VkMemoryAllocateInfo memory{
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .pNext = &flags,
        .allocationSize = needs.size,
        .memoryTypeIndex = choose_memory_type(device_.adapter, needs.memoryTypeBits, kind)};
    check(api.AllocateMemory(device_.handle, &memory, nullptr, &memory_), "vkAllocateMemory");
    check(api.BindBufferMemory(device_.handle, region.buffer, memory_, 0), "vkBindBufferMemory");

    const VkBufferDeviceAddressInfo address{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                            .buffer = region.buffer};
    region.address = api.GetBufferDeviceAddress(device_.handle, &address);
    if (kind == MemoryKind::host) {
        void* pointer = nullptr;
        check(api.MapMemory(device_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &pointer), "vkMapMemory");
        mapped = static_cast<std::byte*>(pointer);
    }
}

void Buffer::destroy() {
    device_.api.DestroyBuffer(device_.handle, region.buffer, nullptr);
    device_.api.FreeMemory(device_.handle, memory_, nullptr);
}

}  // namespace grilly::vulkan
